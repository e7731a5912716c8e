"""Guess the vector of an unknown word from the known words that share its character n-grams."""

import re

import numpy as np

from nearsay.base.arrays import Array, unit
from nearsay.vectors.table import Table

SHORTEST, LONGEST = 3, 6
MAX_LETTERS = 40
PRIOR = 6
"""Added to the weight of an n-gram's words, so that one shared by few says little."""


def guess(table: Table, word: str) -> Array | None:
    """A unit vector, or None if under half of the word's 4-grams are known."""
    if len(word) > MAX_LETTERS or table.counts is None:
        return None
    spelling = f"<{word}>"
    vector, known = np.zeros(table.matrix.shape[1], np.float32), []
    for size in range(SHORTEST, LONGEST + 1):
        for start in range(len(spelling) - size + 1):
            places = [
                match.start()
                for match in re.finditer(re.escape(spelling[start : start + size]), table.spellings)
            ]
            rows = np.unique(np.searchsorted(table.spelling_ends, places, side="right"))
            weights = np.log1p(table.counts[rows], dtype=np.float32)
            vector += weights @ table.units(rows) / (weights.sum() + PRIOR)
            known += [bool(places)] * (size == 4)
    return unit(vector) if known and np.mean(known) >= 0.5 else None
