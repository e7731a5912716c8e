"""Vectors for texts: their quality beside tf-idf, and the cost of writing them out."""

import json
import lzma
import warnings

import numpy as np
from common import NEARSAY, Bench, header, mib, row
from measure import measure
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

import nearsay
from nearsay.base.arrays import unit
from nearsay.base.workspace import Workspace
from nearsay.sklearn import TextVectorizer
from nearsay.text.bags import bags


def plain_sum(vectors, smoothing=None):
    """The sum of a text's unit vectors, perhaps with the weights of Arora et al."""

    def embed(texts):
        words, counts = bags(texts, vectors.origin.text, Workspace())
        rows = np.array([vectors.key_to_index.get(word, -1) for word in words.to_list()])
        shares = vectors.table.counts[rows] / vectors.table.counts.sum()
        weights = (rows >= 0) * (smoothing / (smoothing + shares) if smoothing else 1)
        return unit(counts @ (vectors.table.units(rows) * weights[:, None].astype(np.float32)))

    return embed


def embedders(vectors):
    return {
        "mean of the words' vectors": plain_sum(vectors),
        "with smooth inverse frequencies": plain_sum(vectors, 1e-3),
        "`text_vectors`": vectors.text_vectors,
    }


def sentences(bench):
    """Spearman's correlation on the STS benchmark's development set, with vectors from wiki-1."""
    lines = (bench.data / "sentences/stsb-dev.tsv").read_text("utf-8").splitlines()
    first, second, gold = zip(*(line.split("\t") for line in lines), strict=True)
    tfidf = TfidfVectorizer(sublinear_tf=True).fit(first + second)
    rivals = {"tf-idf, fitted on the sentences": lambda texts: tfidf.transform(texts).toarray()}
    header("", "Spearman")
    for name, embed in (rivals | embedders(nearsay.load_vectors(bench.model("wiki-1")))).items():
        cosines = (embed(first) * embed(second)).sum(axis=1)
        row(name, f"{spearmanr(cosines, np.array(gold, float))[0]:.3f}")


def newsgroups(bench):
    """Accuracy on the newsgroups, split by date. Everything is fitted on the training posts."""
    with lzma.open(bench.data / "newsgroups/posts.jsonl.xz") as file:
        posts = list(map(json.loads, file))
    train, test = ([post for post in posts if post["split"] == split] for split in ("train", "test"))
    texts, later = ([post["text"] for post in some] for some in (train, test))
    labels, answers = ([post["label"] for post in some] for some in (train, test))
    rivals = {"tf-idf": TfidfVectorizer(sublinear_tf=True).fit(texts).transform}
    rivals |= embedders(nearsay.train(texts).vectors)
    rivals["`TextVectorizer`"] = TextVectorizer().fit(texts).transform
    header("", "Features", "Linear SVM", "Nearest centroid")
    for name, embed in rivals.items():
        known, unseen = embed(texts), embed(later)
        classes = np.unique(labels)
        centroids = unit((classes[:, None] == labels).astype(np.float32) @ known)
        guesses = (
            LinearSVC().fit(known, labels).predict(unseen),
            classes[(unseen @ centroids.T).argmax(axis=1)],
        )
        row(name, f"{known.shape[1]:,}", *(100 * np.mean(each == answers) for each in guesses))


def cost(bench):
    """``nearsay embed`` on each line of wiki-1 and of wiki-all, with vectors from wiki-1."""
    header("Text", "Rows", "Seconds", "Peak MiB")
    for name in ("wiki-1", "wiki-all"):
        out = bench.work / "embedded.npy"
        figures = measure(
            NEARSAY, "embed", bench.model("wiki-1"), bench.corpus(name), "--format", "lines", "-o", out
        )
        row(name, f"{len(np.load(out, 'r')):,}", figures["seconds"], mib(figures))
        out.unlink()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    Bench(__doc__, (sentences, newsgroups, cost)).run()
