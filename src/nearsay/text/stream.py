"""Tokenise blocks on all threads, for training and for work that needs each text's own tokens."""

import sys
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from nearsay.base.arrays import Array
from nearsay.base.errors import InputError
from nearsay.base.workspace import Workspace
from nearsay.corpus.block import BLOCK_BYTES, END_DOCUMENT, Block
from nearsay.text.batch import Batch, Collector
from nearsay.text.settings import TextSettings
from nearsay.text.tokens import DOCUMENT, Tokens, refuse_unspaced, tokenize


def token_stream(
    blocks: Iterable[Block], settings: TextSettings, work: Workspace, check: bool
) -> Iterator[Tokens]:
    """Each block's tokens. With ``check``, text that has no spaces between its words is refused."""

    def split(block: Block) -> Tokens:
        tokens = tokenize(block, settings)
        if check and settings.tokenizer == "words":
            refuse_unspaced(block, tokens)
        return tokens

    last = None
    for tokens in work.map(split, blocks):
        if last:
            last.breaks[-1] = max(last.breaks[-1], tokens.lead)
        if len(tokens.ids):
            yield from [last] if last else []
            last = tokens
    yield from [last] if last else []


def whole(stream: Iterable[Tokens], settings: TextSettings) -> Batch:
    """All the tokens as one batch, with no paragraph cut."""
    collector = Collector(settings, Workspace())
    for tokens in stream:
        collector.add(tokens)
    return collector.finish()


def aligned(
    texts: Iterable[str],
    settings: TextSettings,
    work: Workspace,
    name: str = "the input",
    check: bool = False,
) -> Batch:
    """A batch with one document for each text, even an empty one: each ends with one extra token."""

    def blocks() -> Iterator[Block]:
        datas, size = [], 0
        for number, text in enumerate(texts, 1):
            if not isinstance(text, str):
                raise InputError(f"Text {number} of {name} must be a string, not {text!r:.60}.")
            datas.append(text.encode(errors="replace") + _CLOSING)
            if (size := size + len(text)) >= BLOCK_BYTES // 4:
                yield Block(b"".join(datas), "records", ((sys.maxsize, name),))
                datas, size = [], 0
        yield Block(b"".join(datas), "records", ((sys.maxsize, name),))

    return whole(token_stream(blocks(), settings, work, check), settings)


_CLOSING = b"\n0" + END_DOCUMENT


def documents_of(batch: Batch) -> tuple[Array, Array]:
    """The ids in an ``aligned`` batch without the extra tokens, and where each text starts."""
    bounds = batch.bounds(DOCUMENT)
    return batch.ids[batch.breaks < DOCUMENT], bounds - np.arange(len(bounds))


def token_lists(texts: Iterable[str], settings: TextSettings) -> list[list[str]]:
    batch = aligned(texts, settings, Workspace())
    words, (ids, bounds) = batch.words.to_list(), documents_of(batch)
    tokens = [words[i] for i in ids.tolist()]
    return [tokens[start:stop] for start, stop in pairwise(bounds.tolist())]
