"""Write a model so that the disk always holds the old one or the new one, whole.

The arrays go into a new folder inside the model. Replacing the manifest, which names that folder,
is the one step that makes them the model. A new model is built under a hidden name and renamed.
"""

import glob
import io
import json
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from filelock import BaseFileLock, FileLock, Timeout

from nearsay.base.arrays import Array, release
from nearsay.base.errors import StoreError
from nearsay.base.output import PathLike, replacing
from nearsay.base.progress import log
from nearsay.model.snapshot import GENERATION, MANIFEST, VERSION, canonical_json, digest, read_manifest

Arrays = dict[str, list[Array]]
"""Arrays by name, each in pieces that follow one another."""

_LOCK = "lock"


def check_target(path: PathLike) -> Path:
    """Refuse a path that holds anything but a model or an empty folder."""
    path = Path(path).resolve()
    if not path.parent.is_dir():
        raise StoreError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if not os.access(path if path.is_dir() else path.parent, os.W_OK):
        raise StoreError(f"Cannot write {path}: permission denied.")
    names = [child.name for child in path.iterdir()] if path.is_dir() else []
    is_unused = path.is_dir() and all(name == _LOCK for name in names)
    if path.exists() and not is_unused and not any(map(GENERATION.fullmatch, names)):
        raise StoreError(f"{path} holds something other than a nearsay model. Choose another path.")
    return path


def _lock(folder: Path) -> BaseFileLock:
    return FileLock(
        folder / _LOCK, is_singleton=True
    )  # One object for each path, so a holder can enter again.


@contextmanager
def turn(path: Path) -> Iterator[None]:
    """Wait until no other writer holds the model at ``path``, and hold it, if there is one."""
    if not path.exists():
        yield
        return
    lock = _lock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info(f"Waiting for another writer of {path}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def write(
    path: PathLike, header: dict[str, Any], tally: Arrays, vectors: Callable[[], Arrays], expected: str | None
) -> str:
    """Save a model, and return its generation. If ``path`` holds another than ``expected``, refuse."""
    path = check_target(path)
    try:
        generation = None if path.exists() else _create(path, header, tally, vectors)
        if generation is None:
            with turn(check_target(path)):
                if expected and (path / MANIFEST).exists() and read_manifest(path)["data"] != expected:
                    raise StoreError(
                        f"{path} has changed since this model was loaded, and saving would undo that. "
                        "Save it elsewhere, or load and change it inside: with nearsay.edit(path) as model"
                    )
                generation = _replace(path, header, tally, vectors)
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror or error}.") from error
    _sweep_drafts(path)
    return generation


def _create(path: Path, header: dict[str, Any], tally: Arrays, vectors: Callable[[], Arrays]) -> str | None:
    """Make a new model, unless another writer makes it first."""
    draft = path.with_name(f".{path.name}.draft-{secrets.token_hex(8)}")
    try:
        draft.mkdir()
        with turn(draft):
            generation = _replace(draft, header, tally, vectors)
        draft.rename(path)
    except OSError:
        if path.exists():
            return None
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    _sync(path.parent)
    return generation


def _replace(path: Path, header: dict[str, Any], tally: Arrays, vectors: Callable[[], Arrays]) -> str:
    data = path / f"data-{secrets.token_hex(8)}"
    try:
        data.mkdir()
        with ThreadPoolExecutor(1) as pool:  # The tally goes to disk while the vectors are read out.
            writing = pool.submit(_write_arrays, data, tally)
            arrays = _write_arrays(data, vectors()) | writing.result()
        _sync(data)
        manifest = {"format": "nearsay", "version": VERSION, "data": data.name, **header, "arrays": arrays}
        with replacing(path / MANIFEST) as file:
            file.write(
                json.dumps(manifest | {"checksum": digest([canonical_json(manifest)])}, indent=1).encode()
            )
        _sync(path)
    finally:
        _sweep(path, data.name)
    return data.name


def sweep(path: Path) -> None:
    """Remove what killed writers left, which may hold words that have since been forgotten."""
    _sweep(path, None)
    _sweep_drafts(path)


def _sweep(path: Path, ours: str | None) -> None:
    """Remove what the manifest does not name. It alone knows whether our write took effect."""
    try:
        current = read_manifest(path)["data"]
    except StoreError:
        if ours:
            shutil.rmtree(path / ours, ignore_errors=True)
        return
    for child in path.iterdir():
        if GENERATION.fullmatch(child.name) and child.name != current:
            shutil.rmtree(child, ignore_errors=True)
            if child.exists():  # Windows keeps a file for as long as any process has it mapped.
                log.warning(f"{child} holds an older version and is in use. The next write removes it.")
        elif child.match(f".{MANIFEST}.*.partial"):
            child.unlink()


def _sweep_drafts(path: Path) -> None:
    for draft in path.parent.glob(f".{glob.escape(path.name)}.draft-*"):
        with suppress(Timeout, OSError):
            with _lock(draft).acquire(blocking=False):
                pass
            shutil.rmtree(draft)


def _write_arrays(folder: Path, arrays: Arrays) -> dict[str, Any]:
    return {name: _write_array(folder / f"{name}.npy", pieces) for name, pieces in arrays.items()}


def _write_array(path: Path, pieces: list[Array]) -> dict[str, Any]:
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
        file.flush()
        os.fsync(file.fileno())
        return {"shape": shape, "bytes": file.tell(), "checksum": checksum}


def _sync(folder: Path) -> None:
    if os.name == "posix":  # Elsewhere a folder cannot be opened.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
