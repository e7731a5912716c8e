"""The spectral read-out against an exact singular value decomposition."""

from collections import defaultdict

import numpy as np
import pytest
from helpers import TOPIC_OF, WORDS, documents, unit

import nearsay
from nearsay.base.workspace import Workspace
from nearsay.methods.spectral import matrix, ngrams, product
from nearsay.methods.spectral.read_out import singular_power
from nearsay.methods.spectral.roots import Limits, Roots
from nearsay.vectors.spelling import PRIOR


def counts(model, position):
    size = len(model.vectors)
    return nearsay.context_matrix(model, position)[0][:size, :size].toarray()


def test_the_product(texts):
    model = nearsay.train(texts, dim=8, repeats="count")
    size, work = len(model.vectors), Workspace(2)
    dense, scales = (
        np.random.default_rng(0).normal(size=(size, 128)).astype(np.float32),
        np.linspace(1, 2, size, dtype="f4"),
    )
    operand, roots = (
        product.new_panel(size),
        Roots(model.part, size, model.settings.method.planes, [Limits(50, size)] * 3, work),
    )
    product.pack(dense, scales, operand)
    for plane, position in enumerate(("near", "-1", "+1")):
        for columns, cells in ((50, roots.core), (size, roots.whole)):
            out = np.ones((size, 128), np.float32)
            product.multiply(cells(plane), operand, scales, out, work)
            expected = 1 + scales[:, None] * (
                np.sqrt(counts(model, position))[:, :columns] @ (scales[:, None] * dense)[:columns]
            )
            assert np.linalg.norm(out - expected) < 0.003 * np.linalg.norm(expected)


def test_the_vectors_are_the_leading_singular_vectors(texts):
    model = nearsay.train(texts, dim=7, ngrams=False, repeats="count")
    frequency, window = model.part.counts[: len(model.vectors)], model.settings.method.planes[0]
    beside = matrix.NEIGHBOUR_WEIGHT * np.sqrt(2 * sum(window.after))
    columns = (frequency + matrix.COLUMN_SMOOTHING) ** -matrix.COLUMN_POWER
    blocks = [
        gain * np.sqrt(counts(model, at)) * columns
        for at, gain in (("near", 1), ("-1", beside), ("+1", beside))
    ]
    rows = (frequency + matrix.ROW_SMOOTHING) ** -matrix.ROW_POWER
    left, values, _ = np.linalg.svd(rows[:, None] * np.hstack(blocks), full_matrices=False)
    expected = np.apply_along_axis(unit, 1, (left * values ** singular_power(model.tokens))[:, 1:8])
    expected, found = np.apply_along_axis(unit, 1, expected - expected.mean(axis=0)), model.vectors.vectors
    assert np.abs(found @ found.T - expected @ expected.T).mean() < 0.01


def test_words_outside_the_core_find_their_topic(texts, monkeypatch):
    monkeypatch.setattr(matrix, "SMALLEST_CORE", 0)
    extra = [text.replace(".", "x.") for text in documents(1500, seed=1)]
    vectors = nearsay.train(texts + extra, dim=16, ngrams=False).vectors
    rare = [key for key in vectors.index_to_key[512:] if key[:-1] in TOPIC_OF]
    nearest = [near[0][0] for near in vectors.neighbours(rare, 1, restrict_vocab=200)]
    assert len(rare) > 50
    assert (
        np.mean(
            [
                TOPIC_OF[a[:-1]] == TOPIC_OF.get(b.removesuffix("x"))
                for a, b in zip(rare, nearest, strict=True)
            ]
        )
        > 0.95
    )


def test_ngrams(texts):
    model = nearsay.train(texts, dim=140)
    plain, frequency = model.read_out(ngrams=False).vectors.vectors, model.part.counts
    holders, sums = defaultdict(set), np.zeros_like(plain)
    for row, word in enumerate(f"<{key}>" for key in model.vectors):
        for size in range(3, 7):
            for start in range(len(word) - size + 1):
                holders[word[start : start + size]].add(row)
    for rows in (list(rows) for rows in holders.values() if len(rows) > 1):
        weights = np.log1p(frequency[rows])
        sums[rows] += weights @ plain[rows] / (weights.sum() + PRIOR)
    pull = ngrams.WEIGHT + ngrams.RARE_WEIGHT * ngrams.RARE_COUNT / (frequency + ngrams.RARE_COUNT)
    expected = [
        unit(vector + weight * unit(total)) for vector, weight, total in zip(plain, pull, sums, strict=False)
    ]
    np.testing.assert_allclose(model.vectors.vectors, expected, atol=0.004)


def test_token_lists_use_spelling_unless_told_not_to(texts):
    lists, unseen = [text.lower().replace(".", "").split() for text in texts], WORDS[0][0] + "s"
    with pytest.raises(KeyError):
        nearsay.train(lists, ngrams=False).vectors.guess_vector(unseen)
    vectors = nearsay.train(lists).vectors
    assert unseen not in vectors
    assert vectors.similar_by_vector(vectors.guess_vector(unseen))[0][0] == WORDS[0][0]


@pytest.mark.parametrize("text", ["a a", "a b", "a b c", "The cat sat. The dog sat. The sun set."])
def test_fewer_words_than_dimensions(text):
    vectors = nearsay.train([text], min_count=1).vectors
    assert vectors.vectors.shape == (len(vectors), 300)
    assert np.linalg.norm(vectors.vectors, axis=1) == pytest.approx(1, abs=1e-5)
