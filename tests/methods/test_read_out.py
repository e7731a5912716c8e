"""The spectral read-out against an exact singular value decomposition."""

import numpy as np
import pytest
from helpers import TOPIC_OF, documents, unit

import nearsay
from nearsay.base.workspace import Workspace
from nearsay.methods.spectral import companions, matrix, product
from nearsay.methods.spectral.read_out import singular_power
from nearsay.methods.spectral.roots import Limits, Roots


def counts(model, position):
    size = len(model.vectors)
    return nearsay.context_matrix(model, position)[0][:size, :size].toarray()


def test_the_product(texts):
    model = nearsay.train(texts, dim=8, repeats="count")
    size, work = len(model.vectors), Workspace(2)
    dense, scales = (
        np.random.default_rng(0).normal(size=(size, product.PANEL)).astype(np.float32),
        np.linspace(1, 2, size, dtype="f4"),
    )
    operand, roots = (
        product.new_panel(size),
        Roots(model.part, size, model.settings.method.planes, [Limits(50, size)] * 3, work),
    )
    product.pack(dense, 0, scales, operand, work)
    for plane, position in enumerate(("near", "-1", "+1")):
        for columns, cells in ((50, roots.core), (size, roots.whole)):
            out = np.ones((size, product.PANEL), np.float32)
            product.multiply(cells(plane), operand, scales, out, work)
            expected = 1 + scales[:, None] * (
                np.sqrt(counts(model, position))[:, :columns] @ (scales[:, None] * dense)[:columns]
            )
            assert np.linalg.norm(out - expected) < 0.003 * np.linalg.norm(expected)


def test_the_sketch_is_a_product_with_index_vectors(texts):
    model = nearsay.train(texts, dim=8, repeats="count")
    size, work, rng = len(model.vectors), Workspace(2), np.random.default_rng(0)
    roots = Roots(model.part, size, model.settings.method.planes, [Limits(size, size)] * 3, work)
    places, scales = rng.integers(64, size=(size, 3), dtype=np.uint16), rng.random(size, np.float32)
    index, out = np.zeros((size, 64)), np.zeros((size, 64), np.float32)
    np.add.at(index, (np.arange(size)[:, None], places), [1, -1, 1])
    product.sketch(roots.whole(0), places, scales, out, work)
    np.testing.assert_allclose(out, np.sqrt(counts(model, "near")) * scales @ index, atol=0.01)


def test_the_scales_and_the_core():
    words = [f"w{i}" for i in range(50_000)]
    model = nearsay.train([words, words[:100]], min_count=1, repeats="count", window=1)
    core, whole = matrix.weighed(model.part, 50_000, model.settings.method.planes, 64, 0, Workspace(1))
    assert len(core.row_scales) == len(core.column_keys) == 12_298
    np.testing.assert_allclose(whole.row_scales, (model.part.counts + 100) ** -0.42, rtol=1e-5)
    np.testing.assert_allclose(whole.tiles[0].column_scales, (model.part.counts + 10) ** -0.26, rtol=1e-5)


def test_every_dimension_is_used(texts):
    assert np.linalg.matrix_rank(nearsay.train(texts, dim=64).vectors.vectors, tol=1e-4) == 64


def test_the_vectors_are_the_leading_singular_vectors(texts, monkeypatch):
    monkeypatch.setattr(companions, "COMPANION_PULL", 0)
    model = nearsay.train(texts, dim=7, ngrams=False, repeats="count")
    frequency, window = model.part.counts[: len(model.vectors)], model.settings.method.planes[0]
    beside = 0.5 * np.sqrt(2 * sum(window.after))
    columns = (frequency + 10) ** -0.26
    blocks = [
        gain * np.sqrt(counts(model, at)) * columns
        for at, gain in (("near", 1), ("-1", beside), ("+1", beside))
    ]
    rows = (frequency + 100) ** -0.42
    left, values, _ = np.linalg.svd(rows[:, None] * np.hstack(blocks), full_matrices=False)
    expected = np.apply_along_axis(unit, 1, (left * values ** singular_power(model.tokens))[:, 1:8])
    expected, found = (
        np.apply_along_axis(unit, 1, expected - np.average(expected, 0, frequency**0.7)),
        model.vectors.vectors,
    )
    assert np.abs(found @ found.T - expected @ expected.T).mean() < 0.003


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


@pytest.mark.parametrize("text", ["a a", "a b", "a b c", "The cat sat. The dog sat. The sun set."])
def test_fewer_words_than_dimensions(text):
    vectors = nearsay.train([text], min_count=1).vectors
    assert vectors.vectors.shape == (len(vectors), 300)
    assert np.linalg.norm(vectors.vectors, axis=1) == pytest.approx(1, abs=1e-5)


def test_weak_directions_count_for_more_as_the_text_grows():
    assert [singular_power(tokens) for tokens in (1e4, 1e6, 1e9)] == pytest.approx(
        [1.1, 0.65, 0.15], abs=0.01
    )
