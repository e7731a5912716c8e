"""Numba's cache and its private parts can cost time, and nothing more."""

import gc
import os

import numba
import pytest
from helpers import METHODS, python

import nearsay
from nearsay.base import jit
from nearsay.text.vocabulary import Vocabulary

RUN = """
import logging, sys
logging.basicConfig(level=logging.INFO, format="%(message)s")
import numba
exec(sys.argv[1])
from nearsay.text.vocabulary import Vocabulary
print(Vocabulary.of(["word"]).hashes[0])
"""


@pytest.fixture
def run(tmp_path):
    def run(preamble=""):
        done = python(RUN, preamble, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
        assert done.stdout == f"{Vocabulary.of(['word']).hashes[0]}\n", done.stderr
        return done.stderr

    return run


def test_a_damaged_cache_is_made_again(run, tmp_path):
    assert "Compiling" in run()
    [code] = tmp_path.rglob("*.nbc")
    data = code.read_bytes()
    code.write_bytes(data[:300] + bytes(2000) + data[2300:])  # It still unpickles.
    assert "Compiling" in run()
    assert "Compiling" not in run()


@pytest.mark.parametrize("name", sorted(jit.SHORTCUTS))
def test_cached_kernels_run_without_any_one_shortcut(run, name):
    preamble = f"from nearsay.base import jit; jit.SHORTCUTS.remove({name!r})"
    assert "Compiling" in run(preamble)
    assert "Compiling" not in run(preamble)


def doubled(number):
    return 2 * number


def fail(*arguments, **options):
    raise OSError("Read-only file system")


@pytest.mark.parametrize(
    "change",
    [
        ("numba.core.caching.Cache.__init__", fail),
        ("numba.core.caching.Cache.save_overload", fail),
        ("numba.core.caching.Cache.load_overload", fail),
        ("nearsay.base.jit._undocumented", lambda **options: {"an_option_that_is_gone": True}),
    ],
)
def test_a_kernel_runs_whatever_fails_around_it(change, monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", None)
    monkeypatch.setattr(*change)
    assert jit.kernel(doubled)(21) == 42


def test_only_the_options_that_numba_has_are_used(monkeypatch):
    assert jit._undocumented(_nrt=False) == {"_nrt": False}
    monkeypatch.setattr("numba.core.cpu.CPUTargetOptions", object)
    assert jit._undocumented(_nrt=False) == {}


def test_no_kernel_needs_the_plainer_ways(texts):
    for settings in METHODS.values():
        assert len((nearsay.train(texts[:50], **settings) + nearsay.train(texts[50:99], **settings)).vectors)
    kernels = [each for each in gc.get_objects() if type(each) is jit.Kernel]
    assert [each.function for each in kernels if each._failures and each.function is not doubled] == []


def test_other_peoples_numba_code_still_works(model):
    @numba.experimental.jitclass([("value", numba.int64)])
    class Box:
        def __init__(self):
            self.value = 7

    assert Box().value == 7
