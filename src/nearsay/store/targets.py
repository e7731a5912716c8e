"""Where a model may be saved, and how its writers take turns."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from nearsay.base.errors import StoreError
from nearsay.base.output import PathLike
from nearsay.base.progress import log
from nearsay.store.manifest import GENERATION, Manifest, read_manifest

_LOCK = "lock"


def _holds_model(path: Path) -> bool:
    return path.is_dir() and any(GENERATION.fullmatch(child.name) for child in path.iterdir())


def check_target(path: PathLike) -> Path:
    """Refuse a path that holds anything but a model or an empty folder."""
    path = Path(path).resolve()
    if not path.parent.is_dir():
        raise StoreError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if not os.access(path if path.is_dir() else path.parent, os.W_OK):
        raise StoreError(f"Cannot write {path}: permission denied.")
    is_unused = path.is_dir() and all(child.name == _LOCK for child in path.iterdir())
    if path.exists() and not is_unused and not _holds_model(path):
        raise StoreError(f"{path} holds something other than a nearsay model. Choose another path.")
    return path


def manifest_at(path: Path) -> Manifest | None:
    """The manifest at ``path``, if there is one that can be read."""
    try:
        return read_manifest(path)
    except (StoreError, OSError):
        return None


def check_replaceable(path: Path, loses_nothing: Callable[[Manifest], bool] = lambda _: False) -> None:
    """Refuse to write over a model that training again might not bring back."""
    if not _holds_model(path):
        return
    manifest = manifest_at(path)
    if manifest and (manifest.changed is False or loses_nothing(manifest)):
        return
    verb = "has" if manifest and manifest.changed else "may have"
    raise StoreError(
        f"{path} holds a model that {verb} changed since its training, and replacing it would lose those "
        "changes. Choose another path, or pass --force (force=True in Python)."
    )


def lock_of(folder: Path) -> BaseFileLock:
    # One object for each path, so that a holder can enter again.
    return FileLock(folder / _LOCK, is_singleton=True)


@contextmanager
def turn(path: Path) -> Iterator[None]:
    """Wait until no other writer holds the model at ``path``, and hold it, if there is one."""
    if not path.exists():
        yield
        return
    lock = lock_of(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info(f"Waiting for another writer of {path}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
