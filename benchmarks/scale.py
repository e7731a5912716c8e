"""Threads, bounded memory, larger text, live updates, and how near the kernels run to the limits."""

import re
import warnings
import zlib
from dataclasses import asdict

import numpy as np
from common import Bench, header, row, seconds

import nearsay
from nearsay.base.workspace import Workspace
from nearsay.corpus.options import Reading
from nearsay.corpus.source import Corpus
from nearsay.methods import METHODS
from nearsay.methods.spectral import product
from nearsay.methods.spectral.roots import Roots
from nearsay.store.snapshot import Snapshot
from nearsay.tally.occurrences import Occurrences
from nearsay.text.batch import whole
from nearsay.text.settings import TextSettings
from nearsay.text.stream import token_stream


def threads(bench):
    """Whole commands on wiki-1."""
    header("method", "1 thread s", "2 threads s", "speed-up")
    for method in ("spectral", "dvrs", "ri"):
        one, two = (
            bench.train(bench.corpus("wiki-1"), "timed", "--method", method, "--threads", count, repeat=3)[0][
                "seconds"
            ]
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
                for word in set(re.findall(r"\w{7,}", text))
                if zlib.crc32(word.lower().encode()) % 3 == 0
            }
            yield (
                re.sub(r"\w{7,}", lambda match, to=spelling: to.get(match[0], match[0]), text)
                if i >= 4
                else text
            )

    return bench.made("gigabyte.txt", parts)


def memory(bench):
    """The default method, with and without a limit on memory."""
    header("text", "--memory", "million tokens", "words", "seconds", "peak MB", "disk MB", "fingerprint")
    for text in (bench.corpus("wiki-1"), bench.corpus("wiki-all"), gigabyte(bench)):
        for limit in ([], ["--memory", "2G"])[: 1 + (text.stem != "wiki-1")]:
            figures, model = bench.train(text, "timed", *limit)
            facts = asdict(Snapshot(model).manifest.summary)
            row(
                text.stem,
                "".join(limit[1:]),
                facts["tokens"] / 1e6,
                f"{facts['words']:,}",
                *figures.values(),
                facts["fingerprint"][:8],
            )


def live(bench):
    """Add one article to a wiki-1 model in memory, and for ri and dvrs read a changed vector."""
    warnings.simplefilter("ignore", nearsay.NearsayWarning)  # Articles share their headings.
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


def kernels(bench):
    """The hottest kernels on one thread, on wiki-1, and the same with their data in the nearest cache."""
    work, text = Workspace(1), TextSettings()
    blocks = Corpus.of(bench.corpus("wiki-1"), Reading()).blocks(work)
    found = Occurrences.of(whole(token_stream(blocks, text, work, check=False), text, work), work)
    few_words = Occurrences(**vars(found) | {"tokens": found.tokens & np.uint32(0xC000001F)})
    header("kernel", "ns for each", "with 32 distinct words", "share of that limit")
    for name in ("spectral", "dvrs"):
        method, times = METHODS[name](), []
        for occurrences in (found, few_words):
            accumulate = method.accumulator(occurrences, work)
            accumulate(0, occurrences.starts[:2])
            times.append(
                seconds(
                    lambda each=occurrences, step=accumulate, layout=method.layout: each.rows(
                        step, layout, work
                    )
                )
            )
        row(
            f"{name} tally, a token",
            *(1e9 * each / len(found.places) for each in times),
            f"{times[1] / times[0]:.0%}",
        )
    part = nearsay.load(bench.model("wiki-1")).part
    size = part.reaching(5)
    matrix = Roots(part, size, [(size, size)] * 3, work).plane(0, core=False)
    [panel], [out] = (product.operand(size, product.PANEL) for _ in range(2))
    panel[:], scales = 0x3F803F80, np.ones(size, np.float32)
    cells = sum(int((band.stops - band.starts).sum()) for band in matrix.bands)
    times = [
        seconds(lambda each=each: product.multiply(each, panel, scales, out, work), 3)
        for each in (matrix, product.Sparse(matrix.bands, 31))
    ]
    row(
        "sparse product, a cell by 128 columns",
        *(1e9 * each / cells for each in times),
        f"{times[1] / times[0]:.0%}",
    )
    print(
        f"\nThe product reads {256 * cells / times[0] / 1e9:.0f} GB/s, at {256 * cells / times[0] / 1e9:.0f} GFLOP/s."
    )


if __name__ == "__main__":
    Bench(__doc__, [threads, memory, live, kernels]).run()
