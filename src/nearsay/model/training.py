"""From blocks of text to a tally, on this machine's threads."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from nearsay.base.workspace import Workspace
from nearsay.corpus.block import Block
from nearsay.model.settings import Settings
from nearsay.tally.tally import Tally
from nearsay.text.batch import batches
from nearsay.text.custom import Tokenizer, apply_tokenizer, whole_paragraphs
from nearsay.text.phrases import join_phrases
from nearsay.text.stream import noting_icu, token_stream

_WORKING_BYTES = 120 << 20
"""For the kernels, the blocks on their way, and the smallest batch worth counting."""


@dataclass(frozen=True)
class Job:
    """What turns text into a tally. ``check`` refuses text that would be misread."""

    settings: Settings
    tokenizer: Tokenizer | None
    check: bool

    def tally(self, blocks: Iterable[Block], work: Workspace) -> Tally:
        settings = self.settings
        work.claim(_WORKING_BYTES, "Counting, before the words and their vectors,")
        if tokenizer := self.tokenizer:  # On this thread, since a user's function may not be safe on several.
            blocks = (apply_tokenizer(block, tokenizer) for block in whole_paragraphs(blocks))
        if settings.text.items == "text":
            blocks = map(Block.with_items_as_text, blocks)
        icu: set[str] = set()
        stream = noting_icu(token_stream(blocks, settings.text, work, self.check), icu)
        method = settings.method
        whole_units = batches(stream, settings.text, method.kind.unit, method.costs, work)
        tally = method.tally(map(partial(join_phrases, settings=settings.text), whole_units), work)
        return replace(tally, icu=frozenset(icu))
