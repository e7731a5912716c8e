"""Seeded text, and plain ways to look inside a model."""

import re
import subprocess
import sys
from itertools import pairwise

import numpy as np

from nearsay.text.vocabulary import Vocabulary

TOPICS = 8
SYLLABLES = [a + b for a in "bdfgklmnprstvzж" for b in "aeiouéя"]
GLUE = ["the", "of", "and", "in"]

# Every method, and every kind of tally that it can keep of running text.
METHODS = {
    "spectral": {"method": "spectral", "dim": 24},
    "spectral-document": {"method": "spectral", "dim": 24, "context": "document"},
    "dvrs": {"method": "dvrs", "dim": 100},
    "dvrs-convolution": {"method": "dvrs", "dim": 64, "binding": "convolution"},
    "ri": {"method": "ri", "dim": 300},
    "ri-position": {"method": "ri", "dim": 300, "order": "position"},
    "ri-document": {"method": "ri", "dim": 300, "context": "document"},
    "beagle": {"method": "beagle", "dim": 70},
}
OF_ITEMS = {
    f"{method}-{context}": {"method": method, "dim": dim, "context": context}
    for method, dim in (("spectral", 24), ("ri", 300))
    for context in ("basket", "observations")
}


def word(topic, rank):
    picks = np.random.default_rng([topic, rank]).integers(len(SYLLABLES), size=4)
    return "".join(SYLLABLES[pick] for pick in picks)


WORDS = [[word(topic, rank) for rank in range(60)] for topic in range(TOPICS)]
TOPIC_OF = {each: topic for topic, words in enumerate(WORDS) for each in words}


def documents(count, seed=0):
    """Documents of a few paragraphs, each on one topic, with Zipfian words."""
    rng = np.random.default_rng(seed)
    chances = 1 / np.arange(1, 61)

    def sentence(topic):
        ranks = rng.choice(60, rng.integers(2, 12), p=chances / chances.sum())
        words = [GLUE[rank % 4] if rng.random() < 0.25 else WORDS[topic][rank] for rank in ranks]
        return " ".join(words).capitalize() + "."

    def paragraph(topic):
        return " ".join(sentence(topic) for _ in range(rng.integers(1, 5)))

    return [
        "\n".join(paragraph(topic) for _ in range(rng.integers(1, 4)))
        for topic in rng.integers(TOPICS, size=count)
    ]


def paragraphs(texts):
    """What ``documents`` made, as paragraphs of sentences of words."""
    return [
        [part.lower().split() for part in line.split(".")[:-1]] for text in texts for line in text.split("\n")
    ]


def source_of(texts, settings):
    """Documents as the input of a model with these settings: as they are, as baskets, or as observations."""
    if settings.get("context") not in ("basket", "observations"):
        return list(texts)
    baskets = [re.findall(r"\w+", text.lower()) for text in texts]
    if settings["context"] == "basket":
        return baskets
    return [(a, f"after {b}", 1 + a.startswith("b")) for basket in baskets for a, b in pairwise(basket)]


def write(path, texts):
    path.write_text("\n\n".join(texts) + "\n", encoding="utf-8")
    return path


def same(a, b):
    assert a.fingerprint == b.fingerprint
    assert a.vectors.index_to_key == b.vectors.index_to_key
    np.testing.assert_array_equal(a.vectors.vectors, b.vectors.vectors)


def sums(model, words):
    """The integer rows of some words, for a method of fixed width."""
    part, layout = model.part, model.settings.method.layout
    rows = np.zeros((len(words), layout.width), np.int64)
    part.rows.add_to(
        rows, np.arange(len(words)), part.words.find(Vocabulary.of(words)).astype(np.int64), 1, layout
    )
    return rows


def unit(vector):
    return vector / (np.linalg.norm(vector) or 1)


def command(*arguments):
    return [sys.executable, "-m", "nearsay", *map(str, arguments)]


def python(code, *arguments, **options):
    return subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, **options
    )
