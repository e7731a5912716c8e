"""Each kernel against a plain statement of its maths."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from helpers import GLUE, documents, paragraphs, sums, unit

import nearsay
from nearsay.methods import random
from nearsay.text.vocabulary import Vocabulary

TEXTS = documents(25, seed=1)
PARAGRAPHS = paragraphs(TEXTS)
WORDS = sorted({word for paragraph in PARAGRAPHS for sentence in paragraph for word in sentence})


def convolve(a, b):
    return np.fft.irfft(np.fft.rfft(a) * np.fft.rfft(b), len(a))


def environment(method):
    rows = method.environment(Vocabulary.of(WORDS))[:, : method.layout.width].astype(float)
    return dict(zip(WORDS, rows if method.basis is None else rows @ method.basis, strict=True))


def assert_close(model, expected):
    """Rounding moves each element of an occurrence's vector by at most half a step."""
    step = 1 / model.settings.method.unit_length
    for word, vector in expected.items():
        bound = 0.5 * step * np.sqrt(len(vector)) * model.vectors.get_vecattr(word, "count")
        assert np.linalg.norm(model.vectors[word][: len(vector)] - vector) < bound
        assert unit(model.vectors[word][: len(vector)]) @ unit(vector) > 0.998


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"dim": 100, "window": 2},
        {"context_weight": 0},
        {"order_weight": 0, "stop_words": []},
        {"binding": "convolution", "dim": 90},
    ],
)
def test_dvrs(settings):
    model = nearsay.train(TEXTS, "dvrs", min_count=1, **settings)
    method, expected = model.settings.method, defaultdict(float)
    e, s = environment(method), method.sequence[:, : method.layout.width].astype(float)
    bind, s = (np.multiply, s) if method.basis is None else (convolve, s @ method.basis)
    for paragraph in PARAGRAPHS:
        content = sum(e[word] for sentence in paragraph for word in sentence if word not in method.stop_words)
        for sentence in paragraph:
            for i, word in enumerate(sentence):
                context = content - e[word] * (word not in method.stop_words)
                near = [j for j in range(len(sentence)) if 0 < abs(j - i) <= method.window]
                order = sum(bind(e[sentence[j]], s[method.window + j - i]) for j in near)
                expected[word] += method.context_weight * unit(context) + method.order_weight * unit(order)
    assert_close(model, expected)


@pytest.mark.parametrize("dim", [67, 128, 200])
def test_beagle(dim):
    model = nearsay.train(TEXTS, "beagle", dim=dim, min_count=1)
    method, expected = model.settings.method, defaultdict(float)
    n = method.length
    placeholder = method.placeholder[0, : n - 1] @ method.basis
    scale = np.sqrt(8 * random.UNIFORM_VARIANCE * n)  # To N(0, 1/d).
    e = {word: vector[:n] / scale for word, vector in (environment(method) | {"Φ": placeholder}).items()}
    left, right = (np.arange(n) * pow(method.generator, -power, n) % n for power in (1, 8))
    for sentence in (sentence for paragraph in PARAGRAPHS for sentence in paragraph):
        for i, word in enumerate(sentence):
            context = sum(e[other] for j, other in enumerate(sentence) if j != i and other not in GLUE)
            held, order = [*sentence[:i], "Φ", *sentence[i + 1 :]], 0
            for start in range(max(i - 6, 0), i + 1):
                bound = e[held[start]]
                for end in range(start + 1, min(start + 7, len(held))):
                    bound = convolve(bound[left], e[held[end]][right])
                    order = order + bound * (end >= i)
            expected[word] += unit(context) + unit(order)
    assert_close(model, expected)
    assert np.var(list(e.values())) == pytest.approx(1 / n, rel=0.05)


def dense(positions, dim):
    vector = np.zeros(dim, np.int64)
    vector[positions[::2]], vector[positions[1::2]] = 1, -1
    return vector


@pytest.mark.parametrize("order", ["none", "direction", "position"])
def test_random_indexing(order):
    model = nearsay.train(
        TEXTS, "ri", dim=200, nonzeros=6, window=3, weights="linear", order=order, seed=5, min_count=1
    )
    positions = dict(zip(WORDS, model.settings.method.index_vectors(Vocabulary.of(WORDS)), strict=True))
    expected = {word: np.zeros(200, np.int64) for word in WORDS}
    for paragraph in PARAGRAPHS:
        for run in [[word for sentence in paragraph for word in sentence]] if order == "none" else paragraph:
            for i, word in enumerate(run):
                for j, other in enumerate(run):
                    if 0 < abs(j - i) <= 3 and other not in GLUE:
                        key = int(j > i) if order == "direction" else 3 * (j > i) + abs(j - i) - 1
                        moved = (
                            positions[other]
                            if order == "none"
                            else random.permutation(key, 5, 200)[positions[other]]
                        )
                        expected[word] += (4 - abs(j - i)) * dense(moved, 200)
    np.testing.assert_array_equal(sums(model, WORDS), [expected[word] for word in WORDS])


def test_index_vectors_are_ternary_with_distinct_positions():
    positions = random.index_vectors(np.arange(4000), 0, 16, 8)
    assert all(len(set(row)) == 8 for row in positions.tolist())
    assert np.bincount(positions.ravel()) == pytest.approx(2000, rel=0.07)


def cells(model, position="near"):
    matrix, rows, columns = nearsay.context_matrix(model, position)
    found = matrix.tocoo()
    return {
        (rows[i], columns[j]): value for i, j, value in zip(found.row, found.col, found.data, strict=True)
    }


def test_spectral_counts():
    model, near, previous = nearsay.train(TEXTS, window=4, weights="linear"), Counter(), Counter()
    for paragraph in PARAGRAPHS:
        run = [word for sentence in paragraph for word in sentence]
        for i, word in enumerate(run):
            for j in range(max(i - 4, 0), min(i + 5, len(run))):
                near[word, run[j]] += (5 - abs(i - j)) * (i != j)
        previous.update(pair for sentence in paragraph for pair in zip(sentence[1:], sentence, strict=False))
    assert cells(model) == +near
    assert cells(model, "-1") == previous


def test_observations_and_baskets():
    observed = [("a", "x"), ("a", "x", 4), (7, "a", 2), ("a", 7), ("b", "y", 0)]
    model = nearsay.train(observed, context="observations", min_count=1)
    assert cells(model) == {("a", "x"): 5, ("7", "a"): 2, ("a", "7"): 1}
    assert list(model.vectors) == ["a", "7"]
    model.forget([("a", "x", 5)])
    assert cells(model) == {("7", "a"): 2, ("a", "7"): 1}
    baskets = nearsay.train([{1, 2, 3}, [2, 1], list(range(400))], context="basket", min_count=1)
    assert [cells(baskets)[pair] for pair in (("1", "2"), ("3", "1"), ("0", "399"))] == [3, 2, 1]
    assert baskets.forget([[3, 1, 2]]) == 3


def test_random_indexing_projects_the_cooccurrence_matrix():
    observed = [(word, f"label {i % 7}", i % 3 + 1) for i, word in enumerate(WORDS * 3)]
    matrix, words, labels = nearsay.context_matrix(nearsay.train(observed, context="observations"))
    model = nearsay.train(observed, "ri", context="observations", dim=64)
    index_vectors = [dense(row, 64) for row in model.settings.method.index_vectors(Vocabulary.of(labels))]
    np.testing.assert_array_equal(sums(model, words), matrix @ np.array(index_vectors))


def test_document_contexts_count_each_word_in_each_document():
    matrix, words, labels = nearsay.context_matrix(
        nearsay.train(["a b a\n\nc", "b b"], context="document", min_count=1)
    )
    assert (words, len(labels)) == (["b", "a", "c"], 2)
    assert sorted(matrix.toarray().T.tolist()) == [[1, 2, 1], [2, 0, 0]]
