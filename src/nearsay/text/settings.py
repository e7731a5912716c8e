"""How a model turns text into words. Light to import, because queries use it too."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from nearsay.base.errors import InputError, SettingError, check_choice
from nearsay.base.extras import require
from nearsay.base.keys import composed
from nearsay.base.output import table_row

TOKENIZERS = ("terms", "words", "spaces", "characters")
"""The tokenisers that a user can name."""
DEFAULT_TOKENIZER = TOKENIZERS[0]

_WHOLE_TEXT = re.compile("[^\0\ud800-\udfff]+")


@dataclass(frozen=True)
class TextSettings:
    """The settings that decide which words a text holds.

    Attributes:
        tokenizer: ``terms`` finds words, in any script, and terms such as C++ and U.S. ``words`` finds
            plain runs of letters. ``characters`` also makes a token of each character of the scripts
            that have no spaces. ``spaces`` splits at white space and changes nothing. ``custom`` marks
            a model trained with the caller's own function.
        lowercase: Whether ``terms``, ``words`` and ``characters`` lower the case.
        lemmatize: A language code, to replace each word by its dictionary form.
        phrases: Multi-word terms, each of which becomes one word joined by ``_``.
        items: How ready-made tokens are compared. As ``text``, the default for baskets and observations, the
            integer 17 is ``"17"`` and Unicode normal forms are one. Under ``exact`` they stay as given.
    """

    tokenizer: str = DEFAULT_TOKENIZER
    lowercase: bool = True
    lemmatize: str | None = None
    phrases: tuple[str, ...] = ()
    items: str = "exact"

    def __post_init__(self) -> None:
        check_choice("tokenizer", self.tokenizer, (*TOKENIZERS, "custom"))
        check_choice("lowercase", self.lowercase, (True, False))
        check_choice("items", self.items, ("text", "exact"))
        object.__setattr__(self, "phrases", word_list("phrases", self.phrases))
        if self.lemmatize is not None:
            try:
                self.finish(["word"])
            except (ValueError, TypeError) as error:
                raise SettingError(f"lemmatize must be a language code such as en: {error}") from None

    @property
    def normalizes(self) -> bool:
        return self.tokenizer in ("terms", "words", "characters")

    def finish(self, words: list[str]) -> list[str]:
        """The last step for words whose characters are folded: compose, lower, lemmatise."""
        words = list(map(composed, words))
        if self.lowercase:
            words = [word.lower() for word in words]
            if self.tokenizer == "terms":  # Unicode lowers the Turkish İ to an i with a second dot.
                words = [composed(composed(word).replace("i\u0307", "i")) for word in words]
        if self.lemmatize is None:
            return words
        lemmatize = require("simplemma", "lemmas").lemmatize
        lemmas = [lemmatize(word, self.lemmatize) if word else word for word in words]
        return [lemma.lower() for lemma in lemmas] if self.lowercase else lemmas

    def read(self, text: str) -> tuple[list[str], list[int]]:
        """The words of a short text, and for each whether a break or punctuation follows. No phrase is joined.

        For a custom tokeniser, the words are given between spaces.
        """
        if self.tokenizer == "custom":
            return text.split(), [0] * len(text.split())
        if text.isascii() and text.isalnum():  # One token by any rule, which spares loading the kernels.
            words, breaks = [text], [0]
        else:
            from nearsay.text.query import split_short

            words, breaks = split_short(text, self.tokenizer, self.lowercase)
        return self.finish(words) if self.normalizes else words, breaks

    def normalize(self, query: str) -> str:
        """The word that a user's ``King`` or ``New York`` stands for."""
        if not self.normalizes:
            return "_".join(query.split()) if self.phrases else query
        words, breaks = self.read(query)
        if self.tokenizer != "terms" and words and (breaks[-1] or not query.lstrip()[0].isalnum()):
            return query  # These tokenisers would take "C++" for "C", and ".NET" for "net".
        return "_".join(words) or query


def _list_text(path: Path) -> str:
    from nearsay.corpus.decoding import marked_encoding  # It loads fsspec.

    try:
        data = path.read_bytes()
        return data.decode(marked_encoding(data) or "utf-8")
    except OSError as error:
        raise InputError(f"Cannot read the list {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}, is not {error.encoding} text. Save it as UTF-8.") from None


def word_list(name: str, words: Iterable[str] | PathLike[str]) -> tuple[str, ...]:
    """A setting that is a set of words, in one order. A ``Path`` holds one on each line."""
    if isinstance(words, PathLike):
        lines = _list_text(Path(words)).splitlines()
        words = filter(None, ((table_row(line)[0] if "\t" in line else line).strip() for line in lines))
    if isinstance(words, Iterable) and not isinstance(words, str):
        words = list(words)
        if all(isinstance(word, str) and _WHOLE_TEXT.fullmatch(word) for word in words):
            return tuple(sorted(set(words)))
    raise SettingError(f"{name} must be a list of strings or a Path, not {words!r:.60}.")
