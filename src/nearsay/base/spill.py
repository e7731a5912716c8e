"""Arrays in temporary files that have no name, and go with their last array or with the process."""

import mmap
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np

from nearsay.base.arrays import Array
from nearsay.base.errors import NearsayError

_FILE_BYTES = 1 << 28
_SPARE_BYTES = 1 << 31


@contextmanager
def spilling() -> Iterator[None]:
    """Explain a failure to write a temporary file."""
    try:
        yield
    except OSError as error:
        raise NearsayError(
            f"Cannot spill to the temporary folder {tempfile.gettempdir()}: {error.strerror}. "
            "Free some space there, set TMPDIR to another folder, or raise --memory."
        ) from error


def has_space_to_spare() -> bool:
    return shutil.disk_usage(tempfile.gettempdir()).free > _SPARE_BYTES


class Spill:
    """Each thread writes to files of its own, so none waits for another."""

    def __init__(self) -> None:
        self._idle: list[tuple[IO[bytes], mmap.mmap]] = []
        self._lock, self._total = threading.Lock(), 0

    def put(self, array: Array) -> Array:
        """A read-only copy of a flat array, mapped from a file."""
        with self._lock:
            self._total += array.nbytes
            own = self._idle.pop() if self._idle else None
        if not own or own[0].tell() + array.nbytes > len(own[1]):
            # Files grow with the total, so that few are open.
            own = _new_file(max(array.nbytes, _FILE_BYTES, self._total // 16))
        file, mapping = own
        start = file.tell()
        while (written := file.tell() - start) < array.nbytes:
            file.write(array.view(np.uint8)[written:].data)
        file.seek(-array.nbytes % 64, os.SEEK_CUR)
        self._idle.append(own)
        return np.frombuffer(mapping, array.dtype, array.size, start)


def _new_file(size: int) -> tuple[IO[bytes], mmap.mmap]:
    file = tempfile.TemporaryFile(prefix="nearsay-", buffering=0)  # noqa: SIM115
    file.truncate(size)
    mapping = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ)
    weakref.finalize(mapping, file.close)
    return file, mapping
