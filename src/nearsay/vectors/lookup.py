"""From a key to its row and its vector."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from nearsay.base.arrays import Array, unit
from nearsay.base.errors import InputError, UnknownWordError, check_choice
from nearsay.base.keys import Key, as_text, integer_of
from nearsay.vectors.table import Absence, Origin, Table

if TYPE_CHECKING:  # A single query does without its imports.
    from nearsay.base.workspace import Workspace


class Lookup:
    """The part of ``Vectors`` that finds keys. It never changes, so each call sees one state."""

    _state: tuple[Table, Origin | None]
    _workspace: "Callable[[], Workspace] | None" = None

    @property
    def table(self) -> Table:
        return self._state[0]

    @property
    def origin(self) -> Origin | None:
        return self._state[1]

    def pinned(self) -> Self:
        """The vectors as they are at this moment, whatever happens to their model afterwards."""
        return self

    def workspace(self) -> "Workspace":
        """The threads and memory that were given to the model, or to ``load_vectors``."""
        from nearsay.base.workspace import Workspace

        return (self._workspace or Workspace)()

    @property
    def vectors(self) -> Array:
        return self.table.matrix

    @property
    def index_to_key(self) -> list[Key]:
        return self.table.keys

    @property
    def key_to_index(self) -> dict[Key, int]:
        return self.table.index

    @property
    def vector_size(self) -> int:
        return int(self.vectors.shape[1])

    def __len__(self) -> int:
        return len(self.table.keys)

    def __iter__(self) -> Iterator[Key]:
        return iter(self.table.keys)

    def __contains__(self, key: object) -> bool:
        return self.find(key) is not None

    def __getitem__(self, keys: Key | Iterable[Key]) -> Array:
        if isinstance(keys, str) or not isinstance(keys, Iterable):
            return self.get_vector(keys)
        return np.array([self.get_vector(key) for key in keys], np.float32).reshape(-1, self.vector_size)

    def spellings(self, key: Any) -> Iterator[Any]:
        """The keys that ``key`` may stand for, the likeliest first. The id 17 is also ``"17"``."""
        yield key
        if isinstance(key, Integral):
            yield str(key)
        elif isinstance(key, str):
            if (number := integer_of(key)) is not None:
                yield number
            if self.origin:
                if self.origin.text.items == "text":
                    yield as_text(key)
                yield self.origin.text.normalize(key)

    @property
    def _has_ids(self) -> bool:
        return bool(self.origin and self.origin.text.items == "text") or self.table.has_integer_keys

    def _keys_at(self, rows: Array, asked: Iterable[Any]) -> list[Key]:
        """The keys of some rows. To a query of integer ids, the id ``"17"`` is answered as 17."""
        known = self.table.keys
        keys = [known[row] for row in rows.tolist()]
        if not (all(isinstance(term, Integral) for term in asked) and self._has_ids):
            return keys
        numbers = [integer_of(key) if isinstance(key, str) else None for key in keys]
        return [
            key if number is None or number in self.table.index else number
            for key, number in zip(keys, numbers, strict=True)
        ]

    def find(self, key: Any) -> int | None:
        """A key's row, or None. As in gensim an integer is a row, unless the keys are ids."""
        table = self.table
        if isinstance(key, Integral) and not self._has_ids:
            return int(key) if 0 <= int(key) < len(table.keys) else None
        for spelled in self.spellings(key):
            if (row := table.index.get(spelled)) is not None:
                return row
        return None

    def get_index(self, key: Key, default: int | None = None) -> int:
        if (row := self.find(key)) is not None:
            return row
        if default is None:
            raise self.unknown(key)
        return default

    def unknown(self, key: object) -> UnknownWordError:
        return UnknownWordError(Absence(key, lambda: self.table, self.origin))

    def has_index_for(self, key: Key) -> bool:
        return key in self

    def get_vecattr(self, key: Key, attr: str) -> int:
        """How often a word occurred. ``attr`` is ``"count"``."""
        check_choice("attr", attr, ("count",))
        if self.table.counts is None:
            raise InputError("These vectors were imported, so they have no counts.")
        return int(self.table.counts[self.get_index(key)])

    def get_vector(self, key: Key, norm: bool = False) -> Array:
        vector: Array = self.vectors[self.get_index(key)]
        return unit(vector) if norm else vector

    def get_normed_vectors(self) -> Array:
        return self.table.units(slice(None))

    def get_mean_vector(
        self,
        keys: Sequence[Key | Array],
        weights: Sequence[float] | Array | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Array:
        keys = self._listed(keys)
        if not keys:
            raise InputError("Cannot take the mean of no keys.")
        if weights is None:
            weights = np.ones(len(keys))
        if len(weights) != len(keys):
            raise InputError(f"There are {len(keys)} keys but {len(weights)} weights.")
        mean, total = np.zeros(self.vector_size, np.float32), 0.0
        for key, weight in zip(keys, weights, strict=True):
            if isinstance(key, np.ndarray) or not ignore_missing or key in self:
                mean += weight * self._as_vector(key, pre_normalize)
                total += abs(weight)
        return unit(mean) if post_normalize else mean / np.float32(total or 1)

    def _as_vector(self, key: Key | Array, norm: bool) -> Array:
        if not isinstance(key, np.ndarray):
            return self.get_vector(key, norm)
        if key.shape != (self.vector_size,) or not np.isfinite(key).all():
            raise InputError(
                f"A query vector must hold {self.vector_size} finite numbers. Its shape is {key.shape}."
            )
        return key

    def _listed(self, given: Any) -> list[Any]:
        """Where a list is meant, one known key or one vector stands for itself, and never for its parts."""
        if given is None:
            return []
        if isinstance(given, np.ndarray) and given.ndim == 1:
            return [given] if given.dtype.kind == "f" else given.tolist()
        if not isinstance(given, str | bytes | Integral):
            return list(given)
        if given in self:
            return [given]
        if isinstance(given, str) and " " in given:
            raise UnknownWordError(
                f'"{given[:60]}" is not in the vocabulary. For several words, pass a list and not one string.'
            )
        raise self.unknown(given)

    def _rows(self, keys: Any) -> Array:
        return np.array([self.get_index(key) for key in self._listed(keys)], np.int64)

    def _known(self, keys: Any) -> list[Any]:
        return [key for key in self._listed(keys) if key in self]
