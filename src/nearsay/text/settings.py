"""How a model turns text into words. Light to import, because queries use it too."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from nearsay.base.errors import SettingError, check_choice
from nearsay.base.extras import require

TOKENIZERS = ("words", "spaces", "characters", "custom")

_REPLACEMENTS = {
    **dict.fromkeys("\u2018\u2019\u02bc\u00b4", "'"),
    **dict.fromkeys("\x85\u2028\u2029", "\n"),
    # NFKC would glue the trade mark signs to the word before them, as letters.
    **dict.fromkeys("\u200b\u2120\u2122", " "),
    **{joiner: joiner for joiner in "\u200c\u200d"},
}


def fold_character(character: str) -> str:
    """A character in compatibility form (NFKC), with one apostrophe and no invisible marks."""
    if character in _REPLACEMENTS:
        return _REPLACEMENTS[character]
    if unicodedata.category(character) == "Cf" or "\ufe00" <= character <= "\ufe0f":
        return ""
    folded = unicodedata.normalize("NFKC", character)
    return folded if folded == character else "".join(map(fold_character, folded))


@dataclass(frozen=True)
class TextSettings:
    """The settings that decide which words a text holds.

    Attributes:
        tokenizer: ``words`` finds Unicode words and sentences. ``characters`` also makes a token of
            each character of the scripts that have no spaces. ``spaces`` splits at white space and
            changes nothing. ``custom`` marks a model trained with the caller's own function.
        lowercase: Whether ``words`` and ``characters`` lower the case.
        lemmatize: A language code, to replace each word by its dictionary form.
        phrases: Multi-word terms, each of which becomes one word joined by ``_``.
    """

    tokenizer: str = "words"
    lowercase: bool = True
    lemmatize: str | None = None
    phrases: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_choice("tokenizer", self.tokenizer, TOKENIZERS)
        check_choice("lowercase", self.lowercase, (True, False))
        object.__setattr__(self, "phrases", word_list("phrases", self.phrases))
        if self.lemmatize is not None:
            try:
                self.finish(["word"])
            except ValueError as error:
                raise SettingError(f"lemmatize must be a language code such as en: {error}") from None

    @property
    def normalizes(self) -> bool:
        return self.tokenizer in ("words", "characters")

    def finish(self, words: list[str]) -> list[str]:
        """The last step for words whose characters are folded: compose, lower, lemmatise."""
        joined = unicodedata.normalize("NFC", "\0".join(words))
        words = (joined.lower() if self.lowercase else joined).split("\0")
        if self.lemmatize is None:
            return words
        lemmatize = require("simplemma", "lemmas").lemmatize
        lemmas = [lemmatize(word, self.lemmatize) if word else word for word in words]
        return [lemma.lower() for lemma in lemmas] if self.lowercase else lemmas

    def normalize(self, query: str) -> str:
        """The word that a user's ``King`` or ``New York`` stands for."""
        if not self.normalizes:
            return "_".join(query.split()) if self.phrases else query
        folded = "".join(map(fold_character, query))
        words = re.sub(r"(?<=\w)'s\b", " 's", folded).split() if self.phrases else folded.split()
        return "_".join(self.finish(words))


def word_list(name: str, words: Iterable[str] | PathLike[str]) -> tuple[str, ...]:
    """A setting that is a set of words, in one order. A ``Path`` holds one on each line."""
    if isinstance(words, PathLike):
        lines = Path(words).read_text(encoding="utf-8-sig").splitlines()
        words = filter(None, (line.split("\t")[0].strip() for line in lines))
    if isinstance(words, Iterable) and not isinstance(words, str):
        words = list(words)
        if all(isinstance(word, str) and word and "\0" not in word for word in words):
            return tuple(sorted(set(words)))
    raise SettingError(f"{name} must be a list of strings or a Path, not {words!r:.60}.")
