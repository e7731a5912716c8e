"""What each Unicode character is to the tokeniser, and the kernel that folds them.

The tables fill a page at a time as text needs them: filling all would take a second.
"""

import re
import unicodedata

import numpy as np
from numba import int64, uint64

from nearsay.base.arrays import SLACK, Array, padded
from nearsay.base.jit import inline, kernel
from nearsay.base.simd import peek, poke
from nearsay.text.settings import fold_character

UNKNOWN, LETTER, UNSPACED, MARK, JOINER, OTHER, SPACE, NEWLINE, STOP, FULL_STOP = range(10)
PARAGRAPH_END, DOCUMENT_END, WIDE, REPLACED = range(10, 14)

# Thai, Lao, Myanmar, Khmer, kana and Han.
UNSPACED_SCRIPTS = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
)
_IS_UNSPACED = re.compile(f"[{UNSPACED_SCRIPTS}]").match
_KINDS = {
    **dict.fromkeys("'_\u200c\u200d", JOINER),
    **dict.fromkeys("\n\r", NEWLINE),
    **dict.fromkeys(".!?\u061f\u06d4\u0589", STOP),
    **dict.fromkeys("\u3002\u0964\u0965\u1362", FULL_STOP),
}
_PAGE = 128
_LONGEST_FOLD = 40

KINDS = np.zeros(0x110000, np.uint8)
# For each replaced character: a length, then that many bytes. Untouched pages take no memory.
_FOLDS = np.zeros(0x110000 * _LONGEST_FOLD, np.uint8)


def _kind(character: str) -> int:
    if character in _KINDS:
        return _KINDS[character]
    category = unicodedata.category(character)[0]
    if category in "LN":
        return UNSPACED if _IS_UNSPACED(character) else LETTER
    return MARK if category == "M" else SPACE if character.isspace() else OTHER


def _learn(code: int) -> None:
    character = chr(code)
    folded = fold_character(character)
    if folded != character:
        for part in folded:
            KINDS[ord(part)] = _kind(part)
        entry = bytes([len(folded.encode())]) + folded.encode()
        _FOLDS[code * _LONGEST_FOLD :][: len(entry)] = list(entry)
    KINDS[code] = _kind(character) if folded == character else REPLACED


def byte_kinds(tokenizer: str) -> Array:
    """The kind of each byte. ``WIDE`` starts a character to look up in ``KINDS``."""
    kinds = np.full(256, LETTER, np.uint8)
    if tokenizer == "spaces":
        kinds[list(b" \t\v\f\0")], kinds[list(b"\r\n")] = SPACE, NEWLINE
    elif tokenizer == "given":
        kinds[0] = SPACE
    else:
        kinds[:128], kinds[128:] = [_kind(chr(code)) for code in range(128)], WIDE
    kinds[0xFE], kinds[0xFF] = PARAGRAPH_END, DOCUMENT_END
    return kinds


@inline
def decode(data: Array, at: int) -> tuple[int, int]:
    """The code point and the length of the multi-byte character at ``data[at]``."""
    lead = int64(data[at])
    length = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    code = lead & (0x7F >> length)
    for k in range(1, length):
        code = code << 6 | (data[uint64(at + k)] & 0x3F)
    return code, length


@kernel
def _fold(
    data: Array, at: int, out: Array, to: int, lower: bool, kinds: Array, folds: Array
) -> tuple[int, int, int]:
    """Fold from ``data[at]`` to ``out[to]``, until the end, a full ``out`` or an unknown code."""
    ones = uint64(0x0101010101010101)
    high = ones * uint64(0x80)
    while at < len(data) - SLACK and to < len(out) - _LONGEST_FOLD - SLACK:
        eight = peek(data, at)
        if not eight & high:
            capitals = (eight + ones * uint64(0x3F)) & ~(eight + ones * uint64(0x25)) & high
            poke(out, to, eight | (capitals >> uint64(2) if lower else uint64(0)))
            step = min(8, len(data) - SLACK - at)
            at, to = at + step, to + step
        elif data[at] < 0x80 or data[at] >= 0xFE:
            out[to] = data[at] + 32 * (lower and 65 <= data[at] <= 90)
            at, to = at + 1, to + 1
        else:
            code, length = decode(data, at)
            if kinds[code] == UNKNOWN:
                return at, to, code
            if kinds[code] == REPLACED:
                entry = code * _LONGEST_FOLD
                for k in range(folds[entry]):
                    byte = folds[entry + 1 + k]
                    out[to + k] = byte + 32 * (lower and 65 <= byte <= 90)
                to += folds[entry]
            else:
                poke(out, to, eight)
                to += length
            at += length
    return at, to, 0


def fold(text: bytes, lower: bool) -> Array:
    """UTF-8 text with ``fold_character`` applied and ASCII lowered, followed by ``SLACK`` zeros."""
    data, out = padded(text), np.empty(len(text) + 4096, np.uint8)
    at = to = 0
    while at < len(text):
        at, to, unknown = _fold(data, at, out, to, lower, KINDS, _FOLDS)
        if unknown:
            for code in range(unknown // _PAGE * _PAGE, (unknown // _PAGE + 1) * _PAGE):
                _learn(code)
        elif at < len(text):
            out = np.concatenate([out, out])
    out[to : to + SLACK] = 0
    return out[: to + SLACK]
