"""What repeated text does to the scores, with and without damping."""

import numpy as np
from common import SCORES, Bench, header, row

import nearsay


def with_copies(articles, ending):
    """Nine of 300 paragraphs after each article, chosen with weight 1 / rank. ``ending`` makes each differ."""
    rng = np.random.default_rng(0)
    lines = [line for article in articles for line in article.split("\n") if 200 <= len(line) <= 900]
    footers, chances = [lines[i] for i in rng.choice(len(lines), 300, replace=False)], 1 / np.arange(1, 301)
    for article in articles:
        picks = rng.choice(300, 9, p=chances / chances.sum())
        yield "\n".join([article, *(footers[pick] + ending(rng) for pick in picks)])


def repeats(bench):
    """wiki-1 as it is, and with copies of 300 of its paragraphs added."""
    articles = bench.corpus("wiki-1").read_text().split("\n\n")
    endings = {
        "exact copies": lambda rng: "",
        "each with an id": lambda rng: f" Ref {rng.integers(10**6)}.",
        "each with a date": lambda rng: f" Sent on {rng.integers(1, 29)} March {rng.integers(1990, 2020)}.",
    }
    texts = {"clean": articles} | {
        name: list(with_copies(articles, ending)) for name, ending in endings.items()
    }
    header("text", "`--repeats`", "million tokens", *SCORES)
    for name, text in texts.items():
        for treatment in bench.args.repeats:
            models = [nearsay.train(text, repeats=treatment)]
            models += [models[0].read_out(seed=seed) for seed in range(1, bench.args.seeds)]
            scores = np.mean(
                [list(map(float, bench.scores(model.vectors).values())) for model in models], axis=0
            )
            row(name, treatment, models[0].tokens / 1e6, *scores.tolist())


if __name__ == "__main__":
    Bench(
        __doc__,
        [repeats],
        repeats={"nargs": "+", "default": ["damp", "count"]},
        seeds={"type": int, "default": 3, "help": "scores are the mean of so many"},
    ).run()
