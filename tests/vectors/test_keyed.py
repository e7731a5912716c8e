"""``Vectors`` against gensim itself."""

import copy
import json
import operator
import pickle

import numpy as np
import pytest

import nearsay
from nearsay.vectors import batches, search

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
        lambda v: v.closer_than("w1", "w2"),
        lambda v: v.distances("w1"),
        lambda v: v.distances(QUERY, ["w9", "w2"]),
        lambda v: v.most_similar_to_given("w1", KEYS[100:140]),
        lambda v: v.similar_by_word(word="w2"),
    ],
)
def test_calls_equal_gensims(call):
    assert_same(call(OURS), call(THEIRS))


def test_batches_equal_single_queries(monkeypatch):
    monkeypatch.setattr(batches, "_QUERIES_AT_ONCE", 7)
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
    vectors = nearsay.Vectors(list("abcd"), [[1, 1], [2, 0], [-3, 0], [0, 0]])
    assert [vectors.similarity("b", other, "cityblock") for other in "abc"] == [0.5, 1, 0]
    assert dict(vectors.most_similar("b"))["d"] == 0


def test_integer_keys_are_never_taken_for_rows():
    vectors = nearsay.Vectors([10, 0], [[1, 0], [0, 1]])
    assert vectors[0].tolist() == [0, 1]
    assert 1 not in vectors


@pytest.mark.parametrize("keys", [[2, 0, 17], ["2", "0", "17"], ["2", "SKU-1", "17"]])
def test_an_id_is_found_as_a_number_and_as_a_string(keys):
    vectors = nearsay.Vectors(keys, [[1, 0], [0, 1], [1, 1]])
    for key in (2, "2", np.int32(2)):
        assert vectors[key].tolist() == [1, 0]
    assert vectors[np.array([17, 2])].tolist() == [[1, 1], [1, 0]]
    assert vectors.most_similar(np.array([17, 2]))[0][0] == (0 if keys[1] == "0" else keys[1])
    assert vectors.most_similar(["17", "2"])[0][0] == keys[1]
    assert 1 not in vectors
    assert "017" not in vectors


def test_a_catalogue_with_few_numeric_ids_never_takes_one_for_a_row(tmp_path):
    basket = [*"abcdefghij", 2, 17]
    model = nearsay.train([basket, [2, 17]] * 5, context="basket", dim=4)
    model.vectors.export(tmp_path / "v.npz")
    for vectors in (model.vectors, nearsay.load_vectors(tmp_path / "v.npz")):
        np.testing.assert_array_equal(vectors[2], vectors["2"])
        assert 3 not in vectors
        assert vectors.neighbours([2], topn=11)[0][0][0] in basket
        assert {key for key, _ in vectors.most_similar(2, topn=11)} == set(basket) - {2}


def test_an_integer_is_a_row_among_words_of_which_a_few_are_numbers():
    vectors = nearsay.Vectors(["1", *KEYS[1:]], MATRIX)
    np.testing.assert_array_equal(vectors[[1, "1"]], MATRIX[[1, 0]])


def test_a_vector_of_integers_is_not_a_list_of_rows():
    assert_same(OURS.similar_by_vector([1, 2] * 25), THEIRS.similar_by_vector(np.array([1.0, 2.0] * 25)))


@pytest.mark.parametrize(
    "call",
    [
        lambda v, keys: v.most_similar("navy", candidates=keys),
        lambda v, keys: v.most_similar(keys),
        lambda v, keys: v.neighbours(keys)[0],
        lambda v, keys: v.get_mean_vector(keys),
        lambda v, keys: v.n_similarity(keys, ["navy"]),
        lambda v, keys: v.doesnt_match(keys),
        lambda v, keys: v.distances("navy", keys),
        lambda v, keys: v.most_similar_to_given("navy", keys),
    ],
)
def test_a_string_is_never_a_list_of_its_letters(call):
    vectors = nearsay.Vectors([*"army", "army", "navy"], MATRIX[:6])
    assert_same(call(vectors, "army"), call(vectors, ["army"]))
    with pytest.raises(KeyError, match="pass a list"):
        call(vectors, "my army")


def test_questions_and_keys_must_be_lists():
    with pytest.raises(nearsay.InputError, match="list of keys"):
        nearsay.Vectors("abc", MATRIX[:3])
    with pytest.raises(nearsay.InputError, match="list of questions"):
        nearsay.Vectors(list("abc"), MATRIX[:3]).analogies(["abc", "bca", "cab"])


@pytest.mark.parametrize(
    "change",
    [
        lambda v: v.vectors.fill(0),
        lambda v: v["the"].fill(0),
        lambda v: v.index_to_key.sort(),
        lambda v: v.index_to_key.append("new"),
        lambda v: operator.setitem(v.index_to_key, 0, "new"),
        lambda v: operator.iadd(v.index_to_key, ["new"]),
        lambda v: v.key_to_index.pop("the"),
        lambda v: operator.setitem(v.key_to_index, "new", 0),
    ],
)
def test_vectors_are_read_only(model, change):
    for vectors in (model.vectors, pickle.loads(pickle.dumps(model.vectors))):
        with pytest.raises((TypeError, ValueError), match="read-only"):
            change(vectors)


def test_copies_of_the_keys_are_plain_and_a_given_matrix_is_not_shared():
    matrix = MATRIX[:3].copy()
    vectors = nearsay.Vectors(KEYS[:3], matrix)
    matrix[:] = 0
    np.testing.assert_array_equal(vectors.vectors, MATRIX[:3])
    for keys in (vectors.index_to_key, vectors.key_to_index):
        assert json.loads(json.dumps(keys)) == keys
        for plain in (keys.copy(), copy.copy(keys), copy.deepcopy(keys)):
            assert plain == keys
            plain.clear()


@pytest.mark.parametrize("norm", [True, False])
def test_word_movers_distance_equals_gensims(norm):
    pytest.importorskip("ot")
    first = ["w1", "w2", "w2", "absent", "w3"]
    for second in (KEYS[2:30], ["w1"], first, ["absent"]):
        assert_same(OURS.wmdistance(first, second, norm), THEIRS.wmdistance(first, second, norm))
    with pytest.raises(KeyError, match="pass a list"):
        OURS.wmdistance("w1 w2", "w3 w4")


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
