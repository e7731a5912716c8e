"""The model or vectors that a task works on, within the user's limits."""

import copy
from typing import TYPE_CHECKING

from nearsay.base.errors import InputError
from nearsay.base.workspace import Workspace
from nearsay.vectors.keyed import Vectors

if TYPE_CHECKING:
    from nearsay.model.model import Model

_BYTES_A_WORD = 250  # Its key, its entry in an index, and a few figures.


def limited(
    source: "Model | Vectors", threads: int | None = None, memory: int | str | None = None
) -> "Model | Vectors":
    """The source as it is at this moment, under the limits that were given in place of its own."""
    if not hasattr(source, "workspace"):
        raise InputError(f"Expected a model or vectors, as from nearsay.load(path), not {source!r:.60}.")
    if not isinstance(source, Vectors):
        model = copy.copy(source)
        model.threads = model.threads if threads is None else threads
        model.memory = model.memory if memory is None else memory
        return model
    own, vectors = source.workspace(), source.pinned()
    work = Workspace(own.threads if threads is None else threads, own.limit if memory is None else memory)
    return Vectors.of(vectors.table, vectors.origin, lambda: work)


def size_of(source: "Model | Vectors") -> int:
    """The memory that a source's vectors have yet to take."""
    if isinstance(source, Vectors):
        return len(source) * _BYTES_A_WORD
    return source.info()["words"] * (4 * source.vectors.vector_size + _BYTES_A_WORD)


def vectors_of(source: "Model | Vectors", spelling: bool = True) -> Vectors:
    """The vectors of a ``limited`` source. Unless ``spelling``, a model is read out from use alone."""
    if isinstance(source, Vectors):
        return source
    if not spelling and source.state.origin.ngrams:
        source = source.read_out(ngrams=False)
    return Vectors.of(source.state.table(source.workspace), source.state.origin, source.workspace)
