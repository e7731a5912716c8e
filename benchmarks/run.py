"""Train nearsay and its peers side by side, as whole processes. Print time, memory and scores."""

import json
import sys

from common import HERE, SCORES, Bench, header, mib, row
from measure import hardware, measure
from peers import PEERS

YARDSTICK = "gensim-cbow"
CACHE = HERE / "peers.json"
OURS = {
    "nearsay": [],
    "nearsay --no-ngrams": ["--no-ngrams"],
    "nearsay dvrs": ["--method", "dvrs"],
    "nearsay ri": ["--method", "ri"],
    "nearsay beagle": ["--method", "beagle"],
}


def scores(bench, vectors):
    """The tests are English, so other text is only timed."""
    return bench.scores(vectors) if bench.args.corpus.startswith("wiki-") else dict.fromkeys(SCORES, "")


def peer(bench, name):
    out, tokens = bench.work / f"{name}.bin", bench.tokenised(bench.args.corpus)
    return measure(sys.executable, HERE / "peers.py", name, tokens, out) | scores(bench, out)


def chart(results, path):
    from matplotlib import pyplot, ticker

    pyplot.rcParams |= {"svg.fonttype": "none", "font.family": "sans-serif", "font.size": 10}
    figure, axes = pyplot.subplots(figsize=(7.5, 3.6), layout="constrained")
    for name, result in results.items():
        if name not in ("nearsay ri", "nearsay beagle"):
            place, colour = (result["seconds"], result["Google"]), "#1f5fa8" if name in OURS else "#666"
            axes.scatter(*place, color=colour)
            axes.annotate(
                name.split(" (")[0], place, (0, 7), textcoords="offset points", ha="center", color=colour
            )
    axes.set(xscale="log", xlabel="Training time, seconds", ylabel="Google analogies, %")
    axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.0f}"))
    axes.margins(0.12)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main():
    bench = Bench(
        __doc__,
        corpus={"default": "wiki-1", "help": "wiki-1, wiki-all, ko or a text file"},
        slow={
            "action": "store_true",
            "help": "also run the slow peers that peers.json lacks for this hardware",
        },
        default={"action": "store_true", "help": "of nearsay's methods, run only the default"},
        chart={"help": "draw accuracy against time to this SVG file"},
    )
    corpus, cache = bench.args.corpus, json.loads(CACHE.read_text())
    cached = cache.setdefault(hardware(), {}).setdefault(corpus, {})
    results = {YARDSTICK: peer(bench, YARDSTICK)}
    for name, options in list(OURS.items())[: 2 if bench.args.default else None]:
        bench.train(bench.corpus("small"), "timed", *options)  # Compiles the kernels.
        figures, model = bench.train(bench.corpus(corpus), "timed", *options, repeat=3)
        results[name] = figures | scores(bench, model)
    for name in PEERS:
        if bench.args.slow and name not in results | cached:
            cached[name] = peer(bench, name)
            CACHE.write_text(json.dumps(cache, indent=1) + "\n")
    for machine, corpora in cache.items():  # Scores carry over from other hardware, and times only roughly.
        label = "cached" if machine == hardware() else f"on {machine}"
        results |= {f"{name} ({label})": result for name, result in corpora.get(corpus, {}).items()}
    header(corpus, "seconds", "speed-up", "peak MiB", "disk MB", *SCORES)
    for name, result in results.items():
        ratio = "" if "(" in name else f"{results[YARDSTICK]['seconds'] / result['seconds']:.3g}x"
        figures = (result["seconds"], ratio, mib(result), result.get("disk_mb", ""))
        row(name, *figures, *(result[score] for score in SCORES))
    if bench.args.chart:
        chart(results, bench.args.chart)


if __name__ == "__main__":
    main()
