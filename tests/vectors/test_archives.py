"""The formats that keep counts and text settings, read back by nearsay and by their own libraries."""

import json
import pickle
import zipfile

import numpy as np
import pytest
from helpers import WORDS

import nearsay
from nearsay.vectors import archives

LIBRARIES = {"npz": "numpy", "parquet": "pyarrow", "safetensors": "safetensors"}


@pytest.fixture(params=LIBRARIES)
def path(request, tmp_path):
    pytest.importorskip(LIBRARIES[request.param])
    return tmp_path / f"v.{request.param}"


def as_others_read(path):
    if path.suffix == ".npz":
        with np.load(path) as arrays:
            return arrays["keys"].tolist(), dict(arrays)
    if path.suffix == ".parquet":
        import pyarrow.parquet

        table = pyarrow.parquet.read_table(path)
        arrays = {f"{name}s": table[name].to_numpy() for name in table.column_names}
        return table["key"].to_pylist(), arrays | {"vectors": np.stack(arrays["vectors"])}
    import safetensors

    with safetensors.safe_open(path, "numpy") as file:
        names = file.keys()
        return json.loads(file.metadata()["nearsay_keys"]), {name: file.get_tensor(name) for name in names}


def test_counts_and_text_settings_come_back(path, model):
    for _ in range(2):
        model.vectors.export(path)
    again, word = nearsay.load_vectors(path), WORDS[1][0]
    assert again.index_to_key == model.vectors.index_to_key
    np.testing.assert_array_equal(again.vectors, model.vectors.vectors)
    assert again.get_vecattr(word.title(), "count") == model.vectors.get_vecattr(word, "count")
    texts = [f"The {word.upper()}, {WORDS[2][3]}."]
    np.testing.assert_allclose(again.text_vectors(texts), model.vectors.text_vectors(texts), atol=1e-6)
    assert nearsay.load_vectors(path, limit=7).index_to_key == again.index_to_key[:7]
    assert len(nearsay.load_vectors(path.rename(path.with_name("unnamed")))) == len(again)


@pytest.mark.parametrize(("dtype", "error"), [("float32", 0), ("float16", 1 / 2000), ("int8", 1 / 253)])
def test_top_and_dtype(path, saved, cli, dtype, error):
    cli("export", saved, path, "--top", 50, "--dtype", dtype)
    vectors, (keys, arrays) = nearsay.load_vectors(saved), as_others_read(path)
    assert (keys, arrays["vectors"].dtype) == (vectors.index_to_key[:50], dtype)
    assert arrays["counts"].tolist() == [vectors.get_vecattr(key, "count") for key in keys]
    read = arrays["vectors"] * arrays.get("scales", np.ones(50, np.float32))[:, None]
    assert (np.abs(read - vectors[keys]).max(axis=1) <= error * np.abs(vectors[keys]).max(axis=1)).all()
    np.testing.assert_array_equal(nearsay.load_vectors(path).vectors, read)


def test_numbers_that_float16_cannot_hold_are_refused(tmp_path):
    with pytest.raises(nearsay.SettingError, match="65,504"):
        nearsay.Vectors(["a"], [[1, -1e5]]).export(tmp_path / "v.npz", dtype="float16")


@pytest.mark.parametrize("keys", [[2, 0, 1], [2, "2", "a b\n"], ["", "nul\0", 2**70]])
def test_keys_come_back_exactly(path, keys):
    nearsay.Vectors(keys, np.eye(3)).export(path)
    assert nearsay.load_vectors(path).index_to_key == keys


def test_one_long_token_inflates_neither_the_npz_nor_its_keys(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "_KEY_CELLS", 200_000)
    keys = [*(f"w{i}" for i in range(2000)), "x" * 60_000, "x" * 60_000 + "y"]
    vectors = nearsay.Vectors(keys, np.ones((2002, 50)))
    vectors.export(tmp_path / "v.npz")
    assert (tmp_path / "v.npz").stat().st_size < 1.1 * vectors.vectors.nbytes
    shown, arrays = as_others_read(tmp_path / "v.npz")
    assert arrays["keys"].nbytes <= 800_000
    assert (shown[:2000], len(set(shown))) == (keys[:2000], 2002)
    assert nearsay.load_vectors(tmp_path / "v.npz").index_to_key == keys


def test_no_export_or_pickle_holds_a_phrase_that_has_no_vector(path):
    model = nearsay.train(
        ["ann quokka went to new york"] * 9,
        phrases=["ann quokka", "new york"],
        exclude=["ann quokka", "went"],
    )
    model.vectors.export(path)
    content = path.read_bytes() + pickle.dumps(model.vectors)
    if path.suffix == ".npz":
        with zipfile.ZipFile(path) as archive:
            content += b"".join(map(archive.read, archive.namelist())).replace(b"\0", b"")
    assert b"new york" in content
    assert b"quokka" not in content
    assert b"went" not in content
    assert "New York" in nearsay.load_vectors(path)


def test_files_of_the_same_format_with_other_content_are_spared_and_named(path, model):
    if path.suffix == ".npz":
        np.savez(path, weights=np.ones(3))
    elif path.suffix == ".parquet":
        import pyarrow.parquet

        pyarrow.parquet.write_table(pyarrow.table({"text": ["A corpus."]}), path)
    else:
        import safetensors.numpy

        safetensors.numpy.save_file({"weights": np.ones(3)}, path)
    with pytest.raises(nearsay.StoreError, match="--force"):
        model.vectors.export(path)
    with pytest.raises(nearsay.InputError, match="key"):
        nearsay.load_vectors(path)


def test_a_cut_file_is_refused(path, model):
    model.vectors.export(path)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(nearsay.InputError, match=path.name):
        nearsay.load_vectors(path)


def test_an_npz_of_only_keys_and_vectors_is_read(tmp_path):
    np.savez(tmp_path / "v.npz", keys=["a", "b"], vectors=np.eye(2))
    assert nearsay.load_vectors(tmp_path / "v.npz")["b"].tolist() == [0, 1]


def test_an_export_guesses_unseen_words_as_its_model_does(tmp_path):
    texts = [f"{stem} {stem}s walk{at} {stem}ed" for at, stem in enumerate(WORDS[0])] * 5
    vectors, unseen = nearsay.train(texts, dim=16).vectors, WORDS[0][0] + "eds"
    vectors.export(tmp_path / "v.npz")
    np.testing.assert_allclose(
        nearsay.load_vectors(tmp_path / "v.npz").guess_vector(unseen), vectors.guess_vector(unseen), atol=1e-6
    )
