"""Reading on threads changes neither the sum nor what is said about the input."""

import gzip
import io
import json
import random
import threading

import pytest
from helpers import documents

import nearsay
from nearsay.base.workspace import Workspace
from nearsay.corpus import decoding, parallel, pieces, source
from nearsay.corpus.block import Block
from nearsay.corpus.options import Reading
from nearsay.corpus.source import Corpus
from nearsay.corpus.summary import Summary

TEXTS = documents(90, seed=5)


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 1500)
    monkeypatch.setattr(pieces, "_STEP", 200)
    monkeypatch.setattr(decoding, "CHUNK_BYTES", 301)


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize("context", ["window", "document"])
def test_threads_give_the_same_sum_and_summary(tmp_path, monkeypatch, context, wrapped):
    texts = [text.replace("a", "語") for text in TEXTS]
    (tmp_path / "a.txt").write_bytes("\n\n".join(texts[:40]).replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress("\n\n".join(texts[40:60]).replace("\n", "\r").encode()))
    (tmp_path / "c.txt.gz").write_bytes(gzip.compress(" ".join(texts[60:75]).replace("\n", " ").encode()))
    (tmp_path / "d.jsonl").write_text("".join(json.dumps({"text": text}) + "\n{}\n" for text in texts[75:]))
    options = {"context": context, "wrapped": wrapped, "tokenizer": "spaces"}
    together = nearsay.train(tmp_path, threads=3, **options)
    monkeypatch.undo()
    alone = nearsay.train(tmp_path, threads=1, **options)
    assert together.fingerprint == alone.fingerprint
    assert together.last_read == alone.last_read
    assert alone.last_read.as_dict() == {
        "files": 4,
        "bytes": sum(path.stat().st_size for path in tmp_path.iterdir()),
        "records": 30,
        "skipped": {"records with no text": 15},
    }


@pytest.mark.parametrize(
    ("name", "line", "bad"), [("a.txt", b"a b\n\n", b"\x96"), ("a.jsonl", b'{"text": "a"}\n\n', b"{")]
)
def test_a_fault_in_a_later_part_has_its_true_line(tmp_path, name, line, bad):
    (tmp_path / name).write_bytes(line * 2000 + bad + line * 9)
    assert len(list(Corpus.of(tmp_path / name, Reading()).shards(1500))) > 3
    with pytest.raises(nearsay.InputError, match="line 4001,"):
        nearsay.train(tmp_path / name, threads=3)


def test_text_is_refused_exactly_when_the_codec_refuses_it(monkeypatch):
    chance, parts = (
        random.Random(0),
        [b"a", b"bc", *(each.encode() for each in "é語🙂"), b"\xe8", b"\xaa", b"\xed\xa0"],
    )
    for _ in range(2000):
        monkeypatch.setattr(decoding, "CHUNK_BYTES", chance.randrange(1, 9))
        data = b"".join(chance.choices(parts, [3, 3, 3, 3, 3, 1, 1, 1], k=5))
        chunks = decoding.utf8_chunks(io.BytesIO(data), "a.txt", Reading(), Summary())
        if "\ufffd" in data.decode(errors="replace"):
            with pytest.raises(nearsay.InputError, match="line 1"):
                list(chunks)
        else:
            assert "".join(map(bytes.decode, chunks)) == data.decode()


def test_sources_are_read_at_once_and_take_turns_between_documents():
    together = threading.Barrier(2, timeout=10)

    def blocks(*datas):
        together.wait()
        yield from (Block(data, "file", ()) for data in datas)

    found = parallel.interleaved([blocks(b"a", b"b\xff", b"c\xff"), blocks(b"d\xff", b"e", b"f\xff")], 2)
    assert b"".join(block.data for block in found) == b"ab\xffd\xffc\xffef\xff"


def test_readers_fit_the_memory(tmp_path):
    for name in ("a.gz", "a.xz"):
        (tmp_path / name).write_bytes(b"unread")
    gz, xz = (Corpus.of(tmp_path / name, Reading()).files * 99 for name in ("a.gz", "a.xz"))
    readers = [
        parallel.plan(files, Reading(), Workspace(64, size))[0]
        for files in (gz, xz)
        for size in ("600M", "8G")
    ]
    assert readers == [3, 16, 1, 6]
