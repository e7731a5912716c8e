"""Which of a tally's words get a vector."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations
from numbers import Integral

from nearsay.base.errors import check_range
from nearsay.base.keys import Key, integer_of
from nearsay.text.settings import TextSettings, word_list


@dataclass(frozen=True)
class Selection:
    """Read-out settings that every method has.

    Attributes:
        min_count: A word must occur this often.
        max_words: Only so many of the most frequent are kept.
        exclude: Words that get no vector and appear in no result, nor do the phrases that hold them.
    """

    min_count: int = 5
    max_words: int | None = None
    exclude: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_range("min_count", self.min_count, 1, 2**62)
        if self.max_words is not None:
            check_range("max_words", self.max_words, 1, 2**62)
        listed = self.exclude
        if isinstance(listed, Iterable) and not isinstance(listed, str):  # Items may be integers.
            listed = tuple(str(each) if isinstance(each, Integral) else each for each in listed)
        object.__setattr__(self, "exclude", word_list("exclude", listed))

    def _words(self, text: TextSettings) -> set[str]:
        return {*self.exclude, *map(text.normalize, self.exclude)} - {""}

    def _phrases(self, text: TextSettings) -> dict[str, str]:
        """The listed phrases that hold an excluded word, each with the word that it becomes."""
        if not (self.exclude and text.phrases):
            return {}
        words, found = self._words(text), {}
        for phrase in text.phrases:
            parts = text.normalize(phrase).split("_")
            runs = ("_".join(parts[start:stop]) for start, stop in combinations(range(len(parts) + 1), 2))
            if not words.isdisjoint(runs):
                found[phrase] = "_".join(parts)
        return found

    def excluded(self, text: TextSettings) -> frozenset[Key]:
        """The keys that ``exclude`` stands for in a model that reads text in this way."""
        words = self._words(text)
        items = {item for item in map(integer_of, words) if item is not None}
        return frozenset({*words, *items, *self._phrases(text).values()})

    def shareable(self, text: TextSettings) -> TextSettings:
        """The text settings that go with the vectors, in exports too: no excluded word is among them."""
        if hidden := self._phrases(text):
            return replace(text, phrases=tuple(phrase for phrase in text.phrases if phrase not in hidden))
        return text
