import json

import pytest
from helpers import documents, write

import nearsay
from nearsay.base.spill import Spill
from nearsay.cli import main


@pytest.fixture(scope="session")
def texts():
    return documents(600)


@pytest.fixture(scope="session")
def model(texts):
    """Shared, so no test may change it."""
    return nearsay.train(texts, dim=32)


@pytest.fixture
def corpus(tmp_path, texts):
    return write(tmp_path / "corpus.txt", texts)


@pytest.fixture
def saved(tmp_path, texts):
    nearsay.train(texts, dim=32).save(tmp_path / "saved.nearsay")
    return tmp_path / "saved.nearsay"


@pytest.fixture
def cli(capsys):
    """Run a command. Return stdout, parsed if it is JSON, or with ``fails`` the one line of stderr."""

    def run(*arguments, fails=False):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, run.stderr = capsys.readouterr()
        assert bool(status) == fails, run.stderr
        if fails:
            [message] = [
                line for line in run.stderr.splitlines() if not line.startswith(("Compiling", "Reading"))
            ]
            assert not out
            return message
        return json.loads(out) if "--json" in arguments else out

    return run


@pytest.fixture
def spilled(monkeypatch):
    """Act as a machine with next to no memory. The list grows by the size of each array that spills."""
    sizes, put = [], Spill.put
    monkeypatch.setattr("nearsay.base.machine.memory", lambda: 1 << 21)
    monkeypatch.setattr("nearsay.base.workspace._SMALL", 0)
    monkeypatch.setattr(Spill, "put", lambda spill, array: sizes.append(array.nbytes) or put(spill, array))
    return sizes
