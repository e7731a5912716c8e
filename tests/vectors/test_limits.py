"""``--memory`` and ``--threads`` in the commands and calls that only read vectors."""

import re
import sys
import threading

import numpy as np
import pytest
from helpers import python

import nearsay
from nearsay.vectors import batches

# The process's own high mark, since ru_maxrss starts at the parent's.
PEAK = """
import re, sys
from nearsay.cli import main
print(main(sys.argv[1:]), int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) >> 10)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("limits"), np.random.default_rng(0)
    vectors = nearsay.Vectors([f"w{i}" for i in range(50_000)], rng.random((50_000, 200), np.float32))
    vectors.export(folder / "v.bin")
    (folder / "questions.txt").write_text(
        "".join(f"w{i} w{i + 1} w{i + 2} w{i + 3}\n" for i in range(0, 900, 3))
    )
    return folder


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    "command", ["export v.bin out.npz --dtype int8 --align v.bin", "evaluate v.bin --analogies questions.txt"]
)
def test_a_refusal_comes_first_and_names_a_size_that_holds(folder, command):
    def run(megabytes):
        done = python(PEAK, *command.split(), "--threads", 8, "--memory", f"{megabytes}M", cwd=folder)
        return *map(int, done.stdout.split()[-2:]), done.stderr

    status, peak, message = run(70)
    assert (status, peak <= 70) == (1, True)
    needed = int(re.search(r"needs (\d+)M", message)[1])
    status, peak, message = run(needed)
    assert status == 0, message
    assert needed / 2 < peak <= needed


@pytest.mark.parametrize("threads", [1, 3])
def test_batched_search_keeps_to_the_callers_threads(saved, monkeypatch, threads):
    seen, best = set(), batches.best
    monkeypatch.setattr(batches, "_QUERIES_AT_ONCE", 4)
    monkeypatch.setattr(batches, "best", lambda *given: seen.add(threading.get_ident()) or best(*given))
    for vectors in (
        nearsay.load_vectors(saved, threads=threads),
        nearsay.load(saved, threads=threads).vectors,
    ):
        seen.clear()
        vectors.neighbours(vectors.index_to_key)
        assert 0 < len(seen) <= threads
        assert (seen == {threading.get_ident()}) == (threads == 1)


def test_batched_search_keeps_to_the_callers_memory(saved):
    with pytest.raises(nearsay.SettingError, match=r"This search needs [\d,]+M"):
        nearsay.load(saved, memory="2M").vectors.neighbours(["the"])
