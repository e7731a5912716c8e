"""Word forms and guesses, on vectors in which the real forms are planted."""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import pytest

import nearsay
from nearsay.text.settings import TextSettings
from nearsay.vectors import affixes, spelling
from nearsay.vectors.forms import are_forms, forms_of
from nearsay.vectors.table import Origin, Table

RNG = np.random.default_rng(0)
STEMS = list(
    dict.fromkeys("".join(row) for row in RNG.choice([a + b for a in "bdgklmж" for b in "aiou"], (150, 3)))
)
MEANINGS = {stem: RNG.normal(size=64) for stem in STEMS}
PLURAL, NOT = RNG.normal(size=(2, 64)) * 0.6
OTHERS = ["receive", "relieve", "pastry", "gantry", "separate", "café", "beginning", "painters", "printers"]


def make(known):
    counts = np.arange(len(known), 0, -1) + 100
    table = Table(known, np.array(list(known.values()), np.float32), counts)
    return nearsay.Vectors.of(table, Origin(TextSettings(), 5, True, None))


@pytest.fixture(scope="module")
def vectors():
    """``-s`` and ``un-`` are real, but for the last ten with ``-s``. ``-er`` is always an accident."""
    rng = np.random.default_rng(1)
    return make(
        MEANINGS
        | {word: rng.normal(size=64) for word in OTHERS}
        | {stem + "s": MEANINGS[stem] + PLURAL for stem in STEMS[5:-10]}
        | {stem + "s": rng.normal(size=64) for stem in STEMS[-10:]}
        | {"un" + stem: MEANINGS[stem] + NOT for stem in STEMS[5:60]}
        | {stem + "er": rng.normal(size=64) for stem in STEMS[5:]}
    )


def test_pairs_are_those_of_a_plain_search(monkeypatch):
    monkeypatch.setattr(affixes, "HEADS", 1000)
    rng = np.random.default_rng(2)
    words = list({"".join(rng.choice(list("abж"), size)): 0 for size in rng.integers(1, 11, 500)})
    expected = defaultdict(set)
    for is_prefix, step in ((False, 1), (True, -1)):
        on_stem = defaultdict(list)
        for word in words:
            for size in range(max(len(word) - 6, 3), len(word) + 1):
                on_stem[word[::step][:size]].append((word, word[::step][size:]))
        for group in on_stem.values():
            for one, a in group:
                for other, b in group:
                    if a[:1] < b[:1]:
                        expected[is_prefix, frozenset((a[::step], b[::step]))].add(frozenset((one, other)))
    pairs, rules = affixes.rule_pairs(words)
    found = defaultdict(set)
    for first, second, rule, stem in zip(*pairs, strict=True):
        is_prefix, a, b = rules[rule]
        assert (len(words[first]) - len(a), len(words[second]) - len(b)) == (stem, stem)
        found[is_prefix, frozenset((a, b))].add(frozenset((words[first], words[second])))
    assert len(found) > 2
    assert found == {rule: each for rule, each in expected.items() if len(each) >= 15}


def test_a_crowded_stem_makes_few_pairs():
    words = [stem + ending for stem in STEMS for ending in ["", *"abcdefghijklmnopqrstuvwxyz"]]
    pairs, rules = affixes.rule_pairs(words)
    assert len(pairs.rule) < 2 * 4 * len(words)
    assert Counter(rules)[False, "", "z"] + Counter(rules)[False, "z", ""] == 1


def test_letters_have_no_accents_or_blocks_and_ids_have_none():
    found = affixes.letters_of(["kälte", "갔", "sku-1234", "1990s", 7, "\uffff#ab", "a\0b", "it's"])
    assert found == ["kalte", "\u1100\u1161\u11bb", "", "", "", "", "", "it's"]


def test_one_han_character_is_a_stem():
    stems = [chr(0x5000 + i) for i in range(20)]
    pairs, [rule] = affixes.rule_pairs(affixes.letters_of(stems + [stem + "子" for stem in stems]))
    assert not rule.is_prefix
    assert abs(pairs.first - pairs.second).tolist() == [20] * 20


def test_real_forms_are_told_from_accidents(vectors):
    def share(pairs):
        first, second = np.array([[vectors.get_index(word) for word in pair] for pair in pairs]).T
        return are_forms(vectors.table, first, second).mean()

    assert share([(stem, stem + "s") for stem in STEMS[5:-10]]) == 1
    assert share([("un" + stem, stem) for stem in STEMS[5:60]]) == 1
    assert share([(stem, stem + "er") for stem in STEMS[5:]]) < 0.02
    assert share([(a, b + "s") for a, b in pairwise(STEMS[5:])]) == 0


@pytest.mark.parametrize(("word", "offset"), [(STEMS[0] + "s", PLURAL), ("un" + STEMS[0], NOT)])
def test_an_unseen_form_is_its_stem_plus_the_offset(vectors, word, offset):
    guess, truth = vectors.guess(word), MEANINGS[STEMS[0]] + offset
    assert guess.grounds == [STEMS[0]]
    assert guess.vector @ truth / np.linalg.norm(truth) > 0.97


@pytest.mark.parametrize(
    ("endings", "real", "is_guessed"), [("s", 100, True), ("scefhjnpqtvwxyz", 40, False)]
)
def test_among_many_rules_one_that_is_often_an_accident_is_no_ground(endings, real, is_guessed):
    rng = np.random.default_rng(1)
    vectors = make(
        MEANINGS
        | {stem + ending: MEANINGS[stem] + PLURAL for ending in endings for stem in STEMS[1:]}
        | {"re" + stem: MEANINGS[stem] + NOT for stem in STEMS[1:real]}
        | {"re" + stem: rng.normal(size=64) for stem in STEMS[real:]}
    )
    [relative] = forms_of(vectors.table).relatives("re" + STEMS[0])
    assert 0.8 < relative.chance < 0.98
    assert bool(spelling.guess(vectors.table, "re" + STEMS[0])) == is_guessed
    assert vectors.guess(STEMS[0] + "s").grounds == [STEMS[0]]


@pytest.mark.parametrize(
    ("word", "grounds"),
    [
        ("recieve", ["receive"]),
        ("Seperate", ["separate"]),
        ("begining", ["beginning"]),
        ("separte", ["separate"]),
        ("cafes", ["café"]),
        ("cafet", ["café"]),
        ("cafe", ["café"]),
        ("pastrygantry", ["pastry", "gantry"]),
    ],
)
def test_slips_and_parts(vectors, word, grounds):
    assert vectors.guess(word).grounds == grounds


@pytest.mark.parametrize("word", ["pantry", "pastra", "pointers", STEMS[0] + "er", "pastry1", "", "x" * 999])
def test_with_no_good_ground_there_is_no_guess(vectors, word):
    with pytest.raises(KeyError):
        vectors.guess_vector(word)
