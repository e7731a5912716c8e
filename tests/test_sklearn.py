import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import TOPIC_OF
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils import estimator_checks

import nearsay
from nearsay.sklearn import BagOfConcepts, TextVectorizer


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_get_params_invariance",
        "check_set_params",
        "check_mixin_order",
        "check_valid_tag_types",
        "check_estimator_tags_renamed",
    ],
)
def test_the_estimator_checks_that_need_no_numeric_input(check):
    getattr(estimator_checks, check)("TextVectorizer", TextVectorizer())
    getattr(estimator_checks, check)("BagOfConcepts", BagOfConcepts())


def test_partial_fit_in_any_order_equals_fit(texts):
    whole, parts = BagOfConcepts(64), BagOfConcepts(64)
    expected = whole.fit_transform(iter(texts))
    for batch in (texts[:1], texts[300:], [], texts[1:300]):
        parts.partial_fit(batch)
    np.testing.assert_array_equal(parts.concepts_, whole.concepts_)
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(parts)).transform(texts[::-1]), expected[::-1], atol=1e-6
    )
    np.testing.assert_array_equal(parts.fit(texts[:50]).concepts_, clone(whole).fit(texts[:50]).concepts_)


def test_a_text_is_the_weighted_sum_of_its_concepts(texts):
    bag = BagOfConcepts(64).fit(texts)
    a, b = list(bag.vocabulary_)[:2]
    expected = (1 + np.log(3)) * bag.concepts_[0] + bag.concepts_[1]
    found = bag.transform([f"{a} {b} {a}, unheard {a.upper()}", ""])
    np.testing.assert_allclose(found, [expected / np.linalg.norm(expected), np.zeros(64)], atol=1e-6)


def test_in_a_pipeline(texts):
    topics = [
        next(TOPIC_OF[word] for word in text.lower().replace(".", "").split() if word in TOPIC_OF)
        for text in texts[:200]
    ]
    assert (
        cross_val_score(
            make_pipeline(BagOfConcepts(64), LinearSVC()), pd.Series(texts[:200]), topics, cv=2
        ).min()
        > 0.95
    )
    frame = BagOfConcepts(8).set_output(transform="pandas").fit_transform(texts)
    assert frame.columns[-1] == "bagofconcepts7"


def test_mistakes(texts):
    with pytest.raises(NotFittedError):
        BagOfConcepts().transform(texts)
    for bad, message in (
        ("one text", "iterable of texts"),
        ([*texts, b"bytes"], "Text 601"),
        (["a", "b"], "min_df"),
    ):
        with pytest.raises(ValueError, match=message):
            BagOfConcepts().fit(bad)


def test_the_text_vectorizer_gives_the_text_vectors_of_the_default_method(texts, model):
    whole, parts = (TextVectorizer(32, context="window") for _ in range(2))
    with pytest.raises(NotFittedError):
        whole.transform(texts)
    np.testing.assert_array_equal(whole.fit_transform(iter(texts)), model.vectors.text_vectors(texts))
    for batch in (pd.Series(texts[300:]), [], np.array(texts[:300])):
        parts.partial_fit(batch)
    assert pickle.loads(pickle.dumps(parts)).model_.fingerprint == model.fingerprint
    assert len(parts.get_feature_names_out()) == 32
    with pytest.raises(nearsay.InputError, match="min_count"):
        whole.fit(["Too little text."])
    assert whole.model_.fingerprint == model.fingerprint


def test_the_text_vectorizer_classifies_in_a_pipeline(texts):
    labels = [next((TOPIC_OF[w] for w in text.lower().split() if w in TOPIC_OF), 0) for text in texts]
    pipeline = make_pipeline(TextVectorizer(16, min_count=1), LinearSVC())
    assert cross_val_score(pipeline, texts, labels, cv=2).min() > 0.9
