import re

import numpy as np
import pytest

import nearsay
from nearsay import SettingError
from nearsay.base import machine
from nearsay.base.arrays import release
from nearsay.base.workspace import Workspace


def test_map_keeps_order_and_reads_only_a_little_ahead():
    taken = []
    results = Workspace(3).map(lambda n: n * n, (taken.append(n) or n for n in range(1000)))
    assert next(results) == 0
    assert len(taken) < 20
    assert list(results) == [n * n for n in range(1, 1000)]


def test_arrays_past_the_limit_go_to_disk_unchanged():
    work, arrays = (
        Workspace(memory="1M"),
        [np.arange(100_001, dtype=kind) for kind in (np.uint32, np.int64, np.float32)],
    )
    kept = [work.keep(array) for array in arrays]
    for array, copy in zip(arrays, kept, strict=True):
        release(copy)
        assert not copy.flags.writeable
        np.testing.assert_array_equal(copy, array)


@pytest.mark.parametrize(
    ("size", "expected"), [("2G", 2 << 30), ("1.5 gb", 3 << 29), ("64MiB", 64 << 20), (1 << 22, 1 << 22)]
)
def test_sizes(size, expected):
    assert Workspace(memory=size).memory == expected


@pytest.mark.parametrize("size", ["lots", "2", -1, "0G"])
def test_nonsense_sizes(size):
    with pytest.raises(SettingError, match="such as 500M"):
        Workspace(memory=size)


def test_what_cannot_spill_is_refused_with_its_size():
    with pytest.raises(SettingError, match=r"needs 3\d\d\dM"):
        Workspace(memory="1G").reserve(3 << 30, "This")


@pytest.mark.parametrize(
    "files",
    [
        {"pod/cpu.max": "250000 100000", "pod/job/cpu.max": "max 100000", "pod/job/memory.max": "1048576"},
        {
            "cpu/pod/job/cpu.cfs_quota_us": "300000",
            "cpu/pod/job/cpu.cfs_period_us": "100000",
            "cpu/cpu.cfs_quota_us": "-1",
            "cpu/cpu.cfs_period_us": "100000",
            "memory/memory.limit_in_bytes": "1048576",
        },
    ],
)
def test_a_containers_limits_are_respected(files, tmp_path, monkeypatch):
    for name, content in (files | {"membership": "0::/pod/job"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    monkeypatch.setattr(machine.os, "sched_getaffinity", lambda _: range(64), raising=False)
    for name in ("memory", "_quota"):
        monkeypatch.setattr(machine, name, getattr(machine, name).__wrapped__)
    assert (Workspace().threads, Workspace().memory) == (3, 1 << 19)


def test_a_limit_too_small_is_refused_before_reading_with_a_size_that_will_do(texts):
    def unread():
        yield texts[0]
        pytest.fail("It was read.")

    with pytest.raises(SettingError, match=r"needs \d+M") as caught:
        nearsay.train(unread(), memory="50M")
    assert len(nearsay.train(texts, dim=8, memory=re.search(r"needs (\w+)", str(caught.value))[1]).vectors)


def test_large_baskets_are_counted_in_small_bands():
    bands = nearsay.train([range(2500)] * 2, context="basket", min_count=1).part.rows.bands
    assert len(bands) > 1
    assert max(map(len, bands)) < 5 << 20
