"""Seeded text with planted topics, word classes and suffixes, and how well some vectors find them."""

from functools import cache
from typing import NamedTuple

import numpy as np

TOPICS, STEMS = 12, 25
SUFFIXES = {"noun": "ek", "verb": "ul", "adjective": ""}
_SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]


class Entry(NamedTuple):
    topic: int
    word_class: str
    stem: str


def _stems():
    rng = np.random.default_rng(0)
    spellings = iter(dict.fromkeys("".join(row) for row in rng.choice(_SYLLABLES, (5000, 3))))
    return {
        (topic, word_class): [next(spellings) for _ in range(STEMS)]
        for topic in range(TOPICS)
        for word_class in SUFFIXES
    }


STEMS_OF = _stems()
LEXICON = {
    stem + suffix: Entry(topic, word_class, stem)
    for (topic, word_class), stems in STEMS_OF.items()
    for stem in stems
    for suffix in ("", SUFFIXES[word_class])
}


@cache
def text(paragraphs, seed=0):
    """Paragraphs of "the ADJECTIVE NOUN can VERB a NOUN", in which half the words are on one topic.

    A noun takes its suffix after "these" and "some", and a verb after "has".
    """
    rng = np.random.default_rng(seed)
    shape, chances = (paragraphs, 4, 4), 1 / np.arange(2, STEMS + 2)
    own = rng.integers(TOPICS, size=(paragraphs, 1, 1))
    topics = np.where(rng.random(shape) < 0.5, own, rng.integers(TOPICS, size=shape)).tolist()
    ranks = rng.choice(STEMS, shape, p=chances / chances.sum()).tolist()
    marks = (rng.random(shape) < 0.3).tolist()

    def sentence(topics, ranks, marks):
        adjective, subject, verb, thing = (
            STEMS_OF[topic, word_class][rank] + (SUFFIXES[word_class] if marked else "")
            for word_class, topic, rank, marked in zip(
                ("adjective", "noun", "verb", "noun"), topics, ranks, marks, strict=True
            )
        )
        first, second, third = (
            "these" if marks[1] else "the",
            "has" if marks[2] else "can",
            "some" if marks[3] else "a",
        )
        return f"{first} {adjective} {subject} {second} {verb} {third} {thing}."

    return [" ".join(map(sentence, *paragraph)) for paragraph in zip(topics, ranks, marks, strict=True)]


def scores(vectors):
    """The shares of words whose nearest shares their ``topic`` and ``class``, and of ``suffix`` analogies."""
    words = [word for word in vectors if word in LEXICON]
    nearest = [
        next(
            (LEXICON[key] for key, _ in near if key in LEXICON and LEXICON[key].stem != LEXICON[word].stem),
            None,
        )
        for word, near in zip(words, vectors.neighbours(words, 3), strict=True)
    ]
    pairs = [(LEXICON[word], other) for word, other in zip(words, nearest, strict=True)]
    marked = [word for word in words if word.endswith("ek") and LEXICON[word].stem in vectors]
    questions = [
        (LEXICON[a].stem, a, LEXICON[b].stem) for a, b in zip(marked[::-1], marked, strict=True) if a != b
    ]
    answers = [
        (question[2], found[0][0])
        for question, found in zip(questions, vectors.analogies(questions), strict=True)
    ]
    return {
        "topic": np.mean([bool(other) and entry.topic == other.topic for entry, other in pairs]),
        "class": np.mean([bool(other) and entry.word_class == other.word_class for entry, other in pairs]),
        "suffix": np.mean([answer == stem + "ek" for stem, answer in answers]),
    }
