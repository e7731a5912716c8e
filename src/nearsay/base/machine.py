"""The cores and memory that this process has, in a container too."""

import ctypes
import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def _limits(*names: str) -> Iterator[list[int]]:
    """The numbers in some files, for each control group that holds this process and sets a limit in them.

    A name holds ``{}`` where the group's folder goes. Versions 1 and 2 of control groups name it differently.
    """
    lines = _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else []
    for group in {Path(line.split(":", 2)[2].lstrip("/")) for line in lines}:
        for folder in (group, *group.parents):
            with suppress(OSError):
                fields = " ".join((_GROUPS / name.format(folder)).read_text() for name in names).split()
                if all(map(str.isdigit, fields)):  # No limit reads "max" or "-1".
                    yield list(map(int, fields))


@cache
def memory() -> int:
    limits = [*_limits("{}/memory.max"), *_limits("memory/{}/memory.limit_in_bytes")]
    return min([int(psutil.virtual_memory().total), *(limit for [limit] in limits)])


@cache
def _quota() -> float:
    quotas = [*_limits("{}/cpu.max"), *_limits("cpu/{}/cpu.cfs_quota_us", "cpu/{}/cpu.cfs_period_us")]
    return min((math.ceil(time / period) for time, period in quotas), default=math.inf)


def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(min(allowed, _quota()))


def resident() -> int:
    """The bytes of memory that this process holds."""
    return int(psutil.Process().memory_info().rss)


def trim() -> None:
    """Have glibc hand back freed memory, which it otherwise keeps for the thread that freed it."""
    with suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)
