"""Documents in order, each with its id, and none left out."""

import pandas as pd
import pytest

import nearsay
from nearsay.corpus.documents import read_documents
from nearsay.corpus.options import Reading

FRAME = pd.DataFrame(
    {"_id": [7, 8, 9], "title": ["Tea", None, None], "text": ["Green.", None, "Jam\nor not"]}
)
EXPECTED = [("7", ("Tea", "Green.")), ("8", ("", "")), ("9", ("", "Jam\nor not"))]


def read(source, id_field=None, **reading):
    return list(read_documents(source, Reading(id=id_field, **reading)))


def test_records_of_every_format(tmp_path):
    FRAME.to_csv(tmp_path / "a.csv", index=False)
    FRAME.to_json(tmp_path / "b.jsonl", orient="records", lines=True)
    FRAME.to_parquet(tmp_path / "c.parquet")
    assert read(tmp_path) == EXPECTED * 3
    assert read(FRAME) == read(FRAME.to_dict("records")) == EXPECTED
    assert [each.text for each in read(FRAME)] == ["Tea\nGreen.", "", "Jam\nor not"]
    assert read(FRAME[:1], "title", field=["text", "_id"]) == [("Tea", ("Green.", "7"))]
    with pytest.raises(nearsay.InputError, match=r'Document 2 .* no id in its field "title"'):
        read(FRAME, "title")
    with pytest.raises(nearsay.InputError, match=r'no field "key".*--id'):
        read(tmp_path, "key")


def test_what_has_no_id_is_numbered(tmp_path):
    assert read(["one", None, "two"]) == [("0", ("one",)), ("1", ("",)), ("2", ("two",))]
    assert read({"a": "one", 5: ""}) == [("a", ("one",)), ("5", ("",))]
    (path := tmp_path / "a.jsonl").write_text('{"x": 1}\n{"text": "one"}\n')
    assert read(path) == [(f"{path}:1", ("", "")), (f"{path}:2", ("", "one"))]


def test_plain_text(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(b"one\r\ntwo\r\n\r\nthree")
    assert read(path) == [(f"{path}:1", ("one\ntwo",)), (f"{path}:4", ("three",))]
    assert [each.text for each in read(path, format="lines")] == ["one", "two", "", "three"]
    assert read(path, wrapped=True) == [(str(path), ("one\ntwo\n\nthree",))]
    path.write_text("one\ntwo\n")
    with pytest.raises(nearsay.InputError, match="--format lines"):
        read(path)
    assert len(read(path, format="text")) == 1
