"""The steps that Dask's workers run. Each is the code that one machine uses, on a share of the work."""

import warnings
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from nearsay.base.arrays import Array
from nearsay.base.errors import NearsayWarning
from nearsay.base.workspace import Workspace
from nearsay.corpus.block import Block
from nearsay.corpus.source import Corpus
from nearsay.corpus.summary import Summary
from nearsay.model.training import Job
from nearsay.tally.addition import Census, SignedRows, add_rows
from nearsay.tally.ledger import Ledger
from nearsay.tally.part import Part
from nearsay.tally.rows import Layout, Rows
from nearsay.text.vocabulary import Vocabulary

Shard = Corpus | list[Block]

_PYTHON_BYTES, _LEAST_BUDGET = 250 << 20, 1 << 25


class Head(NamedTuple):
    """All that the client needs of a shard: what it holds apart from its rows, and how reading it went."""

    census: Census
    ledger: Ledger
    icu: frozenset[str]
    warnings: list[Any]
    read: Summary


@dataclass(frozen=True)
class Counted:
    head: Head
    part: Part

    def __sizeof__(self) -> int:
        """Dask asks, to know when to spill and what is costly to move."""
        return self.part.nbytes


@dataclass(frozen=True)
class Slice:
    """One shard's rows for one range of the sum's words, over the sum's columns. ``targets`` rise."""

    rows: Rows
    targets: Array

    def __sizeof__(self) -> int:
        return self.rows.nbytes + self.rows.offsets.nbytes + self.targets.nbytes


def budget(limit: int | None, threads: int, default: int) -> int:
    """The memory that a task may use on a worker. The rest is for the results that the worker holds."""
    return max((limit - _PYTHON_BYTES) // (2 * threads), _LEAST_BUDGET) if limit else default


def own_budget(default: int) -> int:
    from distributed import get_worker

    worker: Any = get_worker()
    return budget(worker.memory_manager.memory_limit, worker.state.nthreads, default)


def _workspace(memory: int) -> Workspace:
    return Workspace(1, memory, is_promise=False)


def count(job: Job, shard: Shard, memory: int) -> Counted:
    work, read = _workspace(memory), Summary()
    with warnings.catch_warnings(record=True, action="always") as caught:
        blocks = replace(shard, summary=read).blocks(work) if isinstance(shard, Corpus) else shard
        tally = job.tally(blocks, work).settled(work)
    [part], drawn = tally.added, [each.message for each in caught or () if each.category is NearsayWarning]
    return Counted(Head(Census.of(part), part.ledger, tally.icu, drawn, read), part)


def head_of(counted: Counted) -> Head:
    return counted.head


def cut(counted: Counted, words: Vocabulary, edges: Array, layout: Layout, memory: int) -> list[Slice]:
    """A shard's rows in the order and over the columns of the sum's ``words``, cut at ``edges``."""
    part = counted.part
    new_ids = words.find(part.words)
    order = np.argsort(new_ids)
    places, targets = np.argsort(order).astype(np.int32), new_ids[order]
    term = SignedRows(1, part.rows, places, new_ids)
    rows = add_rows([term], np.diff(part.rows.offsets)[order], layout, len(words), _workspace(memory))
    bounds = pairwise(np.searchsorted(targets, edges).tolist())
    return [
        Slice(rows.between(start, stop), targets[start:stop] - first)
        for first, (start, stop) in zip(edges, bounds, strict=False)
    ]


def add(layout: Layout, words: int, memory: int, *slices: Slice) -> Slice:
    """The rows of one range of the sum."""
    rows = Rows(band for each in slices for band in each.rows)
    targets = np.concatenate([each.targets for each in slices])
    sizes = np.bincount(targets, np.diff(rows.offsets)).astype(np.int64)
    term = SignedRows(1, rows, targets, np.arange(words, dtype=np.int32))
    return Slice(add_rows([term], sizes, layout, words, _workspace(memory)), np.arange(len(sizes)))
