"""Find a text's tokens, and mark where sentences, paragraphs and documents end."""

from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from nearsay.base.arrays import SLACK, Array, padded
from nearsay.base.jit import inline, kernel
from nearsay.base.simd import load, lowest_bit, top_bits
from nearsay.corpus.block import Shape
from nearsay.text import characters as kind
from nearsay.text.characters import WINDOW, Alphabet, alphabet, fold, kind_at, lead_bits, lower_ascii
from nearsay.text.markup import LINK, blank_links, decode_entities, equal_bits
from nearsay.text.terms import emoji_end, ending_end, run_end, term_end
from nearsay.text.vocabulary import Vocabulary

# What ends after a token. Each level implies the ones below it.
NOTHING, SENTENCE, PARAGRAPH, DOCUMENT = range(4)
LEVEL = 3
PUNCTUATED = 4
"""Added to the level, on request, if punctuation follows the token. Training never sees it."""

_BYTES_A_TOKEN = 3  # Prose has 5 to 10. Denser text is split twice, the second time with room for any.
_LINE_AND_BLANK_LINE = {
    "file": (PARAGRAPH, DOCUMENT),
    "records": (PARAGRAPH, PARAGRAPH),
    "wrapped": (NOTHING, PARAGRAPH),
    "tokens": (NOTHING, NOTHING),
}
# What a line holds so far. It is ``CONTINUED`` while only white space has followed the block's start.
CONTINUED, BLANK, FILLED = range(3)


class Edges(NamedTuple):
    """What a block needs from the one before it, and leaves to the one after."""

    lead: int = NOTHING
    """What ends before the first token, and so after the last of the block before."""
    blank_lead: int = NOTHING
    """What also ends there, if the block before stopped in a ``BLANK`` line."""
    line: int = FILLED


@dataclass(frozen=True)
class Tokens:
    """Token ``i`` is ``words[ids[i]]``, and ``breaks[i]`` says what ends after it. A word may repeat."""

    words: Vocabulary
    ids: Array
    breaks: Array
    raw: bool
    """Whether a tokeniser of ours found the words."""
    unfinished: Array
    """For each word, whether it has yet to pass through ``TextSettings.finish``."""
    weights: Array | None = None
    edges: Edges = field(default_factory=Edges)
    icu: str | None = None
    """The version of ICU, if it split any of the text."""


class Spans(NamedTuple):
    """Token ``i`` is ``data[starts[i]:stops[i]]``."""

    data: Array
    starts: Array
    stops: Array
    breaks: Array

    @classmethod
    def empty(cls, data: Array, room: int) -> "Spans":
        return cls(data, np.empty(room, np.uint32), np.empty(room, np.uint32), np.empty(room, np.uint8))

    def take(self, chosen: slice) -> "Spans":
        return Spans(self.data, self.starts[chosen], self.stops[chosen], self.breaks[chosen])

    def texts(self, chosen: Array | slice = slice(None)) -> list[str]:
        data, bounds = (
            self.data.data,
            zip(self.starts[chosen].tolist(), self.stops[chosen].tolist(), strict=True),
        )
        return [str(data[start:stop], "utf-8") for start, stop in bounds]


class _Rules(NamedTuple):
    terms: bool
    by_character: bool
    possessives: bool
    separator: int
    line_end: int
    blank_line: int
    punctuated: int


@inline
def _plain_bits(some: Array) -> int:
    """A bit for each ASCII letter or digit."""
    small = some | 32
    is_letter = (small + (0x80 - ord("a"))) & (small + (0xFF - ord("z")))
    is_digit = (some + (0x80 - ord("0"))) & (some + (0xFF - ord("9")))
    return top_bits(is_letter | is_digit)


@inline
def _below_lowest(bits: int) -> int:
    """The bits below the lowest that is set, or all if none is."""
    return (bits - uint64(1)) & ~bits


@inline
def _plain_words(
    spans: Spans, at: int, count: int, rules: _Rules, letters: Alphabet
) -> tuple[int, int, bool]:
    """Take the tokens in one window that need no rule: only letters, before a separator or a comma and one.

    Returns the place after them, the new count of tokens, and whether it was the window's end that stopped it.
    """
    data, starts, stops, breaks = spans
    some = load(data, at, WINDOW)
    plain, separators = _plain_bits(some) | top_bits(some), equal_bits(some, rules.separator)
    commas = equal_bits(some, ord(",")) & separators >> uint64(1) & plain << uint64(1)
    commas = commas if letters.byte_kinds[ord(",")] != kind.LETTER else uint64(0)
    easy = _below_lowest(~(plain | separators | commas))
    leads = lead_bits(some) & easy
    while leads and kind_at(data, at + lowest_bit(leads), letters)[0] == kind.LETTER:
        leads &= leads - uint64(1)
    easy &= _below_lowest(leads)
    firsts, ends = plain & ~(plain << uint64(1)), ~plain & plain << uint64(1) & easy
    after = at
    while ends:
        count, end = count + 1, lowest_bit(ends)
        has_comma = int64(commas >> uint64(end) & uint64(1))
        starts[uint64(count)], stops[uint64(count)] = at + lowest_bit(firsts), at + end
        breaks[uint64(count)], after = has_comma * rules.punctuated, at + end + 1 + has_comma
        firsts, ends = firsts & (firsts - uint64(1)), ends & (ends - uint64(1))
    return after, count, after > at and easy == ~uint64(0)


@inline
def _word_end(data: Array, at: int, alone: bool, by_character: bool, letters: Alphabet) -> int:
    """Where a token ends that has letters up to ``at``, for all but ``terms``. Saved models depend on this."""
    last_letter = kind.LETTER if by_character else kind.UNSPACED
    while True:
        found, length = kind_at(data, at, letters)
        if found > kind.JOINER or (found != kind.MARK and alone):
            return at
        if found == kind.JOINER:
            if kind_at(data, at + length, letters)[0] > last_letter:
                return at
        elif found == kind.UNSPACED and by_character:
            return at
        at += length


@inline
def _token_end(data: Array, at: int, rules: _Rules, letters: Alphabet) -> int:
    """The end of the token that starts at ``at``, or zero if none does."""
    plain = at + lowest_bit(~_plain_bits(load(data, at, SLACK)))
    found, length = kind_at(data, at, letters)
    if not rules.terms:
        alone = rules.by_character and found == kind.UNSPACED
        starts = found <= kind.UNSPACED
        return _word_end(data, max(plain, at + length), alone, rules.by_character, letters) if starts else 0
    if found == kind.LETTER:
        return term_end(data, at, plain, letters)
    if found == kind.UNSPACED:
        return run_end(data, at, letters)
    if (found == kind.EMOJI) | (found == kind.FLAG_HALF):
        return emoji_end(data, at, letters)
    return ending_end(data, at, letters) if data[uint64(at)] == ord("'") else 0


@inline
def _colour_code_end(data: Array, at: int) -> int:
    """The end of a terminal's colour code, as logs have, whose parameters start at ``at``."""
    while ord("0") <= data[at] <= ord(";"):
        at += 1
    return at + (ord("a") <= data[at] | 32 <= ord("z"))


@inline
def _joined_breaks(first: int, second: int) -> int:
    return max(first & LEVEL, second & LEVEL) | ((first | second) & PUNCTUATED)


@kernel
def _split(spans: Spans, rules: _Rules, letters: Alphabet) -> tuple[int, int, int]:
    """Fill ``spans`` from index 1 on. Returns the count of tokens (-1 if they do not fit) and two ``Edges``."""
    data, starts, stops, breaks = spans
    size, at, count, breaks[0] = len(data) - SLACK, 0, 0, NOTHING
    stop_seen, line, blank_lead = False, CONTINUED, NOTHING
    while at < size:
        if count + WINDOW > len(starts):
            return -1, blank_lead, line
        is_letter = kind_at(data, at, letters)[0] == kind.LETTER
        if is_letter and at + WINDOW < size:
            at, count, goes_on = _plain_words(spans, at, count, rules, letters)
            stop_seen, line = False, FILLED
            if goes_on:
                continue
        start, stop = at, _token_end(data, at, rules, letters)
        if stop:
            is_possessive = data[uint64(stop - 1)] == ord("s") and data[uint64(max(stop - 2, 0))] == ord("'")
            if rules.possessives and is_possessive and stop - start > 2:
                count += 1
                starts[count], stops[count], breaks[count] = start, stop - 2, NOTHING
                start = stop - 2
            count, at, stop_seen, line = count + 1, stop, False, FILLED
            starts[uint64(count)], stops[uint64(count)], breaks[uint64(count)] = start, stop, NOTHING
            after = data[uint64(at)]
            if after == rules.separator:
                at += 1
            elif after == ord("."):  # The dot of an initial ends nothing.
                at += stop - start == 1 and data[uint64(start)] > ord("9")
            elif after == ord("-"):  # Nor does the hyphen of a compound.
                at += kind_at(data, at + 1, letters)[0] <= kind.UNSPACED
            elif rules.terms and letters.byte_kinds[after] == kind.STOP:  # No space would follow it.
                breaks[count] = SENTENCE * (kind_at(data, start, letters)[0] == kind.UNSPACED)
            continue
        found, length = kind_at(data, at, letters)
        at, ends = at + length, NOTHING
        if (found == kind.SPACE) | (found == kind.NEWLINE):
            ends = SENTENCE if stop_seen else NOTHING
            if found == kind.NEWLINE and not (data[start] == ord("\r") and data[at] == ord("\n")):
                ends = max(ends, rules.blank_line if line == BLANK else rules.line_end)
                blank_lead = rules.blank_line if line == CONTINUED else blank_lead
                while line == BLANK and data[uint64(at)] == ord("\n"):  # More blank lines add nothing.
                    at += lowest_bit(~equal_bits(load(data, at, SLACK), ord("\n")))
                line = BLANK
        else:
            line, ends = FILLED, rules.punctuated
            if found == kind.STOP:
                stop_seen = True
            elif data[start] == 27 and data[at] == ord("["):
                at, ends = _colour_code_end(data, at + 1), NOTHING
            elif rules.terms and data[start] == LINK:
                stop_seen = False
                while data[at] == LINK:
                    at += 1
            elif found == kind.FULL_STOP:
                ends = SENTENCE
            elif found >= kind.PARAGRAPH_END:
                ends = PARAGRAPH if found == kind.PARAGRAPH_END else DOCUMENT
        breaks[uint64(count)] = _joined_breaks(breaks[uint64(count)], ends)
    return count, blank_lead, line


@cache
def _rules(tokenizer: str, shape: Shape, punctuation: bool) -> _Rules:
    line_end, blank_line = _LINE_AND_BLANK_LINE[shape]
    return _Rules(
        terms=tokenizer == "terms",
        by_character=tokenizer == "characters",
        possessives=tokenizer in ("words", "characters"),
        separator=0 if tokenizer == "given" else ord(" "),
        line_end=line_end,
        blank_line=blank_line,
        punctuated=PUNCTUATED if punctuation else NOTHING,
    )


def scan(
    text: bytes, shape: Shape, tokenizer: str, lowercase: bool, punctuation: bool = False
) -> tuple[Spans, Edges]:
    """Where the tokens are, once the text is folded and its ASCII lowered."""
    tokenizer = "given" if shape == "tokens" else tokenizer
    rules, letters = _rules(tokenizer, shape, punctuation), alphabet(tokenizer)
    if tokenizer in ("given", "spaces"):
        data = padded(text)
    elif rules.terms:
        data = fold(decode_entities(text), tokenizer)
        blank_links(data, letters)
    else:
        data = fold(text, tokenizer)
        if lowercase:
            lower_ascii(data)
    for room in (len(data) // _BYTES_A_TOKEN + 2 * WINDOW, len(data) + WINDOW):
        spans = Spans.empty(data, room)
        count, blank_lead, line = _split(spans, rules, letters)
        if count >= 0:
            break
    if rules.terms and lowercase:  # Only now, because the rule for dots looks at capitals.
        lower_ascii(data)
    return spans.take(slice(1, count + 1)), Edges(int(spans.breaks[0]), blank_lead, line)
