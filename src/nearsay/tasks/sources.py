"""The vectors that a task works on, within the user's limits."""

from nearsay.base.errors import InputError
from nearsay.base.workspace import Workspace
from nearsay.model.live import StateVectors
from nearsay.model.model import Model
from nearsay.vectors.keyed import Vectors

_BYTES_A_WORD = 250  # Its key, its entry in an index, and a few figures.
_READ_OUT_BYTES = 10  # For each number of the result. Measured on 100 MB of Wikipedia.


def vectors_of(
    source: Model | Vectors,
    threads: int | None = None,
    memory: int | str | None = None,
    *,
    spelling: bool = True,
) -> Vectors:
    """A source's vectors as they are at this moment, under the limits given in place of its own.

    Unless ``spelling``, a model's come from use alone. They are read out only when they are used.
    """
    if not isinstance(source, Model | Vectors):
        raise InputError(f"Expected a model or vectors, as from nearsay.load(path), not {source!r:.60}.")
    own = source.workspace()
    work = Workspace(
        own.threads if threads is None else threads, own.limit if memory is None else memory, own.progress
    )
    if isinstance(source, Model):
        source = (
            source.read_out(ngrams=False) if source.state.origin.ngrams and not spelling else source
        ).vectors
    vectors = source.pinned()
    if isinstance(vectors, StateVectors):
        return StateVectors(vectors.state, lambda: work)
    return Vectors.of(vectors.table, vectors.origin, lambda: work)


def length_of(vectors: Vectors) -> int:
    """The count of keys, without a read-out."""
    return len(
        vectors.state.shown_rows(vectors.workspace()) if isinstance(vectors, StateVectors) else vectors
    )


def size_of(*sources: Vectors) -> int:
    """The memory that some vectors have yet to take, with room to read them out one at a time."""
    total = largest_read_out = 0
    for vectors in sources:
        words = length_of(vectors)
        total += words * _BYTES_A_WORD
        if isinstance(vectors, StateVectors):
            total += 4 * words * vectors.vector_size
            if vectors.state.known_table is None:
                largest_read_out = max(largest_read_out, words * vectors.vector_size)
    return total + _READ_OUT_BYTES * largest_read_out
