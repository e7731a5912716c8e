"""The steps after the SVD: companions, word forms and the frame."""

import tracemalloc
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import planted
import pytest
from scipy.linalg import fractional_matrix_power, polar

import nearsay
from nearsay.base.arrays import unit
from nearsay.base.workspace import Workspace
from nearsay.methods import random
from nearsay.methods.spectral import companions, frame, relatives
from nearsay.methods.spectral.matrix import weighed
from nearsay.methods.spectral.product import Cells
from nearsay.vectors.forms import Forms

NOUNS = [
    stem for (_, word_class), stems in planted.STEMS_OF.items() if word_class == "noun" for stem in stems
]
STATES, CITIES = [f"state{i}" for i in range(60)], [f"city{i}" for i in range(120)]


def places(count):
    """Planted text with a city in each paragraph, and mostly its state too. City ``i`` is in state ``i % 60``."""
    rng = np.random.default_rng(0)
    for text, city, own in zip(
        planted.text(count), rng.integers(120, size=count), rng.random(count), strict=True
    ):
        yield f"{text} in {CITIES[city]} town. of {STATES[(city if own < 0.8 else rng.integers(60)) % 60]} land."


@pytest.fixture(scope="module")
def model():
    return nearsay.train(planted.text(8000), dim=48)


def cosines(old, new):
    return np.vecdot(old.vectors, new[old.index_to_key])


def test_companions_equal_their_plain_statement():
    model = nearsay.train(places(3000), dim=8, repeats="count")
    size, planes, work = len(model.vectors), model.settings.method.planes, Workspace(2)
    links = companions.companions(weighed(model.part, size, planes, 64, 0, work)[1], planes[0])
    found = np.zeros((size, size))
    found[links.rows, links.columns] = links.values

    met, counts = (
        np.tril(nearsay.context_matrix(model, "near")[0][:size, :size].toarray(), -1),
        model.part.counts[:size],
    )
    share = met / (182 * (counts[:, None] + 20))
    pmi = np.log(np.maximum(met, 1) * counts.sum() / (182 * np.outer(counts, counts)))
    strength = (share * (pmi - 2.35) / 0.0078) ** 2 * ((pmi > 2.35) & (share >= 0.0011) & (met >= 40))
    strength = strength**3 / np.maximum(strength.max(axis=1, keepdims=True), 1e-9) ** 2
    expected = 0.33 * strength / (np.linalg.norm(strength, axis=1, keepdims=True) + 1)
    np.testing.assert_allclose(found, expected, atol=0.005)
    nearest = [model.vectors.index_to_key[found[model.vectors.get_index(city)].argmax()] for city in CITIES]
    assert np.mean(np.array(nearest) == STATES * 2) > 0.95


def test_a_companion_makes_up_some_share_of_the_contexts():
    met = Cells(np.array([2, 3]), np.array([1, 1]), np.array([0.0012, 0.001]) * 182 * 1020)
    matrix = SimpleNamespace(
        counts=np.array([1e9, 2000, 1000, 1000]),
        heavy_cells=lambda floors, sift: sift(met.take(met.values >= floors[met.rows])),
    )
    assert companions.companions(matrix, nearsay.Model().settings.method.planes[0]).rows.tolist() == [2]


def test_a_city_takes_the_weak_directions_of_its_state():
    vectors = unit(np.random.default_rng(0).normal(size=(3, 192))).astype(np.float32)
    expected = vectors.copy()
    expected[2, 64:] += 0.3 * unit(vectors[0, 64:])
    companions.pull_to_companions(
        vectors, 192, Cells(np.array([2]), np.array([0]), np.array([0.3])), Workspace(1)
    )
    np.testing.assert_allclose(vectors, expected, atol=0.001)


def test_companions_bring_a_city_to_its_state_unless_it_has_common_forms(monkeypatch):
    texts = list(places(3000))

    def closeness():
        vectors = nearsay.train(texts, dim=24).vectors
        return np.vecdot(vectors[CITIES], vectors[STATES * 2])

    pulled = closeness()
    monkeypatch.setattr(relatives, "as_names", lambda _, counts: np.zeros(len(counts)))
    assert np.median(pulled - closeness()) > 0.05


def test_a_name_has_no_common_forms():
    forms = relatives.Relatives(np.array([1, 2]), np.array([4, 5]), None, np.ones(2), None, None)
    names = relatives.as_names(forms, np.array([900, 500, 500, 500, 400, 40]))
    assert names[1:4] == pytest.approx([0.025, 0.5, 1], abs=0.001)


def random_forms(rng, size, count):
    """Pairs under three rules, whose second words are longer, shorter and as long."""
    (first, second), rule = rng.integers(size, size=(2, count)), rng.integers(3, size=count)
    return relatives.Relatives(
        np.append(first, second),
        np.append(second, first),
        np.append(rule, rule + 3),
        *np.tile(rng.random((2, count)), 2),
        np.array([1, -1, 0, -1, 1, 0]),
    )


@pytest.mark.parametrize(("rank", "crowding"), [(100, 3**0.4), (600, 1)])
def test_forms_equal_their_plain_statement(rank, crowding):
    rng = np.random.default_rng(0)
    vectors, counts = unit(rng.normal(size=(40, 128))).astype(np.float32), 10 ** rng.uniform(1, 4, 40)
    found, expected = random_forms(rng, 40, 60), vectors.astype(float)
    names = relatives.as_names(found, counts)
    offsets = np.array(
        [
            (own := found.weights * (found.changes == change))
            @ (vectors[found.words] - vectors[found.others])
            / (own.sum() + 2)
            for change in range(6)
        ]
    )
    for word in range(40):
        _, others, changes, weights, cosines = (each[found.words == word] for each in found[:5])
        shares = weights * (np.log1p(counts[others]) / 4) ** 1.3
        pulls = (1 + 0.42 * found.growths[changes]) * np.exp(-np.maximum(names[word], names[others]))
        gain = 1 + 3.2 / (1 + (weights.sum() / 4.5) ** 2)
        targets = crowding * pulls[:, None] * vectors[others] + gain * offsets[changes]
        expected[word] += 0.89 * shares * (1 - cosines) ** 0.9 @ targets / (shares.sum() + 1.15)
    relatives.pull_to_forms(vectors, rank, found, counts, Workspace(2))
    np.testing.assert_allclose(vectors, unit(expected), atol=0.002)


def test_relatives_are_the_likely_pairs_and_know_the_longer_form(model):
    plain = model.read_out(ngrams=False).vectors
    words = plain.index_to_key
    found, forms = (
        relatives.relatives(plain.vectors, words, Workspace(2)),
        Forms(words, plain.vectors.__getitem__),
    )
    weights = forms.chances**5 * np.minimum(forms.cosines / 0.08, 1)
    np.testing.assert_allclose(found.weights, np.tile(weights[weights > 0.05], 2), rtol=1e-5)
    np.testing.assert_allclose(
        found.cosines, np.vecdot(plain.vectors[found.words], plain.vectors[found.others]), atol=1e-5
    )
    sizes = np.array(list(map(len, words)))
    np.testing.assert_array_equal(
        found.growths[found.changes], np.sign(sizes[found.others] - sizes[found.words])
    )


@pytest.mark.parametrize(("count", "step"), [(0, 1), (3000, 1), (20_000, 2)])
def test_less_grammar_equals_its_plain_statement(count, step):
    rng = np.random.default_rng(0)
    vectors = unit(rng.normal(size=(500, 24)) / np.arange(1, 25) ** 2).astype(np.float32)
    found = random_forms(rng, 500, count)
    differences = (vectors[found.words] - vectors[found.others])[:count:step, :20]
    scatter = differences.T * found.weights[:count:step] @ differences + 2 * np.eye(20)
    np.testing.assert_allclose(
        relatives.less_grammar(vectors, 20, found, Workspace(2)),
        fractional_matrix_power(scatter, -0.15),
        atol=1e-4,
    )


def test_the_read_out_shrinks_the_difference_between_forms(model, monkeypatch):
    monkeypatch.setattr(relatives, "FORM_PULL", 0)
    evened, plain = (model.read_out(seed=1, ngrams=each).vectors for each in (True, False))
    plurals = [noun + "ek" for noun in NOUNS]
    after, before = (np.linalg.norm(np.mean(each[plurals] - each[NOUNS], axis=0)) for each in (evened, plain))
    assert after < 0.9 * before


def test_forms_mend_analogies_and_leave_lookalikes_apart(model):
    plain = model.read_out(ngrams=False).vectors
    assert planted.scores(model.vectors)["suffix"] > planted.scores(plain)["suffix"] + 0.2
    # Each noun gets a twin in another topic that is spelled like a form of it.
    twins = dict(zip(NOUNS[:150], (noun + "ot" for noun in NOUNS[150:]), strict=True))
    lists = [[twins.get(word, word) for word in text.replace(".", "").split()] for text in planted.text(4000)]
    twinned = nearsay.train(lists, dim=48)
    plain = twinned.read_out(ngrams=False).vectors
    forms = relatives.relatives(plain.vectors, plain.index_to_key, Workspace(1))
    chances = defaultdict(float, zip(zip(forms.words, forms.others, strict=True), forms.weights, strict=True))

    def mean_chance(ending):
        pairs = [(noun, noun + ending) for noun in NOUNS[150:]]
        return np.mean([chances[plain.get_index(a), plain.get_index(b)] for a, b in pairs if b in plain])

    assert mean_chance("ek") > 0.9
    assert mean_chance("ot") < 0.1


def test_a_regular_form_with_a_far_vector_pulls_little():
    rng = np.random.default_rng(0)
    stems = unit(rng.normal(size=(300, 400)))
    closeness = np.where(np.arange(300) < 3, 0.03, 0.7)[:, None]
    noise = rng.normal(size=(300, 400))
    noise = unit(noise - np.vecdot(noise, stems)[:, None] * stems)
    vectors = np.vstack([stems, closeness * stems + np.sqrt(1 - closeness**2) * noise]).astype(np.float32)
    words = NOUNS + [noun + "s" for noun in NOUNS]
    found, forms = relatives.relatives(vectors, words, Workspace(1)), Forms(words, vectors.__getitem__)
    weights = np.bincount(found.words, found.weights, 600)
    assert weights[:3] == pytest.approx(forms.chances.min() ** 5 * 0.03 / 0.08, abs=0.001)
    assert weights[3:300].min() > 0.95**5


def test_a_rule_with_few_pairs_is_doubted():
    stems = unit(np.random.default_rng(0).normal(size=(300, 100))).astype(np.float32)
    words = NOUNS + [noun + "s" for noun in NOUNS] + [noun + "y" for noun in NOUNS[:20]]
    forms = Forms(words, np.vstack([stems, stems, stems[:20]]).__getitem__)
    common, rare = (forms.odds(NOUNS[50], NOUNS[50] + ending) for ending in "sy")
    assert rare < common / 5


@pytest.mark.parametrize("spell", ["sku-{:04}".format, int])
def test_ids_are_left_alone(spell):
    number = {word: spell(i) for i, word in enumerate(planted.LEXICON)}
    lists = [[number[word] for word in text.split() if word in number] for text in planted.text(2000)]
    model = nearsay.train(lists, dim=16)
    assert cosines(model.vectors, model.read_out(ngrams=False).vectors).min() > 0.9999


def test_the_frame_changes_no_cosine_and_ignores_the_old_axes():
    rng = np.random.default_rng(0)
    vectors, turn = (
        unit(rng.normal(size=(3000, 20))).astype(np.float32),
        np.linalg.qr(rng.normal(size=(20, 20)))[0],
    )
    hashes, shares = rng.integers(2**63, size=3000), 0.1 / np.arange(1, 3001)
    for dim in (20, 50):
        one, other = (
            frame.turned(each, frame.rotation(each, hashes, shares, dim, 0, Workspace(2)), Workspace(2))
            for each in (vectors.copy(), (vectors @ turn).astype(np.float32))
        )
        np.testing.assert_allclose(one, other, atol=0.002)
        np.testing.assert_allclose(one[::30] @ one.T, vectors[::30] @ vectors.T, atol=0.001)


def test_the_frame_equals_its_plain_statement():
    rng = np.random.default_rng(0)
    vectors, hashes = rng.normal(size=(3000, 20)).astype(np.float32), rng.integers(2**63, size=3000)
    shares = 0.1 / np.arange(1, 3001)
    anchors = random.uniform(hashes, 0, random.ANCHOR, 20)[:, :20] * (shares / (shares + 0.0002))[:, None]
    expected = polar(vectors.T @ vectors @ vectors.T @ anchors)[0]
    np.testing.assert_allclose(
        frame.rotation(vectors, hashes, shares, 20, 0, Workspace(2)), expected, atol=0.001
    )


def test_vectors_stay_put_when_text_is_added(model):
    more = nearsay.train(planted.text(8000) + planted.text(800, seed=1), dim=48)
    assert cosines(model.vectors, more.vectors).mean() > 0.95


@pytest.mark.parametrize(
    "settings", [{"dim": 300}, {"dim": 4096}, {"dim": 100, "context": "document"}], ids=str
)
def test_the_read_out_stays_within_what_it_reserves(settings, monkeypatch):
    model = nearsay.train(planted.text(600), min_count=8, **settings)
    size, reserved, kept = len(model.vectors), [], []
    monkeypatch.setattr(Workspace, "reserve", lambda self, size, purpose: reserved.append(size))
    monkeypatch.setattr(Workspace, "keep", lambda self, array: kept.append(array.nbytes) or array)
    tracemalloc.start()
    try:
        model.settings.method.read_out(model.part, size, Workspace(1))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert reserved[0] / 4 < peak < reserved[0] + sum(kept) + (2 << 20)


def test_any_number_of_threads_gives_the_same_bits(model):
    size = len(model.vectors)
    for threads in (1, 5):
        found = model.settings.method.read_out(model.part, size, Workspace(threads))
        np.testing.assert_array_equal(found, model.vectors.vectors)
