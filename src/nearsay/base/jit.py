"""The two decorators that turn a function into machine code.

Kernels release the GIL and run on Python threads, because Numba's own ``parallel=True`` does not
survive a fork. They allocate nothing and raise nothing. So an error in a call comes from compiling
or from the cache, before any work was done, and the call can be made again in a plainer way.
"""

import inspect
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba

from nearsay.base.locks import Lock
from nearsay.base.progress import log

_PUBLIC = {"nogil": True, "error_model": "numpy"}

# What Numba does not document is used only where it is found, and only for speed: see the table
# of shortcuts in docs/benchmarks.md.
SHORTCUTS = {"_nrt", "forceinline", "no_cpython_wrapper", "no_cfunc_wrapper", "lazy_loading"}

_preparing = Lock()


def _undocumented(**options: bool) -> dict[str, bool]:
    """Those of some options that this Numba has."""
    with suppress(AttributeError):
        known = numba.core.cpu.CPUTargetOptions
        return {name: value for name, value in options.items() if name in SHORTCUTS and hasattr(known, name)}
    return {}


class _Unrefreshed:
    """Numba's compiler, less the imports that it makes before it loads a cached kernel."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def refresh(self) -> None:
        pass


def _load_lazily(dispatcher: Any) -> None:
    with suppress(AttributeError):
        load = dispatcher._cache.load_overload
        dispatcher._cache.load_overload = lambda signature, context: load(signature, _Unrefreshed(context))


class _Cached:
    """A kernel's files in Numba's cache. They hold machine code, so damage must be found before it runs."""

    def __init__(self, folder: str, name: str) -> None:
        self._folder, self._name, self._seal = folder, f".{name}-", Path(folder, f"{name}.crc")

    def files(self) -> list[Path]:
        names = (name for name in os.listdir(self._folder) if self._name in name)
        return [Path(self._folder, name) for name in sorted(names) if name.endswith((".nbi", ".nbc"))]

    def _checksum(self) -> bytes:
        return b"%x" % zlib.crc32(b"".join(file.read_bytes() for file in self.files()))

    def seal(self) -> None:
        with suppress(OSError):  # That costs the next run some time, and no more.
            self._seal.write_bytes(self._checksum())

    def drop_if_damaged(self) -> None:
        if not (self._seal.exists() and self._seal.read_bytes() == self._checksum()):
            for file in self.files():
                file.unlink(missing_ok=True)


class Kernel:
    """A function that Python calls. It is compiled on first use, and cached on disk."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.__doc__ = function, function.__doc__
        self._dispatcher: Any = None
        self._cached: _Cached | None = None
        self._failures = self._sealed = 0

    def _with_cache(self, options: dict[str, Any]) -> Any:
        # Numba's cache watches only the function's own file. So its name carries the callees' files,
        # and whether bounds are checked, and neither an upgrade nor a debug run meets stale code.
        stamp = sum(map(_digest, _sources(self.function))) + bool(numba.config.BOUNDSCHECK)
        self.function.__qualname__ = f"{self.function.__name__}_{stamp:x}"
        dispatcher = numba.njit(cache=True, **options)(self.function)
        cached = _Cached(dispatcher.stats.cache_path, self.function.__qualname__)
        cached.drop_if_damaged()
        if not cached.files():
            _announce()
        if (
            "lazy_loading" in SHORTCUTS and "_nrt" in options
        ):  # Code that counts references needs the imports.
            _load_lazily(dispatcher)
        self._cached = cached
        return dispatcher

    def _prepare(self, failures: int) -> Any:
        """The quickest way to run the function that has not failed: cached, tuned, or plain."""
        with _preparing:
            if self._dispatcher is None or failures > self._failures:
                self._cached, self._failures = None, failures
                tuned = _PUBLIC | _undocumented(_nrt=False, no_cfunc_wrapper=True)
                if failures == 0:
                    self._dispatcher = self._with_cache(tuned)
                else:
                    self._dispatcher = numba.njit(**tuned if failures == 1 else _PUBLIC)(self.function)
            return self._dispatcher

    def __call__(self, *arguments: Any) -> Any:
        failures, dispatcher = self._failures, self._dispatcher
        while True:
            try:
                dispatcher = dispatcher or self._prepare(failures)
                result = dispatcher(*arguments)
                break
            except Exception as error:
                if failures == 2 or numba.config.BOUNDSCHECK:  # With bounds checks, a kernel does raise.
                    raise
                log.debug(f"{self.function.__name__} is compiled in a plainer way, after: {error!r}")
                failures, dispatcher = failures + 1, None
        if (cached := self._cached) and len(dispatcher.overloads) != self._sealed:
            self._sealed = len(dispatcher.overloads)
            if dispatcher.stats.cache_misses:
                cached.seal()
        return result


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only Python calls."""
    return Kernel(function)


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only kernels call."""
    options = _undocumented(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
    return numba.njit(**_PUBLIC, **options)(function)


@cache
def _announce() -> None:
    log.info("Compiling this command's kernels for this CPU, once.")


@cache
def _digest(path: str) -> int:
    return zlib.crc32(Path(path).read_bytes())


def _sources(function: Any) -> set[str]:
    """The files whose code is compiled into ``function``."""
    files = {function.__code__.co_filename, str(Path(__file__).with_name("simd.py"))}
    records = (kind for kind in function.__annotations__.values() if hasattr(kind, "_fields"))
    files |= set(map(inspect.getfile, records))
    for name in function.__code__.co_names:
        if callee := getattr(function.__globals__.get(name), "py_func", None):
            files |= _sources(callee)
    return files


with suppress(AttributeError):  # A child forked while another thread compiles would wait for it for ever.
    _held = numba.core.compiler_lock.global_compiler_lock
    os.register_at_fork(before=_held.acquire, after_in_parent=_held.release, after_in_child=_held.release)
