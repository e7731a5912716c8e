"""``Vectors`` against gensim itself."""

import pickle

import numpy as np
import pytest
from helpers import TOPIC_OF, WORDS

import nearsay
from nearsay.vectors import search

gensim = pytest.importorskip("gensim")

RNG = np.random.default_rng(0)
KEYS = [f"w{i}" for i in range(4000)]
MATRIX = (RNG.normal(size=(4000, 50)) * RNG.uniform(0.5, 3, (4000, 1))).astype(np.float32)
OURS, THEIRS = nearsay.Vectors(KEYS, MATRIX), gensim.models.KeyedVectors(50)
THEIRS.add_vectors(KEYS, MATRIX)
QUERY = MATRIX[5] + MATRIX[6]


def assert_same(ours, theirs):
    if isinstance(theirs, list) and theirs and isinstance(theirs[0], tuple):
        assert [key for key, _ in ours] == [key for key, _ in theirs]
        ours, theirs = [score for _, score in ours], [score for _, score in theirs]
    if isinstance(theirs, str | dict) or (isinstance(theirs, list) and theirs and isinstance(theirs[0], str)):
        assert ours == theirs
    else:
        assert np.shape(ours) == np.shape(theirs)
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    "call",
    [
        lambda v: v["w3"],
        lambda v: v[["w3", "w9"]],
        lambda v: v[7],
        lambda v: [
            "w3" in v,
            "absent" in v,
            len(v),
            v.vector_size,
            v.get_index("w8"),
            v.get_index("absent", -1),
        ],
        lambda v: v.vectors,
        lambda v: v.index_to_key,
        lambda v: v.key_to_index,
        lambda v: v.get_vector("w3", norm=True),
        lambda v: v.get_normed_vectors(),
        lambda v: v.get_mean_vector(["w1", "absent", "w2"]),
        lambda v: v.get_mean_vector(["w1", QUERY], weights=[2, -1], pre_normalize=False, post_normalize=True),
        lambda v: v.most_similar("w1"),
        lambda v: v.most_similar("w1", topn=1),
        lambda v: v.most_similar("w1", topn=0),
        lambda v: v.most_similar("w1", topn=5000, restrict_vocab=30),
        lambda v: v.most_similar(["w1", "w2"], ["w3"], topn=20),
        lambda v: v.most_similar([("w1", 0.2), (QUERY, 2.0), "w4"], negative=[("w2", -3.0)]),
        lambda v: v.most_similar(negative="w2"),
        lambda v: v.most_similar(QUERY),
        lambda v: v.most_similar("w1", topn=None),
        lambda v: v.most_similar("w900", restrict_vocab=100),
        lambda v: v.most_similar_cosmul(["w1", "w2"], ["w3"]),
        lambda v: v.most_similar_cosmul("w1", topn=None),
        lambda v: v.similar_by_vector(QUERY, topn=3),
        lambda v: v.similar_by_word("w2", topn=3),
        lambda v: [v.similarity("w1", "w2"), v.distance("w1", "w2")],
        lambda v: v.n_similarity(["w1", "w2"], ["w3", "w4", "w5"]),
        lambda v: v.doesnt_match(["w1", "w2", "absent", "w3", "w4"]),
        lambda v: [v.rank("w1", "w2"), v.rank("w7", "w3000")],
    ],
)
def test_calls_equal_gensims(call):
    assert_same(call(OURS), call(THEIRS))


def test_batches_equal_single_queries(monkeypatch):
    monkeypatch.setattr(search, "_SCORES_AT_ONCE", 7 * 4000)
    for key, near in zip(KEYS[:30], OURS.neighbours(KEYS[:30]), strict=True):
        assert_same(near, THEIRS.most_similar(key))
    questions = [KEYS[i : i + 3] for i in range(30)]
    for method, theirs in (("add", THEIRS.most_similar), ("mul", THEIRS.most_similar_cosmul)):
        for (a, b, c), answers in zip(questions, OURS.analogies(questions, 3, method), strict=True):
            assert_same(answers, theirs([b, c], [a], topn=3))


def test_the_narrow_copy_gives_the_same_answers(monkeypatch):
    monkeypatch.setattr(search, "_LARGE", 0)
    vectors = nearsay.Vectors(KEYS, MATRIX)
    for key in KEYS[:300]:
        assert_same(vectors.most_similar(key), THEIRS.most_similar(key))
    assert len(vectors.table.narrow(vectors.get_vector("w1", norm=True), 10)) < 100


def test_candidates():
    candidates = ["w1", "absent", *KEYS[100:140]]
    expected = [pair for pair in THEIRS.most_similar("w1", topn=4000) if pair[0] in candidates]
    assert_same(OURS.most_similar("w1", topn=5, candidates=candidates), expected[:5])


def test_city_block_and_zero_vectors():
    vectors = nearsay.Vectors("abcd", [[1, 1], [2, 0], [-3, 0], [0, 0]])
    assert [vectors.similarity("b", other, "cityblock") for other in "abc"] == [0.5, 1, 0]
    assert dict(vectors.most_similar("b"))["d"] == 0


def test_integer_keys_are_never_taken_for_rows():
    vectors = nearsay.Vectors([10, 0], [[1, 0], [0, 1]])
    assert vectors[0].tolist() == [0, 1]
    assert 1 not in vectors


def test_an_unknown_word_is_explained(tmp_path):
    model = nearsay.train(["the kingdom fell"] * 5 + ["zyzzyva zyzzyva"])
    model.save(tmp_path / "m")
    for vectors in (model.vectors, nearsay.load_vectors(tmp_path / "m")):
        with pytest.raises(KeyError, match='"Zyzzyva" occurs 2 times, below min_count=5'):
            vectors["Zyzzyva"]
        with pytest.raises(KeyError, match=r"never seen.*Did you mean kingdom\?"):
            vectors.most_similar("kingdon")
        assert "KINGDOM" in vectors


def test_pickled_vectors_hold_no_tally(tmp_path):
    model = nearsay.train(["the kingdom fell"] * 5 + ["zyzzyva fell"])
    model.save(tmp_path / "m")
    for vectors in (model.vectors, nearsay.load_vectors(tmp_path / "m")):
        assert b"zyzzyva" not in pickle.dumps(vectors)
        assert "KINGDOM" in pickle.loads(pickle.dumps(vectors))


def test_text_vectors(model):
    vectors = model.vectors
    found = vectors.text_vectors([f"The {WORDS[3][0].upper()}, of {WORDS[3][1]}!", "", "unheard"])
    assert TOPIC_OF[vectors.similar_by_vector(found[0])[3][0]] == 3
    assert np.linalg.norm(found, axis=1) == pytest.approx([1, 0, 0])
