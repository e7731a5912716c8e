import numpy as np
import pytest
from helpers import TOPIC_OF, WORDS, paragraphs, unit
from scipy.linalg import sqrtm

import nearsay

A, B = WORDS[3][:2]


def test_the_maths(model):
    vectors = model.vectors
    units, shares = vectors.get_normed_vectors(), vectors.table.counts / vectors.table.counts.sum()
    weights = np.sqrt(1e-4 / (1e-4 + shares))
    centred = units - np.average(units, axis=0, weights=shares * weights)
    covariance = np.cov(centred.T, aweights=shares * weights, bias=True)
    whitened = centred @ np.linalg.inv(sqrtm(covariance + 0.3 * np.trace(covariance) / 32 * np.eye(32)))
    terms = {"the": 1, A: 1 + np.log(3), B: 1}
    expected = sum(tf * (weights[:, None] * whitened)[vectors.get_index(word)] for word, tf in terms.items())
    [found] = vectors.text_vectors([f"The {A.upper()}, {A} unheard {B}!\n\n{A}"])
    np.testing.assert_allclose(found, unit(expected), atol=1e-4)
    assert TOPIC_OF[vectors.similar_by_vector(found)[1][0]] == 3


def test_a_vector_depends_on_no_other_text(model, texts):
    together = model.vectors.text_vectors(texts[::-1] * 8)[::-1]
    for i in range(0, 600, 50):
        np.testing.assert_array_equal(model.vectors.text_vectors([texts[i]])[0], together[i])


def test_a_text_with_no_known_word_has_zeros_and_is_named(model):
    with pytest.warns(nearsay.NearsayWarning, match="3 of 4 texts.*index 1"):
        found = model.vectors.text_vectors([A, "", "unheard", None])
    assert np.linalg.norm(found, axis=1) == pytest.approx([1, 0, 0, 0])
    assert model.vectors.text_vectors([]).shape == (0, 32)
    for wrong in (A, {"id": A}):
        with pytest.raises(nearsay.InputError, match="iterable of texts"):
            model.vectors.text_vectors(wrong)


def test_token_lists_keep_their_case(texts):
    def cased(word):
        return word.upper() if word in TOPIC_OF else word

    lists = [[cased(word) for sentence in each for word in sentence] for each in paragraphs(texts)]
    trained = nearsay.train(lists, dim=16).vectors
    for vectors in (trained, nearsay.Vectors(trained.index_to_key, trained.vectors)):
        found, expected, alone = vectors.text_vectors([f"The {A.upper()}.", ["the", A.upper()], ["the"]])
        np.testing.assert_array_equal(found, expected)
        assert found @ alone < 0.9


def test_a_custom_tokenizer_is_used(texts, tmp_path):
    def backwards(text):
        return [f"<{word[::-1]}>" for word in text.split()]

    model = nearsay.train(texts, tokenizer=backwards, dim=16)
    found, expected = model.vectors.text_vectors([texts[0], backwards(texts[0])])
    np.testing.assert_array_equal(found, expected)
    model.save(tmp_path / "model")
    with pytest.raises(nearsay.SettingError, match="tokenizer="):
        nearsay.load_vectors(tmp_path / "model").text_vectors([texts[0]])


def test_baskets_of_ids_and_a_single_word():
    vectors = nearsay.train([[1, 2, 3], [3, 4], [4, 5, 1]], context="basket", min_count=1, dim=4).vectors
    np.testing.assert_array_equal(*vectors.text_vectors([[1, 4], "1 4"]))
    assert nearsay.Vectors(["one"], [[3, 4]]).text_vectors(["One"])[0] == pytest.approx([0.6, 0.8])
