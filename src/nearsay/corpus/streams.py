"""Open a file, or each file in an archive, as a stream of uncompressed bytes."""

import io
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Any, NamedTuple

from nearsay.base.errors import InputError
from nearsay.base.workspace import Workspace
from nearsay.corpus.compression import decompressed
from nearsay.corpus.files import HIDDEN, File, explained, is_hidden, named
from nearsay.corpus.options import Reading
from nearsay.corpus.summary import Summary
from nearsay.corpus.web import Download

# For the message alone: compression is never guessed.
_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh\d1AY&SY)|(?P<xz>\xfd7zXZ)|(?P<zstd>\x28\xb5\x2f\xfd)|(?P<zip>PK\x03\x04)"
)
_BUFFER = 1 << 16


class Member(NamedTuple):
    """A file's uncompressed bytes, and the format that the user or its name states."""

    name: str
    stream: IO[bytes]
    format: str | None


class _Window(io.RawIOBase):
    """Reads no further than a limit, and counts what it reads."""

    def __init__(self, source: Any, limit: int | None = None, summary: Summary | None = None) -> None:
        self.source, self.left, self.summary = source, sys.maxsize if limit is None else limit, summary

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self.source.readinto(memoryview(buffer)[: self.left])
        self.left -= count
        if self.summary:
            self.summary.count(bytes=count)
        return count


def compression_of(file: File, reading: Reading) -> str | None:
    chosen = reading.compression or named(file.path).compression
    return None if chosen == "none" else chosen


def members(file: File, reading: Reading, summary: Summary, work: Workspace) -> Iterator[Member]:
    """The file itself, or each file in it if it is an archive. Each must be read before the next is taken."""
    compression, stated = compression_of(file, reading), named(file.path).format
    kind = reading.format or stated
    if file.size == 0:
        summary.skip("empty files", file.name)
        return
    with explained(file.name), ExitStack() as stack:
        raw = _open(file, compression, stack)
        is_read_from_end = compression == "zip" or (kind == "parquet" and not compression and stated != "tar")
        if is_read_from_end and file.size and not file.is_web:
            stream = raw
        else:
            if file.start:
                raw.seek(file.start)
            stream = io.BufferedReader(_Window(raw, file.size if file.is_range else None, summary), _BUFFER)
        counted = 0  # Of a file that is read by seeking, and so through no window.
        if compression == "zip":
            for member in _inner(
                _zipped(seekable(stream, stack), file.name), file.name, reading, summary, work
            ):
                yield member
                if stream is raw and raw.tell() > counted:
                    summary.count(bytes=raw.tell() - counted)
                    counted = raw.tell()
        else:
            content = decompressed(stream, compression, work)
            if stated != "tar" and kind != "parquet":
                # One read of a pipe, a download or a decompressor may give too little to look at.
                is_whole = not compression and file.size and not file.is_serial
                content = stream if is_whole else io.BufferedReader(_Window(content), _BUFFER)
                stated = "tar" if _head(content)[257:263] in (b"ustar\0", b"ustar ") else stated
            if stated == "tar":
                yield from _inner(_tarred(content, file.name, summary), file.name, reading, summary, work)
            else:
                yield Member(file.name, content, kind)
        if stream is raw:
            summary.count(bytes=(file.size or 0) - counted)


def streams(file: File, reading: Reading) -> Iterator[tuple[str, IO[bytes]]]:
    """The name and the uncompressed bytes of a file, or of each file in an archive."""
    return ((member.name, member.stream) for member in members(file, reading, Summary(), Workspace(1)))


def _open(file: File, compression: str | None, stack: ExitStack) -> Any:
    if file.system is None:
        return sys.stdin.buffer
    if "file" in file.system.protocol:  # fsspec would seek, and a pipe cannot.
        return stack.enter_context(open(file.path, "rb"))
    if "http" in file.system.protocol:
        return stack.enter_context(
            Download(file.system, file.path, file.size, is_compressed=bool(compression))
        )
    return stack.enter_context(file.system.open(file.path))


def seekable(stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    """The stream, or a copy on disk, for the formats that are read from the end."""
    if stream.seekable():
        return stream
    copy = stack.enter_context(tempfile.TemporaryFile(prefix="nearsay-"))  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    copy.seek(0)
    return copy


def _inner(
    entries: Iterator[tuple[str, IO[bytes]]], outer: str, reading: Reading, summary: Summary, work: Workspace
) -> Iterator[Member]:
    for path, stream in entries:
        name, (stated, compression) = f"{outer}/{path.removeprefix('./')}", named(path)
        if is_hidden(path):
            summary.skip(HIDDEN, name)
        elif compression == "zip" or stated == "tar":
            raise InputError(f"{name} is an archive inside an archive. Unpack it first.")
        else:
            forward = io.BufferedReader(_Window(stream), _BUFFER)
            if forward.peek():
                yield Member(name, decompressed(forward, compression, work), reading.format or stated)
            else:
                summary.skip("empty files", name)


def _zipped(stream: IO[bytes], name: str) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(stream) as archive:
        for entry in archive.infolist():
            if entry.flag_bits & 1:
                raise InputError(f"{name}/{entry.filename} is encrypted. Unpack it first.")
            if not entry.filename.endswith("/"):
                with archive.open(entry) as inner:
                    yield entry.filename, inner


def _tarred(stream: IO[bytes], name: str, summary: Summary) -> Iterator[tuple[str, IO[bytes]]]:
    is_ended = False

    class Header(tarfile.TarInfo):
        """``tarfile`` takes a damaged or missing header for the archive's end."""

        @classmethod
        def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
            nonlocal is_ended
            try:
                header = super().fromtarfile(archive)
            except tarfile.HeaderError as error:
                if type(error).__name__ == "EOFHeaderError":
                    is_ended = True
                elif not (is_ended and type(error).__name__ == "EmptyHeaderError"):
                    raise OSError(f"the archive is damaged or cut off ({error}).") from None
                raise
            is_ended = False
            return header

    # Reading on past the end marker reaches archives that were joined, and the compressor's checksum.
    with tarfile.open(fileobj=stream, mode="r|", tarinfo=Header, ignore_zeros=True) as archive:
        while entry := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]
            if entry.isfile() and (inner := archive.extractfile(entry)):
                yield entry.name, inner
            elif not entry.isdir():
                summary.skip("links or devices", f"{name}/{entry.name}")


def _head(stream: Any) -> bytes:
    return stream.peek()


def buffered(stream: IO[bytes], name: str) -> tuple[IO[bytes], bytes]:
    """A stream and its first bytes, which are checked not to be compressed."""
    reader = stream if isinstance(stream, io.BufferedReader) else io.BufferedReader(_Window(stream), _BUFFER)
    head = _head(reader)
    if head.startswith(b"PK\x03\x04") and re.search(
        r"\.(xls[xm]|docx|pptx|od[st]|epub)$", name, re.IGNORECASE
    ):
        raise InputError(f"{name} is an office document or a book. Save it as CSV or as plain text first.")
    if head.startswith(b"PAR1\x15"):
        raise InputError(f"{name} holds Parquet data, which its name does not say. Pass --format parquet.")
    if magic := _MAGIC.match(head):
        raise InputError(
            f"{name} holds {magic.lastgroup} data, which its name does not say. "
            f"Pass --compression {magic.lastgroup}, or rename it."
        )
    return reader, head
