"""Whatever a user passes as text, read once, as blocks."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nearsay.base.errors import InputError
from nearsay.base.workspace import Workspace
from nearsay.corpus import parallel
from nearsay.corpus.block import BLOCK_BYTES, Block
from nearsay.corpus.files import File, total_size
from nearsay.corpus.inputs import Given, Input, Location, Source, opened, resolve
from nearsay.corpus.intake import TEXT, Intake, NamedPieces
from nearsay.corpus.options import Boundary, Reading
from nearsay.corpus.summary import Summary

__all__ = ["Corpus", "Location", "Source"]

_THREAD_SHARD_BYTES = 1 << 25


@dataclass(frozen=True)
class Corpus:
    """Some ``files``, or some ``items`` from Python. ``summary`` fills as they are read."""

    files: list[File]
    items: Iterable[Any] | None
    reading: Reading
    intake: Intake
    boundary: Boundary
    summary: Summary = field(default_factory=Summary)

    @classmethod
    def of(
        cls, source: Source, reading: Reading, intake: Intake = TEXT, boundary: Boundary | None = None
    ) -> "Corpus":
        """``boundary`` is where the text may be cut. By default that is between documents."""
        intake.check(reading)
        summary, boundary = Summary(), boundary or ("file" if reading.wrapped else "empty line")
        return cls(*resolve(source, reading, summary), reading, intake, boundary, summary)

    @property
    def name(self) -> str:
        more = f" and {len(self.files) - 1:,} more files" if len(self.files) > 1 else ""
        return self.files[0].name + more if self.files else "the input"

    @property
    def size(self) -> int | None:
        return total_size(self.files)

    @property
    def can_shard(self) -> bool:
        """Whether other threads or machines can each read a share. A basket's rows may be in any file."""
        return self.size is not None and self.reading.basket is None

    def shards(self, size: int) -> Iterator["Corpus"]:
        """Shares of about ``size`` bytes, whose tallies add up to the whole's. Each has a summary of its own."""
        group, held = [], 0
        for file in self.files:
            for each in parallel.split(file, self.reading, size, self.boundary):
                group.append(each)
                if (held := held + (each.size or 0)) >= size * 0.9:
                    yield replace(self, files=group, summary=Summary())
                    group, held = [], 0
        if group:
            yield replace(self, files=group, summary=Summary())

    def blocks(self, work: Workspace) -> Iterator[Block]:
        """The text. Blocks of different files, or ranges of one, may alternate between documents."""
        total, done = self.size, 0
        readers, share = parallel.plan(self.files, self.reading, work)
        if total and self.can_shard and readers:
            size = min(max(total // (4 * readers), BLOCK_BYTES), _THREAD_SHARD_BYTES)
            shards = (replace(shard, summary=self.summary) for shard in self.shards(size))
            blocks = parallel.interleaved((shard._blocks(share) for shard in shards), readers)
        else:
            blocks = self._blocks(share)
        for block in blocks:
            done = self.summary.bytes if self.files else done + len(block.data)
            work.progress("Reading", done if total is None else min(done, total - 1), total)
            yield block
        work.progress("Reading", total or done, total or done)

    def _blocks(self, work: Workspace) -> Iterator[Block]:
        current: File | None = None

        def inputs() -> Iterator[Input]:
            nonlocal current
            if self.items is not None:
                yield Given(self.items, self.reading, self.summary)
            for current in self.files:
                yield from opened(current, self.reading, self.summary, work)

        try:
            yield from _pack(self.intake.named_pieces(inputs(), self.reading, self.boundary, self.summary))
        except InputError:
            if (
                current and current.start
            ):  # Meet the fault again from the file's start, to give its true line.
                whole = replace(self, files=[replace(current, start=0)], summary=Summary())
                deque(whole._blocks(work), maxlen=0)
            raise


def _pack(named_pieces: NamedPieces) -> Iterator[Block]:
    """Gather pieces into blocks of one shape each, so that small files and documents cost no more."""
    datas: list[bytes] = []
    weights: list[int] = []
    ends: dict[str, int] = {}
    size, shape = 0, None

    def block() -> Block:
        origins = tuple((end, name) for name, end in ends.items())
        made = Block(
            b"".join(datas), shape or "file", origins, np.array(weights, np.int64) if weights else None
        )
        datas.clear()
        return made

    for name, piece in named_pieces:
        if datas and (piece.shape != shape or size >= BLOCK_BYTES):
            yield block()
            weights, ends, size = [], {}, 0
        datas.append(piece.data)
        weights += piece.weights
        ends[name] = size = size + len(piece.data)
        shape = piece.shape
    if datas:
        yield block()
