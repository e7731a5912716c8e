"""Which words get a vector: ``exclude`` and ``max_words``."""

import pickle

import numpy as np
import pytest
from helpers import METHODS, WORDS, write

import nearsay

NAME, FRIEND = "smithson", WORDS[0][0]
ABOUT = [f"{WORDS[0][i]} {FRIEND} Smithson {WORDS[0][i + 1]} Jo Smithson." for i in range(40)]


@pytest.mark.parametrize("name", ["spectral", "spectral-document", "dvrs"])
def test_an_excluded_word_has_no_vector_and_the_others_keep_theirs(name, texts, tmp_path):
    model = nearsay.train(texts + ABOUT, exclude=["Smithson"], **METHODS[name])
    assert NAME not in model.vectors  # Asked of the tally, before there is a table.
    model.save(tmp_path / "m")
    everything = model.read_out(exclude=[]).vectors
    for vectors in (
        model.vectors,
        nearsay.load_vectors(tmp_path / "m"),
        nearsay.load(tmp_path / "m").vectors,
    ):
        assert vectors.index_to_key == [key for key in everything if key != NAME]
        np.testing.assert_array_equal(vectors.vectors, everything[vectors.index_to_key])
        assert all(
            vectors.get_vecattr(key, "count") == everything.get_vecattr(key, "count") for key in vectors
        )
        for call in (vectors.get_vector, vectors.guess_vector):
            with pytest.raises(KeyError, match="left out by --exclude"):
                call("SMITHSON")
        assert NAME.encode() not in pickle.dumps(vectors).lower()


def test_an_excluded_word_is_in_no_result(cli, texts, tmp_path):
    m, listed = tmp_path / "m", tmp_path / "names.txt"
    listed.write_bytes("\ufeffSmithson\r\n".encode())
    (tmp_path / "phrases.txt").write_text("jo smithson\n")
    cli(
        "train",
        write(tmp_path / "c.txt", texts + ABOUT),
        "-o",
        m,
        "--dim",
        16,
        "--phrases",
        tmp_path / "phrases.txt",
    )

    def results():
        cli("export", m, tmp_path / "v.txt")
        model = nearsay.load(m)
        _, rows, columns = nearsay.context_matrix(model)
        return [
            cli("similar", m, FRIEND, "--top", 999),
            cli("explain", m, FRIEND, WORDS[0][5], "--top", 999),
            cli("fill", m, f"{FRIEND} ?", "--top", 999),
            (tmp_path / "v.txt").read_text("utf-8"),
            str(rows),
            str(columns),
            str(model.vectors.unknown("smithsom")),
        ]

    assert all(NAME in result for result in results())
    cli("refresh", m, "--exclude", listed)
    cli("update", m, write(tmp_path / "more.txt", [f"Smithson {FRIEND} again"]))
    assert not any(NAME in result.lower() for result in [*results(), str(cli("info", m, "--json"))])
    cli("export", m, tmp_path / "v.npz")
    assert NAME not in str(dict(np.load(tmp_path / "v.npz"))) + str(
        nearsay.load_vectors(tmp_path / "v.npz").origin
    )
    assert "left out" in cli("similar", m, "Smithson", fails=True)
    cli("refresh", m, "--exclude", "none")
    assert all(NAME in result for result in results())


def test_items_are_excluded_as_numbers_or_as_text():
    baskets = [[17, 18, "x-1", "y"]] * 5
    assert set(nearsay.train(baskets, context="basket", exclude=[17, "x-1"]).vectors) == {"18", "y"}
    assert set(nearsay.train(baskets, exclude=[17, "x-1"]).vectors) == {18, "y"}


@pytest.mark.parametrize("name", ["spectral", "ri"])
def test_max_words_keeps_exactly_the_most_frequent(name, texts):
    frequent = nearsay.train(texts, **METHODS[name]).vectors.index_to_key
    model = nearsay.train(texts, max_words=301, exclude=[frequent[1]], **METHODS[name])
    assert frequent[302] not in model.vectors
    assert model.vectors.index_to_key == frequent[:1] + frequent[2:302]
    assert model.info()["words"] == 301
    with pytest.raises(KeyError, match="--max-words"):
        model.vectors[frequent[302]]
    assert len(model.read_out(max_words=10**6).vectors) == len(frequent) - 1
