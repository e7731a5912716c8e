"""Guess the vector of an unknown word from its other forms, a word one slip away, or its parts."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nearsay.base.arrays import Array, unit
from nearsay.base.keys import Key
from nearsay.vectors.affixes import LONGEST_WORD, letters_of
from nearsay.vectors.forms import Forms, are_forms, forms_of
from nearsay.vectors.table import Table

# Checked by hiding words of English Wikipedia and of German novels, and comparing each guess with the truth.
LEAST_CHANCE, LEAST_CHANCE_AMONG_FEW = 0.98, 0.8
"""Among many rules some fit any word by accident, as *pantry* fits *pants*, so each must be surer."""
SHORTEST_PART, FEW_RULES = 4, 50
SHORTEST_FOR_SLIP = {"swap": 5, "double": 5, "gap": 7, "wrong": 8}
"""In a shorter word, such a difference more often makes another word, as *pantry* is to *pastry*."""
LEAD = 10
"""A word that may have been meant must be this many times as frequent as any unrelated one."""
_OFFSET_PAIRS = 200


class Guess(NamedTuple):
    """A unit vector, and the known words that it was made from."""

    vector: Array
    grounds: list[Key]


def guess(table: Table, word: str) -> Guess | None:
    """None if there is no good ground."""
    [spelling] = letters_of([word])
    if not 0 < len(spelling) <= LONGEST_WORD:
        return None
    forms = forms_of(table)
    for ground in (_from_accents, _from_forms, _from_slip, _from_parts, _from_stem):
        if (found := ground(table, forms, spelling)) and found.vector.any():
            return found
    return None


def _from_accents(table: Table, forms: Forms, spelling: str) -> Guess | None:
    row = forms.rows.get(spelling)
    return None if row is None else _sum_of(table, [row])


def _from_forms(table: Table, forms: Forms, spelling: str) -> Guess | None:
    """The sum of its likely relatives, each moved by the offset of its rule."""
    least = LEAST_CHANCE if len(forms.rules) > FEW_RULES else LEAST_CHANCE_AMONG_FEW
    relatives = sorted(each for each in forms.relatives(spelling) if each.chance >= least)
    if not relatives:
        return None
    vector = np.zeros(table.matrix.shape[1], np.float32)
    for row, chance, rule, is_first in relatives:
        start = np.searchsorted(forms.pairs.rule, rule)
        own = start + np.flatnonzero(forms.pairs.rule[start : start + _OFFSET_PAIRS] == rule)
        pairs, weights = forms.pairs.take(own), forms.chances[own]
        offset = weights @ (table.units(pairs.first) - table.units(pairs.second)) / (weights.sum() + 1)
        vector += chance * (table.units(np.array([row]))[0] + (offset if is_first else -offset))
    return Guess(unit(vector), list(dict.fromkeys(table.keys[each.row] for each in relatives)))


def _slips(spelling: str, alphabet: list[str]) -> Iterator[tuple[str, str]]:
    """Each spelling that one slip would turn into this one, after the kind of slip."""
    for at in range(len(spelling) + 1):
        before, after = spelling[:at], spelling[at:]
        yield "swap", before + after[1:2] + after[:1] + after[2:]
        yield "double" if before[-1:] == after[:1] else "gap", before + after[1:]
        for letter in alphabet if at else ():  # The first letter is seldom the wrong one.
            yield "double" if letter == before[-1] else "gap", before + letter + after
            yield "wrong", before + letter + after[1:]


def _from_slip(table: Table, forms: Forms, spelling: str) -> Guess | None:
    """The most frequent word under the likeliest kind of slip, unless an unrelated word rivals it."""
    meant: dict[str, set[int]] = {kind: set() for kind in SHORTEST_FOR_SLIP}
    for kind, other in _slips(spelling, forms.alphabet):
        if len(spelling) >= SHORTEST_FOR_SLIP[kind] and other in forms.rows:
            meant[kind].add(forms.rows[other])
    rows = np.array(sorted(next(filter(None, meant.values()), [])), np.int64)
    if not len(rows) or table.counts is None:
        return None
    rivals = rows[1:][LEAD * table.counts[rows[1:]] > table.counts[rows[0]]]
    if not are_forms(table, np.full(len(rivals), rows[0]), rivals).all():
        return None
    return _sum_of(table, [int(rows[0])])


def _from_parts(table: Table, forms: Forms, spelling: str) -> Guess | None:
    """The words that marks such as hyphens join in it, or else the two that it is made of."""
    if len(parts := re.split(r"[-_\s]+", spelling)) > 1:
        splits = [parts]
    else:
        cuts = range(SHORTEST_PART, len(spelling) - SHORTEST_PART + 1)
        splits = [[spelling[:cut], spelling[cut:]] for cut in cuts]
    known = [
        [forms.rows[part] for part in split] for split in splits if all(part in forms.rows for part in split)
    ]
    return _sum_of(table, min(known, key=max)) if known else None  # Frequent words come first.


def _from_stem(table: Table, forms: Forms, spelling: str) -> Guess | None:
    """The word without its last letter, where there was too little text to learn the rules."""
    stem = spelling[:-1]
    if len(forms.rules) > FEW_RULES or len(stem) < SHORTEST_PART or stem not in forms.rows:
        return None
    return None if 0 < forms.odds(spelling, stem) < 1 else _sum_of(table, [forms.rows[stem]])


def _sum_of(table: Table, rows: list[int]) -> Guess:
    return Guess(unit(table.units(np.array(rows)).sum(axis=0)), [table.keys[row] for row in rows])
