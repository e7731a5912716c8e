"""From a model's state to the store, and back."""

from collections.abc import Callable

from nearsay.base.workspace import Workspace
from nearsay.model.settings import Settings
from nearsay.model.state import State
from nearsay.store.manifest import ArrayFile, Manifest, damaged
from nearsay.store.saving import Arrays, Contents
from nearsay.store.snapshot import INDEX_ARRAYS, TALLY_ARRAYS, Snapshot
from nearsay.tally.part import Part
from nearsay.tally.tally import Tally


def state_of(snapshot: Snapshot) -> State:
    snapshot.verify()
    manifest = snapshot.manifest
    try:
        settings = Settings.of(manifest.settings)
        part = Part.from_arrays({name: snapshot.array(name) for name in TALLY_ARRAYS})
    except (ValueError, TypeError) as error:
        raise damaged(snapshot.path, str(error).rstrip(".")) from None
    return State(
        settings,
        Tally(settings.method.layout, (part,)),
        tokenizer=None,
        tools=manifest.tools,
        changed=manifest.changed,
        saved_read_out=manifest.read_out_version,
        known_table=snapshot.table() if snapshot.has_vectors else None,
        known_info=manifest.summary,
        saved_arrays={name: snapshot.array(name) for name in INDEX_ARRAYS if name in manifest.arrays},
    )


def contents_of(state: State, with_vectors: bool, derived: Callable[[], Arrays], work: Workspace) -> Contents:
    """``derived`` gives any more arrays that go with the vectors."""

    def vectors() -> Arrays:
        if not with_vectors and state.known_table is None:
            return {}
        table = state.table(lambda: work)
        keys = state.part(work).words.take(state.shown_rows(work)).to_bytes()
        return {"keys": [keys], "vectors": [table.matrix], "norms": [table.norms]} | derived()

    def manifest(generation: str, arrays: dict[str, ArrayFile]) -> Manifest:
        hidden = state.hidden_rows(work)
        return Manifest(
            data=generation,
            tally_settings=state.settings.of_tally(),
            read_out_settings=state.settings.of_read_out(),
            read_out_version=state.read_out_version,
            summary=state.info(work),
            hidden_rows=hidden[hidden < state.shown_rows(work).max(initial=0)].tolist(),
            tools=state.tools,
            changed=state.changed,
            arrays=arrays,
        )

    return Contents(state.part(work).arrays(), vectors, manifest)
