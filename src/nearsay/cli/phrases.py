from argparse import SUPPRESS, ArgumentParser, Namespace

import nearsay
from nearsay.base.output import check_output, replacing, write_table
from nearsay.cli import options
from nearsay.cli.display import print_json, print_table, say
from nearsay.cli.progress import Bars

_PHRASE_LIST = rb"[^\t\n]+\t\d+\t-?\d\.\d{4}(\t\d+)?\r?\n"


def configure(parser: ArgumentParser) -> None:
    options.add_inputs(parser)
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="write a list for train --phrases: phrase, count, score, documents",
    )
    parser.add_argument("--min-count", type=int, default=SUPPRESS, metavar="N", help="default: 10")
    parser.add_argument(
        "--threshold", type=float, default=SUPPRESS, metavar="X", help="from 0, chance, to 1 (default: 0.5)"
    )
    options.add_text(parser)
    options.add_limits(parser)
    options.add_force(parser)
    options.add_json(parser)


def run(args: Namespace) -> None:
    target = args.output and check_output(args.output, _PHRASE_LIST, args.force)
    with Bars() as bars:
        chosen = options.given(
            args, "min_count", "threshold", *options.TEXT, *options.READING, *options.RESOURCES
        )
        found = nearsay.find_phrases(options.inputs(args), progress=bars, **chosen)
    say(str(found.read))
    rows = [(phrase.text, phrase.count, phrase.score, phrase.documents) for phrase in found]
    if target:
        with replacing(target) as file:
            write_table(file, rows)
        say(f"Wrote {len(rows):,} phrases to {args.output}.")
    if args.json:
        print_json(found)
    elif not target:
        print_table(rows, ("phrase", "count", "score", "documents"))
