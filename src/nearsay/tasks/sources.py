"""The vectors that a task works on, within the user's limits."""

import copy
from typing import TYPE_CHECKING

from nearsay.base.errors import InputError
from nearsay.base.workspace import Workspace
from nearsay.vectors.keyed import Vectors

if TYPE_CHECKING:
    from nearsay.model.model import Model


def workspace_of(
    source: "Model | Vectors", threads: int | None = None, memory: int | str | None = None
) -> Workspace:
    """The limits that were given, or else the source's own."""
    if not hasattr(source, "workspace"):
        raise InputError(f"Expected a model or vectors, as from nearsay.load(path), not {source!r:.60}.")
    own = source.workspace()
    return Workspace(
        own.threads if threads is None else threads, own.memory if memory is None else memory, own.progress
    )


def within(model: "Model", work: Workspace) -> "Model":
    """The same model under other limits."""
    model = copy.copy(model)
    model.threads, model.memory = work.threads, work.memory
    return model


def vectors_of(source: "Model | Vectors", work: Workspace, spelling: bool = True) -> Vectors:
    """The vectors as they are at this moment. Unless ``spelling``, a model is read out from use alone."""
    if not isinstance(source, Vectors):
        model = within(source, work)
        if not spelling and model.vectors.origin and model.vectors.origin.ngrams:
            model = model.read_out(ngrams=False)
        source = model.vectors
    source = source.pinned()
    return Vectors.of(source.table, source.origin, lambda: work)
