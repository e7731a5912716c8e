"""Threads, bounded memory, larger text, clusters, awkward inputs and live updates."""

import re
import threading
import time
import warnings
import zlib

import numpy as np
import psutil
from common import Bench, cost, header, mib, row, seconds

import nearsay
from nearsay.store.manifest import read_manifest


def timed(figures):
    return *cost(figures), figures["disk_mb"]


def threads(bench):
    """Whole commands on wiki-1."""
    header("method", "1 thread s", "2 threads s", "speed-up")
    for method in ("spectral", "dvrs", "ri"):
        one, two = (
            bench.train(bench.corpus("wiki-1"), "timed", "--method", method, "--threads", count)[0]["seconds"]
            for count in (1, 2)
        )
        row(method, one, two, f"{one / two:.2f}x")


def gigabyte(bench):
    """Wikipedia's four parts two and a half times. Each repeat respells a third of the long words."""

    def parts():
        for i in range(10):
            text = bench.corpus(f"wiki-{i % 4 + 1}").read_text()
            spelling = {
                word: word + "qx"[i // 8]
                for word in set(re.findall(r"\w{7,}", text) if i >= 4 else ())
                if zlib.crc32(word.lower().encode()) % 3 == 0
            }
            yield (
                re.sub(r"\w{7,}", lambda match, to=spelling: to.get(match[0], match[0]), text)
                if spelling
                else text
            )

    return bench.made("gigabyte.txt", parts)


def memory(bench):
    """The default method as the text grows, with and without a limit on memory."""
    two = bench.made("wiki-1-and-2.txt", lambda: (bench.corpus(f"wiki-{i}").read_bytes() for i in (1, 2)))
    header("text", "--memory", "million tokens", "words", "seconds", "peak MiB", "disk MB", "fingerprint")
    for text, limits in (
        (bench.corpus("wiki-1"), [""]),
        (two, ["", "600M"]),
        (bench.corpus("wiki-all"), ["", "1G"]),
        (gigabyte(bench), [""]),
    ):
        for limit in limits:
            figures, model = bench.train(text, "timed", *(["--memory", limit] if limit else []))
            facts = read_manifest(model).summary
            row(
                text.stem,
                limit,
                facts.tokens / 1e6,
                f"{facts.words:,}",
                *timed(figures),
                facts.fingerprint[:8],
            )


def awkward(bench):
    """Inputs of odd shapes, as whole commands under ``--memory 1G``."""
    baskets = (
        " ".join(f"i{n}" for n in range(start, start + 10_000)) + "\n" for start in range(0, 10_000, 1000)
    )
    header("input", "seconds", "peak MiB", "disk MB")
    for name, (source, *options) in {
        "ten baskets of 10,000 items": (
            bench.made("long-baskets.txt", lambda: baskets),
            "--context",
            "basket",
        ),
        "100 million empty lines, then 100 KB": (
            bench.made("empty.txt", lambda: ["\n" * 10**8, bench.corpus("small").read_text()]),
        ),
        "`--dim 4096` on 100 KB": (bench.corpus("small"), "--dim", 4096),
    }.items():
        row(name, *timed(bench.train(source, "timed", *options, "--memory", "1G")[0]))


def cluster(bench):
    """wiki-all on two workers of this machine, each with less memory than the tally takes."""
    from distributed import LocalCluster

    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "memory_limit": "500MiB",
        "dashboard_address": "127.0.0.1:0",
    }
    text, peak, done = bench.corpus("wiki-all"), [0], threading.Event()
    expected = read_manifest(bench.train(text, "timed", "--no-vectors")[1]).summary.fingerprint
    with LocalCluster(host="127.0.0.1", scheduler_port=0, **options) as local:
        workers = [psutil.Process(each.pid) for each in local.workers.values()]

        def watch():
            while not done.is_set():
                peak[0] = max(peak[0], *(each.memory_info().rss for each in workers))
                time.sleep(0.02)

        threading.Thread(target=watch, daemon=True).start()
        figures, model = bench.train(text, "timed", "--no-vectors", "--cluster", local.scheduler_address)
        done.set()
        survived = all(each.is_running() for each in workers)
    manifest = read_manifest(model)
    header(
        "tally MiB", "workers' peak MiB", "client's peak MiB", "seconds", "no worker died", "same fingerprint"
    )
    size = sum(each.bytes for each in manifest.arrays.values())
    row(
        size >> 20,
        peak[0] >> 20,
        mib(figures),
        figures["seconds"],
        survived,
        manifest.summary.fingerprint == expected,
    )


def live(bench):
    """Add one article to a wiki-1 model in memory, and for ri and dvrs read a changed vector."""
    articles = bench.corpus("wiki-2").read_text().split("\n\n")[:203]
    header("method", "median tokens", "median ms", "90th percentile ms", "ms for 100 tokens")
    for method in ("dvrs", "ri", "spectral"):
        model = nearsay.train(bench.corpus("wiki-1"), method)

        def add(text, model=model, method=method):
            return 1000 * seconds(
                lambda: (model.update([text]), method == "spectral" or model.vectors["the"])
            )

        times = [add(article) for article in articles][3:]
        short = [add(" ".join(article.split()[-100:])) for article in articles[:50]]
        size = int(np.median([len(article.split()) for article in articles]))
        row(method, size, *np.percentile(times, [50, 90]).tolist(), float(np.median(short)))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*repeat .* already in the model")  # Articles share their headings.
    Bench(__doc__, [threads, memory, awkward, cluster, live]).run()
