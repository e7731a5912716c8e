"""Open only the vectors of a saved model or a file. This loads no kernel unless they must be read out."""

from dataclasses import replace
from pathlib import Path

from nearsay.base.errors import check_range
from nearsay.base.output import PathLike
from nearsay.store.snapshot import Snapshot
from nearsay.vectors.budget import Budget
from nearsay.vectors.keyed import Vectors


def open_vectors(path: PathLike, limit: int | None, budget: Budget) -> Vectors:
    if limit is not None:
        check_range("limit", limit, 1, 2**63)
    if not (Path(path).is_dir() or (Path(path).suffix == ".nearsay" and not Path(path).exists())):
        from nearsay.vectors.readers import read

        return Vectors.of(*read(path, limit, budget), budget.workspace)
    snapshot = Snapshot(path)
    budget.reserve(snapshot.manifest.summary.words, snapshot.manifest.settings["dim"])
    if snapshot.has_vectors:
        table, origin = snapshot.table(), snapshot.origin()
    else:
        from nearsay.model.model import Model

        state = Model.load(path, threads=budget.threads, memory=budget.memory).state
        table, origin = state.table(budget.workspace), state.origin
    if limit is not None and limit < len(table.keys):
        origin = replace(origin, count=None)  # A word's count does not say why it is absent.
    return Vectors.of(table.first(limit), origin, budget.workspace)
