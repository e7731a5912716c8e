"""From a corpus to a tally on a Dask cluster, with the code that one machine uses."""

import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack
from dataclasses import replace
from functools import partial, reduce
from itertools import chain
from typing import Any

from nearsay.base.errors import NearsayError, NearsayWarning
from nearsay.base.extras import require
from nearsay.base.workspace import Workspace
from nearsay.corpus.block import END_DOCUMENT, Block
from nearsay.corpus.source import Corpus
from nearsay.corpus.summary import Summary
from nearsay.model.training import Job
from nearsay.tally.tally import Tally

_SMALLEST_SHARD, _LARGEST_SHARD = 1 << 16, 1 << 27
_STREAMED_SHARD = 1 << 25
_FAN_IN = 8

Result = tuple[Tally, list[Any], list[Summary]]
"""A tally, the warnings that reading its text drew, and what was read."""


def _tally(job: Job, shard: Corpus | list[Block], memory: int) -> Result:
    work = Workspace(1, memory)
    if isinstance(shard, Corpus):  # Dask may run a task twice.
        shard = replace(shard, summary=Summary())
    with warnings.catch_warnings(record=True, action="always", category=NearsayWarning) as caught:
        tally = job.tally(shard.blocks(work) if isinstance(shard, Corpus) else shard, work)
    read = [shard.summary] if isinstance(shard, Corpus) else []
    return tally.settled(work), [each.message for each in caught or ()], read


def _add(memory: int, *results: Result) -> Result:
    work = Workspace(1, memory)
    tallies, drawn, read = zip(*results, strict=True)
    total = reduce(lambda a, b: a.plus(b, work), tallies)
    return total.settled(work), list(chain(*drawn)), list(chain(*read))


def _shards(corpus: Corpus, slots: int) -> Iterator[Corpus | list[Block]]:
    """Files go to the workers by name. What only this process can read goes as blocks."""
    if not corpus.can_shard:
        blocks, size = [], 0
        for block in corpus.blocks(Workspace(1)):
            blocks.append(block)
            if (size := size + len(block.data)) >= _STREAMED_SHARD and (
                end := block.data.rfind(END_DOCUMENT) + 1
            ):
                # A shard must end with a whole document. Only text is ever cut inside one.
                yield [*blocks[:-1], replace(block, data=block.data[:end])]
                blocks, size = [replace(block, data=block.data[end:], weights=None)], 0
        yield blocks
        return
    yield from corpus.shards(min(max((corpus.size or 0) // (2 * slots), _SMALLEST_SHARD), _LARGEST_SHARD))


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
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise NearsayError(
                "The cluster has had no workers for a minute. Start some with: dask worker"
            ) from None
        threads = client.nthreads()
        limits = [
            each["memory_limit"] // each["nthreads"] for each in client.scheduler_info()["workers"].values()
        ]
        memory = min([work.memory, *(limit // 2 for limit in limits if limit)])
        submit = partial(client.submit, pure=False)
        levels: list[list[Any]] = [[]]
        running, done = distributed.as_completed(loop=client.loop), 0

        def wait(most: int, total: int | None) -> None:
            nonlocal done
            while running.count() > most:
                if (future := next(running)).status == "error":
                    future.result()
                done += 1
                work.progress("Shards", done, total)

        try:
            for shard in _shards(corpus, sum(threads.values())):
                levels[0].append(submit(partial(_tally, job, shard, memory)))
                running.add(levels[0][-1])
                for depth, level in enumerate(levels):  # Sum as a tree, while later shards still run.
                    if len(level) == _FAN_IN:
                        levels += [[]] * (depth + 1 == len(levels))
                        levels[depth + 1].append(submit(_add, memory, *level))
                        level.clear()
                wait(2 * sum(threads.values()), None)
            total = submit(_add, memory, *(future for level in levels for future in level))
            wait(0, done + running.count())
            tally, drawn, read = total.result()
        except distributed.KilledWorker as error:
            raise NearsayError(
                f"Workers died again and again on one shard. Give them more memory. {error}"
            ) from None
        except CancelledError as error:
            raise NearsayError(f"The cluster dropped the work, and the model is unchanged. {error}") from None
    for summary in read:
        corpus.summary.add(summary)
    for warning in {str(each): each for each in drawn}.values():
        warnings.warn(warning, stacklevel=2)
    return tally
