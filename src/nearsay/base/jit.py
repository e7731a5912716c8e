"""The two decorators that turn a function into machine code.

Kernels release the GIL and run on Python threads, because Numba's own ``parallel=True`` does not
survive a fork. They allocate nothing, which lets them skip reference counting.
"""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache

from nearsay.base import progress

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@cache
def _digest(path: str) -> int:
    return zlib.crc32(Path(path).read_bytes())


def _sources(function: Any) -> set[str]:
    """The files whose code is compiled into ``function``."""
    files = {function.__code__.co_filename, str(Path(__file__).with_name("simd.py"))}
    for name in function.__code__.co_names:
        if callee := getattr(function.__globals__.get(name), "py_func", None):
            files |= _sources(callee)
    return files


class _Loading:
    """Numba's compiler, less the 0.3 s of imports that it makes before it loads a cached kernel."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def refresh(self) -> None:
        pass


class _Cache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        return super().load_overload(signature, _Loading(context))

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # A full disk costs the next run some time, and no more.
            super().save_overload(signature, result)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls, on first use, and cache it on disk."""
    # Numba's cache watches only the function's own file. Its name carries the callees' files,
    # and whether bounds are checked, so that neither an upgrade nor a debug run meets stale code.
    stamp = sum(map(_digest, _sources(function))) + bool(numba.config.BOUNDSCHECK)
    function.__qualname__ += f"_{stamp:x}"
    dispatcher = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # No cache folder is writable.
        dispatcher._cache = _Cache(function)
    return dispatcher


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only kernels call."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


class _Announcer(event.Listener):
    announced = False

    def on_start(self, compilation: Any) -> None:
        ours = compilation.data["dispatcher"].py_func.__module__.startswith("nearsay.")
        if ours and not self.announced:
            self.announced = True
            progress.log.info("Compiling kernels for this CPU. Later runs skip this.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
