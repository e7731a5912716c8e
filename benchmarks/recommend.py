"""Recommendations: how often a hidden item is in the top ten, and the cost in a large catalogue."""

import lzma
import time

import numpy as np
from common import NEARSAY, Bench, header, mib, row, seconds
from measure import measure
from scipy.sparse import diags_array

import nearsay
from nearsay.vectors.ranking import best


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
        return [items[i] for i in best(scores, 10, given).rows]

    def nearest_vectors(given):
        known = [item for item in given if item in vectors]
        return [item for item, _ in vectors.most_similar(known)] if known else []

    return rows, {
        "recommend": lambda given: [item for item, _ in nearsay.recommend(model, given)],
        "cosine": item_cosine,
        "vectors": nearest_vectors,
    }


def score(bench, train, questions):
    """Each question is the given items, the hidden one and a weight. One that the model lacks is a miss."""
    known, functions = rivals(nearsay.train(train, context="basket"))
    weights = np.array([weight for _, _, weight in questions])
    is_known = np.array([hidden in known for _, hidden, _ in questions])
    print(f"{len(known):,} items, {len(questions):,} questions\n")
    header("", "Hit rate at 10", "Where the model has the item", "CPU ms a question")
    for name in bench.args.systems:
        start, hits = time.process_time(), np.zeros(len(questions))
        for i, (given, hidden, _) in enumerate(questions):
            if given := [item for item in given if item in known]:
                hits[i] = hidden in functions[name](given)
        rates = (f"{100 * np.average(hits, weights=each):.1f}" for each in (weights, weights * is_known))
        row(name, *rates, 1000 * (time.process_time() - start) / len(hits))


def retail(bench):
    """The last tenth of the invoices. Each item is hidden in turn, and each invoice weighs the same."""
    invoices = baskets(bench, "online-retail")
    cut = len(invoices) * 9 // 10
    questions = [
        (basket[:k] + basket[k + 1 :], basket[k], 1 / len(basket))
        for basket in invoices[cut:]
        if len(basket) > 1
        for k in range(len(basket))
    ]
    score(bench, invoices[:cut], questions)


def beauty(bench):
    """Each reviewer's last item is hidden, and every tenth reviewer is asked about."""
    reviewers = baskets(bench, "beauty")
    questions = [(items[:-1], items[-1], 1) for items in reviewers[::10]]
    score(bench, [items[:-1] for items in reviewers], questions)


def cost(bench):
    """The invoices, and a million made-up baskets over 100,000 items."""

    def made_up():
        rng = np.random.default_rng(0)
        for _ in range(100):  # Each basket draws on one of 1,000 aisles, and on the whole shop.
            aisles = 100 * rng.integers(1000, size=(10_000, 1)) + rng.integers(100, size=(10_000, 6))
            anywhere = (100_000 ** rng.random((10_000, 4))).astype(int) - 1
            yield "".join(" ".join(map(str, set(each))) + "\n" for each in np.c_[aisles, anywhere].tolist())

    header("Baskets", "Items", "Command, s", "Peak MiB", "Next call in Python, ms")
    for name, source, given in (
        ("invoices", bench.data / "baskets/online-retail.txt.xz", ["22423", "22699"]),
        ("made up", bench.made("baskets.txt", made_up), ["5", "1234", "77777"]),
    ):
        path = bench.work / f"{source.name}.nearsay"
        nearsay.train(source, context="basket").save(path, vectors=False, force=True)
        figures, model = measure(NEARSAY, "recommend", path, *given, repeat=3), nearsay.load(path)
        later = seconds(lambda model=model, given=given: nearsay.recommend(model, given), repeat=21)
        row(name, f"{model.info()['distinct']:,}", figures["seconds"], mib(figures), 1000 * later)


if __name__ == "__main__":
    names = ["recommend", "cosine", "vectors"]
    Bench(
        __doc__, (retail, beauty, cost), systems={"nargs": "+", "choices": names, "default": names[:2]}
    ).run()
