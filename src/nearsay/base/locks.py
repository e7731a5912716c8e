"""Locks between threads that survive a fork and a pickle."""

import functools
import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


class Lock:
    """Each process has its own, so a child that was forked while another thread held it finds it free."""

    def __init__(self) -> None:
        self._locks: dict[int, threading.RLock] = {}

    def __enter__(self) -> None:
        self._locks.setdefault(os.getpid(), threading.RLock()).acquire()

    def __exit__(self, *_: object) -> None:
        if lock := self._locks.get(os.getpid()):
            lock.release()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Lock, ()


class cached_property(functools.cached_property[T]):
    """In Python 3.11 the original holds one lock for all instances, which a fork could leave held."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        super().__init__(function)
        self.lock = Lock()
