"""From blocks of text to a tally, on this machine's threads."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from nearsay.base.workspace import Workspace
from nearsay.corpus.block import Block
from nearsay.methods.contexts import observe_documents
from nearsay.model.settings import Settings
from nearsay.tally.ledger import Ledger, hash_units
from nearsay.tally.occurrences import Occurrences
from nearsay.tally.part import Part
from nearsay.tally.tally import Tally, check_total
from nearsay.text.batch import Batch, batches
from nearsay.text.custom import Tokenizer, apply_tokenizer
from nearsay.text.phrases import join_phrases
from nearsay.text.stream import token_stream
from nearsay.text.tokens import Tokens


@dataclass(frozen=True)
class Job:
    """What turns text into a tally. ``check`` refuses text that would be misread."""

    settings: Settings
    tokenizer: Tokenizer | None
    check: bool

    def tally(self, blocks: Iterable[Block], work: Workspace) -> Tally:
        settings, ready_made = self.settings, 0
        if tokenizer := self.tokenizer:  # On this thread, since a user's function may not be safe on several.
            blocks = (apply_tokenizer(block, tokenizer) for block in blocks)

        def stream() -> Iterator[Tokens]:
            nonlocal ready_made
            for tokens in token_stream(blocks, settings.text, work, self.check):
                ready_made += 0 if tokens.raw or self.tokenizer else len(tokens.ids)
                yield tokens

        tally = Tally(settings.method.layout)
        for batch in batches(stream(), settings.text, settings.unit, settings.method.costs, work):
            found, ledger = self._index(batch, work)
            del batch
            rows = found.rows(settings.method.accumulator(found, work), tally.layout, work)
            tally = tally.plus(
                Tally(tally.layout, (Part(found.words, found.counts, found.uses, rows, ledger),)), work
            )
            del found
        return replace(tally, ready_made=ready_made)

    def _index(self, batch: Batch, work: Workspace) -> tuple[Occurrences, Ledger]:
        context = self.settings.method.context
        batch = join_phrases(batch, self.settings.text)
        bounds = batch.bounds(self.settings.unit)
        hashes = hash_units(batch, bounds, context in ("window", "observations"), work)
        ones = np.ones(len(hashes), np.int64)
        if context == "observations":
            check_total(batch.weights.sum(dtype=np.float64))
            ledger = Ledger.of(hashes, batch.weights, ones)
        else:
            ledger = Ledger.of(hashes, ones, np.diff(bounds))
        if context == "document":
            batch = observe_documents(batch, bounds, hashes)
        return Occurrences.of(batch, work), ledger
