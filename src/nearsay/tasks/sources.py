"""The vectors that a task works on, within the user's limits."""

from nearsay.base.errors import InputError
from nearsay.base.workspace import Workspace
from nearsay.model.live import StateVectors
from nearsay.model.model import Model
from nearsay.vectors.keyed import Vectors

_BYTES_A_WORD = 250  # Its key, its entry in an index, and a few figures.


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


def size_of(vectors: Vectors) -> int:
    """The memory that some vectors have yet to take."""
    if isinstance(vectors, StateVectors):
        return len(vectors.state.shown_rows(vectors.workspace())) * (4 * vectors.vector_size + _BYTES_A_WORD)
    return len(vectors) * _BYTES_A_WORD
