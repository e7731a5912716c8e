"""Open a file as a stream of uncompressed bytes."""

import io
import re
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import IO, Any

from fsspec.compression import compr
from fsspec.utils import infer_compression

from nearsay.base.errors import InputError
from nearsay.corpus.files import File, compression_of, explained, format_of, is_hidden
from nearsay.corpus.options import Reading

# For the message alone: compression is never guessed.
_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh\d1AY&SY)|(?P<xz>\xfd7zXZ)|(?P<zstd>\x28\xb5\x2f\xfd)|(?P<zip>PK\x03\x04)"
)
_BUFFER = 1 << 16


def _ignore(count: int) -> None:
    pass


class _Window(io.RawIOBase):
    """Reads no further than a limit, and reports what it reads."""

    def __init__(
        self, source: Any, limit: int | None = None, advance: Callable[[int], None] = _ignore
    ) -> None:
        self.source, self.left, self.advance = source, sys.maxsize if limit is None else limit, advance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self.source.readinto(memoryview(buffer)[: self.left])
        self.left -= count
        self.advance(count)
        return count


def _open(file: File, stack: ExitStack) -> Any:
    if file.system is None:
        return sys.stdin.buffer
    if "file" in file.system.protocol:  # fsspec would seek, and a pipe cannot.
        return stack.enter_context(open(file.path, "rb"))
    # With no blocks, a web server needs no support for ranges.
    return stack.enter_context(file.system.open(file.path, **({"block_size": 0} if file.is_web else {})))


def streams(
    file: File, reading: Reading, advance: Callable[[int], None] = _ignore
) -> Iterator[tuple[str, IO[bytes]]]:
    """The name and the uncompressed bytes of a file, or of each file in a zip archive."""
    compression = compression_of(file.name, reading)
    with explained(file.name), ExitStack() as stack:
        raw = _open(file, stack)
        if compression != "zip" and format_of(file.name, reading) != "parquet":
            if file.start:
                raw.seek(file.start)
            window = io.BufferedReader(_Window(raw, file.size if file.is_part else None, advance), _BUFFER)
            yield file.name, compr[compression](window, mode="rb")
            return
        if file.size is None or file.is_web:  # Both formats are read from the end.
            raw = io.BytesIO(raw.read())
        if compression == "zip":
            yield from _members(stack.enter_context(zipfile.ZipFile(raw)), file.name, advance)
        else:
            yield file.name, compr[compression](raw, mode="rb")
            advance(file.size or 0)


def _members(
    archive: zipfile.ZipFile, outer: str, advance: Callable[[int], None]
) -> Iterator[tuple[str, IO[bytes]]]:
    for member in archive.infolist():
        if not member.is_dir() and not is_hidden(member.filename):
            name = f"{outer}/{member.filename}"
            if member.flag_bits & 1 or infer_compression(name) == "zip":
                raise InputError(f"{name} is encrypted, or is an archive inside an archive. Unpack it first.")
            with archive.open(member) as inner:
                yield name, compr[infer_compression(name)](inner, mode="rb")
        advance(member.compress_size)


def buffered(stream: IO[bytes], name: str) -> tuple[IO[bytes], bytes]:
    """A stream and its first bytes, which are checked not to be compressed."""
    reader = io.BufferedReader(_Window(stream), _BUFFER)
    head = reader.peek()
    if magic := _MAGIC.match(head):
        raise InputError(
            f"{name} holds {magic.lastgroup} data, which its name does not say. "
            f"Pass --compression {magic.lastgroup}, or rename it."
        )
    return reader, head
