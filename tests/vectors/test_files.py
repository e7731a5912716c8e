import gzip
import zipfile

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


def test_no_word_is_a_formula_in_the_projectors_table(tmp_path):
    nearsay.Vectors(["=1+1", "a\x1b\u202e"], MATRIX[:2]).export(tmp_path / "board", "projector")
    assert (tmp_path / "board" / "metadata.tsv").read_text("utf-8") == "'=1+1\na\\x1b\\u202e\n"


@pytest.mark.parametrize("name", ["v.txt", "v.bin"])
def test_item_ids_stay_ids(tmp_path, name):
    nearsay.Vectors([4, 3, 0, 2, 9], MATRIX).export(tmp_path / name)
    np.testing.assert_array_equal(nearsay.load_vectors(tmp_path / name)[2], MATRIX[3])


@pytest.mark.parametrize("name", ["v.txt.gz", "v.bin.bz2", "v.vec.xz"])
def test_a_name_that_says_compressed_is_compressed(tmp_path, name):
    for _ in range(2):
        AWKWARD.export(tmp_path / name)
    np.testing.assert_array_equal(load(str(tmp_path / name), binary=".bin" in name).vectors, MATRIX)
    assert not (tmp_path / name).read_bytes().startswith(b"5 3")
    assert nearsay.load_vectors(tmp_path / name).index_to_key == LABELS


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("v.npy", {}),
        ("v.CSV", {}),
        ("v.json.gz", {}),
        ("v.zip", {}),
        ("v.npz.gz", {}),
        ("v.parquet", {"format": "word2vec"}),
        ("v.txt", {"format": "word2vec-binary"}),
        ("v.txt", {"dtype": "int8"}),
        ("v.npz", {"top": 0}),
    ],
)
def test_a_name_never_lies_and_no_option_is_ignored(tmp_path, name, options):
    with pytest.raises(nearsay.SettingError):
        AWKWARD.export(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("binary", [False, True])
def test_save_word2vec_format_takes_gensims_arguments(tmp_path, model, binary):
    ours, theirs = model.wv, gensim.models.KeyedVectors(32)
    theirs.add_vectors(ours.index_to_key, ours.vectors)
    for key in ours:
        theirs.set_vecattr(key, "count", ours.get_vecattr(key, "count"))
    for name, vectors in (("ours", ours), ("theirs", theirs)) * 2:
        paths = str(tmp_path / f"{name}.bin"), str(tmp_path / f"{name}.vocab")
        vectors.save_word2vec_format(*paths, binary, 2 * len(ours))
        vectors.save_word2vec_format(*paths, binary, write_header=False, prefix="*", append=True)
    assert (tmp_path / "ours.vocab").read_bytes() == (tmp_path / "theirs.vocab").read_bytes()
    first, second = (load(str(tmp_path / f"{name}.bin"), binary=binary) for name in ("ours", "theirs"))
    assert first.index_to_key == second.index_to_key
    np.testing.assert_array_equal(first.vectors, second.vectors)
    with pytest.raises(nearsay.SettingError, match="parquet"):
        ours.save_word2vec_format(tmp_path / "v.parquet")


def test_frequent_words_come_first(model):
    counts = [model.vectors.get_vecattr(key, "count") for key in model.vectors]
    assert counts == sorted(counts, reverse=True)


def test_export_spares_other_files(tmp_path, corpus):
    text = corpus.read_bytes()
    for path, format in ((corpus, "word2vec"), (tmp_path, "projector")):
        with pytest.raises(nearsay.StoreError, match="--force"):
            AWKWARD.export(path, format)
    assert corpus.read_bytes() == text
    for name, content in (("baskets", b"17 4\n9 12 3\n"), ("c.txt.gz", gzip.compress(text))):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(nearsay.StoreError, match="--force"):
            AWKWARD.export(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("euclidean_vectors.bin", {"binary": True}),
        ("lee_fasttext.vec", {}),
        ("test_glove.txt", {"no_header": True}),
        ("word2vec_pre_kv_c", {}),
    ],
)
@pytest.mark.parametrize("limit", [None, 1, 20, 10**6])
def test_files_from_other_tools(name, options, limit):
    ours, theirs = nearsay.load_vectors(datapath(name), limit=limit), load(datapath(name), **options)
    assert ours.index_to_key == theirs.index_to_key[:limit]
    np.testing.assert_array_equal(ours.vectors, theirs.vectors[:limit])


@pytest.mark.parametrize(
    "name", ["lee_fasttext", "lee_fasttext_new", "non_ascii_fasttext", "crime-and-punishment"]
)
@pytest.mark.parametrize("limit", [None, 30])
def test_fasttext_models_give_gensims_word_vectors(name, limit):
    ours = nearsay.load_vectors(datapath(f"{name}.bin"), limit=limit)
    theirs = gensim.models.fasttext.load_facebook_vectors(datapath(f"{name}.bin"))
    assert ours.index_to_key == theirs.index_to_key[:limit]
    words = [word for word in ours if word != "</s>"]  # gensim gives it n-grams, and fastText does not.
    np.testing.assert_allclose(ours[words], theirs[words], atol=1e-5)
    assert ours.get_vecattr(words[3], "count") == theirs.get_vecattr(words[3], "count")


@pytest.mark.parametrize("name", ["crime-and-punishment", "pang_lee_polarity_fasttext"])
def test_fasttext_models_give_the_vectors_that_fasttext_wrote(name):
    ours, written = (nearsay.load_vectors(datapath(f"{name}.{suffix}")) for suffix in ("bin", "vec"))
    assert ours.index_to_key == written.index_to_key
    np.testing.assert_allclose(ours.vectors, written.vectors, rtol=1e-4, atol=1e-6)


def test_a_zip_of_several_files_and_a_pickle_are_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("README.txt", "Some vectors.")
        archive.writestr("2d.txt", "a 1.0 2.0\n")
    assert nearsay.load_vectors(tmp_path / "glove.zip").vector_size == 2
    with zipfile.ZipFile(tmp_path / "glove.zip", "a") as archive:
        archive.writestr("3d.txt", "a 1.0 2.0 3.0\n")
    with pytest.raises(nearsay.InputError, match=r"zip archive of 2 files: 2d\.txt, 3d\.txt.*Unpack"):
        nearsay.load_vectors(tmp_path / "glove.zip")
    load(datapath("word2vec_pre_kv_c")).save(str(tmp_path / "v.kv"))
    for path in (tmp_path / "v.kv", datapath("word2vec_3.3")):
        with pytest.raises(nearsay.InputError, match=r"gensim pickle.*save_word2vec_format"):
            nearsay.load_vectors(path)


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
