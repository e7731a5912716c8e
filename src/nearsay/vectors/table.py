"""Keys with their vectors, and what is known of the text that they came from."""

import difflib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from nearsay.base.arrays import Array, lengths
from nearsay.base.errors import InputError
from nearsay.base.keys import Key, integer_of
from nearsay.base.locks import cached_property
from nearsay.text.settings import TextSettings
from nearsay.vectors.frozen import FrozenDict, FrozenList, read_only


class Table:
    """Row ``i`` of ``matrix`` belongs to ``keys[i]``. Frequent keys come first. All are read-only."""

    def __init__(
        self, keys: Iterable[Key], matrix: Array, counts: Array | None = None, norms: Array | None = None
    ) -> None:
        self.keys: list[Key] = FrozenList(keys)
        self.matrix = read_only(matrix)
        self.counts = None if counts is None else read_only(counts)
        self.norms = read_only(lengths(matrix) if norms is None else norms)
        self.inverse_norms = np.divide(1, self.norms, out=np.zeros_like(self.norms), where=self.norms > 0)
        self.searches = 0
        self.narrow: Callable[[Array, int], Array] | None = None

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Table, (self.keys, self.matrix, self.counts, self.norms)

    def checked(self, source: str) -> "Table":
        """The table itself, if it is sound. This is for vectors from elsewhere, which ``source`` names."""
        if self.matrix.ndim != 2 or not len(self.keys) == len(self.index) == len(self.matrix):
            raise InputError(
                f"Expected one distinct key a vector in {source}, not {len(self.index):,} for {self.matrix.shape}."
            )
        if not (finite := np.isfinite(self.norms)).all():
            raise InputError(f"The vector of {self.keys[finite.argmin()]!r:.60} in {source} is not finite.")
        return self

    def first(self, count: int | None) -> "Table":
        """The ``count`` most frequent keys."""
        if count is None or count >= len(self.keys):
            return self
        counts = None if self.counts is None else self.counts[:count]
        return Table(self.keys[:count], self.matrix[:count], counts, self.norms[:count])

    @cached_property
    def index(self) -> dict[Key, int]:
        return FrozenDict(zip(self.keys, range(len(self.keys)), strict=True))

    @cached_property
    def has_integer_keys(self) -> bool:
        """Whether the keys are ids: one is an integer, or a quarter are written as integers.

        Files cannot say which they hold. Of the words of English Wikipedia, 3% are integers.
        """
        if any(issubclass(kind, Integral) for kind in set(map(type, self.keys))):
            return True
        numbers = [key for key in self.keys if isinstance(key, str) and key[-1:].isdigit()]
        return 4 * sum(integer_of(key) is not None for key in numbers) >= len(self.keys)

    def units(self, rows: Array | slice) -> Array:
        return self.matrix[rows] * self.inverse_norms[rows, None]


@dataclass(frozen=True)
class Origin:
    """The model behind some vectors.

    Attributes:
        count: How often any word occurred in its text.
        tokenizer: The user's own function, if the model has one and has been given it.
        excluded: The keys that it hides.
    """

    text: TextSettings
    min_count: int
    ngrams: bool
    count: Callable[[Key], int] | None
    tokenizer: Callable[[str], Iterable[str]] | None = None
    excluded: Callable[[], frozenset[Key]] = frozenset

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # Pickled vectors leave behind the tally, which says much about the text, and the hidden words.
        return Origin, (self.text, self.min_count, self.ngrams, None)

    def portable(self, table: Table) -> "Origin":
        """What may travel with ``table``. A listed phrase that has no vector may be hidden, so it stays behind."""
        phrases = tuple(each for each in self.text.phrases if self.text.normalize(each) in table.index)
        return Origin(replace(self.text, phrases=phrases), self.min_count, self.ngrams, None)


@dataclass(frozen=True, repr=False)
class Absence:
    """Why a word has no vector. It is worked out only when printed, so catching the error is cheap."""

    word: object
    table: Callable[[], Table]
    origin: Origin | None

    def __repr__(self) -> str:
        word = int(self.word) if isinstance(self.word, Integral) else self.word
        origin = self.origin
        if not isinstance(word, str | int):
            return f"{word!r} is not in the vocabulary."
        shown = f'"{word[:100]}"' if isinstance(word, str) else word
        normal = origin.text.normalize(word) if origin and isinstance(word, str) else word
        if origin and not origin.excluded().isdisjoint((word, normal)):
            return f"{shown} is left out by --exclude."
        count = origin.count(word) or origin.count(normal) if origin and origin.count else 0
        if origin and count >= origin.min_count:
            reason = f"{shown} is not among the most frequent words that are kept. Raise --max-words to include it."
        elif origin and count:
            times = "1 time" if count == 1 else f"{count} times"
            reason = f"{shown} occurs {times}, below min_count={origin.min_count}. Lower --min-count to include it."
        elif origin and origin.count:
            reason = f"{shown} was never seen in the text."
        else:
            reason = f"{shown} is not in the vocabulary."
        if not isinstance(normal, str):
            return reason
        alike = [
            key
            for key in self.table().keys
            if isinstance(key, str)
            and abs(len(key) - len(normal)) < 3
            and (key[:1] == normal[:1] or key[-2:] == normal[-2:])
        ]
        close = difflib.get_close_matches(normal[:100], alike, n=50, cutoff=0.75)[:8]
        close = close[:1] + sorted(close[1:], key=self.table().index.__getitem__)[:2]
        return f"{reason} Did you mean {', '.join(close)}?" if close else reason
