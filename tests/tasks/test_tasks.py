import csv
import re

import numpy as np
import pytest
from helpers import WORDS, documents

import nearsay

NAMES = ["Martin Luther King spoke."] * 40 + ["Martin Luther wrote."] * 10 + ["Lex Luther fled."] * 15


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"method": "dvrs", "dim": 2048},
        {"method": "beagle", "dim": 2048},
        {"method": "ri", "order": "position"},
    ],
)
def test_reading_back(settings, texts):
    model = nearsay.train(texts + NAMES, **settings)
    after, before = nearsay.fill_in(model, "Martin Luther ?"), nearsay.fill_in(model, "? luther")
    assert after.words[0][0] == "king"
    assert [word for word, _ in before.words[:2]] == ["martin", "lex"]
    count = nearsay.cooccurrence(model, "luther", "king", offset=1)
    assert count.exact == after.exact == (not settings)
    assert count.value == 40 if count.exact else 20 < count.value < 100
    assert nearsay.cooccurrence(model, "luther", WORDS[0][0]).value < count.value / 2
    found = nearsay.explain(model, "martin", "lex")
    assert (found.contexts[0].context, found.exact) == ("luther", count.exact)


def test_explain_gives_exact_counts(texts):
    found = nearsay.explain(nearsay.train(texts + NAMES), "martin", "lex")
    assert {(each.position, each.first, each.second) for each in found.contexts} == {
        ("+1", 50, 15),
        ("near", 50, 15),
    }
    assert sum(each.share for each in found.contexts) == pytest.approx(1)


def test_find_phrases(texts):
    places = [
        f"{WORDS[0][i]} New York {WORDS[1][i]} Rio de Janeiro {WORDS[2][i]} Bank of England"
        for i in range(30)
    ]
    found = nearsay.find_phrases(texts + places, threshold=0.7)
    assert [(phrase.text, phrase.count) for phrase in found] == [
        ("bank of england", 30),
        ("new york", 30),
        ("rio de janeiro", 30),
    ]


def test_synonyms_are_mutual_and_stay_text(tmp_path):
    angles = {"=cmd": 0, "a,b=>c": 0.1, "lonely": 0.5, "new_york": 2, "nyc": 2.2, "the": 4, "of": 4.01}
    vectors = nearsay.Vectors(angles, [[np.cos(angle), np.sin(angle)] for angle in angles.values()])
    pairs = nearsay.synonyms(vectors, topn=1)
    nearsay.write_synonyms(pairs, tmp_path / "s.tsv")
    nearsay.write_synonyms(pairs, tmp_path / "s.txt", "solr", phrases=True)
    assert list(csv.reader((tmp_path / "s.tsv").read_text().splitlines(), delimiter="\t")) == [
        ["'=cmd", "a,b=>c", "0.9950"],
        ["new_york", "nyc", "0.9801"],
    ]
    assert [line for line in (tmp_path / "s.txt").read_text().splitlines() if line[0] != "#"] == [
        r"\=cmd, a\,b\=\>c",
        "new york, nyc",
    ]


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
