import gzip

import numpy as np
import pytest

import nearsay

gensim = pytest.importorskip("gensim")
from gensim.test.utils import datapath  # noqa: E402

load = gensim.models.KeyedVectors.load_word2vec_format
MATRIX = np.array([[1, -2.5e-9, 3e12], [0.1, 0, -7], [1, 2, 3], [4, 5, 6], [7, 8, 9]], np.float32)
AWKWARD = nearsay.Vectors(["new york", "new_york", "a\nb\tc", "é\u00a0ß", 12], MATRIX)
LABELS = ["new_york_", "new_york", "a_b_c", "é\u00a0ß", "12"]


@pytest.mark.parametrize(
    ("format", "options"),
    [("word2vec", {}), ("word2vec-binary", {"binary": True}), ("glove", {"no_header": True})],
)
def test_gensim_and_nearsay_read_exports_exactly(tmp_path, format, options):
    AWKWARD.export(tmp_path / "out", format)
    AWKWARD.export(tmp_path / "out", format)
    for vectors in (load(str(tmp_path / "out"), **options), nearsay.load_vectors(tmp_path / "out")):
        assert vectors.index_to_key == LABELS
        np.testing.assert_array_equal(vectors.vectors, MATRIX)


def test_numpy_and_projector(tmp_path, model):
    for _ in range(2):
        model.vectors.export(tmp_path / "v.npz")
        AWKWARD.export(tmp_path / "board", "projector")
    again = nearsay.load_vectors(tmp_path / "v.npz")
    assert again.index_to_key == model.vectors.index_to_key
    np.testing.assert_array_equal(again.vectors, model.vectors.vectors)
    assert (tmp_path / "board" / "metadata.tsv").read_text("utf-8").split("\n")[:-1] == LABELS
    np.testing.assert_array_equal(
        np.loadtxt(tmp_path / "board" / "vectors.tsv", np.float32, delimiter="\t"), MATRIX
    )


def test_frequent_words_come_first(model):
    counts = [model.vectors.get_vecattr(key, "count") for key in model.vectors]
    assert counts == sorted(counts, reverse=True)


def test_export_spares_other_files(tmp_path, corpus):
    text = corpus.read_bytes()
    for path, format in ((corpus, "word2vec"), (tmp_path, "projector")):
        with pytest.raises(nearsay.StoreError, match="--force"):
            AWKWARD.export(path, format)
    assert corpus.read_bytes() == text


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("euclidean_vectors.bin", {"binary": True}),
        ("lee_fasttext.vec", {}),
        ("test_glove.txt", {"no_header": True}),
        ("word2vec_pre_kv_c", {}),
    ],
)
def test_files_from_other_tools(name, options):
    ours, theirs = nearsay.load_vectors(datapath(name)), load(datapath(name), **options)
    assert ours.index_to_key == theirs.index_to_key
    np.testing.assert_array_equal(ours.vectors, theirs.vectors)


@pytest.mark.parametrize("end", [b"", b"\n"])
def test_binary_files_with_cut_words(tmp_path, end):
    row = np.frombuffer(b"\n \n?" * 2, "<f4")
    (tmp_path / "v.bin.gz").write_bytes(
        gzip.compress(
            b"2 2\n" + b"".join(word + b" " + row.tobytes() + end for word in (b"caf\xc3", b"caf\xc4"))
        )
    )
    vectors = nearsay.load_vectors(tmp_path / "v.bin.gz")
    assert vectors.index_to_key == ["caf\\xc3", "caf\\xc4"]
    np.testing.assert_array_equal(vectors.vectors, [row, row])


def test_text_files_as_people_save_them(tmp_path):
    (tmp_path / "v.txt").write_bytes("\ufeffa 1 .5 \r\n. . . 2 3\r\n\u3000 4 5\r\n\r\n".encode())
    assert nearsay.load_vectors(tmp_path / "v.txt").index_to_key == ["a", ". . .", "\u3000"]


@pytest.mark.parametrize(
    "content",
    [
        b"3 2\na 1 2\n",
        b"2 2\na 1 2\nb 1\n",
        b"a 1.0 2.0\nb 1.0 2.0 3.0\n",
        b"a 1 2\nb x y\n",
        b"a 1 2\nb nan 1\n",
        b"1 2\na \0\0\0",
        b"Just some prose.\n",
        b"9 99999999\n",
    ],
)
def test_damaged_files(tmp_path, content):
    (tmp_path / "v").write_bytes(content)
    with pytest.raises(nearsay.InputError):
        nearsay.load_vectors(tmp_path / "v")
