"""A lock between threads that survives a fork and a pickle."""

import os
import threading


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
