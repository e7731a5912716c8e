"""Find the files that a path, folder, glob or URL names, and open them as streams of bytes."""

import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import PurePosixPath
from typing import IO, Any

import fsspec
from fsspec.compression import compr
from fsspec.utils import infer_compression

from nearsay.base.errors import InputError, NearsayError
from nearsay.corpus.options import Reading

_FORMATS = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **{f".{name}": name for name in ("csv", "tsv", "parquet")},
}
_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh\d1AY&SY)|(?P<xz>\xfd7zXZ)|(?P<zstd>\x28\xb5\x2f\xfd)|(?P<zip>PK\x03\x04)"
)
_ZSTD = sys.modules.get("compression.zstd") or sys.modules.get("backports.zstd")
_DAMAGE = (
    OSError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    getattr(_ZSTD, "ZstdError", OSError),
)

Stream = io.BufferedReader


@dataclass(frozen=True)
class File:
    """A file, or the bytes from ``start`` to ``stop`` of one. With no file system it is stdin."""

    system: Any
    path: str
    name: str
    stop: int | None
    start: int = 0

    @property
    def size(self) -> int | None:
        return None if self.stop is None else self.stop - self.start


def find(location: str | os.PathLike[str]) -> list[File]:
    """The files at a location, in order of name. Hidden files in a folder are passed over."""
    name = os.fspath(location)
    if name == "-":
        return [File(None, "", "standard input", None)]
    if not name or "\n" in name or "\0" in name or len(name) > 4096:
        raise InputError(f"{name[:40]!r} is not a file name. To learn from a string, put it in a list.")
    with explained(name):
        if os.path.exists(name):  # Even if the name holds * or [ or ::.
            system, path = fsspec.filesystem("file"), os.path.abspath(name)
        else:
            system, path = fsspec.core.url_to_fs(name)
        is_web = "http" in system.protocol
        if not is_web and system.isdir(path):
            found = _visible(system, system.find(path, detail=True), path)
        elif is_web or system.exists(path):
            # A pipe, such as /dev/stdin, has no size.
            size = None if os.path.exists(name) and not os.path.isfile(name) else system.size(path)
            if size == 0:
                raise InputError(f"{name} is empty.")
            return [File(system, path, name, size)]
        else:
            found = _visible(system, system.glob(path, detail=True), re.split(r"[^/]*[*?[]", path)[0])
    if not found:
        problem = "holds no files" if system.isdir(path) else "matches no file"
        hint = " To learn from a string, put it in a list." if name.count(" ") > 2 else ""
        raise InputError(f"{name} {problem}.{hint}")
    return found


def _visible(system: Any, entries: dict[str, dict[str, Any]], root: str) -> list[File]:
    return [
        File(system, path, path, system.size(path) if entry.get("islink") else entry["size"])
        for path, entry in sorted(entries.items())
        if (entry["type"] == "file" or system.isfile(path)) and not _is_hidden(path[len(root) :])
    ]


def _is_hidden(path: str) -> bool:
    """Whether a path belongs to the system or a tool, and not to the corpus."""
    return bool(re.search(r"(^|/)(\.[^/]|__MACOSX/|(Thumbs\.db|desktop\.ini|_SUCCESS)$)", path))


def _compression(name: str, reading: Reading) -> str | None:
    chosen = reading.compression or infer_compression(name.split("?")[0] if "://" in name else name)
    return None if chosen == "none" else chosen


def format_of(name: str, reading: Reading) -> str | None:
    """The format that the user or the file's name states, if either does."""
    path = PurePosixPath((name.split("?")[0] if "://" in name else name).lower())
    suffix = PurePosixPath(path.stem).suffix if infer_compression(path.name) else path.suffix
    return reading.format or _FORMATS.get(suffix)


class _Window(io.RawIOBase):
    """Reads no further than a limit, and reports what it reads."""

    def __init__(self, source: Any, limit: int | None, advance: Callable[[int], None]) -> None:
        self.source, self.left, self.advance = source, sys.maxsize if limit is None else limit, advance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self.source.readinto(memoryview(buffer)[: self.left])
        self.left -= count
        self.advance(count)
        return count


def streams(file: File, reading: Reading, advance: Callable[[int], None]) -> Iterator[tuple[str, IO[bytes]]]:
    """The name and the uncompressed bytes of a file, or of each file in a zip archive."""
    compression = _compression(file.name, reading)
    with explained(file.name), ExitStack() as stack:
        seeks = compression == "zip" or format_of(file.name, reading) == "parquet"
        if file.system is None:
            raw: Any = sys.stdin.buffer
        else:
            # Streaming from a web server needs no support for ranges.
            streamed = "http" in file.system.protocol and not file.start
            raw = stack.enter_context(file.system.open(file.path, **({"block_size": 0} if streamed else {})))
            seeks_fail = streamed or file.size is None
        if seeks and (file.system is None or seeks_fail):
            raw = io.BytesIO(raw.read())
        if compression == "zip":
            archive = stack.enter_context(zipfile.ZipFile(raw))
            for member in archive.infolist():
                if member.flag_bits & 1:
                    raise InputError(f"{file.name} is encrypted. Unpack it first.")
                if not member.is_dir() and not _is_hidden(member.filename):
                    name = f"{file.name}/{member.filename}"
                    with archive.open(member) as inner:
                        yield name, compr[infer_compression(name)](inner, mode="rb")
                advance(member.compress_size)
            return
        if file.start:
            raw.seek(file.start)
        window = (
            raw
            if seeks
            else io.BufferedReader(
                _Window(raw, file.size if file.start or not compression else None, advance), 1 << 16
            )
        )
        yield file.name, compr[compression](window, mode="rb")
        if seeks:
            advance(file.size or 0)


def buffered(stream: IO[bytes], name: str) -> tuple[Stream, bytes]:
    """A stream and its first bytes, which are checked not to be compressed."""
    reader = io.BufferedReader(_Window(stream, None, lambda count: None), 1 << 16)
    head = reader.peek()
    if magic := _MAGIC.match(head):
        raise InputError(
            f"{name} holds {magic.lastgroup} data, which its name does not say. "
            f"Pass --compression {magic.lastgroup}, or rename it."
        )
    return reader, head


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn the failures of reading a file into messages that name it."""
    try:
        yield
    except NearsayError:
        raise
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {getattr(error, 'encoding', 'such')} text ({getattr(error, 'reason', error)}). If it "
            "is text, name its encoding with --encoding, such as cp1252 or utf-16. If it is binary, leave it out."
        ) from None
    except FileNotFoundError:
        raise InputError(f"{name} does not exist.") from None
    except (*_DAMAGE, ImportError, ValueError) as error:
        raise InputError(f"Cannot read {name}: {error}") from error


def split(file: File, reading: Reading, size: int, at_blank_lines: bool) -> list[File]:
    """A file in parts of about ``size`` bytes, where it is plain UTF-8 that can be cut at lines."""
    kind = format_of(file.name, reading)
    plain = kind in (None, "text", "jsonl") and reading.codec == "utf-8-sig"
    if (
        not plain
        or _compression(file.name, reading)
        or (file.size or 0) <= size
        or "http" in file.system.protocol
    ):
        return [file]
    boundary = re.compile(rb"\n\r?\n" if at_blank_lines and kind != "jsonl" else rb"\n")
    cuts = {0, file.size or 0}
    with explained(file.name), file.system.open(file.path) as raw:
        if kind is None and re.match(rb"(\xef\xbb\xbf)?\s*<", raw.read(1024)):  # Perhaps a MediaWiki dump.
            return [file]
        for start in range(size, file.size or 0, size):
            raw.seek(start)
            if match := boundary.search(raw.read(1 << 20)):
                cuts.add(start + match.end())
    return [replace(file, start=start, stop=stop) for start, stop in pairwise(sorted(cuts))]
