"""From a corpus to a tally on a Dask cluster, with no process ever holding the whole of it.

Workers count shards of the text. The client joins the shards' vocabularies, and so fixes the order of
the sum's words. Workers then cut each shard's rows into ranges of those words and add up each range,
and the client takes the ranges one at a time and puts them on its disk.
"""

import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack
from copy import copy
from dataclasses import replace
from functools import partial
from operator import getitem
from typing import Any

import numpy as np

from nearsay.base.arrays import offsets_of, spans_by_cost
from nearsay.base.errors import NearsayError
from nearsay.base.extras import require
from nearsay.base.progress import log
from nearsay.base.workspace import Workspace
from nearsay.corpus.block import END_DOCUMENT
from nearsay.corpus.source import Corpus
from nearsay.model.cluster import workers
from nearsay.model.cluster.workers import Head, Shard
from nearsay.model.training import Job
from nearsay.tally.addition import Census
from nearsay.tally.ledger import Ledger
from nearsay.tally.part import Part
from nearsay.tally.rows import Band, Rows
from nearsay.tally.tally import Tally, check_total

_SMALLEST_SHARD, _LARGEST_SHARD = 1 << 16, 1 << 27
_STREAMED_SHARD = 1 << 25
# There is a task for each shard and range, so past this many shards they grow instead.
_MOST_SHARDS = 256
# A shard's tally is up to six times its text, and a range is held twice while it is added.
_SHARDS_A_BUDGET, _RANGES_A_BUDGET = 8, 3
_HEADS_AT_ONCE = 8


def tally_on_cluster(corpus: Corpus, job: Job, cluster: Any, work: Workspace) -> Tally:
    """``cluster`` is a scheduler's address or a ``distributed.Client``. Dask redoes lost work."""
    distributed = require("distributed", "cluster")
    with ExitStack() as stack:
        client = cluster
        if not isinstance(cluster, distributed.Client):
            try:
                client = stack.enter_context(distributed.Client(cluster, timeout=10, set_as_default=False))
            except (OSError, ValueError) as error:
                raise NearsayError(f"Cannot reach a Dask scheduler at {cluster}: {error}") from None
        try:
            return _Run(client, job, work).tally(corpus)
        except distributed.KilledWorker as error:
            raise NearsayError(
                f"Workers died again and again on one shard. Give them more memory. {error}"
            ) from None
        except CancelledError as error:
            raise NearsayError(f"The cluster dropped the work, and the model is unchanged. {error}") from None


class _Run:
    def __init__(self, client: Any, job: Job, work: Workspace) -> None:
        self.client, self.job, self.work = client, job, work
        self.layout, self.submit = job.settings.method.layout, partial(client.submit, pure=False)
        if not client.nthreads():
            log.warning("Waiting for the cluster's first worker. If it is not adaptive, run: dask worker")
        # An adaptive cluster starts workers only for a task. Those that come later are taken to be alike.
        first = self.submit(workers.own_budget, work.memory).result()
        others = client.scheduler_info(n_workers=-1)["workers"].values()
        self.memory = min(
            [first, *(workers.budget(each["memory_limit"], each["nthreads"], first) for each in others)]
        )

    @property
    def slots(self) -> int:
        return max(sum(self.client.nthreads().values()), 1)

    def tally(self, corpus: Corpus) -> Tally:
        counted, heads = self._count(corpus)
        census, ledger = Census.of(Part.empty()), Part.empty().ledger
        icu: set[str] = set()
        drawn: dict[str, Any] = {}
        while group := self._next_heads(heads, len(counted)):
            census, _ = Census.sum([(1, census), *((1, head.census) for head in group)])
            ledger = Ledger.sum([(1, ledger), *((1, head.ledger) for head in group)])
            for head in group:
                icu |= head.icu
                drawn |= {str(warning): warning for warning in head.warnings}
                corpus.summary.add(head.read)
        check_total(census.counts.sum(dtype=np.float64))
        for warning in drawn.values():
            warnings.warn(warning, stacklevel=2)
        part = Part(census.words, census.counts, census.uses, Rows(self._add(counted, census)), ledger)
        return Tally(self.layout, (part,), icu=frozenset(icu))

    def _count(self, corpus: Corpus) -> tuple[list[Any], deque[Any]]:
        """A future for each shard's tally, and one for its head."""
        counted: list[Any] = []
        for shard in self._shards(corpus):
            counted.append(self.submit(partial(workers.count, self.job, shard, self.memory)))
            # Text that travels in the task waits in the scheduler's memory, so little is sent ahead.
            if isinstance(shard, list) and len(counted) > (ahead := 2 * self.slots):
                if error := counted[-ahead - 1].exception():
                    raise error
                self.work.progress("Shards", len(counted) - ahead, None)
        return counted, deque(self.submit(workers.head_of, each, priority=1) for each in counted)

    def _next_heads(self, heads: deque[Any], total: int) -> list[Head]:
        group: list[Head] = []
        while heads and len(group) < _HEADS_AT_ONCE:
            group.append(heads.popleft().result())
            self.work.progress("Shards", total - len(heads), total)
        return group

    def _shards(self, corpus: Corpus) -> Iterator[Shard]:
        """Files go to the workers by name. What only this process can read goes as blocks."""
        most = self.memory // _SHARDS_A_BUDGET
        if corpus.can_shard:
            size = corpus.size or 0
            share = min(max(size // (2 * self.slots), _SMALLEST_SHARD), _LARGEST_SHARD)
            yield from corpus.shards(min(max(share, size // _MOST_SHARDS), most))
            return
        blocks, size = [], 0
        for block in corpus.blocks(self.work):
            blocks.append(block)
            size += len(block.data)
            if size >= min(_STREAMED_SHARD, most) and (end := block.data.rfind(END_DOCUMENT) + 1):
                # A shard must end with a whole document. Only text is ever cut inside one.
                yield [*blocks[:-1], replace(block, data=block.data[:end])]
                blocks, size = [replace(block, data=block.data[end:], weights=None)], 0
        yield blocks

    def _add(self, counted: list[Any], census: Census) -> Iterable[Band]:
        """The sum's bands, in order. This empties ``counted``, so that Dask can drop each shard once it is cut."""
        offsets = offsets_of(census.sizes + 16 * len(counted))
        most = min(self.memory, self.work.room()) // _RANGES_A_BUDGET
        ranges = spans_by_cost(offsets, max(min(offsets[-1] // (2 * self.slots), most), 1))
        edges = np.array([*(each.start for each in ranges), len(census.words)])
        cut = partial(workers.cut, edges=edges, layout=self.layout, memory=self.memory)
        with warnings.catch_warnings(action="ignore"):  # Dask would rather that data were scattered, but
            words = self.submit(partial(copy, census.words))  # that is lost with the workers that hold it.
        slices = []
        while counted:
            whole = self.submit(cut, counted.pop(), words)
            slices.append(
                self.client.map(getitem, [whole] * len(ranges), range(len(ranges)), pure=False, priority=1)
            )
            del whole
        add = partial(workers.add, self.layout, len(census.words), self.memory)
        sums = deque(self.submit(add, *column) for column in zip(*slices, strict=True))
        del slices
        while sums:
            for data, sizes in sums.popleft().result().rows:
                yield Band(self.work.shelve(data), sizes)
            self.work.progress("Adding", len(ranges) - len(sums), len(ranges))
