"""What the benchmarks share: options, corpora, scores and tables."""

import argparse
import json
import lzma
import os
import shutil
import statistics
import sys
import time
from pathlib import Path

from measure import HANDICAPS, hardware, measure

import nearsay
from nearsay.base.workspace import Workspace
from nearsay.text.bags import token_lists
from nearsay.text.settings import TextSettings

HERE = Path(__file__).parent
NEARSAY = shutil.which("nearsay", path=Path(sys.executable).parent)
PAIRS = {"MEN": "men", "WS-353": "wordsim353", "SimLex": "simlex999", "Rare": "rare-words"}
SCORES = ["Google", "semantic", "syntactic", *PAIRS]


class Bench:
    def __init__(self, description, parts=(), **options):
        if set(HANDICAPS) & set(os.environ):  # They act at start-up, so start again without them.
            clean = {name: value for name, value in os.environ.items() if name not in HANDICAPS}
            os.execve(sys.executable, sys.orig_argv, clean)
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument(
            "--data", type=Path, default=Path("../shared/data"), help="see docs/benchmarks.md"
        )
        parser.add_argument("--work", type=Path, default=HERE / "work", help="for corpora and models")
        if parts:
            parser.add_argument("--only", nargs="+", choices=[part.__name__ for part in parts])
        for name, settings in options.items():
            parser.add_argument(f"--{name}", **settings)
        self.args = parser.parse_args()
        self.data, self.work, self.parts = self.args.data, self.args.work, parts
        self.questions = self.data / "analogies/questions-words.txt"
        self.models = {}
        self.work.mkdir(exist_ok=True)
        print(hardware())

    def run(self):
        for part in self.parts:
            if part.__name__ in (self.args.only or [part.__name__]):
                print(f"\n{part.__doc__}\n")
                part(self)

    def made(self, name, chunks):
        """A file in the work folder, written from ``chunks()`` the first time."""
        path = self.work / name
        if not path.exists():
            with path.with_suffix(".partial").open("wb") as file:
                file.writelines(chunk.encode() if isinstance(chunk, str) else chunk for chunk in chunks())
            path.with_suffix(".partial").rename(path)
        return path

    def corpus(self, name):
        """wiki-1 to wiki-4, wiki-all, small (100 KB of wiki-3), a language such as ko, or any text file."""
        if (packed := self.data / "languages" / name / "text.txt.xz").exists():
            return self.made(f"{name}.txt", lambda: [lzma.decompress(packed.read_bytes())])
        if name == "small":
            return self.made("small.txt", lambda: [self.corpus("wiki-3").read_text()[:100_000]])
        if not name.startswith("wiki-") or Path(name).exists():
            return Path(name)
        parts = sorted(self.data.glob(f"wikipedia/{name.replace('all', '?')}.txt.xz"))
        if not parts:
            raise SystemExit(f"{self.data} does not hold {name}. Pass --data.")
        return self.made(f"{name}.txt", lambda: (lzma.decompress(part.read_bytes()) for part in parts))

    def tokenised(self, name):
        """A corpus as nearsay splits it, with one paragraph a line, for the peers."""

        def lines():
            with self.corpus(name).open() as file:
                while some := file.readlines(1 << 24):
                    yield "".join(
                        " ".join(line) + "\n"
                        for line in token_lists(some, TextSettings(), Workspace())
                        if line
                    )

        return self.made(f"{Path(name).stem}.tok", lines)

    def reuters(self):
        return [json.loads(line) for line in lzma.open(self.data / "reuters/modapte.jsonl.xz")]

    def train(self, source, name, *options, repeat=1):
        """Time ``nearsay train``. Return the figures and the model's path."""
        model = self.work / f"{name}.nearsay"
        figures = measure(NEARSAY, "train", source, "-o", model, "--force", *options, repeat=repeat)
        return figures | {
            "disk_mb": round(sum(file.stat().st_size for file in model.rglob("*")) / 1e6)
        }, model

    def model(self, name):
        """The path of a default model of a corpus, trained in this run."""
        if name not in self.models:
            self.models[name] = self.train(self.corpus(name), name)[1]
        return self.models[name]

    def scores(self, vectors):
        vectors = nearsay.load_vectors(vectors) if isinstance(vectors, Path) else vectors
        found = nearsay.evaluate_analogies(vectors, self.questions)
        accuracies = [
            round(100 * part["accuracy"], 1) for part in (found, found["semantic"], found["syntactic"])
        ]
        pairs = [
            nearsay.evaluate_pairs(vectors, self.data / f"similarity/{name}.txt") for name in PAIRS.values()
        ]
        return dict(zip(SCORES, accuracies + [f"{each['spearman']:.3f}" for each in pairs], strict=True))


def mib(figures):
    """The peak memory in MiB, which is what ``--memory`` counts in."""
    return round(figures["peak_mb"] * 1e6 / 2**20)


def cost(figures):
    return figures["seconds"], mib(figures)


def seconds(function, repeat=1):
    """The median time of a call."""
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def header(*names):
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    """A line of a Markdown table."""
    texts = (f"{cell:,.0f}" if cell >= 100 else f"{cell:#.3g}" for cell in cells if isinstance(cell, float))
    print(
        "|",
        " | ".join(next(texts) if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )
