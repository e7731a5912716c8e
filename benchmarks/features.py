"""Time each command and Python entry point, on small and large inputs, beside the best peer."""

import json
import sys
import tempfile
import time
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
from common import NEARSAY, Bench, header, row, seconds
from gensim.models import KeyedVectors, Phrases, Word2Vec
from measure import measure
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

import nearsay
from nearsay.base import jit
from nearsay.sklearn import BagOfConcepts

LARGE = "wiki-3"  # No default was tuned on this part alone.


def first_run(bench):
    """Compiling: the first command on 100 KB, less the second."""
    header("method", "first s", "second s", "compiling s")
    for method in ("spectral", "dvrs", "ri", "beagle"):
        with tempfile.TemporaryDirectory() as cache:
            command = (
                NEARSAY,
                "train",
                bench.corpus("small"),
                "-o",
                bench.work / "timed.nearsay",
                f"--method={method}",
                "--force",
            )
            first, second = (measure(*command, NUMBA_CACHE_DIR=cache)["seconds"] for _ in range(2))
        row(method, first, second, first - second)


def medians_in_turn(function, cases):
    """The median figures of each case, over three rounds, so that a slow minute weighs on all of them."""
    return np.median([[function(case) for case in cases] for _ in range(3)], axis=0).tolist()


def shortcuts(bench):
    """What each undocumented part of Numba saves: ``train`` with each left out in turn."""
    code = "import sys; from nearsay.base import jit; jit.SHORTCUTS.discard(sys.argv.pop(1)); import nearsay.__main__"
    medium = bench.made("medium.txt", lambda: [bench.corpus(LARGE).read_text()[:10_000_000]])
    runs = ((bench.corpus("small"), 1), (bench.corpus("small"), 3), (medium, 1))

    def times(name):
        command = (sys.executable, "-c", code, name, "train", "-o", bench.work / "timed.nearsay", "--force")
        with tempfile.TemporaryDirectory() as cache:
            return [measure(*command, text, repeat=n, NUMBA_CACHE_DIR=cache)["seconds"] for text, n in runs]

    names = ("nothing", *sorted(jit.SHORTCUTS))
    header("left out", "first run on 100 KB, s", "100 KB, s", "10 MB, s")
    for name, figures in zip(names, medians_in_turn(times, names), strict=True):
        row(name, *figures)


def commands(bench):
    """Whole commands, in seconds."""
    small, work, times = bench.corpus("small"), bench.work, {}
    for name in ("small", LARGE):
        text, model, other = (
            bench.corpus(name),
            bench.model(name),
            bench.model("small" if name == "small" else "wiki-4"),
        )
        for command in (
            ("--help",),
            ("train", text, "-o", work / "timed.nearsay", "--force"),
            ("update", work / "timed.nearsay", small, "--no-vectors"),
            ("forget", work / "timed.nearsay", small, "--no-vectors"),
            ("refresh", work / "timed.nearsay"),
            ("merge", model, other, "-o", work / "timed.nearsay", "--force"),
            ("info", model),
            ("similar", model, "first"),
            ("analogy", model, "is", "was", "are"),
            ("explain", model, "first", "new"),
            ("fill", model, "the ?"),
            ("evaluate", model, "--analogies", bench.questions),
            ("export", model, work / "timed.txt"),
            ("embed", model, text, "-o", work / "timed.npy"),
            ("index", text, "-o", work / "timed.index"),
            ("search", work / "timed.index", "the first war"),
            ("phrases", text),
            ("synonyms", model),
            ("drift", model, other),
            ("plot", model, "first", "-o", work / "timed.html"),
        ):
            times.setdefault(command[0], []).append(
                measure(NEARSAY, *command, repeat=3 if name == "small" else 1)["seconds"]
            )
    header("command", "100 KB", "100 MB")
    for name, pair in times.items():
        row(f"`{name}`", *pair)
    row(
        "`similar` on wiki-all",
        "",
        measure(NEARSAY, "similar", bench.model("wiki-all"), "king", repeat=5)["seconds"],
    )
    europarl = (bench.data / f"parallel/europarl.{language}.xz" for language in ("de", "en"))
    row(
        "`lexicon` on Europarl",
        "",
        measure(NEARSAY, "lexicon", *europarl, "-o", work / "timed.tsv", repeat=3)["seconds"],
    )


def shapes(bench):
    """Input shapes: train and read out in Python. The last column is against plain text."""
    text = bench.corpus(LARGE).read_text()
    articles, lines = text.split("\n\n"), bench.tokenised(LARGE).read_text().splitlines()
    words = " ".join(lines).split()[:5_000_000]
    cyrillic = str.maketrans(dict(zip(map(chr, range(97, 123)), map(chr, range(0x430, 0x44A)), strict=True)))
    ids = np.random.default_rng(0).zipf(1.08, (200_000, 40)) % 5_000_000
    (bench.work / "files").mkdir(exist_ok=True)
    for i, part in enumerate(np.array_split(np.array(text.split("\n"), object), 10_000)):
        bench.made(f"files/{i}.txt", lambda part=part: ["\n".join(part)])
    pd.DataFrame({"text": articles}).to_parquet(bench.work / "shape.parquet")
    pages = (
        f"<page><title>A</title><revision><text>{escape(each)}</text></revision></page>"
        for each in articles[:700]
    )
    sources = {
        "plain text": bench.corpus(LARGE),
        "one giant line": bench.made("line.txt", lambda: [text.replace("\n", " ")]),
        "a million five-token lines": bench.made(
            "short.txt", lambda: (" ".join(words[i : i + 5]) + "\n" for i in range(0, len(words), 5))
        ),
        "10,000 files": bench.work / "files",
        "Cyrillic letters": bench.made("cyrillic.txt", lambda: [text.lower().translate(cyrillic)]),
        "millions of ids": bench.made(
            "ids.txt", lambda: (" ".join(f"id{n}" for n in line) + "\n" for line in ids.tolist())
        ),
        "Korean": bench.corpus("ko"),
        "token lists from a generator": lambda: (line.split() for line in lines),
        "JSON Lines": bench.made(
            "shape.jsonl", lambda: (json.dumps({"text": each}) + "\n" for each in articles)
        ),
        "Parquet": bench.work / "shape.parquet",
        "MediaWiki XML, with no markup inside": bench.made(
            "shape.xml", lambda: ["<mediawiki>", *pages, "</mediawiki>"]
        ),
    }
    header("shape", "million tokens", "seconds", "time for each token")
    len(nearsay.train(bench.corpus("small")).vectors)

    def train(source):
        start = time.perf_counter()
        model = nearsay.train(source() if callable(source) else source)
        len(model.vectors)
        return model.tokens / 1e6, time.perf_counter() - start

    figures = medians_in_turn(train, sources.values())
    plain = figures[0][1] / figures[0][0]
    for name, (tokens, taken) in zip(sources, figures, strict=True):
        row(name, tokens, taken, f"{taken / tokens / plain:.2f}x")


def versus(name, ours, theirs, repeat=1):
    times = [seconds(function, repeat) for function in (ours, theirs)]
    row(name, *times, f"{times[1] / times[0]:.3g}x")


def queries(bench):
    """Queries and vector files on wiki-all, against gensim on the same vectors."""
    ours, path = nearsay.load_vectors(bench.model("wiki-all")), bench.work / "timed.txt"
    theirs = KeyedVectors(ours.vector_size)
    theirs.add_vectors(ours.index_to_key, np.array(ours.vectors))
    words = ours.index_to_key[::100][:1000]
    same = sum(
        [key for key, _ in ours.most_similar(word)] == [key for key, _ in theirs.most_similar(word)]
        for word in words[:200]
    )
    header("work", "nearsay s", "gensim s", "speed-up")
    one_by_one = [
        lambda vectors=vectors: [vectors.most_similar(word) for word in words] for vectors in (ours, theirs)
    ]
    versus(f"`most_similar`, 1,000 calls ({same} of 200 lists equal)", *one_by_one)
    versus("neighbours of 1,000 words", lambda: ours.neighbours(words), one_by_one[1])
    # gensim takes minutes over the whole vocabulary, so both search the first 50,000 words.
    versus(
        "Google analogies, 50,000 words",
        lambda: nearsay.evaluate_analogies(ours, bench.questions, restrict_vocab=50_000),
        lambda: theirs.evaluate_word_analogies(str(bench.questions), restrict_vocab=50_000),
    )
    versus("write word2vec text", lambda: ours.export(path), lambda: theirs.save_word2vec_format(str(path)))
    versus(
        "read word2vec text",
        lambda: nearsay.load_vectors(path),
        lambda: KeyedVectors.load_word2vec_format(str(path)),
    )


def learning(bench):
    """Learning in Python, against gensim and scikit-learn."""
    header("work", "nearsay s", "peer s", "speed-up")
    len(nearsay.train([["a", "b"]] * 5).vectors)
    for name, size in (("small", "100 KB"), (LARGE, "100 MB")):
        lists = [line.split() for line in bench.tokenised(name).read_text().splitlines()]
        versus(
            f"train on token lists, {size}",
            lambda lists=lists: len(nearsay.train(lists).vectors),
            lambda lists=lists: Word2Vec(lists, vector_size=300, workers=nearsay.Model().workspace().threads),
        )
        versus(
            f"find phrases, {size}",
            lambda lists=lists: nearsay.find_phrases(lists),
            lambda lists=lists: Phrases(lists).export_phrases(),
        )
    texts = [record["text"] for record in bench.reuters()]
    BagOfConcepts().fit_transform(texts[:100])
    for width in (300, 2048):
        lsa = make_pipeline(TfidfVectorizer(sublinear_tf=True, min_df=2), TruncatedSVD(width))
        versus(
            f"bag of concepts on Reuters, {width} wide",
            lambda width=width: BagOfConcepts(width).fit_transform(texts),
            lambda lsa=lsa: lsa.fit_transform(texts),
        )


if __name__ == "__main__":
    Bench(__doc__, [first_run, shortcuts, commands, shapes, queries, learning]).run()
