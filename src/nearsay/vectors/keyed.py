"""``Vectors``: the queries, under the names and with the behaviour of gensim's ``KeyedVectors``."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from nearsay.base.arrays import Array
from nearsay.base.errors import InputError, check_choice, check_range
from nearsay.base.keys import Key
from nearsay.base.output import PathLike
from nearsay.vectors import spelling
from nearsay.vectors.comparing import Comparing
from nearsay.vectors.searching import Searching
from nearsay.vectors.table import Origin, Table

if TYPE_CHECKING:
    from nearsay.base.workspace import Workspace
    from nearsay.vectors.align import Fit


class Vectors(Searching, Comparing):
    """Keys and their vectors, which are read-only.

    A key that is not there as given is looked up again as the model's text settings spell it, so
    ``"King"`` finds ``"king"``. An unknown key raises ``UnknownWordError``, which is a ``KeyError``.
    """

    fit: "Fit | None" = None
    """For the result of ``aligned_to``, how well it matches the old vectors."""

    def __init__(self, keys: Iterable[Key], vectors: Any) -> None:
        if isinstance(keys, str):
            raise InputError("Pass a list of keys, not one string.")
        plain = (key.item() if isinstance(key, np.generic) else key for key in keys)
        self._state = (
            Table(plain, np.array(vectors, np.float32, order="C", ndmin=2)).checked("the input"),
            None,
        )

    @staticmethod
    def of(
        table: Table, origin: Origin | None, workspace: "Callable[[], Workspace] | None" = None
    ) -> "Vectors":
        vectors = Vectors.__new__(Vectors)
        vectors._state, vectors._workspace = (table, origin), workspace
        return vectors

    def __reduce__(self) -> tuple[Any, ...]:
        # A workspace may be a model's, which must stay behind.
        origin = self.origin and self.origin.portable(self.table)
        return Vectors.of, (self.table, origin), {"fit": self.fit}

    def __repr__(self) -> str:
        return f"<nearsay.Vectors: {len(self):,} keys, {self.vector_size} dimensions>"

    def guess_vector(self, word: str) -> Array:
        """A word's vector or, if it has none, that of ``guess``. ``word in vectors`` tells the two apart."""
        return self.get_vector(word) if word in self else self.guess(word).vector

    def guess(self, word: Key) -> spelling.Guess:
        """A vector from the word's other forms, a word one slip away, or its parts, with those ``grounds``.

        This raises ``UnknownWordError`` if there is no good ground, or the model has ``ngrams`` off.
        """
        table, origin = self.table, self.origin
        if origin and origin.ngrams and isinstance(word, str):
            normal = origin.text.normalize(word)
            if origin.excluded().isdisjoint((word, normal)) and (found := spelling.guess(table, normal)):
                return found
        raise self.unknown(word)

    def text_vectors(self, texts: Iterable[Any]) -> Array:
        """A unit vector for each text, split into words as the model's own text was.

        It is a centred sum of the known words' vectors, with frequent words weighted down. A text may
        also be a list of tokens. One with no known word gets zeros, and draws a warning.
        """
        from nearsay.vectors.texts import text_vectors

        return text_vectors(self.table, self.origin, texts, self.workspace())

    def aligned_to(self, old: "Vectors") -> "Vectors":
        """These vectors, turned as a whole to match ``old`` as well as they can. See ``fit`` on the result.

        The result has the dimension of ``old``. Unless that is the smaller, no cosine changes.
        """
        from nearsay.vectors.align import aligned

        if not isinstance(old, Vectors):
            raise InputError(
                f"Pass vectors, such as model.vectors or nearsay.load_vectors(path), not {old!r:.60}."
            )
        table, fit = aligned(old.table, self.table, self.workspace())
        vectors = Vectors.of(table, self.origin, self._workspace)
        vectors.fit = fit
        return vectors

    def export(
        self,
        path: PathLike,
        format: str | None = None,
        *,
        top: int | None = None,
        dtype: str = "float32",
        force: bool = False,
    ) -> None:
        """Write the vectors for other tools. By default the path's suffix chooses the format.

        ``top`` keeps that many of the most frequent keys. ``dtype`` may be ``float16`` or ``int8``.
        """
        from nearsay.vectors import writers

        if top is not None:
            check_range("top", top, 1, 2**63)
        writers.export(self.table.first(top), self.origin, path, format, dtype, force, self.workspace())

    def save_word2vec_format(
        self,
        fname: PathLike,
        fvocab: PathLike | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """As in gensim. ``fvocab`` gets the counts, and ``total_vec`` is the count for the header."""
        from nearsay.vectors import writers

        check_choice("sort_attr", sort_attr, ("count",))
        count = len(self) if total_vec is None else total_vec
        writers.save_like_gensim(
            self.table, fname, fvocab, binary, count if write_header else None, prefix, append
        )
