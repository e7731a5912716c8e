"""``model.vectors`` while the model changes."""

import inspect
import pickle
import threading

import numpy as np
import pytest
from helpers import WORDS

import nearsay
from nearsay.model.live import LiveVectors

A, B, C = WORDS[0][:3]


@pytest.mark.parametrize(
    "call",
    [
        lambda v: v.most_similar([A, B], [C]),
        lambda v: v.neighbours([A, B]),
        lambda v: v[[A, B]].tolist(),
        lambda v: v.similarity(A, B),
        lambda v: v.get_vecattr(A, "count"),
        lambda v: v.text_vectors([A]).tolist(),
        lambda v: pickle.loads(pickle.dumps(v)).index_to_key,
    ],
)
def test_a_call_sees_the_state_at_its_start(model, texts, call):
    states = iter([model.state])
    later = nearsay.train(texts[:150], dim=32).state
    assert call(LiveVectors(lambda: next(states, later), model.workspace)) == call(model.vectors)


def test_no_member_of_vectors_runs_on_the_changing_model():
    for name, member in inspect.getmembers_static(nearsay.Vectors):
        if inspect.isfunction(member) or isinstance(member, property):
            assert inspect.getattr_static(LiveVectors, name) is not member, name


def test_queries_beside_updates_give_the_answer_of_one_state(texts):
    model, extra = nearsay.train(texts[:100], dim=8), [f"Newcomer {WORDS[5][40]}."] * 300
    first, vectors = model.vectors.pinned(), model.vectors
    answers = [first.most_similar(A), nearsay.train(texts[:100] + extra, dim=8).vectors.most_similar(A)]

    def change():
        for _ in range(5):
            model.update(extra)
            model.forget(extra)
        model.update(extra)

    (thread := threading.Thread(target=change)).start()
    while thread.is_alive():
        assert vectors.most_similar(A) in answers
    assert vectors.most_similar(A) == answers[1] != first.most_similar(A) == answers[0]


def test_an_integer_means_the_same_before_and_after_the_read_out():
    vectors = nearsay.train(["a b c d e 1"] * 5, "ri", dim=64).vectors
    np.testing.assert_array_equal(vectors[1], vectors.vectors[1])
