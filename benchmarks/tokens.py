"""The tokenisers: their time, their scores, and the rules for hyphens and dots beside the alternatives."""

import json
import lzma
import re
import statistics
import time

from common import SCORES, Bench, header, row, seconds
from sklearn.linear_model import LogisticRegression

import nearsay
from nearsay.base.workspace import Workspace
from nearsay.corpus.options import Reading
from nearsay.corpus.source import Corpus
from nearsay.text.batch import batches
from nearsay.text.settings import TextSettings
from nearsay.text.stream import token_stream
from nearsay.text.tokens import PARAGRAPH

# Another rule is tried by editing the text: "_" joins under any rule, and "~" splits.
HYPHEN, DOT = (re.compile(rf"{sign}(?<=[^\W_].)(?=[^\W_])") for sign in ("-", r"\."))
RULES = {
    "words": ("words", str),
    "terms": ("terms", str),
    "terms, every hyphen joins": ("terms", lambda text: HYPHEN.sub("_", text)),
    "terms, no hyphen joins": ("terms", lambda text: HYPHEN.sub("-~", text)),
    "terms, every dot joins": ("terms", lambda text: outside_links(DOT, "_", text)),
    "terms, no dot joins": ("terms", lambda text: outside_links(DOT, ".~", text)),
}


def outside_links(pattern, replacement, text):
    return " ".join(
        pattern.sub(replacement, part) if "." in part and not re.search(r"@|://|www\.", part) else part
        for part in text.replace("\n", " \n ").split(" ")
    )


def wikipedia(bench):
    """Each rule on wiki-1, as the mean of the seeds."""
    text = bench.corpus("wiki-1").read_text()
    header("rule", "words", *SCORES)
    for name, (tokenizer, edit) in RULES.items():
        model = nearsay.train([edit(text)], tokenizer=tokenizer)
        runs = [bench.scores(model.read_out(seed=seed).vectors) for seed in range(bench.args.seeds)]
        means = [statistics.mean(float(run[score]) for run in runs) for score in SCORES]
        row(name, f"{model.info()['words']:,}", *means)


def newsgroups(bench):
    """Each rule on the newsgroups, less their headers: a classifier's accuracy on the posts' vectors."""
    with lzma.open(bench.data / "newsgroups/posts.jsonl.xz") as file:
        posts = list(map(json.loads, file))
    header("rule", "words", "accuracy, %")
    for name, (tokenizer, edit) in RULES.items():
        (train, labels), (test, answers) = (
            zip(
                *((edit(p["text"].partition("\n\n")[2]), p["label"]) for p in posts if p["split"] == split),
                strict=True,
            )
            for split in ("train", "test")
        )
        model, scores = nearsay.train(train, tokenizer=tokenizer), []
        for seed in range(bench.args.seeds):
            vectors = model.read_out(seed=seed).vectors
            classifier = LogisticRegression(C=10, max_iter=300).fit(vectors.text_vectors(train), labels)
            scores.append(100 * classifier.score(vectors.text_vectors(test), answers))
        row(name, f"{len(vectors):,}", statistics.mean(scores))


def chinese(bench):
    """Chinese Wikipedia, 40 MB, from the raw file."""
    header("tokenizer", "seconds", "words", "WordSim-240", "pairs known", "WordSim-297", "pairs known")
    figures, path = bench.train(bench.corpus("zh"), "zh")
    vectors = nearsay.load_vectors(path)
    found = [nearsay.evaluate_pairs(vectors, bench.data / f"languages/zh/wordsim{n}.txt") for n in (240, 297)]
    cells = [cell for each in found for cell in (each["spearman"], f"{each['coverage']:.0%}")]
    row("terms", figures["seconds"], f"{len(vectors):,}", *cells)


def command(bench):
    """The whole of ``nearsay train`` on wiki-1. The two take turns, and each figure is a median of five."""
    times = {"words": [], "terms": []}
    for _ in range(5):
        for name, found in times.items():
            found.append(bench.train(bench.corpus("wiki-1"), name, "--tokenizer", name)[0]["seconds"])
    header("tokenizer", "seconds")
    for name, found in times.items():
        row(name, statistics.median(found))


def stages(bench):
    """From blocks in memory to a batch. Serial is the CPU time of the thread that hands out the work."""
    ids = (
        " ".join(f"id{(i + k) * 2654435761 % 2999999}" for k in range(10)) + "\n"
        for i in range(0, 5_000_000, 10)
    )
    texts = {name: bench.corpus(name) for name in ("wiki-1", "wiki-all")} | {
        "Korean": bench.corpus("ko"),
        "3M distinct ids": bench.made("ids.txt", lambda: ids),
        "empty lines": bench.made("empty.txt", lambda: ["\n" * 50_000_000, "the end"]),
    }
    header("text", "MB", "seconds on 1 thread", "on 2", "serial")
    for name, path in texts.items():
        blocks = list(Corpus.of(path, Reading()).blocks(Workspace()))

        def run(threads, blocks=blocks):
            settings, work, start = TextSettings(), Workspace(threads), time.thread_time()
            list(batches(token_stream(blocks, settings, work, False), settings, PARAGRAPH, (1, 1), work))
            return time.thread_time() - start

        serial = min(run(2), run(2))
        row(name, path.stat().st_size / 1e6, seconds(lambda: run(1), 3), seconds(lambda: run(2), 3), serial)


def queries(bench):
    """Reading a query that is not a key as typed."""
    header("query", "µs")
    for query in ("King", "New York", "Köln", "北京大学"):
        normalize = TextSettings().normalize
        row(query, 1e6 * seconds(lambda query=query: normalize(query), 10_001))  # noqa: B023


if __name__ == "__main__":
    parts = [wikipedia, newsgroups, chinese, command, stages, queries]
    Bench(__doc__, parts, seeds={"type": int, "default": 3}).run()
