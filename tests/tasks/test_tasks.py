import csv

import numpy as np
import pytest
from helpers import WORDS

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
