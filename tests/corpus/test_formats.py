"""One text gives one fingerprint, and nothing is misread in silence."""

import bz2
import csv
import gzip
import io
import json
import lzma
import math
import os
import subprocess
import textwrap
import threading
import unicodedata
import warnings
import zipfile

import fsspec
import pandas as pd
import pytest
from helpers import command, documents

import nearsay
from nearsay.cli import main
from nearsay.corpus import block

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
    "commas.tsv": FRAME.to_csv().encode(),
    "a.parquet": FRAME.to_parquet(),
    "a.parquet.gz": gzip.compress(FRAME.to_parquet()),
    "notepad.txt": PLAIN.replace("\n", "\r\n").encode("utf-16"),
    "big-endian.txt": ("\ufeff" + PLAIN).encode("utf-16-be"),
    "wide.txt": PLAIN.encode("utf-32"),
    "unicode.tsv": FRAME.to_csv(sep="\t").encode("utf-16"),
    "titled.csv": ("Notes, spring\n,\nText\tof all\n\n" + FRAME.to_csv(sep=";")).encode(),
    "stated.csv": ("sep=^\r\n" + FRAME.to_csv(sep="^")).encode(),
    "joined.csv": FRAME[:9].to_csv().encode("utf-8-sig") + FRAME[9:].to_csv().encode("utf-8-sig"),
    "joined.jsonl": b"".join(line.encode("utf-8-sig") for line in JSONL.splitlines(keepends=True)),
    "array.json": FRAME.to_json(orient="records", indent=2).encode(),
    "python.jsonl": "".join(
        json.dumps(record) + "\n"
        for record in [
            {"deleted": True},
            {"text": math.nan},
            *({"text": t + "\ud83d", "x": math.inf} for t in TEXTS),
        ]
    ).encode(),
    "wiki_00": "".join(
        '<doc id="{}" url="https://x/?curid=1" title="A > B">\n{}\n\n</doc>\n'.format(
            i, text.replace("\n", "\n\n")
        )
        for i, text in enumerate(TEXTS)
    ).encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_containers(name, tmp_path, expected):
    (tmp_path / name).write_bytes(FILES[name])
    assert fingerprint(str(tmp_path / name)) == expected


def test_zstd_and_other_encodings(tmp_path, expected):
    with fsspec.open(tmp_path / "a.txt.zst", "wb", compression="zstd") as file:
        file.write(PLAIN.encode("utf-16-le"))
    assert fingerprint(tmp_path / "a.txt.zst", encoding="utf-16-le") == expected


def test_a_codec_that_misnames_itself_still_gives_the_line(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"one\nC:\\users")
    with pytest.raises(nearsay.InputError, match="line 2, is not unicode_escape"):
        nearsay.train(tmp_path / "a.txt", encoding="unicode_escape")


def test_a_byte_order_mark_overrules_the_option(tmp_path, expected):
    (tmp_path / "a.txt").write_bytes(FILES["windows.txt"])
    assert fingerprint(tmp_path / "a.txt", encoding="cp1252") == expected


def test_errors_replace_reads_past_stray_bytes(tmp_path, expected):
    (tmp_path / "a.txt").write_bytes(PLAIN.encode().replace(b" ", b" \x96\0 ", 3))
    assert fingerprint(tmp_path / "a.txt", errors="replace") == expected
    for data in (PLAIN.encode("utf-16-le"), b"\0" + FILES["a.txt.xz"]):
        (tmp_path / "a.txt").write_bytes(data)
        with pytest.raises(nearsay.InputError, match="binary"):
            nearsay.train(tmp_path / "a.txt", errors="replace")


def test_each_line_may_be_a_document(tmp_path, expected):
    lines = [text.replace("\n", " ") for text in TEXTS]
    (tmp_path / "a.txt").write_text("\n".join(lines), encoding="utf-8")
    assert fingerprint(tmp_path / "a.txt", format="lines")[1] == expected[1]


def test_names_as_tokens_and_shouted_text_are_not_doubted(tmp_path):
    names = [[f"RED RETRO MUG {i % 7}", f"The Lord of the Rings {i % 3}"] for i in range(40)]
    assert len(nearsay.train(names).vectors) == 10
    (tmp_path / "a.txt").write_text("THE CAT SAT\nTHE DOG RAN\n" * 9)
    assert len(nearsay.train(tmp_path / "a.txt").vectors) == 5


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "cp1252"},
        {"format": "csv"},
        {"field": "text"},
        {"basket": "order"},
        {"context": "basket", "wrapped": True},
        {"context": "basket", "basket": "order"},
    ],
    ids=str,
)
def test_options_with_no_effect_are_refused(options):
    with pytest.raises(nearsay.NearsayError, match=list(options)[-1]):
        nearsay.train(TEXTS, **options)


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
    halves = [dict(zip("ab", text.partition("\n")[::2], strict=True)) for text in TEXTS]
    assert fingerprint(FRAME) == fingerprint(halves, field=["a", "b"]) == expected
    assert fingerprint([text + "\ud83d" for text in TEXTS]) == expected
    assert nearsay.train(text for text in TEXTS).fingerprint == expected[0]


def test_standard_input(tmp_path, expected):
    arguments = command(
        "train", "-", "--format", "jsonl", "--compression", "gzip", "-o", tmp_path / "m", "--json"
    )
    run = subprocess.run(arguments, input=FILES["A.JSONL.gz"], capture_output=True, check=True)
    assert json.loads(run.stdout)["fingerprint"] == expected[0]
    size = len(FILES["A.JSONL.gz"])
    assert json.loads(run.stdout)["read"] == {"files": 1, "bytes": size, "records": 60, "skipped": {}}


def test_commands_say_what_they_read_and_skipped(tmp_path, capsys):
    (path := tmp_path / "a.jsonl").write_text('{"text": "one two"}\n{"deleted": true}\n')
    said = f"Read 2 records in 1 file (38 bytes). Skipped 1 record with no text ({path})."
    for arguments in (["train", "--min-count", "1", "-o"], ["update"], ["forget"]):
        with warnings.catch_warnings(action="ignore"):  # The update repeats the text.
            assert main([*arguments, str(tmp_path / "m"), str(path)]) == 0
        assert said in capsys.readouterr().err


def test_a_hard_wrapped_book(tmp_path, expected):
    (tmp_path / "book.txt").write_text(
        "\n\n".join(textwrap.fill(line, 70) for line in PLAIN.split("\n")), encoding="utf-8"
    )
    with pytest.warns(nearsay.NearsayWarning, match=r"book\.txt looks hard-wrapped.*--wrapped"):
        nearsay.train(tmp_path / "book.txt")
    assert nearsay.train(tmp_path / "book.txt", wrapped=True).fingerprint == expected[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("latin.txt", "café noir".encode("cp1252"), "--encoding"),
        ("wide.txt", "some text".encode("utf-16-le"), "--encoding utf-16-le"),
        ("stray.txt", b"one\r\ntwo\r\nthree \x96 four", "line 3.*0x96.*--errors replace"),
        ("stray.csv", b'text\n"a\nb"\ncaf\xe9\n', "line 4.*--encoding"),
        ("cut-character.txt", "one\nété".encode()[:-1], "line 2"),
        ("half.txt", "a\nb\n\ud83d c".encode("utf-16", "surrogatepass"), "line 3"),
        ("lists.jsonl", b'{"text": "a"}\n\n["b"]', "line 3, is not a JSON object"),
        ("deep.jsonl", b'{"text": ' + b"[" * 100_000, "line 1"),
        (
            "tagged.txt",
            b"EU NNP B-ORG\nrejects VBZ O\nthe DT O\ncall NN O\n. . O\n\n" * 3,
            "annotated columns",
        ),
        (
            "tree.conllu",
            b"# id = 1\n" + b"1\tDogs\tdog\tNOUN\t_\n2\tbark\tbark\tVERB\t_\n\n" * 5,
            "annotated",
        ),
        ("sheet.xlsx", FILES["a.zip"], "Save it as CSV"),
        ("part-0000", FILES["a.parquet"], "--format parquet"),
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
        ("broken.jsonl", b'{"text": "a"}\n{"text": "b', "line 2"),
        ("number.jsonl", b'{"text": 5}', "Document 1"),
        ("twice.csv", b"text,text\na,b", "2 fields named"),
        ("ragged.csv", b"id,text\n1,a, b\n", "line 2.*has 2 fields, and it has 3"),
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
        (FRAME.rename(columns={"text": "body"}), '"id", "body".*--field'),
        ({"a": "text"}, r'frame\["text"\]'),
        ([["The cat sat on the mat.", "Then it purred."], ["A dog barked."]], "whole sentences"),
        (
            [[f"the cat sat on mat number {i}", f"and then it purred {i} more times"] for i in range(9)],
            "sentences",
        ),
        (["Dogs\tNNS\n", "bark\tVBP\n", "at\tIN\n", "cats\tNNS\n"] * 5, "annotated columns"),
        ("This is not a path but some text", "put it in a list"),
        ("absent.txt", "absent.txt does not exist"),
        ("absent/*.txt", "matches no file"),
        ([b"bytes"], "not bytes"),
        ([["a", None]], "string or an integer"),
        ([*(f"word{i}" for i in range(30)), "New York", "John's"], "list of words"),
        (["the", "cat"] * 9, "holds one token"),
        (["one two three"], "Lower --min-count"),
    ],
)
def test_bad_sources(source, message):
    with pytest.raises(nearsay.InputError, match=message):
        nearsay.train(source)


def test_a_record_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(block, "MAX_RECORD_BYTES", 1000)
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
