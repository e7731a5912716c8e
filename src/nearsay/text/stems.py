"""Stems, by which a search joins the forms of a word."""

from collections.abc import Sequence

import Stemmer

# Snowball's older variants are left out, since they would only tie with the newer.
LANGUAGES = tuple(name for name in Stemmer.algorithms() if not name.endswith("porter"))
STEMMERS = ("auto", "none", *sorted((*LANGUAGES, "korean")))

SAMPLE = 2000
"""How many of the most frequent words are enough for ``likeliest``."""


def stems(words: Sequence[str], stemmer: str) -> list[str]:
    if stemmer == "korean":  # Most stems have two syllables, and endings and particles follow them.
        return [word[:2] if "가" <= word[:1] <= "힣" else word for word in words]
    return list(words) if stemmer == "none" else Stemmer.Stemmer(stemmer, 0).stemWords(words)


def likeliest(words: Sequence[str]) -> str:
    """The stemmer that joins the most of some frequent words. Another must clearly beat English."""
    joined = {name: len(words) - len(set(stems(words, name))) for name in STEMMERS[2:]}
    best = max(joined, key=joined.__getitem__)
    return best if joined[best] > 1.1 * joined["english"] + 4 else "english"
