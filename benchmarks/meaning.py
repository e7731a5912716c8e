"""Do the vectors follow meaning? Scores in three languages, lookalikes, guesses, and growth with the text."""

import sys
from functools import cache

import numpy as np
from common import HERE, PAIRS, SCORES, Bench, header, row
from measure import measure

import nearsay

SIMLEX_LINES = {"adjectives": slice(111), "nouns": slice(111, 777), "verbs": slice(777, None)}
SAMPLE = 3000


@cache
def model(bench, name):
    return nearsay.train(bench.corpus(name))


@cache
def fasttext(bench, name):
    out = bench.work / f"fasttext-{name}.bin"
    if not out.exists():
        measure(sys.executable, HERE / "peers.py", "fasttext", bench.tokenised(name), out)
    return nearsay.load_vectors(out)


def contenders(bench, name):
    """Each one's label, and its vectors under each seed."""
    own = model(bench, name)
    yield "nearsay", [own.vectors, *(own.read_out(seed=seed).vectors for seed in range(1, bench.args.seeds))]
    if bench.args.plain:
        yield "nearsay --no-ngrams", [own.read_out(ngrams=False).vectors]
    if bench.args.fasttext and name != "wiki-all":
        yield "fastText", [fasttext(bench, name)]


def some_lines(bench, path, label, choose):
    name = f"{path.parent.name}-{path.stem}-{label}.txt"
    return bench.made(name, lambda: choose(path.read_text().splitlines(keepends=True)))


def held_out(bench, path):
    """Every second line. The constants were tuned on the others."""
    return some_lines(
        bench, path, "held-out", lambda lines: [x for i, x in enumerate(lines) if i % 2 or x[0] == ":"]
    )


def scores(vectors, analogies, pairs):
    found = nearsay.evaluate_analogies(vectors, analogies)
    parts = [found, *(found[kind] for kind in ("semantic", "syntactic") if kind in found)]
    return [100 * part["accuracy"] for part in parts] + [
        nearsay.evaluate_pairs(vectors, path)["spearman"] for path in pairs
    ]


def table(bench, name, analogies, pairs):
    for label, seeds in contenders(bench, name):
        for tests, paths in (
            ("whole", [analogies, *pairs]),
            ("held out", [held_out(bench, each) for each in (analogies, *pairs)]),
        ):
            row(
                name,
                label,
                tests,
                *np.mean([scores(vectors, paths[0], paths[1:]) for vectors in seeds], axis=0).tolist(),
            )


def english_pairs(bench):
    return [bench.data / f"similarity/{name}.txt" for name in PAIRS.values()]


def english(bench):
    """English."""
    header("text", "model", "tests", *SCORES)
    for name in bench.args.corpora:
        table(bench, name, bench.questions, english_pairs(bench))


def languages(bench):
    """German novels and Korean Wikipedia."""
    header("text", "model", "tests", "analogies", "WS-353", "SimLex")
    for name in ("de", "ko"):
        folder = bench.data / "languages" / name
        table(bench, name, folder / "analogies.txt", sorted(folder.glob("*sim*.txt"), reverse=True))


def trigrams(word):
    return {word[i : i + 3] for i in range(len(word) - 2)}


def lookalikes(bench):
    """wiki-1: words with a lookalike among their five nearest, and SimLex-999 by kind of word."""
    judge = nearsay.train([bench.corpus(f"wiki-{number}") for number in (2, 3, 4)], ngrams=False).vectors
    own, simlex = model(bench, "wiki-1").vectors, bench.data / "similarity/simlex999.txt"
    words = [word for word in own if 10 <= own.get_vecattr(word, "count") < 300 and word in judge]
    kinds = [
        some_lines(bench, simlex, kind, lambda lines, span=span: lines[span])
        for kind, span in SIMLEX_LINES.items()
    ]

    def is_stranger(word, other):
        return (
            bool(trigrams(word) & trigrams(other)) and other in judge and judge.similarity(word, other) < 0.2
        )

    def figures(vectors):
        sample = [word for word in words[:: len(words) // SAMPLE] if word in vectors]
        near = zip(sample, vectors.neighbours(sample, 5), strict=True)
        share = np.mean([any(is_stranger(word, other) for other, _ in others) for word, others in near])
        return [100 * share, *(nearsay.evaluate_pairs(vectors, path)["spearman"] for path in kinds)]

    header("model", "lookalikes, %", *SIMLEX_LINES)
    for label, seeds in contenders(bench, "wiki-1"):
        row(label, *np.mean(list(map(figures, seeds)), axis=0).tolist())


def guesses(bench):
    """Guesses by a model with ``min_count=30`` for the words that it lacks, and for slips in those that it has."""
    header(
        "text",
        "rare words guessed, %",
        "of those, cosine over 0.3, %",
        "slips guessed, %",
        "of those, right, %",
    )
    rng = np.random.default_rng(0)
    for name in ("wiki-1", "de", "ko"):
        narrow, truth = (
            model(bench, name).read_out(min_count=30).vectors,
            model(bench, name).read_out(ngrams=False).vectors,
        )
        truth, cosines, right = truth.aligned_to(narrow), [], []
        rare = [word for word in truth if word not in narrow and truth.get_vecattr(word, "count") >= 15]
        for word in rng.choice(rare, 1000, replace=False).tolist():
            if found := attempt(narrow, word):
                cosines.append(found.vector @ truth[word])
        for word in rng.choice(
            [word for word in narrow.index_to_key[:10_000] if len(word) >= 6], 1000
        ).tolist():
            at = rng.integers(1, len(word) - 1)
            middle = (word[at + 1] + word[at], word[at] + word[at : at + 2], word[at + 1])[rng.integers(3)]
            if (slip := word[:at] + middle + word[at + 2 :]) not in narrow and (
                found := attempt(narrow, slip)
            ):
                right.append(word in found.grounds)
        row(
            name,
            len(cosines) / 10,
            100 * float(np.mean(np.array(cosines) > 0.3)),
            len(right) / 10,
            100 * float(np.mean(right)),
        )


def attempt(vectors, word):
    try:
        return vectors.guess(word)
    except KeyError:
        return None


def growth(bench):
    """The start of wiki-1. A question with an unknown word is not asked, so sizes differ in their questions."""
    header("MB", *SCORES)
    whole = bench.corpus("wiki-1").read_text()
    for megabytes in (1, 3, 10, 30):
        vectors = nearsay.train(whole[: megabytes * 10**6].split("\n\n")).vectors
        row(megabytes, *scores(vectors, bench.questions, english_pairs(bench)))


if __name__ == "__main__":
    Bench(
        __doc__,
        [english, languages, lookalikes, guesses, growth],
        corpora={"nargs": "+", "default": ["wiki-1", "wiki-all"]},
        seeds={"type": int, "default": 3, "help": "scores are the mean of so many"},
        plain={"action": "store_true", "help": "also score nearsay without word forms"},
        fasttext={
            "action": "store_true",
            "help": "also train fastText, for a quarter of an hour on each text",
        },
    ).run()
