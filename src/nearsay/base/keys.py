"""How a user's keys, which may be integers, are spelled as the words of a vocabulary."""

import re
import unicodedata
from numbers import Integral

from nearsay.base.errors import InputError

Key = str | int

RESERVED = "\uffff"
"""Unicode keeps this code point for a program's own use. It starts integers and document labels."""

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,4299}")  # Python converts no longer ones.
_PILE = re.compile(r"(?<![^\w\s])[^\w\s]{32768}")


def spell(key: object) -> str:
    if isinstance(key, str):
        return key
    if isinstance(key, int | Integral) and not isinstance(key, bool):
        return f"{RESERVED}{key}"
    raise InputError(f"A token must be a string or an integer, not {key!r:.60}.")


def integer_of(word: str) -> int | None:
    """The integer that is written as ``word``. ``007`` is none."""
    return int(word) if _INTEGER.fullmatch(word) else None


def composed(text: str) -> str:
    """Text in NFC form, unless it piles up more marks than a token may hold: sorting those takes quadratic time."""
    return text if len(text) > 32768 and _PILE.search(text) else unicodedata.normalize("NFC", text)


def as_text(spelling: str) -> str:
    """A spelling without what a reader cannot see: an integer's mark, the normal form and the kind of space."""
    return composed(spelling.replace(RESERVED, "").replace("\xa0", " "))


def keys_of(spellings: bytes) -> list[Key]:
    """The keys in a run of UTF-8 words, each of which is followed by a zero byte."""
    text = spellings.decode()
    words = text.split("\0")[:-1]
    if RESERVED not in text:
        return words  # type: ignore[return-value]
    return [_key(word) if word.startswith(RESERVED) else word for word in words]


def _key(word: str) -> Key:
    return word[1:] if (number := integer_of(word[1:])) is None else number
