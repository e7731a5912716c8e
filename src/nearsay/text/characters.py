"""What each Unicode character is to the tokeniser, and the kernels that fold and lower them.

The tables fill as text needs them: filling all would take a second.
"""

import mmap
import re
import unicodedata
from typing import NamedTuple

import numpy as np
from numba import int64, uint8, uint64

from nearsay.base.arrays import SLACK, Array
from nearsay.base.jit import inline, kernel
from nearsay.base.simd import load, lowest_bit, store, top_bits

UNKNOWN, LETTER, UNSPACED, MARK, JOINER, OTHER, EMOJI, FLAG_HALF, MODIFIER, SPACE, NEWLINE = range(11)
STOP, FULL_STOP, PARAGRAPH_END, DOCUMENT_END, WIDE, REPLACED = range(11, 17)

# A letter's traits. Each is the same whether its accents are composed with it or follow it.
CAPITAL, SMALL, DIGIT, VOWEL = 1, 2, 4, 8
CASED = CAPITAL | SMALL
COMPOSES = 16
"""The trait of a character that NFC may move, or join to the one before."""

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
_REPLACEMENTS = {
    **dict.fromkeys("\u2018\u2019\u02bc\u00b4", "'"),
    **dict.fromkeys("\x85\u2028\u2029", "\n"),
    # NFKC would glue the trade mark signs to the word before them, as letters.
    **dict.fromkeys("\u200b\u2120\u2122", " "),
    **{joiner: joiner for joiner in "\u200c\u200d"},
}

# For ``terms`` alone. Python has no table of emoji. Whole blocks keep its versions in agreement.
_TERM_KINDS = {
    UNSPACED: re.compile("[\u3006\u3007]").match,
    FLAG_HALF: re.compile("[\U0001f1e6-\U0001f1ff]").match,
    MODIFIER: re.compile("[\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]").match,
    EMOJI: re.compile(
        "[\u2194-\u2199\u231a\u231b\u23e9-\u23fa\u2600-\u2767\u2795-\u27bf\u2b05-\u2b07\u2b1b\u2b1c\u2b50\u2b55"
        "\U0001f004\U0001f0cf\U0001f170-\U0001f19a\U0001f300-\U0001f64f\U0001f680-\U0001f6ff"
        "\U0001f7e0-\U0001f7ff\U0001f900-\U0001f9ff\U0001fa70-\U0001faff]"
    ).match,
}
_TERM_REPLACEMENTS = {"\u2010": "-", "\u05f3": "'", "\u05f4": '"'}
# Hebrew points and cantillation; Arabic vowel signs, Koranic marks and the stretching tatweel.
_IS_OPTIONAL = re.compile(
    "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\ufb1e\u0610-\u061a\u0640\u064b-\u0652\u0656-\u065f\u0670"
    "\u06d6-\u06dc\u06df-\u06e4\u06e7\u06e8\u06ea-\u06ed]"
).match
_IS_COMPOSING_LETTER = re.compile("[\u1160-\u11ff\U00016d40-\U00016d7f]").match  # Hangul jamo, Kirat Rai.

WINDOW = 64
"""How many bytes the kernels look at together."""
_LONGEST_FOLD = 40
_CODES = 0x110000
TWO_BYTE_CODES = 0x800


class Alphabet(NamedTuple):
    """One tokeniser's view of the characters. Untouched pages of its tables take no memory."""

    byte_kinds: Array
    """The kind of each byte. ``WIDE`` starts a character to look up in ``kinds``."""
    kinds: Array
    traits: Array
    smalls: Array
    """For a capital of two bytes, the small letter of two bytes that it always becomes, or zero."""
    folds: Array
    """``_LONGEST_FOLD`` bytes for each ``REPLACED`` character: a length, then the bytes that replace it."""


def fold_character(character: str, terms: bool = False) -> str:
    """A character in compatibility form (NFKC), with one apostrophe and no invisible marks."""
    if character in _REPLACEMENTS:
        return _REPLACEMENTS[character]
    if terms:
        if _IS_OPTIONAL(character):
            return ""
        if character in _TERM_REPLACEMENTS or _TERM_KINDS[MODIFIER](character):
            return _TERM_REPLACEMENTS.get(character, character)
    if unicodedata.category(character) == "Cf" or "\ufe00" <= character <= "\ufe0f":
        return ""
    folded = unicodedata.normalize("NFKC", character)
    return folded if folded == character else "".join(fold_character(part, terms) for part in folded)


def kind_of(character: str, terms: bool = False) -> int:
    if character in _KINDS:
        return _KINDS[character]
    if terms and (found := [kind for kind, matches in _TERM_KINDS.items() if matches(character)]):
        return found[0]
    category = unicodedata.category(character)[0]
    if category in "LN":
        return UNSPACED if _IS_UNSPACED(character) else LETTER
    return MARK if category == "M" else SPACE if character.isspace() else OTHER


def traits_of(character: str) -> int:
    category = unicodedata.category(character)
    if category[0] == "M" or _IS_COMPOSING_LETTER(character):
        return COMPOSES
    if category == "Nd":
        return DIGIT
    case = CAPITAL if character.lower() != character else SMALL if category == "Ll" else 0
    # An h is silent in the languages that elide.
    is_vowel = case and unicodedata.normalize("NFD", character)[0].lower() in "aeiouyhæœ"
    return case | VOWEL if is_vowel else case


def _learn(character: str, letters: Alphabet, terms: bool) -> None:
    """Threads may learn a character at once: they write the same values, and its kind last."""
    code, folded = ord(character), fold_character(character, terms)
    if folded != character:
        for part in folded:
            _learn(part, letters, terms)
        entry = bytes([len(folded.encode())]) + folded.encode()
        letters.folds[code * _LONGEST_FOLD :][: len(entry)] = list(entry)
        letters.kinds[code] = REPLACED
        return
    small = character.lower()
    if 0x80 <= code < TWO_BYTE_CODES and len(small.encode()) == 2 and character != "Σ":
        letters.smalls[code] = ord(small)
    letters.traits[code] = traits_of(character)
    letters.kinds[code] = kind_of(character, terms)


_alphabets: dict[str, Alphabet] = {}


def alphabet(tokenizer: str) -> Alphabet:
    """``given`` is for tokens between zero bytes. Threads that ask at once get the same, unlike with ``cache``."""
    return _alphabets.get(tokenizer) or _alphabets.setdefault(tokenizer, _new_alphabet(tokenizer))


def _new_alphabet(tokenizer: str) -> Alphabet:
    byte_kinds = np.full(256, LETTER, np.uint8)
    # NumPy would ask for huge pages, of which each touch costs 2 MB.
    kinds, traits, folds = (
        np.frombuffer(mmap.mmap(-1, _CODES * width, access=mmap.ACCESS_COPY), np.uint8)
        for width in (1, 1, _LONGEST_FOLD)
    )
    letters = Alphabet(byte_kinds, kinds, traits, np.zeros(TWO_BYTE_CODES, np.uint16), folds)
    if tokenizer == "spaces":
        byte_kinds[list(b" \t\v\f\0")], byte_kinds[list(b"\r\n")] = SPACE, NEWLINE
    elif tokenizer == "given":
        byte_kinds[0] = SPACE
    else:
        for code in range(128):
            _learn(chr(code), letters, terms=False)
        byte_kinds[:128], byte_kinds[128:] = kinds[:128], WIDE
        kinds[0x4E00:0xA000], kinds[0xAC00:0xD7A4] = UNSPACED, LETTER  # Han and Hangul: many, and all alike.
    byte_kinds[0xFE], byte_kinds[0xFF] = PARAGRAPH_END, DOCUMENT_END
    return letters


@inline
def decode(data: Array, at: int) -> tuple[int, int]:
    """The code point and the length of the character at ``data[at]``, which is no end marker."""
    lead = int64(data[uint64(at)])
    if lead < 0x80:
        return lead, 1
    second = int64(data[uint64(at + 1)] & 0x3F)
    if lead < 0xE0:
        return (lead & 0x1F) << 6 | second, 2
    rest = second << 6 | int64(data[uint64(at + 2)] & 0x3F)
    if lead < 0xF0:
        return (lead & 0x0F) << 12 | rest, 3
    return (lead & 0x07) << 18 | rest << 6 | int64(data[uint64(at + 3)] & 0x3F), 4


@inline
def kind_at(data: Array, at: int, letters: Alphabet) -> tuple[int, int]:
    """The kind and the length of the character at ``data[at]``."""
    found = letters.byte_kinds[data[uint64(at)]]
    if found != WIDE:
        return found, 1
    code, length = decode(data, at)
    return letters.kinds[uint64(code)], length


@inline
def traits_at(data: Array, at: int, letters: Alphabet) -> int:
    return letters.traits[uint64(decode(data, at)[0])] if data[uint64(at)] < 0xFE else uint8(0)


@inline
def lead_bits(some: Array) -> int:
    """A bit for each byte that starts a character of several, or is an end marker."""
    return top_bits(some) & top_bits(some << 1)


@inline
def _is_kept(data: Array, at: int, letters: Alphabet) -> bool:
    found = kind_at(data, at, letters)[0]
    return (found != UNKNOWN) & (found != REPLACED)


@kernel
def _fold(data: Array, at: int, out: Array, to: int, letters: Alphabet) -> tuple[int, int, int]:
    """Fold from ``data[at]`` to ``out[to]``, until the end, a full ``out`` or an unknown code."""
    while at < len(data) and to < len(out) - WINDOW - _LONGEST_FOLD - SLACK:
        if at + WINDOW <= len(data):
            some = load(data, at, WINDOW)
            store(out, to, some)
            leads = lead_bits(some)
            while leads and _is_kept(data, at + lowest_bit(leads), letters):
                leads &= leads - uint64(1)
            kept = lowest_bit(leads) if leads else WINDOW
        else:
            out[to] = data[at]
            kept = int(data[at] < 0xC0 or _is_kept(data, at, letters))
        if kept:
            at, to = at + kept, to + kept
            continue
        code, length = decode(data, at)
        if letters.kinds[code] == UNKNOWN:
            return at, to, code
        store(out, to, load(letters.folds, code * _LONGEST_FOLD + 1, _LONGEST_FOLD))
        at, to = at + length, to + letters.folds[code * _LONGEST_FOLD]
    return at, to, 0


def fold(text: bytes, tokenizer: str) -> Array:
    """UTF-8 text with ``fold_character`` applied, followed by ``SLACK`` zeros."""
    data, out, letters = (
        np.frombuffer(text, np.uint8),
        np.empty(len(text) + 512, np.uint8),
        alphabet(tokenizer),
    )
    at = to = 0
    while at < len(text):
        at, to, unknown = _fold(data, at, out, to, letters)
        if unknown:
            _learn(chr(unknown), letters, tokenizer == "terms")
        elif at < len(text):
            out = np.concatenate([out, out])
    out[to : to + SLACK] = 0
    return out[: to + SLACK]


@kernel
def lower_ascii(data: Array) -> None:
    for at in range(len(data)):
        data[at] |= uint8(uint8(data[at] - uint8(65)) < 26) << 5
