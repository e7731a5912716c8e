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
