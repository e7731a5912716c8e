"""Learn from the vectors which differences in spelling are real word forms.

The pairs of a rule are a mixture: real ones, such as *walk* and *walked*, whose vectors are close, and
accidents, such as *need* and *ne*, which are as close as any two words of their kinds. Expectation maximisation
finds the odds of a real pair for each rule and each length of stem. The idea of testing rules on vectors is from
Soricut and Och, "Unsupervised Morphology Induction Using Word Embeddings".
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from nearsay.base.arrays import Array, offsets_of, spans
from nearsay.vectors.affixes import (
    FEWEST_PAIRS,
    LONGEST_AFFIX,
    SHORTEST_STEM,
    Mapper,
    Pairs,
    letters_of,
    rule_pairs,
)
from nearsay.vectors.table import Table

# Tuned with the constants of the read-out.
SHARPNESS = 0.15
"""If a share u of random pairs is closer than some pair, real pairs are u ** (SHARPNESS - 1) times as dense there."""
DOUBT = 4
"""Each rule starts with this many accidents to its name."""
_ROUNDS, _RANDOM_PAIRS, _LONG_STEM = 8, 8192, 9


class Relative(NamedTuple):
    """A known word one ``rule`` away from some spelling, which may be that rule's ``first``.

    The ``chance`` that the two are forms of one word goes by spelling alone.
    """

    row: int
    chance: float
    rule: int
    is_first: bool


class Forms:
    """The rules of a vocabulary, the ``pairs`` that follow them, and the ``chances`` that each is real.

    ``units`` gives the unit vectors of some rows.
    """

    def __init__(self, spellings: list[str], units: Callable[[Array], Array], mapper: Mapper = map) -> None:
        self.spellings = spellings
        self.pairs, self.rules = pairs, rules = rule_pairs(spellings, mapper)
        strangers = _strangers(pairs, units, mapper)
        self._baselines = strangers.mean(axis=1)
        self._residues = np.sort(
            (strangers - self._baselines[:, None])[:: strangers.size // _RANDOM_PAIRS + 1].ravel()
        )
        self._rule_odds, self._stem_odds = np.ones(len(rules)), np.ones(_LONG_STEM + 1)
        self.cosines, self.chances = np.empty((2, len(pairs.rule)), np.float32)
        evidence, stems = np.empty_like(self.cosines), np.minimum(pairs.stem, _LONG_STEM)

        def observe(span: slice) -> None:
            self.cosines[span] = _cosines(units, pairs.first[span], pairs.second[span])
            evidence[span] = self._evidence(self.cosines[span], pairs.rule[span])

        def expect(span: slice) -> Array:
            """The expected number of real pairs, by rule and length of stem."""
            odds = priors[places[span]] * evidence[span]
            self.chances[span] = odds / (1 + odds)
            return np.bincount(places[span], self.chances[span], totals.size).reshape(totals.shape)

        list(mapper(observe, spans(len(stems), 1 << 13)))
        places = pairs.rule * (_LONG_STEM + 1) + stems
        totals = np.bincount(places, minlength=len(rules) * (_LONG_STEM + 1)).reshape(-1, _LONG_STEM + 1)
        for _ in range(_ROUNDS):
            priors = np.outer(self._rule_odds, self._stem_odds).astype(np.float32).ravel()
            real = sum(mapper(expect, spans(len(stems), 1 << 18)), np.zeros(totals.shape))
            self._rule_odds = real.sum(axis=1) / ((totals - real) @ self._stem_odds + DOUBT)
            self._stem_odds = (real.sum(axis=0) + 1) / (self._rule_odds @ (totals - real) + 1)

    def _evidence(self, cosines: Array, rules: Array) -> Array:
        """How much likelier each cosine is for a real pair than for an accident."""
        count = len(self._residues)
        shares = (count + 1 - np.arange(count + 1)) / (count + 1)
        return (SHARPNESS * shares ** (SHARPNESS - 1))[
            np.searchsorted(self._residues, cosines - self._baselines[rules])
        ]

    @cached_property
    def rows(self) -> dict[str, int]:
        """The most frequent word that has each spelling."""
        return dict(zip(self.spellings[::-1], range(len(self.spellings))[::-1], strict=True))

    @cached_property
    def alphabet(self) -> list[str]:
        """The most common letters."""
        return [letter for letter, _ in Counter("".join(self.spellings[:5000])).most_common(100)]

    @cached_property
    def _changes(self) -> dict[tuple[bool, str], dict[str, tuple[int, bool]]]:
        """For each affix, those that may replace it: the rule's number, and whether the affix is its ``first``."""
        changes: dict[tuple[bool, str], dict[str, tuple[int, bool]]] = {}
        for number, (is_prefix, first, second) in enumerate(self.rules):
            changes.setdefault((is_prefix, first), {})[second] = number, True
            changes.setdefault((is_prefix, second), {})[first] = number, False
        return changes

    def _odds(self, rule: int, stem: str) -> float:
        return float(self._rule_odds[rule] * self._stem_odds[min(len(stem), _LONG_STEM)])

    def relatives(self, spelling: str) -> Iterator[Relative]:
        for is_prefix, stem, affix in _splits(spelling):
            for other, (rule, is_first) in self._changes.get((is_prefix, affix), {}).items():
                if (row := self.rows.get(other + stem if is_prefix else stem + other)) is not None:
                    odds = self._odds(rule, stem)
                    yield Relative(row, odds / (1 + odds), rule, is_first)

    def odds(self, one: str, other: str, cosine: float | None = None) -> float:
        """The odds that two spellings are forms of one word, given the cosine of their vectors if they have them."""
        if one[:SHORTEST_STEM] != other[:SHORTEST_STEM] and one[-SHORTEST_STEM:] != other[-SHORTEST_STEM:]:
            return 0.0  # As for most pairs, which spares trying each split.
        best = 0.0
        for is_prefix, stem, affix in _splits(one):
            if other.endswith(stem) if is_prefix else other.startswith(stem):
                change = other[: -len(stem)] if is_prefix else other[len(stem) :]
                if found := self._changes.get((is_prefix, affix), {}).get(change):
                    evidence = 1.0 if cosine is None else self._evidence(np.array(cosine), np.array(found[0]))
                    best = max(best, self._odds(found[0], stem) * float(evidence))
        return best


def _strangers(pairs: Pairs, units: Callable[[Array], Array], mapper: Mapper) -> Array:
    """For each rule, the cosines of some words with the wrong partners. Words of one class are close anyway."""
    sizes = np.bincount(pairs.rule)
    starts, picks = offsets_of(sizes)[:-1, None], np.outer(sizes, np.arange(FEWEST_PAIRS)) // FEWEST_PAIRS
    first = pairs.first[starts + picks].ravel()
    second = pairs.second[starts + (picks + sizes[:, None] // 2) % sizes[:, None]].ravel()
    cosines = mapper(lambda span: _cosines(units, first[span], second[span]), spans(len(first), 1 << 13))
    return np.concatenate([np.zeros(0, np.float32), *cosines]).reshape(-1, FEWEST_PAIRS)


def _splits(spelling: str) -> Iterator[tuple[bool, str, str]]:
    """Each way to take an affix off: whether it is a prefix, the stem and the affix."""
    for size in range(min(LONGEST_AFFIX, len(spelling) - SHORTEST_STEM) + 1):
        yield False, spelling[: len(spelling) - size], spelling[len(spelling) - size :]
        yield True, spelling[size:], spelling[:size]


def _cosines(units: Callable[[Array], Array], first: Array, second: Array) -> Array:
    cosines = np.empty(len(first), np.float32)
    for span in spans(len(first), 256):  # So few stay in the cache.
        np.vecdot(units(first[span]), units(second[span]), out=cosines[span])
    return cosines


_LEARNED: "WeakKeyDictionary[Table, Forms]" = WeakKeyDictionary()


def forms_of(table: Table) -> Forms:
    """The forms among a table's keys, which are learned on first use."""
    if table not in _LEARNED:
        _LEARNED[table] = Forms(letters_of(table.keys), table.units)
    return _LEARNED[table]


def are_forms(table: Table, first: Array, second: Array) -> Array:
    """For each two rows, whether they are more likely than not forms of one word."""
    forms = forms_of(table)
    pairs = zip(first.tolist(), second.tolist(), _cosines(table.units, first, second).tolist(), strict=True)
    return (
        np.array([forms.odds(forms.spellings[a], forms.spellings[b], cosine) for a, b, cosine in pairs]) > 1
    )
