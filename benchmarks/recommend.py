"""Recommendations: how often a hidden item is in the top ten, and the cost in a large catalogue."""

import lzma
import time

import numpy as np
from common import NEARSAY, Bench, header, row, seconds
from measure import measure
from scipy.sparse import diags_array

import nearsay


def baskets(bench, name):
    with lzma.open(bench.data / f"baskets/{name}.txt.xz", "rt") as file:
        return [list(dict.fromkeys(line.split())) for line in file]


def rivals(model):
    """Functions from some known items to ten others."""
    counts, items, _ = nearsay.context_matrix(model)
    rows = {item: i for i, item in enumerate(items)}
    scales = diags_array(model.part.counts**-0.5)
    cosines, vectors = (scales @ counts @ scales).tocsr(), model.vectors

    def item_cosine(given):
        given = [rows[item] for item in given]
        scores = cosines[given].sum(axis=0)[: len(vectors)]
        return [items[i] for i in np.argsort(-scores)[: 10 + len(given)] if i not in given][:10]

    def nearest_vectors(given):
        known = [item for item in given if item in vectors]
        return [item for item, _ in vectors.most_similar(known)] if known else []

    return rows, {
        "`recommend`": lambda given: [item for item, _ in nearsay.recommend(model, given)],
        "item cosine": item_cosine,
        "`most_similar`": nearest_vectors,
    }


def score(train, questions):
    known, functions = rivals(nearsay.train(train, context="basket"))
    questions = [([item for item in given if item in known], hidden) for given, hidden in questions]
    print(f"{len(known):,} items, {len(questions):,} questions\n")
    header("", "Hit rate at 10", "CPU ms a question")
    for name, function in functions.items():
        start = time.process_time()
        hits = [bool(given) and hidden in function(given) for given, hidden in questions]
        row(name, 100 * float(np.mean(hits)), 1000 * (time.process_time() - start) / len(hits))


def retail(bench):
    """The last tenth of the invoices, each ten times with a random item hidden."""
    invoices, rng = baskets(bench, "online-retail"), np.random.default_rng(0)
    cut = len(invoices) * 9 // 10
    questions = [
        (basket[:k] + basket[k + 1 :], basket[k])
        for basket in invoices[cut:]
        if len(basket) > 1
        for k in rng.integers(len(basket), size=10)
    ]
    score(invoices[:cut], questions)


def beauty(bench):
    """Each reviewer's last item is hidden, and every fifth reviewer is asked about."""
    reviewers = baskets(bench, "beauty")
    score([items[:-1] for items in reviewers], [(items[:-1], items[-1]) for items in reviewers[::5]])


def cost(bench):
    """The invoices, and a million made-up baskets over 100,000 items."""

    def made_up():
        rng = np.random.default_rng(0)
        for _ in range(100):  # Each basket draws on one of 1,000 aisles, and on the whole shop.
            aisles = 100 * rng.integers(1000, size=(10_000, 1)) + rng.integers(100, size=(10_000, 6))
            anywhere = (100_000 ** rng.random((10_000, 4))).astype(int) - 1
            yield "".join(" ".join(map(str, set(each))) + "\n" for each in np.c_[aisles, anywhere].tolist())

    header("Baskets", "Items", "Command, s", "Peak MB", "Next call in Python, ms")
    for name, source, given in (
        ("invoices", bench.data / "baskets/online-retail.txt.xz", ["22423", "22699"]),
        ("made up", bench.made("baskets.txt", made_up), ["5", "1234", "77777"]),
    ):
        path = bench.work / f"{source.name}.nearsay"
        if not path.exists():
            nearsay.train(source, context="basket").save(path, vectors=False)
        figures, model = measure(NEARSAY, "recommend", path, *given, repeat=3), nearsay.load(path)
        later = seconds(lambda model=model, given=given: nearsay.recommend(model, given), repeat=21)
        row(name, f"{model.info()['distinct']:,}", figures["seconds"], figures["peak_mb"], 1000 * later)


if __name__ == "__main__":
    Bench(__doc__, (retail, beauty, cost)).run()
