"""The threads, memory and disk that one piece of work may use."""

import copy
import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain, islice
from typing import TypeVar

from threadpoolctl import threadpool_limits

from nearsay.base import machine
from nearsay.base.arrays import Array
from nearsay.base.errors import SettingError, check_range
from nearsay.base.locks import Lock
from nearsay.base.progress import Progress, silent
from nearsay.base.spill import Spill, has_space_to_spare, spilling

T = TypeVar("T")
R = TypeVar("R")

_ALWAYS_GRANTED = 1 << 28
_SMALL = 1 << 18
_SHELVED_PAST = 1 << 25
_PYTHON_BYTES, _THREAD_BYTES = 192 << 20, 48 << 20


class Workspace:
    """Runs work on threads, and spills results to disk before the process outgrows its memory.

    ``memory`` is a count of bytes or a size such as ``"2G"``. If given it ``is_promise``: work that would
    take the whole process past it is refused, and fewer threads may run. The default is half of what the
    machine or container has. Nothing here ever changes a result.
    """

    def __init__(
        self,
        threads: int | None = None,
        memory: int | str | None = None,
        progress: Progress = silent,
        *,
        is_promise: bool = True,
    ) -> None:
        self.threads = machine.cores() if threads is None else threads
        check_range("threads", self.threads, 1, 4096)
        self.memory = machine.memory() // 2 if memory is None else _parse_size(memory)
        self.progress, self._is_limited = progress, is_promise and memory is not None
        if self._is_limited:
            self.threads = min(self.threads, max((self.memory - _PYTHON_BYTES) // _THREAD_BYTES, 1))
        self._reserved, self._shelved, self._spill = self.memory // 2, 0, Spill()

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

    def room(self) -> int:
        """The bytes that are left under a limit that was given, or else the whole default."""
        return max(self.memory - machine.resident(), 0) if self._is_limited else self.memory

    def claim(self, size: int, purpose: str, remedy: str = "Raise --memory.") -> None:
        """Refuse to go on if ``size`` more bytes would take the whole process past a limit that was given."""
        if self._is_limited and size > self.room():
            machine.trim()
            if (needed := machine.resident() + size) > self.memory:
                raise self._refusal(needed, purpose, remedy)

    def _refusal(self, needed: int, purpose: str, remedy: str) -> SettingError:
        # What the process holds varies a little from run to run, and the size named must be enough.
        megabytes = -(-(needed + needed // 16) // (10 << 20)) * 10
        return SettingError(
            f"{purpose} needs {megabytes}M of memory, past the limit of {self.memory >> 20}M. {remedy}"
        )

    def reserve(self, size: int, purpose: str) -> None:
        """``claim`` memory for the arrays of a read-out, which cannot spill, so that ``keep`` leaves room for them."""
        remedy = "Raise --memory or --min-count, or lower --max-words or --dim."
        self.tidy(size)
        working = self.threads * _THREAD_BYTES // 3
        self.claim(size + working, purpose, remedy)
        if size > max(self.memory, _ALWAYS_GRANTED):
            raise self._refusal(size, purpose, remedy)
        self._reserved = size + working

    def tidy(self, size: int) -> None:
        """Before arrays of ``size`` bytes are made, hand back what was freed in pieces too small for them."""
        if size > _SHELVED_PAST:
            machine.trim()

    def threads_for(self, size: int, purpose: str) -> "Workspace":
        """This workspace, with as many of its threads as can have ``size`` bytes each."""
        self.claim(size, purpose)
        if not self._is_limited or (threads := max(self.room() // size, 1)) >= self.threads:
            return self
        fewer = copy.copy(self)
        fewer.threads = threads
        return fewer

    def keep(self, array: Array) -> Array:
        """A flat array itself, or a read-only copy on disk if the process is short of memory."""
        if (
            array.nbytes <= min(self.memory >> 8, _SMALL)
            or machine.resident() <= self.memory - self._reserved
        ):
            return array
        with spilling():
            return self._spill.put(array)

    def shelve(self, array: Array) -> Array:
        """``keep`` for an array that is seldom read. Many such go to disk anyway, if that has space to spare."""
        self._shelved += array.nbytes
        if array.nbytes > _SMALL and (self._is_limited or self._shelved > _SHELVED_PAST):
            with suppress(OSError):
                if self._is_limited or has_space_to_spare():
                    return self._spill.put(array)
        return self.keep(array)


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


def _parse_size(size: int | str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)(?:i?B)?", str(size).strip(), re.IGNORECASE)
    count = int(float(match[1]) * 1024 ** " KMGT".index(match[2].upper() or " ")) if match else 0
    if count < 1 << 20:
        raise SettingError(f"memory must be a size of at least 1M, such as 500M or 2G, not {size!r}.")
    return count
