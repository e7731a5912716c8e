"""Split a block into tokens, and mark where sentences, paragraphs and documents end."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np
from numba import uint64

from nearsay.base.arrays import SLACK, Array, padded
from nearsay.base.errors import InputError
from nearsay.base.jit import inline, kernel
from nearsay.corpus.block import MAX_TOKEN_BYTES, Block
from nearsay.text import characters as kind
from nearsay.text.characters import decode
from nearsay.text.settings import TextSettings
from nearsay.text.vocabulary import Interner, Vocabulary, hash_spans

# What ends after a token. Each level implies the ones below it.
NOTHING, SENTENCE, PARAGRAPH, DOCUMENT = range(4)

_LINE_AND_BLANK_LINE = {
    "file": (PARAGRAPH, DOCUMENT),
    "records": (PARAGRAPH, PARAGRAPH),
    "wrapped": (NOTHING, PARAGRAPH),
    "tokens": (NOTHING, NOTHING),
}
_byte_kinds = cache(kind.byte_kinds)


@dataclass(frozen=True)
class Tokens:
    """Token ``i`` is ``words[ids[i]]``, and ``breaks[i]`` says what ends after it."""

    words: Vocabulary
    ids: Array
    breaks: Array
    raw: bool
    """Whether the words have yet to pass through ``TextSettings.finish``."""
    weights: Array | None = None
    lead: int = NOTHING
    """What ends before the first token, and so after the last of the block before."""


@inline
def _kind_at(data: Array, at: int, byte_kinds: Array, kinds: Array) -> tuple[int, int]:
    found = byte_kinds[data[uint64(at)]]
    if found != kind.WIDE:
        return found, 1
    code, length = decode(data, at)
    return kinds[uint64(code)], length


@kernel
def _split(
    data: Array, byte_kinds: Array, kinds: Array, by_character: bool, possessives: bool,
    line_end: int, blank_line: int, starts: Array, stops: Array, breaks: Array,
) -> int:  # fmt: skip
    """Fill ``starts``, ``stops`` and ``breaks`` from index 1 on, and return the count of tokens."""
    last_letter = kind.LETTER if by_character else kind.UNSPACED
    size, at, count, breaks[0] = len(data) - SLACK, 0, 0, NOTHING
    stop_seen = line_is_blank = False
    while at < size:
        found, length = _kind_at(data, at, byte_kinds, kinds)
        start, at = at, at + length
        if found <= kind.UNSPACED:
            alone = found > last_letter
            while True:
                while not alone and byte_kinds[data[uint64(at)]] == kind.LETTER:
                    at += 1
                found, length = _kind_at(data, at, byte_kinds, kinds)
                if found > kind.JOINER or (found != kind.MARK and alone):
                    break
                if found == kind.JOINER:
                    found = _kind_at(data, at + length, byte_kinds, kinds)[0]
                    if found > last_letter:
                        break
                elif found == kind.UNSPACED and by_character:
                    break
                at += length
            if possessives and at - start > 2 and data[uint64(at - 2)] == 39 and data[uint64(at - 1)] == 115:
                count += 1
                starts[count], stops[count], breaks[count] = start, at - 2, NOTHING
                start = at - 2
            count += 1
            starts[uint64(count)], stops[uint64(count)], breaks[uint64(count)] = start, at, NOTHING
            stop_seen = line_is_blank = False
            # Two shortcuts: the usual single space, and the dot of an initial, which ends nothing.
            after = data[uint64(at)]
            at += after == 32 or (after == 46 and at - start == 1 and data[uint64(start)] > 57)
            continue
        ends = NOTHING
        if found == kind.SPACE or found == kind.NEWLINE:
            ends = SENTENCE if stop_seen else NOTHING
            if found == kind.NEWLINE and not (data[start] == 13 and data[at] == 10):
                ends = max(ends, blank_line if line_is_blank else line_end)
                line_is_blank = True
        else:
            line_is_blank = False
            if found == kind.STOP:
                stop_seen = True
            elif data[start] == 27 and data[at] == 91:  # A terminal's colour code, as logs have.
                at += 1
                while 48 <= data[at] <= 59:
                    at += 1
                at += 97 <= data[at] | 32 <= 122
            elif found == kind.FULL_STOP:
                ends = SENTENCE
            elif found >= kind.PARAGRAPH_END:
                ends = PARAGRAPH if found == kind.PARAGRAPH_END else DOCUMENT
        breaks[count] = max(breaks[count], ends)
    return count


def tokenize(block: Block, settings: TextSettings) -> Tokens:
    """The tokens of a block, numbered in a vocabulary of its own."""
    tokenizer = "given" if block.shape == "tokens" else settings.tokenizer
    raw = tokenizer not in ("given", "spaces")
    data = kind.fold(block.data, settings.lowercase) if raw else padded(block.data)
    most = len(data) * 2 // 3 + 2
    starts, stops, breaks = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most, np.uint8)
    rules = (_byte_kinds(tokenizer), kind.KINDS, tokenizer == "characters", raw)
    found = slice(1, 1 + _split(data, *rules, *_LINE_AND_BLANK_LINE[block.shape], starts, stops, breaks))
    starts, stops = starts[found], stops[found]
    interner = Interner(min(len(starts), 1 << 16))
    ids = interner.add_spans(data, starts, stops, hash_spans(data, starts, stops))
    sizes = np.diff(interner.words.offsets) - 1
    if sizes.max(initial=0) > MAX_TOKEN_BYTES:
        start = starts[np.argmax(stops - starts)]
        sample = data[start : start + 20].tobytes().decode(errors="ignore")
        raise InputError(
            f'{block.origin(start)} holds a token longer than the limit of {MAX_TOKEN_BYTES:,} bytes ("{sample}…"). '
            "Remove it, or for text with no spaces pass --tokenizer characters."
        )
    return Tokens(interner.words, ids, breaks[found].copy(), raw, block.weights, int(breaks[0]))


# Words of segmented text are shorter than this. Katakana and Thai spell sounds, so theirs run longer.
_CLAUSE = re.compile(f"[\u3040-\u309f\u3400-\u9fff]{{6}}|[{kind.UNSPACED_SCRIPTS}]{{18}}")


def refuse_unspaced(block: Block, tokens: Tokens) -> None:
    """Refuse a file in which a fifth of the tokens are whole clauses, as in Chinese or Japanese."""
    words = tokens.words
    if not tokens.raw or not len(words):
        return
    leads = words.blob[words.offsets[:-1]]
    suspects = np.flatnonzero((leads >= 0xE0) & (np.diff(words.offsets) > 18))
    clauses = [bool(_CLAUSE.search(word)) for word in words.take(suspects).to_list()]
    if not any(clauses):
        return
    is_clause = np.zeros(len(words), bool)
    is_clause[suspects[clauses]] = True
    if is_clause[tokens.ids].sum() > max(len(tokens.ids) / 5, 4):
        [sample] = words.take(suspects[clauses][:1]).to_list()
        raise InputError(
            f"{block.origin(block.data.find(sample.encode()))} has no spaces between its words "
            f'("{sample[:20]}"), so whole clauses would be learned as words. Pass --tokenizer characters, '
            "or segment it: --tokenizer spaces reads the result, and Python takes tokenizer=function."
        )
