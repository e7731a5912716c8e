from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import nearsay
from nearsay.cli import options
from nearsay.cli.display import print_json, print_table


def configure(parser: ArgumentParser) -> None:
    options.add_vectors(parser, "old")
    options.add_vectors(parser, "new")
    options.add_top(parser, 20)
    options.add_json(parser)


def load(path: str) -> Any:
    """The whole model where there is one, so that drift can read it out without n-grams."""
    return nearsay.load(path) if Path(path).is_dir() else nearsay.load_vectors(path)


def run(args: Namespace) -> None:
    shifts = nearsay.drift(load(args.old), load(args.new), args.top)
    if args.json:
        print_json(shifts)
        return
    rows = [
        (
            each.word,
            f"{each.drift:.2f}",
            f"{each.score:.1f}",
            *(", ".join(map(str, side)) for side in (each.before, each.after)),
        )
        for each in shifts
    ]
    print_table(rows, ("word", "drift", "score", "before", "after"))
