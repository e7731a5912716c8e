"""Have the system put what was written on the disk."""

import errno
import os
from pathlib import Path
from typing import IO

# Some network and container mounts cannot sync. What they hold is then as safe as they make it.
_UNSUPPORTED = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS)


def _sync(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise


def sync_file(file: IO[bytes]) -> None:
    file.flush()
    _sync(file.fileno())


def sync_folder(folder: Path) -> None:
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except PermissionError:  # Windows opens no folder, and a drop box is for writing only.
        return
    try:
        _sync(descriptor)
    finally:
        os.close(descriptor)
