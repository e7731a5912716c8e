"""Write a model so that the disk always holds the old one or the new one, whole.

The arrays go into a new folder inside the model. Replacing the manifest, which names that folder,
is the one step that makes them the model. A new model is built under a hidden name and renamed.
"""

import glob
import io
import secrets
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from filelock import Timeout

from nearsay.base.arrays import Array, release
from nearsay.base.errors import StoreError
from nearsay.base.output import replacing
from nearsay.base.progress import log
from nearsay.base.syncing import sync_file, sync_folder
from nearsay.store.manifest import GENERATION, MANIFEST, ArrayFile, Manifest, digest
from nearsay.store.targets import check_target, lock_of, manifest_at, turn

Arrays = dict[str, list[Array]]
"""Arrays by name, each in pieces that follow one another."""


class Contents(NamedTuple):
    """What to save. The vectors are read out while the tally goes to disk, and the manifest comes last."""

    tally: Arrays
    vectors: Callable[[], Arrays]
    manifest: Callable[[str, dict[str, ArrayFile]], Manifest]


_begun: list[str] = []
"""The generations that this process has begun to write."""


def new_generation() -> str:
    _begun.append(generation := f"data-{secrets.token_hex(8)}")
    return generation


@contextmanager
def telling_outcome(path: Path) -> Iterator[None]:
    """Add a note to an interruption, or to an error that came after the save, on what ``path`` now holds.

    Only the manifest knows that, since an interruption can come between any two steps.
    """
    earlier = len(_begun)
    try:
        yield
    except BaseException as error:
        manifest, note = manifest_at(path), ""
        if manifest and manifest.data in _begun[earlier:]:
            note = f"{path} was already saved, with this change in it. Do not make the change again."
        elif isinstance(error, KeyboardInterrupt):
            note = f"Nothing was saved: {path} is as it was."
        if note and note not in getattr(error, "__notes__", ()):
            error.add_note(note)
        raise


def write(path: Path, generation: str, contents: Contents, check: Callable[[], None]) -> None:
    """Save a model. ``check`` may refuse to replace the one at ``path``, once no other writer holds it."""
    try:
        if path.exists() or not _create(path, generation, contents):
            with turn(check_target(path)):
                check()
                _replace(path, generation, contents)
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror or error}.") from error
    _sweep_drafts(path)


def _create(path: Path, generation: str, contents: Contents) -> bool:
    """Make a new model, unless another writer makes it first."""
    draft = path.with_name(f".{path.name}.draft-{secrets.token_hex(8)}")
    try:
        draft.mkdir()
        with turn(draft):
            _replace(draft, generation, contents)
        draft.rename(path)
    except OSError:
        if path.exists():
            return False
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    sync_folder(path.parent)
    return True


def _replace(path: Path, generation: str, contents: Contents) -> None:
    data = path / generation
    try:
        data.mkdir()
        with ThreadPoolExecutor(1) as pool:
            writing = pool.submit(_write_arrays, data, contents.tally)
            arrays = _write_arrays(data, contents.vectors()) | writing.result()
        sync_folder(data)
        with replacing(path / MANIFEST) as file:
            file.write(contents.manifest(generation, arrays).to_bytes())
        sync_folder(path)
    finally:
        _sweep(path, generation)


def sweep(path: Path) -> None:
    """Remove what killed writers left, which may hold words that have since been forgotten."""
    _sweep(path, None)
    _sweep_drafts(path)


def _sweep(path: Path, ours: str | None) -> None:
    """Remove what the manifest does not name. It alone knows whether our write took effect."""
    if (manifest := manifest_at(path)) is None:
        if ours:
            shutil.rmtree(path / ours, ignore_errors=True)
        return
    for child in path.iterdir():
        if GENERATION.fullmatch(child.name) and child.name != manifest.data:
            shutil.rmtree(child, ignore_errors=True)
            if child.exists():  # Windows keeps a file for as long as any process has it mapped.
                log.warning(f"{child} holds an older version and is in use. The next write removes it.")
        elif child.match(f".{MANIFEST}.*.partial"):
            child.unlink()


def _sweep_drafts(path: Path) -> None:
    for draft in path.parent.glob(f".{glob.escape(path.name)}.draft-*"):
        with suppress(Timeout, OSError):
            with lock_of(draft).acquire(blocking=False):
                pass
            shutil.rmtree(draft)


def _write_arrays(folder: Path, arrays: Arrays) -> dict[str, ArrayFile]:
    return {name: _write_array(folder / f"{name}.npy", pieces) for name, pieces in arrays.items()}


def _write_array(path: Path, pieces: list[Array]) -> ArrayFile:
    shape, header = (sum(map(len, pieces)), *pieces[0].shape[1:]), io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": pieces[0].dtype.str, "fortran_order": False, "shape": shape}
    )
    with path.open("wb") as file:

        def written() -> Iterator[Array]:
            for piece in (np.frombuffer(header.getvalue(), np.uint8), *pieces):
                raw = np.ascontiguousarray(piece).reshape(-1).view(np.uint8)
                file.write(raw.data)
                yield raw
                release(piece)

        checksum = digest(written())
        sync_file(file)
        return ArrayFile(list(shape), file.tell(), checksum)
