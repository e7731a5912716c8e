"""The threads, memory and disk that one piece of work may use."""

import mmap
import os
import re
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import IO, TypeVar

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from nearsay.base.arrays import Array
from nearsay.base.errors import NearsayError, SettingError, check_range
from nearsay.base.locks import Lock
from nearsay.base.progress import Progress, silent

T = TypeVar("T")
R = TypeVar("R")

_SPILL_FILE_BYTES = 1 << 28
_ALWAYS_GRANTED = 1 << 28
_SMALL = 1 << 18


class Workspace:
    """Runs work on threads, and spills results to disk before the process outgrows its memory.

    ``memory`` is a count of bytes or a size such as ``"2G"``. The default is half of what the
    machine or container has. Nothing here ever changes a result.
    """

    def __init__(
        self, threads: int | None = None, memory: int | str | None = None, progress: Progress = silent
    ) -> None:
        self.threads = _cores() if threads is None else threads
        check_range("threads", self.threads, 1, 4096)
        self.memory = _machine_memory() // 2 if memory is None else _parse_size(memory)
        self.progress, self._is_limited = progress, memory is not None
        self._reserved = self.memory // 2
        self._lock = threading.Lock()
        self._spill: tuple[IO[bytes], mmap.mmap] | None = None

    @property
    def limit(self) -> int | None:
        """``memory``, if it was given."""
        return self.memory if self._is_limited else None

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """``function`` of each item, in order. Only a few items are taken ahead."""
        items = iter(items)
        first = list(islice(items, min(self.threads, 2)))
        if len(first) < 2:
            yield from map(function, chain(first, items))
            return
        pool = ThreadPoolExecutor(self.threads)
        try:
            running: deque[Future[R]] = deque()
            for item in chain(first, items):
                running.append(pool.submit(function, item))
                if len(running) > 3 * self.threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def run(self, function: Callable[[T], R], items: Sequence[T], stage: str = "") -> list[R]:
        """``function`` of each item, with progress reported under ``stage``."""
        results = []
        for result in self.map(function, items):
            results.append(result)
            if stage:
                self.progress(stage, len(results), len(items))
        return results

    def reserve(self, size: int, purpose: str) -> None:
        """Set memory aside for arrays that cannot spill, so that ``keep`` leaves room for them."""
        if size > max(self.memory, _ALWAYS_GRANTED):
            raise SettingError(
                f"{purpose} needs {size / 2**30:.1f}G of memory, past the limit of "
                f"{self.memory / 2**30:.1f}G. Raise --memory or --min-count, or lower --dim."
            )
        self._reserved = size + self.memory // 8

    def room(self) -> int:
        """The bytes that are left under a limit that was given, or else the whole default."""
        return max(self.memory - _resident(), 0) if self._is_limited else self.memory

    def claim(self, size: int, purpose: str) -> None:
        """Refuse to go on if ``size`` more bytes would take the whole process past a limit that was given."""
        if self._is_limited and (needed := _resident() + size) > self.memory:
            raise SettingError(
                f"{purpose} needs {(needed >> 20) + 2:,}M of memory, past the limit of {self.memory >> 20:,}M. "
                "Raise --memory."
            )

    def keep(self, array: Array) -> Array:
        """A flat array itself, or a read-only copy on disk if the process is short of memory."""
        if array.nbytes <= min(self.memory >> 8, _SMALL) or _resident() <= self.memory - self._reserved:
            return array
        with spilling():
            return self._spilled(array)

    def _spilled(self, array: Array) -> Array:
        with self._lock:
            if not self._spill or self._spill[0].tell() + array.nbytes > len(self._spill[1]):
                self._spill = _spill_file(max(array.nbytes, _SPILL_FILE_BYTES))
            file, mapping = self._spill
            start = file.tell()
            while (written := file.tell() - start) < array.nbytes:
                file.write(array.view(np.uint8)[written:].data)
            file.seek(-array.nbytes % 64, os.SEEK_CUR)
            return np.frombuffer(mapping, array.dtype, array.size, start)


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


def per_thread(make: Callable[..., T]) -> Callable[..., T]:
    """A function that gives each thread its own ``make(*arguments)``, made once."""
    made = cache(lambda thread, *arguments: make(*arguments))
    return lambda *arguments: made(threading.get_ident(), *arguments)


class _BlasHold:
    """The limit is the whole process's, so the first to need it sets it and the last lifts it."""

    def __init__(self) -> None:
        self._lock, self._holders = Lock(), 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._limit = threadpool_limits(1, "blas")
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limit.restore_original_limits()


one_blas_thread = _BlasHold()
"""``with one_blas_thread():`` leaves the cores to our own threads, and makes rounding independent of them."""


def _spill_file(size: int) -> tuple[IO[bytes], mmap.mmap]:
    """A temporary file with no name, which goes with its last array or with the process."""
    file = tempfile.TemporaryFile(prefix="nearsay-", buffering=0)  # noqa: SIM115
    file.truncate(size)
    mapping = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ)
    weakref.finalize(mapping, file.close)
    return file, mapping


def _parse_size(size: int | str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)(?:i?B)?", str(size).strip(), re.IGNORECASE)
    count = int(float(match[1]) * 1024 ** " KMGT".index(match[2].upper() or " ")) if match else 0
    if count < 1 << 20:
        raise SettingError(f"memory must be a size of at least 1M, such as 500M or 2G, not {size!r}.")
    return count


def _resident() -> int:
    return int(psutil.Process().memory_info().rss)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _machine_memory() -> int:
    """The machine's memory, or the limit of a control group that holds this process."""
    limits = [psutil.virtual_memory().total]
    if (membership := Path("/proc/self/cgroup")).exists():
        for line in membership.read_text().splitlines():
            group = Path(line.split(":", 2)[2].lstrip("/"))
            for folder in (group, *group.parents):
                for name in (f"{folder}/memory.max", f"memory/{folder}/memory.limit_in_bytes"):
                    file = Path("/sys/fs/cgroup", name)
                    if os.access(file, os.R_OK) and (limit := file.read_text().strip()).isdigit():
                        limits.append(int(limit))
    return int(min(limits))
