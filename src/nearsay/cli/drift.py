from argparse import ArgumentParser, Namespace

import nearsay
from nearsay.cli import options
from nearsay.cli.display import print_json, print_table


def configure(parser: ArgumentParser) -> None:
    options.add_vectors(parser, "old")
    options.add_vectors(parser, "new")
    options.add_top(parser, 20)
    options.add_json(parser)


def run(args: Namespace) -> None:
    shifts = nearsay.drift(nearsay.load_vectors(args.old), nearsay.load_vectors(args.new), args.top)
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
