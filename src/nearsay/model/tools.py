"""The outside tools that split a model's text.

Text that another tool has split gives other words, which would not add or cancel exactly. So a model
notes what identifies each of its tools. That changes no sum and no vector: it only refuses a mix.
"""

from importlib.metadata import version

from nearsay.base.errors import SettingError
from nearsay.corpus.block import Block
from nearsay.store.manifest import digest
from nearsay.text.custom import Tokenizer, apply_tokenizer
from nearsay.text.settings import TextSettings

Tools = dict[str, str]

# Saved models hold a hash of this text's tokens, so it must never change.
_PROBE = (
    "The U.S. mice weren't running to Dr. O'Neil's well-known café; they're at 3.14 or 1,000 km/h!\n"
    'A "better" e-mail: a_b@example.org, https://example.org/x?y=1 #tag @name (C++ & C#) $5 50% 🙂\n'
    "L'homme aß Äpfel in İstanbul. Ёжики бежали домой. الولدُ كتب. बच्चे खेल रहे थे।\n"
    "学生们在北京大学学习自然语言处理。東京で寿司を食べました。학생들이 학교에 갔다. ฉันรักภาษาไทย\n"
    "SKU-17|sku-18;A/B\tinternationalisation  supercalifragilistic I a an"
)


def of_tokenizer(tokenizer: Tokenizer | None) -> Tools:
    """A user's function, known by what it makes of a fixed text."""
    if tokenizer is None:
        return {}
    try:
        tokens = apply_tokenizer(Block(_PROBE.encode(), "records", ((0, ""),)), tokenizer).data
    except Exception as error:  # It may be meant for text of one shape only, such as lines of a log.
        tokens = type(error).__name__.encode()
    return {"tokenizer": digest([tokens])}


def of_libraries(text: TextSettings) -> Tools:
    """The installed versions of the libraries that these settings call."""
    return {} if text.lemmatize is None else {"simplemma": version("simplemma")}


def joined(tools: Tools, others: Tools) -> Tools:
    """The tools of two texts, which must agree. A model saved in format 1 does not know its own."""
    for name in tools.keys() & others.keys():
        if tools[name] == others[name]:
            continue
        if name == "tokenizer":
            raise SettingError(
                "This tokenizer splits text differently from the one that trained the model, so their "
                "words would not match. Use the same function, or train again."
            )
        raise SettingError(
            f"The model's text was read with {name} {tools[name]}, and this with {name} {others[name]}, "
            f"which may give other words. Use {name} {tools[name]}, or train again."
        )
    return tools | others
