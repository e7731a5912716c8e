import json

import numpy as np
import pandas as pd
import pytest

import nearsay
from nearsay.text import bags


@pytest.fixture
def records(tmp_path, texts):
    rows = [{"key": f"=é\n{i}", "head": texts[i + 1], "body": text} for i, text in enumerate(texts[:200])]
    pd.DataFrame(rows).to_parquet(tmp_path / "in.parquet")
    return rows


@pytest.mark.parametrize("name", ["out.npy", "out.parquet"])
def test_rows_and_ids_come_in_order_through_many_groups(cli, saved, model, records, name, monkeypatch):
    monkeypatch.setattr(bags, "_GROUP_BYTES", 20_000)
    out, fields = saved.with_name(name), ("--id", "key", "--field", "head", "--field", "body")
    for _ in range(2):
        done = cli("embed", saved, saved.with_name("in.parquet"), "-o", out, *fields, "--json")
    assert (done["documents"], done["zeros"], done["dim"]) == (200, 0, 32)
    if name == "out.npy":
        ids, matrix = json.loads(out.with_suffix(".ids.json").read_bytes()), np.load(out)
    else:
        table = pd.read_parquet(out)
        ids, matrix = table["id"].tolist(), np.stack(table["vector"])
    assert ids == [row["key"] for row in records] and matrix.dtype == np.float32
    expected = model.vectors.text_vectors(f"{row['head']}\n{row['body']}" for row in records)
    np.testing.assert_array_equal(matrix, expected)


def test_an_empty_document_keeps_its_row(model, texts, tmp_path):
    with pytest.warns(nearsay.NearsayWarning, match='2 of 3 texts.*"b"'):
        nearsay.embed(model, {"a": texts[0], "b": "", "c": "unheard"}, tmp_path / "out.npy")
    assert np.load(tmp_path / "out.npy").any(axis=1).tolist() == [True, False, False]


def test_nothing_is_lost(model, records, texts, tmp_path):
    np.save(tmp_path / "mine.npy", np.arange(3))
    nearsay.embed(model.vectors, texts[:5], tmp_path / "out.npy")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for source, name, message in (
        (texts, "in.parquet", "holds something else"),
        (texts, "mine.npy", "holds something else"),
        (texts, "out.csv", r"\.npy or \.parquet"),
        ([], "out.npy", "no documents"),
        ([*texts, b"bytes"], "out.npy", "Document 601"),
    ):
        with pytest.raises(nearsay.NearsayError, match=message):
            nearsay.embed(model.vectors, source, tmp_path / name)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    nearsay.embed(model.vectors, texts[:5], tmp_path / "mine.npy", force=True)
    assert np.load(tmp_path / "mine.npy").shape == (5, 32)
