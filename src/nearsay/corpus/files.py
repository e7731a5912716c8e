"""Find the files that a path, folder, glob or URL names."""

import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Any

import fsspec
from fsspec.utils import infer_compression

from nearsay.base.errors import InputError, NearsayError
from nearsay.corpus.options import Reading

_FORMATS = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **{f".{name}": name for name in ("csv", "tsv", "parquet")},
}
_DAMAGE = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)


@dataclass(frozen=True)
class File:
    """A file, or the bytes from ``start`` to ``stop`` of one. With no file system it is stdin."""

    system: Any
    path: str
    name: str
    stop: int | None
    start: int = 0
    is_part: bool = False

    @property
    def is_web(self) -> bool:
        return self.system is not None and "http" in self.system.protocol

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
            system, path = fsspec.filesystem("file"), Path(name).absolute().as_posix()
        else:
            system, path = fsspec.core.url_to_fs(name)
        is_web = "http" in system.protocol
        if not is_web and system.isdir(path):
            found = _walk(system, {path: system.info(path)}, path, set())
        elif is_web or system.exists(path):
            # A pipe, such as /dev/stdin, has no size.
            size = None if os.path.exists(name) and not os.path.isfile(name) else system.size(path)
            if size == 0:
                raise InputError(f"{name} is empty.")
            return [File(system, path, name, size)]
        else:
            found = _walk(system, system.glob(path, detail=True), re.split(r"[^/]*[*?[]", path)[0], set())
    if not found:
        absent = "matches no file" if re.search(r"[*?[]", name) else "does not exist"
        problem = "holds no files" if system.isdir(path) else absent
        hint = " To learn from a string, put it in a list." if name.count(" ") > 2 else ""
        raise InputError(f"{name} {problem}.{hint}")
    return found


def _walk(system: Any, entries: dict[str, dict[str, Any]], root: str, seen: set[str]) -> list[File]:
    """The files among ``entries`` and inside their folders. Links are followed, to each folder once."""
    found = []
    for path, entry in sorted(entries.items()):
        if is_hidden(path[len(root) :]) or path in seen:
            continue
        if entry["type"] == "directory" or (entry["type"] != "file" and system.isdir(path)):
            if (real := os.path.realpath(path) + "/") not in seen:
                seen.add(real)
                found += _walk(
                    system, {each["name"]: each for each in system.ls(path, detail=True)}, root, seen
                )
        else:
            seen.add(path)
            found.append(
                File(system, path, path, system.size(path) if entry.get("islink") else entry["size"])
            )
    return found


def is_hidden(path: str) -> bool:
    """Whether a path belongs to the system or a tool, and not to the corpus."""
    return bool(re.search(r"(^|/)(\.[^/]|__MACOSX/|(Thumbs\.db|desktop\.ini|_SUCCESS)$)", path))


def compression_of(name: str, reading: Reading) -> str | None:
    chosen = reading.compression or infer_compression(name.split("?")[0] if "://" in name else name)
    return None if chosen == "none" else chosen


def format_of(name: str, reading: Reading) -> str | None:
    """The format that the user or the file's name states, if either does."""
    path = PurePosixPath((name.split("?")[0] if "://" in name else name).lower())
    suffix = PurePosixPath(path.stem).suffix if infer_compression(path.name) else path.suffix
    return reading.format or _FORMATS.get(suffix)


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
    except Exception as error:
        # The libraries behind zstd and remote files have error classes of their own.
        is_theirs = re.search("zstd|aiohttp|fsspec|pyarrow", type(error).__module__)
        if isinstance(error, (*_DAMAGE, ImportError)) or is_theirs:
            raise InputError(f"Cannot read {name}: {error}") from error
        raise


def split(file: File, reading: Reading, size: int, at_blank_lines: bool) -> list[File]:
    """A file in parts of about ``size`` bytes, where it is plain UTF-8 that can be cut at lines."""
    kind = format_of(file.name, reading)
    plain = kind in (None, "text", "jsonl") and reading.codec == "utf-8-sig"
    if not plain or compression_of(file.name, reading) or (file.size or 0) <= size or file.is_web:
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
    return [replace(file, start=start, stop=stop, is_part=True) for start, stop in pairwise(sorted(cuts))]
