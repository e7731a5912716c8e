import re

import pytest
from helpers import write

import nearsay
from nearsay.base.workspace import Workspace

CALLS = {
    "phrases": lambda model, texts, **limits: nearsay.find_phrases(texts, **limits),
    "lexicon": lambda model, texts, **limits: nearsay.lexicon(texts, texts, **limits),
    "synonyms": lambda model, texts, **limits: nearsay.synonyms(model.vectors, **limits),
    "drift": lambda model, texts, **limits: nearsay.drift(model, model.vectors, **limits),
}


@pytest.mark.parametrize("name", CALLS)
def test_all_work_runs_under_the_limits_given(name, model, texts, monkeypatch):
    seen, run = set(), Workspace.map
    assert len(model.vectors)
    monkeypatch.setattr(
        Workspace, "map", lambda work, *rest: seen.add((work.threads, work.limit)) or run(work, *rest)
    )
    CALLS[name](model, texts, threads=3, memory="60G")
    assert seen - {(1, None)} == {(3, 60 << 30)}  # Some small steps keep to one thread.


@pytest.mark.parametrize("name", CALLS)
def test_too_little_memory_is_refused_with_the_size_needed(name, cli, saved, texts, tmp_path):
    corpus = write(tmp_path / "corpus.txt", texts)
    inputs = {"phrases": [corpus], "lexicon": [corpus, corpus], "synonyms": [saved], "drift": [saved, saved]}
    assert re.search(r"needs [\d,]+M.*limit of 20M", cli(name, *inputs[name], "--memory", "20M", fails=True))
