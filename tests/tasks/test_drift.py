import json
import re

import numpy as np
import pytest
from helpers import TOPIC_OF, WORDS, documents

import nearsay

PAIRS = [(WORDS[0][2], WORDS[1][2]), (WORDS[2][30], WORDS[3][30])]
PLANTED = {word for pair in PAIRS for word in pair}
MOVED, STEADY = WORDS[0][2], WORDS[4][2]


@pytest.fixture(scope="module")
def corpora():
    """Two samples of one language, then a third in which two pairs of words have traded places."""
    first, second, third = (documents(1500, seed) for seed in (5, 6, 7))
    swaps = dict(PAIRS) | {b: a for a, b in PAIRS}
    third = [re.sub(r"\w+", lambda match: swaps.get(match[0], match[0]), text.lower()) for text in third]
    return [*first, f"Novel {STEADY}."], second, third + [f"Novel {word}." for word in WORDS[5][:9]]


@pytest.fixture(scope="module")
def timeline(corpora):
    return [nearsay.train(texts, dim=64) for texts in corpora]


@pytest.fixture(scope="module")
def paths(timeline, tmp_path_factory):
    paths = [tmp_path_factory.mktemp("drift") / f"{year}.nearsay" for year in (1990, 2000, 2010)]
    for model, path in zip(timeline, paths, strict=True):
        model.save(path)
    return paths


@pytest.mark.parametrize("method", ["spectral", "dvrs"])
def test_swapped_words_are_found_and_little_else(method, corpora):
    old, same, new = (nearsay.train(texts, method, dim=64) for texts in corpora)
    shifts, [chance] = nearsay.drift(old, new, topn=4), nearsay.drift(old, same, topn=1)
    assert {shift.word for shift in shifts} == PLANTED
    assert all(TOPIC_OF[each.before[0]] == TOPIC_OF[each.word] != TOPIC_OF[each.after[0]] for each in shifts)
    assert min(shift.score for shift in shifts) > 1.5 * chance.score
    assert min(shift.drift for shift in shifts) > 0.4 > 0.2 > chance.drift


def test_a_timeline_says_when_and_how_often(timeline, corpora):
    first, second, third = timeline
    shifts = nearsay.drift(first, third, second, topn=4)  # The ends agree, so only the steps show a change.
    assert {shift.word for shift in shifts} == PLANTED
    assert all(shift.between in ((0, 1), (1, 2)) for shift in shifts)
    for shift in nearsay.drift(*timeline, topn=4):
        assert shift.between[1] == 2
        assert shift.counts == [
            re.findall(r"\w+", " ".join(texts).lower()).count(shift.word) for texts in corpora
        ]


def test_a_slow_change_is_taken_from_end_to_end():
    matrix = np.random.default_rng(0).normal(size=(300, 16))
    start, end = np.linalg.qr(matrix[:2].T)[0].T
    steps = [
        nearsay.Vectors(map(str, range(300)), [np.cos(angle) * start + np.sin(angle) * end, *matrix[1:]])
        for angle in np.linspace(0, np.pi / 2, 4)
    ]
    [shift] = nearsay.drift(*steps, topn=1)
    assert (shift.word, shift.between, shift.counts) == ("0", (0, 3), [None] * 4)


def test_dimensions_may_differ_and_threads_change_nothing(timeline):
    old, new = timeline[0].read_out(dim=40), timeline[2]
    shifts = nearsay.drift(old, new, topn=4, threads=1)
    assert {shift.word for shift in shifts} == PLANTED
    assert shifts == nearsay.drift(old, new, topn=4, threads=3)


def test_a_word_with_no_vector_does_not_drift():
    matrix = np.random.default_rng(0).normal(size=(100, 8))
    old, new = (nearsay.Vectors(map(str, range(100)), [scale * matrix[0], *matrix[1:]]) for scale in (0, 1))
    assert "0" not in [shift.word for shift in nearsay.drift(old, new, topn=100)]


def test_the_command_finds_them_and_sorts_by_its_first_figure(cli, paths):
    header, *rows = (re.split(r"  +", line) for line in cli("drift", *paths).splitlines())
    assert header == ["word", "score", "drift", "counts", "between", "before", "after"]
    assert {row[0] for row in rows[:4]} == PLANTED
    assert all(row[4].endswith("> 2010") and row[3].count(">") == 2 for row in rows[:4])
    scores = [float(row[1]) for row in rows]
    assert scores == sorted(scores, reverse=True)
    found = cli("drift", *paths[1:], "--top", 4, "--threads", 1, "--memory", "8G", "--json")
    assert {shift["word"] for shift in found} == PLANTED


def test_one_word_in_each_period(cli, paths):
    periods = cli("drift", *paths, "--word", MOVED.upper(), "--top", 3, "--json")
    assert [each["model"] for each in periods] == ["1990", "2000", "2010"]
    assert [[TOPIC_OF[word] for word in each["neighbours"]] for each in periods] == [
        [0] * 3,
        [0] * 3,
        [1] * 3,
    ]
    assert periods[0]["drift"] is None
    assert periods[1]["drift"] < 0.1 < 0.4 < periods[2]["drift"]
    rows = [line.split()[:4] for line in cli("drift", *paths, "--word", "novel").splitlines()[1:]]
    assert rows == [["1990", "1", "-", "-"], ["2000", "0", "-", "-"], ["2010", "9", "-", "-"]]
    assert "never seen" in cli("drift", *paths, "--word", "qqqq", fails=True)


def test_mistakes(timeline):
    with pytest.raises(nearsay.InputError, match="two or more"):
        nearsay.drift(timeline[0])
    with pytest.raises(nearsay.InputError, match="Expected a model"):
        nearsay.drift(*timeline, 5)
    with pytest.raises(nearsay.InputError, match="Models 2 and 3 share 0 words"):
        nearsay.drift(*timeline[:2], nearsay.Vectors(["x"], [[1.0]]))


def test_an_excluded_word_is_in_no_result(timeline, tmp_path):
    old, new = (model.read_out(exclude=[MOVED]) for model in timeline[1:])
    shifts = nearsay.drift(old, new, topn=100)
    assert {shift.word for shift in shifts[:3]} == PLANTED - {MOVED}
    assert all(MOVED not in (shift.word, *shift.before, *shift.after) for shift in shifts)
    nearsay.plot(new, tmp_path / "map.html", old=old, top=40)
    assert json.dumps(MOVED) not in (tmp_path / "map.html").read_text("utf-8")
