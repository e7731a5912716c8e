"""Read several files, or ranges of one, at the same time."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import islice, pairwise

from nearsay.base.workspace import Workspace
from nearsay.corpus.block import END_DOCUMENT, Block
from nearsay.corpus.files import File, explained, named
from nearsay.corpus.options import Boundary, Reading
from nearsay.corpus.streams import compression_of

_MOST_THREADS = 16
_THREAD_BYTES = 12 << 20  # As measured for plain, gzip and bz2 files.
# The most that a decoder holds: xz -9's dictionary, a zstd --long window, a row group.
_DECODER_BYTES = {"xz": 1 << 26, "lzma": 1 << 26, "zstd": 1 << 31, "parquet": 1 << 29}
# A file that starts in any of these ways is not just lines of UTF-8: markup, one JSON value, UTF-16, a tar archive.
_NOT_LINES = re.compile(rb"(\xef\xbb\xbf)?\s*(<|\[\s*\{|\{\s*\n)|\xff\xfe|\xfe\xff|[^\0]*\0")
_BOUNDARIES = {"line": re.compile(rb"\n"), "empty line": re.compile(rb"\n\r?\n")}


def split(file: File, reading: Reading, size: int, boundary: Boundary) -> list[File]:
    """A file in ranges of about ``size`` bytes, where it is plain UTF-8 that can be cut at lines."""
    kind, total = reading.format or named(file.path).format or "text", file.size or 0
    pattern = _BOUNDARIES.get(boundary if kind == "text" else "line")
    is_plain = kind in ("text", "lines", "jsonl") and not compression_of(file, reading)
    if not pattern or not is_plain or total <= size or file.is_serial or file.is_range:
        return [file]
    if not re.fullmatch("utf[-_]?8(-sig)?", reading.encoding.lower()):
        return [file]
    cuts = {0, total}
    with explained(file.name), file.system.open(file.path) as raw:
        if _NOT_LINES.match(raw.read(4096)):
            return [file]
        for start in range(size, total, size):
            for reach in (1 << 14, 1 << 20):
                raw.seek(start)
                if match := pattern.search(raw.read(reach)):
                    cuts.add(start + match.end())
                    break
    return [replace(file, start=start, stop=stop, is_range=True) for start, stop in pairwise(sorted(cuts))]


def plan(files: list[File], reading: Reading, work: Workspace) -> tuple[int, Workspace]:
    """How many files to read at once, and what each may use to decompress, within a sixteenth of the memory.

    With no readers, the caller's own thread reads.
    """
    budget = work.memory // 16
    threads = max(min(work.threads, _MOST_THREADS, budget // _THREAD_BYTES), 1)
    readers = 0
    if work.threads > 1 and files and not any(file.is_serial or file.size is None for file in files):
        kinds = {compression_of(file, reading) or reading.format or named(file.path).format for file in files}
        cost = _THREAD_BYTES + max(_DECODER_BYTES.get(kind or "", 0) for kind in kinds)
        readers = max(min(threads, budget // cost), 1)
    return readers, Workspace(threads // max(min(readers, len(files)), 1), work.memory, is_promise=False)


def interleaved(sources: Iterable[Iterator[Block]], readers: int) -> Iterator[Block]:
    """The blocks of all the sources, of which ``readers`` are each read one block ahead on a thread.

    They take turns, in an order that timing does not change. A turn ends only with a document.
    """
    sources, pool = iter(sources), ThreadPoolExecutor(readers, "nearsay-reader")

    def ahead(source: Iterator[Block]) -> tuple[Iterator[Block], "Future[Block | None]"]:
        return source, pool.submit(lambda: next(source, None))

    try:
        turns = deque(map(ahead, islice(sources, readers)))
        while turns:
            source, future = turns.popleft()
            if (block := future.result()) is None:
                turns.extend(map(ahead, islice(sources, 1)))
                continue
            if block.data.endswith(END_DOCUMENT):
                turns.append(ahead(source))
            else:
                turns.appendleft(ahead(source))
            yield block
    finally:
        pool.shutdown(cancel_futures=True)
