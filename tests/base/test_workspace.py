import numpy as np
import pytest

from nearsay import SettingError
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
    with pytest.raises(SettingError, match=r"needs 3\.0G"):
        Workspace(memory="1G").reserve(3 << 30, "This")
