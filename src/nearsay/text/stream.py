"""Tokenise blocks on all threads."""

from collections.abc import Iterable, Iterator

import numpy as np

from nearsay.base.errors import InputError
from nearsay.base.workspace import Workspace
from nearsay.corpus.block import MAX_TOKEN_BYTES, Block
from nearsay.text.characters import alphabet
from nearsay.text.numbering import finish_plain_words, number
from nearsay.text.settings import TextSettings
from nearsay.text.tokens import BLANK, CONTINUED, FILLED, LEVEL, PUNCTUATED, SENTENCE, Tokens, scan
from nearsay.text.unspaced import icu_version, refuse_unspaced, split_unspaced


def tokenize(block: Block, settings: TextSettings, punctuation: bool = False) -> Tokens:
    """The tokens of a block, numbered in a vocabulary of its own. ``punctuation`` marks ``PUNCTUATED``."""
    raw = block.shape != "tokens" and settings.normalizes
    spans, edges = scan(block.data, block.shape, settings.tokenizer, settings.lowercase, punctuation)
    icu = None
    if raw and settings.tokenizer == "terms" and (split := split_unspaced(spans)):
        spans, icu = split, icu_version()
    words, ids = number(spans)
    if np.diff(words.offsets).max(initial=0) > MAX_TOKEN_BYTES + 1:
        start = int(spans.starts[np.argmax(spans.stops - spans.starts)])
        sample = spans.data[start : start + 20].tobytes().decode(errors="ignore")
        raise InputError(
            f'{block.origin(start)} holds a token longer than the limit of {MAX_TOKEN_BYTES:,} bytes ("{sample}…"). '
            "Remove it, or put spaces in it."
        )
    if raw and settings.lemmatize is None:
        unfinished = finish_plain_words(words, alphabet(settings.tokenizer), settings.lowercase)
    else:
        unfinished = np.full(len(words), raw)
    return Tokens(words, ids, spans.breaks.copy(), raw, unfinished, block.weights, edges, icu)


def token_stream(
    blocks: Iterable[Block], settings: TextSettings, work: Workspace, check: bool, punctuation: bool = False
) -> Iterator[Tokens]:
    """Each block's tokens. With ``check``, ``words`` refuses text that has no spaces between its words.

    With ``punctuation``, a sentence also ends at any punctuation but the hyphen of a compound and the
    dot of an initial. Without it, listed phrases leave marks that ``join_phrases`` must take away.
    """
    marks = punctuation or (settings.tokenizer == "terms" and bool(settings.phrases))

    def split(block: Block) -> Tokens:
        tokens = tokenize(block, settings, marks)
        if check and settings.tokenizer == "words":
            refuse_unspaced(block, tokens)
        return tokens

    for tokens in _across_edges(work.map(split, blocks)):
        if punctuation:
            np.maximum(
                tokens.breaks & LEVEL, (tokens.breaks >= PUNCTUATED) * np.uint8(SENTENCE), out=tokens.breaks
            )
        yield tokens


def noting_icu(stream: Iterable[Tokens], versions: set[str]) -> Iterator[Tokens]:
    """The same stream. ``versions`` gains that of ICU, if it split any of the text."""
    for tokens in stream:
        if tokens.icu:
            versions.add(tokens.icu)
        yield tokens


def _across_edges(stream: Iterable[Tokens]) -> Iterator[Tokens]:
    """The blocks that have tokens, each with what ends after its last, which later blocks may say."""
    last, line = None, FILLED
    for tokens in stream:
        lead, blank_lead, last_line = tokens.edges
        if last:
            end = int(last.breaks[-1])
            level = max(end & LEVEL, lead & LEVEL, blank_lead if line == BLANK else 0)
            last.breaks[-1] = level | (end | lead) & PUNCTUATED
        if last_line != CONTINUED:
            line = last_line
        if len(tokens.ids):
            if last:
                yield last
            last = tokens
    if last:
        yield last
