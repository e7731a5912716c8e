"""Find the pairs of words whose spellings differ by a common rule, such as ``-y`` to ``-ies`` or ``un-`` to nothing.

This looks at letters alone, in any script. ``forms.py`` asks the vectors which of the pairs are real.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nearsay.base.arrays import Array, offsets_of
from nearsay.base.keys import RESERVED

Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""``map``, or a workspace's, which uses threads."""

SHORTEST_STEM, LONGEST_AFFIX, LONGEST_WORD = 3, 6, 40
FEWEST_PAIRS = 15
HEADS = 4
"""A word is paired with this many of the others on its stem: the bare stem, then the most frequent."""

_ACCENT = re.compile("[\u0300-\u036f]")
_HAN = re.compile("[\u3400-\u9fff]")
_ID = re.compile(rf"\0[^\0\d{RESERVED}]*+[^\0]++")
_BASE = np.uint64(0x9E3779B97F4A7C15)


class Rule(NamedTuple):
    """Two words share a stem, and one has the affix ``first`` where the other has ``second``."""

    is_prefix: bool
    first: str
    second: str


class Pairs(NamedTuple):
    """For each pair: the rows of its words, its rule's number, and how many letters its stem has."""

    first: Array
    second: Array
    rule: Array
    stem: Array

    def take(self, which: Array) -> "Pairs":
        return Pairs(*(each[which] for each in self))


def letters_of(words: Iterable[object]) -> list[str]:
    """Each word with its syllable blocks taken apart and its accents off. An id, or a word with a digit, has none.

    A Han character says as much as a stem, so it stands for that many letters.
    """
    text = "".join(["\0" + word if isinstance(word, str) and "\0" not in word else "\0" for word in words])
    letters = _ACCENT.sub("", unicodedata.normalize("NFD", _ID.sub("\0", text)))
    return _HAN.sub(r"\g<0>" * SHORTEST_STEM, letters).split("\0")[1:]


def rule_pairs(spellings: list[str], mapper: Mapper = map) -> tuple[Pairs, list[Rule]]:
    """The pairs that follow a rule, and the rules. ``spellings`` are from ``letters_of``, frequent words first."""
    letters = np.frombuffer("".join(spellings).encode("utf-32-le", "surrogatepass"), "<u4")
    sizes = np.fromiter(map(len, spellings), np.int64, len(spellings))
    offsets = offsets_of(sizes)

    def at_one_end(is_prefix: bool) -> Pairs:
        if is_prefix:
            return _pairs(_cuts(letters[::-1], len(letters) - offsets[1:], sizes), with_equals=False)
        return _pairs(_cuts(letters, offsets[:-1], sizes), with_equals=True)

    rules: list[Rule] = []
    found = []
    for is_prefix, pairs in zip((False, True), mapper(at_one_end, (False, True)), strict=True):
        found.append(pairs._replace(rule=pairs.rule + len(rules)))
        examples = pairs.take(np.flatnonzero(np.diff(pairs.rule, prepend=-1)))
        for first, second, _, stem in zip(*(each.tolist() for each in examples), strict=True):
            affix = slice(None, -stem) if is_prefix else slice(stem, None)
            rules.append(Rule(is_prefix, spellings[first][affix], spellings[second][affix]))
    return Pairs(*map(np.concatenate, zip(*found, strict=True))), rules


class _Cuts(NamedTuple):
    """Ways to cut a word into a stem and an ending. Those on one stem are a run, with its heads first.

    ``ending`` is a number for each distinct ending, and ``opening`` is its first letter, or zero.
    """

    word: Array
    stem: Array
    ending: Array
    opening: Array
    starts_run: Array


def _cuts(letters: Array, starts: Array, sizes: Array) -> _Cuts:
    """Word ``i`` is ``letters[starts[i]:][:sizes[i]]``. Only the cuts that may be in a pair are kept."""
    # Stems and endings are hashed as polynomials. Each cut sorts as one number: stem, ending or none, word, size.
    word_bits = len(sizes).bit_length()
    words = np.flatnonzero(sizes <= LONGEST_WORD)
    hashes, keys = np.zeros(len(words), np.uint64), []
    for stem in range(1, LONGEST_WORD + 1):
        going = sizes[words] >= stem
        words = words[going]
        hashes = (hashes[going] + letters[starts[words] + stem - 1] + _BASE) * _BASE
        if stem >= SHORTEST_STEM:
            rest = sizes[words] - stem
            short = np.flatnonzero(rest <= LONGEST_AFFIX)
            low = np.minimum(rest[short], 1) << word_bits + 3 | words[short] << 3 | rest[short]
            keys.append(hashes[short] >> word_bits + 4 << word_bits + 4 | low.astype(np.uint64))
    key = np.concatenate(keys)
    key.sort()
    key = key[_has_company(key >> word_bits + 4)]
    word, rest = (key >> 3 & (1 << word_bits) - 1).astype(np.int32), (key & 7).astype(np.int8)

    endings = np.zeros((LONGEST_AFFIX + 1, len(sizes)), np.uint64)
    for size in range(1, LONGEST_AFFIX + 1):
        long = np.flatnonzero(sizes >= size)
        endings[size, long] = (endings[size - 1, long] + letters[starts[long] + sizes[long] - size]) * _BASE
    order, ending = _common(endings[rest, word] >> 32, FEWEST_PAIRS)
    numbers = np.full(len(key), -1, np.int32)
    numbers[order] = ending
    kept = np.flatnonzero(numbers >= 0)
    word, rest, stems = word[kept], rest[kept], key[kept] >> word_bits + 4
    stem_sizes = (sizes[word] - rest).astype(np.int8)
    opening = np.where(rest > 0, letters.take(starts[word] + stem_sizes, mode="clip"), 0)
    return _Cuts(word, stem_sizes, numbers[kept], opening, np.diff(stems, prepend=~stems[:1]) != 0)


def _has_company(rising: Array) -> Array:
    """Whether each value equals one beside it."""
    same = np.zeros(len(rising) + 1, bool)
    same[1:-1] = rising[1:] == rising[:-1]
    return same[1:] | same[:-1]


def _common(values: Array, least: int) -> tuple[Array, Array]:
    """Where those 32-bit values stand that occur ``least`` times, in order of value, and a number for each value."""
    keys = values.astype(np.uint64) << 32 | np.arange(len(values), dtype=np.uint64)
    keys.sort()
    runs = np.diff(np.flatnonzero(np.diff(keys >> 32, prepend=~keys[:1], append=~keys[-1:])))
    places = keys[np.repeat(runs >= least, runs)].astype(np.uint32)
    return places, np.arange(np.count_nonzero(runs >= least), dtype=np.int32).repeat(runs[runs >= least])


def _pairs(cuts: _Cuts, with_equals: bool) -> Pairs:
    """In order of rule. ``with_equals`` also pairs the words that differ only in their accents."""
    places = np.arange(len(cuts.word), dtype=np.int32)
    heads = np.maximum.accumulate(np.where(cuts.starts_run, places, 0))
    firsts, seconds = [], []
    for _ in range(HEADS):
        later = places > heads
        places, heads = places[later], heads[later]
        # If the endings open alike, the pair is found again on a longer stem.
        differ = cuts.opening[places] != cuts.opening[heads]
        if with_equals:
            differ |= cuts.opening[places] == 0
        one, other = places[differ], heads[differ]
        in_order = cuts.ending[one] < cuts.ending[other]
        firsts.append(np.where(in_order, one, other))
        seconds.append(np.where(in_order, other, one))
        heads = heads + 1
    first, second = np.concatenate(firsts), np.concatenate(seconds)
    both = cuts.ending[first].astype(np.uint64) * (int(cuts.ending.max(initial=0)) + 1)
    kept, rule = _common((both + cuts.ending[second].astype(np.uint64)) & 0xFFFFFFFF, FEWEST_PAIRS)
    first, second = first[kept], second[kept]
    return Pairs(cuts.word[first], cuts.word[second], rule, cuts.stem[first])
