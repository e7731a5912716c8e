"""Find the files that a path, folder, glob or URL names."""

import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import fsspec
from fsspec.utils import infer_compression

from nearsay.base.errors import InputError, NearsayError
from nearsay.corpus import web
from nearsay.corpus.summary import Summary

_FORMATS = {
    **dict.fromkeys(("jsonl", "ndjson", "json"), "jsonl"),
    **{name: name for name in ("csv", "tsv", "parquet", "tar")},
}
_SHORT_SUFFIXES = {
    "tgz": "tar.gz", "tbz": "tar.bz2", "tbz2": "tar.bz2", "txz": "tar.xz", "tzst": "tar.zst",
    "zstd": "zst", "gzip": "gz", "bgz": "gz",
}  # fmt: skip
# What operating systems, Office, Hadoop and Spark leave among the files.
_LITTER = (
    r"__MACOSX|Thumbs\.db|desktop\.ini|~\$[^/]*|[^/]*_\$folder\$"
    r"|_SUCCESS|_temporary|_(common_|spark_)?metadata|_(started|committed)_[^/]*"
)
_HIDDEN = re.compile(rf"(^|/)(\.(?!\.(/|$))[^/]+|{_LITTER})(/|$)")
HIDDEN = "hidden files"
_DAMAGE = (
    OSError, EOFError, ValueError, NotImplementedError, ImportError,
    zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError,
)  # fmt: skip


class Named(NamedTuple):
    """What a file's name says that it holds. The ``format`` may also be ``tar``."""

    format: str | None
    compression: str | None


def named(path: str) -> Named:
    name = (web.shown(path) if web.is_url(path) else path).rpartition("/")[2]
    return _by_suffixes(*name.lower().split(".")[1:][-2:])


@lru_cache(256)
def _by_suffixes(*suffixes: str) -> Named:
    *_, inner, outer = ".".join(["", "", *(_SHORT_SUFFIXES.get(each, each) for each in suffixes)]).split(".")
    compression = infer_compression(f"name.{outer}")
    return Named(_FORMATS.get(inner if compression else outer), compression)


@dataclass(frozen=True)
class File:
    """A file, or the bytes from ``start`` to ``stop`` of one. With no file system it is stdin.

    ``is_serial`` marks a file that must be read from its start and on its own: a download, or the
    end of a chain of URLs.
    """

    system: Any
    path: str
    name: str
    stop: int | None
    start: int = 0
    is_range: bool = False
    is_serial: bool = False

    @property
    def is_web(self) -> bool:
        return web.is_url(self.path)

    @property
    def size(self) -> int | None:
        return None if self.stop is None else self.stop - self.start


def total_size(files: list[File]) -> int | None:
    """The bytes of some files, if there are any and each one's are known."""
    sizes = [file.size for file in files]
    return None if None in sizes or not sizes else sum(filter(None, sizes))


def find(location: str | os.PathLike[str], summary: Summary | None = None) -> list[File]:
    """The files at a location, in order of name. Hidden files in a folder are passed over.

    An empty file is refused, unless there is a ``summary`` to note it in once it is read.
    """
    given = os.fspath(location)
    if given == "-":
        return [File(None, "", "standard input", None)]
    if not given or "\n" in given or "\0" in given or (len(given) > 4096 and "://" not in given):
        raise InputError(f"{given[:40]!r} is not a file name. To learn from a string, put it in a list.")
    name, is_local = web.shown(given), os.path.exists(given)
    with explained(name):
        if is_local:  # Even if the name holds * or [ or ::.
            system, path = fsspec.filesystem("file"), Path(given).absolute().as_posix()
        else:
            url, options = web.prepared(given)
            system, path = fsspec.core.url_to_fs(url, **options)
        if web.is_url(path):
            return [File(system, path, name, system.size(path) or None, is_serial=True)]
        walk = _Walk(system, not is_local and "::" in given, summary or Summary())
        if system.isdir(path):
            found = walk.files({path: {"type": "directory"}}, path)
        elif system.exists(path):
            # A pipe, such as /dev/stdin, has no size.
            size = None if is_local and not os.path.isfile(given) else system.size(path)
            if size == 0 and summary is None:
                raise InputError(f"{name} is empty.")
            return [File(system, path, name, size, is_serial=walk.is_serial)]
        else:
            found = walk.files(system.glob(path, detail=True), re.split(r"[^/]*[*?[]", path)[0])
    if not found:
        absent = "matches no file" if re.search(r"[*?[]", name) else "does not exist"
        problem = "holds no files" if system.isdir(path) else absent
        hint = " To learn from a string, put it in a list." if name.count(" ") > 2 else ""
        raise InputError(f"{name} {problem}.{hint}")
    return found


def find_all(locations: list[Any], summary: Summary) -> list[File]:
    """The files at some locations. A shell's ``out/*`` names a tool's litter too, which is passed over."""
    found = []
    for location in locations:
        if not isinstance(location, str | os.PathLike):
            raise InputError(f"A list of paths must hold only paths, not {location!r:.60}.")
        if len(locations) > 1 and re.fullmatch(_LITTER, Path(location).name):
            summary.skip(HIDDEN, os.fspath(location))
        else:
            found += find(location, summary)
    if len(found) == 1 and found[0].size == 0:
        raise InputError(f"{found[0].name} is empty.")
    return found


class _Walk:
    """Lists folders. Links are followed, to each folder once."""

    def __init__(self, system: Any, is_serial: bool, summary: Summary) -> None:
        self.system, self.is_serial, self.summary = system, is_serial, summary
        self.seen: set[str] = set()

    def files(self, entries: dict[str, dict[str, Any]], root: str) -> list[File]:
        """The files among ``entries`` and inside their folders."""
        system, found = self.system, []
        for path, entry in sorted(entries.items()):
            if path in self.seen:
                continue
            self.seen.add(path)
            if is_hidden(path[len(root) :]):
                self.summary.skip(HIDDEN, path)
            elif entry["type"] == "directory" or (entry["type"] != "file" and system.isdir(path)):
                if (real := os.path.realpath(path) + "/") not in self.seen:
                    self.seen.add(real)
                    found += self.files({each["name"]: each for each in system.ls(path, detail=True)}, root)
            elif entry["type"] == "other" and not system.isfile(path):
                self.summary.skip("links or devices", path)
            else:
                size = system.size(path) if entry.get("islink") else entry["size"]
                found.append(File(system, path, path, size, is_serial=self.is_serial))
        return found


def is_hidden(path: str) -> bool:
    """Whether a path belongs to the system or a tool, and not to the corpus."""
    return bool(_HIDDEN.search(path))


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
            "is text, name its encoding with --encoding, such as cp1252 or utf-16-le. If it is binary, leave it out."
        ) from None
    except Exception as error:
        if trouble := web.trouble(error):
            raise InputError(f"Cannot read {name}: {trouble}") from None
        if isinstance(error, FileNotFoundError):
            raise InputError(f"{name} does not exist.") from None
        # The libraries behind zstd and remote files have error classes of their own.
        if isinstance(error, _DAMAGE) or re.search("zstd|fsspec|pyarrow", type(error).__module__):
            raise InputError(f"Cannot read {name}: {error}") from error
        raise
