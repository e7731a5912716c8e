"""One text gives one fingerprint, and nothing is misread in silence."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import subprocess
import textwrap
import threading
import unicodedata
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape

import fsspec
import pandas as pd
import pytest
from helpers import command, documents

import nearsay
from nearsay.corpus import records

TEXTS = documents(60, seed=3)
PLAIN = "\n\n".join(TEXTS)
FRAME = pd.DataFrame({"id": range(len(TEXTS)), "text": TEXTS})


def fingerprint(source, **options):
    """Of a tally that depends on documents, and of one that depends on paragraphs and sentences."""
    return [
        nearsay.train(source, context=context, **options).fingerprint for context in ("window", "document")
    ]


@pytest.fixture(scope="module")
def expected():
    return fingerprint(TEXTS)


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


JSONL = "".join(json.dumps({"id": i, "text": text}) + "\n" for i, text in enumerate(TEXTS))
FILES = {
    "plain.txt": PLAIN.encode(),
    "windows.txt": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "mac.txt": PLAIN.replace("\n", "\r").encode(),
    "decomposed.txt": unicodedata.normalize("NFD", PLAIN).encode(),
    "spaces.txt": PLAIN.replace(" ", "\u00a0\t").replace("\n\n", " \n\u3000\n\n").encode(),
    "odd [1].txt": PLAIN.encode(),
    "a.txt.gz": gzip.compress(PLAIN.encode()),
    "a.txt.bz2": bz2.compress(PLAIN.encode()),
    "a.txt.xz": lzma.compress(PLAIN.encode()),
    "a.zip": zipped(
        {
            "x/1.txt": "\n\n".join(TEXTS[:9]),
            "2.csv": FRAME[9:].to_csv(),
            "__MACOSX/._1.txt": "\0",
            ".DS_Store": "\0",
        }
    ),
    "a.jsonl": (JSONL + '\n{"text": null}\n').encode("utf-8-sig"),
    "A.JSONL.gz": gzip.compress(JSONL.encode()),
    "a.csv": FRAME.to_csv().encode(),
    "excel.csv": (
        FRAME.rename(columns=str.title).to_csv(sep=";", index=False, lineterminator="\r\n") + ";\r\n"
    ).encode("utf-8-sig"),
    "a.tsv": FRAME.to_csv(sep="\t", quoting=csv.QUOTE_ALL).encode(),
    "a.parquet": FRAME.to_parquet(),
}


@pytest.mark.parametrize("name", FILES)
def test_containers(name, tmp_path, expected):
    (tmp_path / name).write_bytes(FILES[name])
    assert fingerprint(str(tmp_path / name)) == expected


def test_zstd_and_other_encodings(tmp_path, expected):
    with fsspec.open(tmp_path / "a.txt.zst", "wb", compression="zstd") as file:
        file.write(PLAIN.encode("utf-16"))
    assert fingerprint(tmp_path / "a.txt.zst", encoding="utf-16") == expected


def test_folders_globs_and_lists(tmp_path, expected):
    for i, text in enumerate(TEXTS):
        (tmp_path / str(i % 3)).mkdir(exist_ok=True)
        (tmp_path / str(i % 3) / f"{i}.txt").write_text(text, encoding="utf-8")
    (tmp_path / "0" / ".hidden.txt").write_text("unwanted words")
    (tmp_path / "0" / "empty.txt").touch()
    for source in (tmp_path, f"{tmp_path}/**/*.txt", sorted(tmp_path.iterdir())):
        assert fingerprint(source) == expected


def test_columns_and_generators(expected):
    assert (
        fingerprint(pd.Series([*TEXTS, None]))
        == fingerprint(pd.Series([*TEXTS, None], dtype="string"))
        == expected
    )
    assert nearsay.train(text for text in TEXTS).fingerprint == expected[0]


def test_urls(tmp_path, expected):
    for name in ("a.txt.gz", "a.parquet", "a.zip"):
        (tmp_path / name).write_bytes(FILES[name])
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}"
        try:
            for name in ("a.txt.gz?version=2", "a.parquet", "a.zip"):
                assert fingerprint(f"{root}/{name}") == expected
            with pytest.raises(nearsay.InputError, match="absent"):
                nearsay.train(f"{root}/absent.txt")
        finally:
            server.shutdown()


def test_standard_input(tmp_path, expected):
    arguments = command(
        "train", "-", "--format", "jsonl", "--compression", "gzip", "-o", tmp_path / "m", "--json"
    )
    run = subprocess.run(arguments, input=FILES["A.JSONL.gz"], capture_output=True, check=True)
    assert json.loads(run.stdout)["fingerprint"] == expected[0]


def test_a_hard_wrapped_book(tmp_path, expected):
    (tmp_path / "book.txt").write_text(
        "\n\n".join(textwrap.fill(line, 70) for line in PLAIN.split("\n")), encoding="utf-8"
    )
    with pytest.warns(nearsay.NearsayWarning, match=r"book\.txt looks hard-wrapped.*--wrapped"):
        nearsay.train(tmp_path / "book.txt")
    assert nearsay.train(tmp_path / "book.txt", wrapped=True).fingerprint == expected[0]


def test_a_mediawiki_dump_cut_off_mid_page(tmp_path):
    markup = "'''Rome''' is a [[city|town]]{{cite|x=y}}.<ref name=a>Note</ref> "
    markup += "[[File:R.jpg|thumb|View]][[de:Rom]]\n{|\n|cell\n|}"
    pages = [
        ("Rome", markup),
        ("Talk:Rome", "chatter"),
        ("Roma", "#REDIRECT [[Rome]]"),
        ("Lost", "never closed"),
    ]
    dump = (
        '<mediawiki xmlns="urn:x"><siteinfo><namespaces><namespace>Talk</namespace></namespaces></siteinfo>'
        + "".join(
            f"<page><title>{title}</title><revision><text>{escape(text)}</text></revision></page>"
            for title, text in pages
        )
    )
    (tmp_path / "enwik8").write_text(dump[:-30])
    with pytest.warns(nearsay.NearsayWarning, match="cut off"):
        model = nearsay.train(tmp_path / "enwik8", min_count=1)
    assert model.fingerprint == nearsay.train(["Rome\nRome is a town."], min_count=1).fingerprint


def test_baskets_and_observations_from_files(tmp_path):
    (tmp_path / "b.csv").write_text("whole milk, bread\nbread,jam,tea\n")
    (tmp_path / "o.tsv").write_text("item\tcontext\tcount\njam\tsweet\t3\n")
    for name, context, same in (
        ("b.csv", "basket", [["bread", "whole milk"], ["tea", "jam", "bread"]]),
        ("o.tsv", "observations", [("jam", "sweet")] * 3),
    ):
        models = [nearsay.train(source, context=context, min_count=1) for source in (tmp_path / name, same)]
        assert models[0].fingerprint == models[1].fingerprint


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("latin.txt", "café noir".encode("cp1252"), "--encoding"),
        ("wide.txt", "some text".encode("utf-16"), "--encoding"),
        ("binary.txt", bytes(range(100)), "binary"),
        ("hidden.txt", FILES["a.txt.gz"], "--compression gzip"),
        ("cut.txt.gz", FILES["a.txt.gz"][:-50], "Cannot read"),
        ("cut.txt.zst", b"not zstd at all", "Cannot read"),
        ("nested.zip", zipped({"inner.zip": FILES["a.zip"]}), "Unpack"),
        ("empty.txt", b"", "is empty"),
        ("blank.txt", b" ... \n", "no words"),
        ("records.txt", JSONL.encode(), "--format jsonl"),
        ("page.html", b"<!DOCTYPE html><p>Hello", "--format text"),
        ("fields.jsonl", b'{"title": "a", "body": "b"}', '"title", "body".*--field'),
        ("late.jsonl", b'{"text": "a"}\n{"id": 2}', "line 2.*--field"),
        ("broken.jsonl", b'{"text": "a"}\n{"text": "b', "line 2"),
        ("array.json", b'[{"text": "a"}]', "not a JSON object"),
        ("number.jsonl", b'{"text": 5}', "Document 1"),
        ("twice.csv", b"text,text\na,b", "2 fields named"),
        ("ragged.csv", b"id,text\n1,a, b\n", "line 2, has 3 fields"),
        ("quotes.tsv", b'id\ttext\n1\t"Hi" he said\n', "tsv-unquoted"),
        ("bad.parquet", b"PAR1 nonsense", "Cannot read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named_with_cause_and_remedy(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(nearsay.InputError, match=message) as caught:
        nearsay.train(tmp_path / name)
    assert name in str(caught.value)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (["a.txt", "b.txt"], "looks like a file name"),
        (iter(()), "only once"),
        ([], "no words"),
        (FRAME, r'frame\["text"\]'),
        ("This is not a path but some text", "put it in a list"),
        ("absent.txt", "absent.txt does not exist"),
        ("absent/*.txt", "matches no file"),
        ([b"bytes"], "not bytes"),
        ([["a", None]], "string or an integer"),
        (["the", "cat"] * 9, "holds one token"),
        (["one two three"], "Lower --min-count"),
    ],
)
def test_bad_sources(source, message):
    with pytest.raises(nearsay.InputError, match=message):
        nearsay.train(source)


def test_a_record_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "MAX_RECORD_BYTES", 1000)
    (tmp_path / "long.jsonl").write_text(json.dumps({"text": PLAIN}))
    with pytest.raises(nearsay.InputError, match=r"long\.jsonl holds a record longer"):
        nearsay.train(tmp_path / "long.jsonl")


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_links_are_followed_once_and_pipes_are_read(tmp_path, expected):
    for name in ("real", "corpus"):
        (tmp_path / name).mkdir()
    (tmp_path / "real" / "a.txt").write_text(PLAIN)
    (tmp_path / "corpus" / "link").symlink_to(tmp_path / "real")
    (tmp_path / "real" / "loop").symlink_to(tmp_path / "corpus")
    assert fingerprint(tmp_path / "corpus") == fingerprint(f"{tmp_path}/corpus/*") == expected
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_text, args=(PLAIN,), daemon=True).start()
    assert nearsay.train(tmp_path / "pipe").fingerprint == expected[0]
