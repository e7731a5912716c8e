"""A compressed file or an archive is read to its end, or refused."""

import bz2
import gzip
import io
import lzma
import random
import sys
import tarfile
import zipfile
from contextlib import suppress

import pytest

import nearsay
from nearsay.base.workspace import Workspace
from nearsay.corpus import bzip
from nearsay.corpus.options import Reading
from nearsay.corpus.source import Corpus, Location

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd.compress}
FIRST, SECOND = (" ".join(f"{word}{i}" for i in range(300)).encode() + b"\n" for word in ("one", "two"))


def read(*locations, memory=None, **reading):
    corpus = Corpus.of([Location(str(each)) for each in locations], Reading(**reading))
    data = b"".join(block.data for block in corpus.blocks(Workspace(1, memory)))
    return data.replace(b"\xff", b""), corpus.summary


def tarred(members):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()


@pytest.mark.parametrize("suffix", COMPRESS)
def test_every_stream_is_read_or_the_file_is_refused(suffix, tmp_path):
    first, second = map(COMPRESS[suffix], (FIRST, SECOND))
    path = tmp_path / f"a.txt.{suffix}"
    for whole in (first + second, first + bytes(8) + second + bytes(4)):
        path.write_bytes(whole)
        assert read(path)[0] == FIRST + SECOND
    for broken in (
        first + b"?" + second[1:],
        first + second[:-1],
        first + second[:2],
        first + SECOND,
        first[:-1],
    ):
        path.write_bytes(broken)
        with pytest.raises(nearsay.InputError, match=rf"a\.txt\.{suffix}.*(damaged|cut off)"):
            read(path)


@pytest.mark.parametrize("suffix", COMPRESS)
def test_text_that_compresses_a_thousandfold(suffix, tmp_path):
    (tmp_path / f"a.{suffix}").write_bytes(COMPRESS[suffix](b"ab\n" * (1 << 19)))
    assert read(tmp_path / f"a.{suffix}")[0] == b"ab\n" * (1 << 19)


def test_bz2_blocks_on_threads_are_the_librarys_bytes_or_refused(monkeypatch):
    chance = random.Random(0)
    text = chance.randbytes(230_000) + bytes(5 << 20) + b"end"
    packed = bz2.compress(text, 1) + bz2.compress(b"") + bz2.compress(b"more")
    monkeypatch.setattr(bzip, "_READ_BYTES", 9973)

    def unpack(data):
        return b"".join(bzip.chunks(io.BytesIO(data), Workspace(3)))

    assert unpack(packed) == text + b"more"
    marks = bzip.marks
    small = b"".join(bz2.compress(word) for word in (b"one", b"two", b"three"))
    for size in range(1, 12):  # A mark may lie across any edge of what has been read.
        monkeypatch.setattr(bzip, "_READ_BYTES", size)
        assert unpack(small) == b"onetwothree"
    monkeypatch.setattr(bzip, "_READ_BYTES", 1 << 20)
    for bit in range(len(small) * 8):
        damaged = (int.from_bytes(small) ^ 1 << bit).to_bytes(len(small))
        with suppress(OSError):
            assert unpack(damaged) == b"onetwothree"  # Padding, or the stated size of blocks.
    monkeypatch.setattr(bzip, "marks", lambda data, start: sorted([*marks(data, start), 12_345]))
    assert unpack(packed) == text + b"more"


def test_zstd_with_a_long_window(tmp_path):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 29})
    (tmp_path / "a.zst").write_bytes(packer.compress(FIRST) + packer.flush())
    assert read(tmp_path / "a.zst", memory="2G")[0] == FIRST
    with pytest.raises(nearsay.InputError, match="--memory"):
        read(tmp_path / "a.zst", memory="500M")


MEMBERS = {
    "./a.txt": FIRST,
    "./._a.txt": b"\0",
    "empty.txt": b"",
    "link.txt": "a.txt",
    "deep/" * 30 + "b.csv.gz": gzip.compress(b"text\n" + SECOND),
}


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz", "a.TGZ", "a.tar.zst", "unnamed.gz"])
def test_tar_archives(name, tmp_path):
    compress = COMPRESS["zst" if name.endswith("zst") else "gz"]
    (tmp_path / name).write_bytes(tarred(MEMBERS) if name == "a.tar" else compress(tarred(MEMBERS)))
    text, summary = read(tmp_path / name)
    assert text.split() == (FIRST + SECOND).split()
    assert (summary.files, summary.bytes) == (2, (tmp_path / name).stat().st_size)
    assert summary.skipped == {"hidden files": 1, "empty files": 1, "links or devices": 1}


def test_a_tar_archive_is_read_whole_or_refused(tmp_path):
    path, whole = tmp_path / "a.tar", tarred({"a.txt": FIRST, "b.txt": SECOND})
    path.write_bytes(whole + whole)
    assert read(path)[0] == (FIRST + SECOND) * 2
    second = whole.index(b"b.txt")
    for broken in (
        whole[:second],
        whole[: second + 99],
        whole[: second + 600],
        whole.replace(b"b.txt", b"c.txt"),
    ):
        path.write_bytes(broken)
        with pytest.raises(nearsay.InputError, match=r"Cannot read .*a\.tar"):
            read(path)


def test_chained_urls(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("in/a.txt.gz", gzip.compress(FIRST))
        archive.writestr("in/b.csv", b"text\n" + SECOND)
    (tmp_path / "a.tar.gz").write_bytes(gzip.compress(tarred({"a.txt": FIRST, "b.txt": SECOND})))
    assert read(f"zip://in/a.txt.gz::{tmp_path}/a.zip")[0] == FIRST
    assert read(f"tar://b.txt::file://{tmp_path}/a.tar.gz")[0] == SECOND
    for url in (
        f"zip://in/*::{tmp_path}/a.zip",
        f"zip://::{tmp_path}/a.zip",
        f"simplecache::{tmp_path}/a.tar.gz",
    ):
        assert read(url)[0].split() == (FIRST + SECOND).split()
    assert read(tmp_path / "a.zip")[1].bytes == (tmp_path / "a.zip").stat().st_size
    with pytest.raises(nearsay.InputError, match="does not exist"):
        read(f"zip://absent.txt::{tmp_path}/a.zip")


def test_a_spark_folder(tmp_path):
    content = {"part-0.txt": FIRST, "part-1.txt.gz": b"", "_notes.txt": SECOND, "_SUCCESS": b"{}"}
    content |= {"_temporary/0/part-0.txt": FIRST, ".part-0.txt.crc": b"\0", "_committed_17": b'{"added": 1}'}
    for name, data in content.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    text, summary = read(tmp_path)
    assert text == read(*sorted(tmp_path.glob("[!.]*")))[0] == read(f"{tmp_path}/**")[0] == SECOND + FIRST
    assert summary.skipped == {"hidden files": 4, "empty files": 1}
    assert str(summary) == (
        f"Read 2 files (4.0 KB). Skipped 1 empty file ({tmp_path}/part-1.txt.gz); "
        f"4 hidden files (see {tmp_path}/.part-0.txt.crc)."
    )
