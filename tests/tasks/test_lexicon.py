import re

import numpy as np
import pytest
from helpers import documents

import nearsay


@pytest.fixture
def parallel(tmp_path):
    source = [text.split("\n")[0].lower() for text in documents(1500, seed=7)]
    target = [" ".join(f"{word}x" for word in re.findall(r"\w+", line)[::-1]) for line in source]
    source[3], target[10], target[20] = "", "", target[20] + "\r "
    for name, lines in (("source", source), ("target", target), ("short", target[:-2])):
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return tmp_path


def test_lexicon(parallel):
    found = nearsay.lexicon(parallel / "source", parallel / "target")
    assert len(found) > 400
    assert all(translations[0][0] == f"{word}x" for word, translations in found.items())


def test_lexicon_refuses_unequal_lengths(parallel):
    with pytest.raises(nearsay.InputError, match=r"1,500 lines.*1,498"):
        nearsay.lexicon(parallel / "source", parallel / "short")


def test_the_lexicon_equals_its_maths():
    rng = np.random.default_rng(0)
    source, target = rng.random((2, 40, 12)) < 0.4
    norms = np.sqrt(np.outer(source.sum(axis=0), target.sum(axis=0)))
    scores = source.T.astype(float) @ target / norms
    for _ in range(4):
        lines = [scores * np.outer(*pair) for pair in zip(source, target, strict=True)]
        scores = (
            sum(each / np.sqrt(np.outer(each.sum(axis=1), each.sum(axis=0)) + 1e-30) for each in lines)
            / norms
        )
    texts = ([" ".join(f"w{i}" for i in np.flatnonzero(line)) for line in side] for side in (source, target))
    for word, ranking in nearsay.lexicon(*texts, min_count=1).items():
        assert [score for _, score in ranking] == pytest.approx(
            np.sort(scores[int(word[1:])])[:-4:-1], rel=1e-4
        )


def test_threads_and_groups_change_nothing(parallel, cli, monkeypatch):
    files = parallel / "source", parallel / "target"
    alone = cli("lexicon", *files, "--threads", 1, "--memory", "8G", "--json")
    monkeypatch.setattr("nearsay.text.bags._GROUP_BYTES", 30_000)
    monkeypatch.setattr("nearsay.tasks.lexicon._PAIRS_AT_ONCE", 20_000)
    assert cli("lexicon", *files, "--threads", 3, "--json") == alone


def test_lines_with_no_words():
    assert nearsay.lexicon(["haus", ""], ["", ""], min_count=1) == {}
    with pytest.raises(nearsay.InputError, match="No word"):
        nearsay.lexicon([], [])


def test_too_little_memory_is_refused_before_any_line_is_read():
    lines = iter(["das Haus"])
    with pytest.raises(nearsay.SettingError, match=r"needs \d+M"):
        nearsay.lexicon(lines, ["the house"], memory="20M")
    assert list(lines) == ["das Haus"]
