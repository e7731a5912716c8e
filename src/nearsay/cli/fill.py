from argparse import ArgumentParser, Namespace

import nearsay
from nearsay.cli import options
from nearsay.cli.display import print_json, print_table


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("pattern", nargs="+", metavar="PATTERN", help='words and one "?", in quotes')
    options.add_top(parser, 10)
    options.add_json(parser)


def run(args: Namespace) -> None:
    found = nearsay.fill_in(nearsay.load(args.model), " ".join(args.pattern), args.top)
    if args.json:
        print_json(
            {"exact": found.exact, "words": [{"word": key, "count": count} for key, count in found.words]}
        )
    else:
        rows = [(key, f"{count:,.0f}") for key, count in found.words]
        print_table(rows, ("word", "pair count (exact)" if found.exact else "pair count (estimated)"))
