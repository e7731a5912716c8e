"""Keys with their vectors, and what is known of the text that they came from."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nearsay.base.arrays import Array, lengths
from nearsay.base.keys import Key
from nearsay.text.settings import TextSettings


class Table:
    """Row ``i`` of ``matrix`` belongs to ``keys[i]``. Frequent keys come first."""

    def __init__(
        self, keys: list[Key], matrix: Array, counts: Array | None = None, norms: Array | None = None
    ) -> None:
        self.keys, self.matrix, self.counts = keys, matrix, counts
        self.norms = lengths(matrix) if norms is None else norms
        self.inverse_norms = np.divide(1, self.norms, out=np.zeros_like(self.norms), where=self.norms > 0)
        self.searches = 0
        self.narrow: Callable[[Array, int], Array] | None = None

    @cached_property
    def index(self) -> dict[Key, int]:
        return dict(zip(self.keys, range(len(self.keys)), strict=True))

    @cached_property
    def has_integer_keys(self) -> bool:
        return int in set(map(type, self.keys))

    @cached_property
    def spellings(self) -> str:
        """Every key between angle brackets, for finding the words that hold an n-gram."""
        return "".join(f"<{key}>" if isinstance(key, str) else "<>" for key in self.keys)

    @cached_property
    def spelling_ends(self) -> Array:
        return np.cumsum([len(key) + 2 if isinstance(key, str) else 2 for key in self.keys])

    def units(self, rows: Array | slice) -> Array:
        return self.matrix[rows] * self.inverse_norms[rows, None]


@dataclass(frozen=True)
class Origin:
    """The model behind some vectors. ``count`` says how often any word occurred in its text."""

    text: TextSettings
    min_count: int
    ngrams: bool
    count: Callable[[Key], int] | None

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # Pickled vectors leave the tally behind, since it says much about the text.
        return Origin, (self.text, self.min_count, self.ngrams, None)


@dataclass(frozen=True, repr=False)
class Absence:
    """Why a word has no vector. It is worked out only when printed, so catching the error is cheap."""

    word: object
    table: Callable[[], Table]
    origin: Origin | None

    def __repr__(self) -> str:
        word, origin = self.word, self.origin
        if not isinstance(word, str | int):
            return f"{word!r} is not in the vocabulary."
        shown = f'"{word}"' if isinstance(word, str) else word
        normal = origin.text.normalize(word) if origin and isinstance(word, str) else word
        if origin and origin.count and (count := origin.count(word) or origin.count(normal)):
            reason = (
                f"{shown} occurs {count} time{'s' * (count > 1)}, below min_count={origin.min_count}. "
                "Lower --min-count to include it."
            )
        else:
            reason = (
                f"{shown} was never seen in the text."
                if origin and origin.count
                else f"{shown} is not in the vocabulary."
            )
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
