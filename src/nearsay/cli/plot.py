from argparse import ArgumentParser, Namespace

import nearsay
from nearsay.cli import drift, options
from nearsay.cli.display import say


def configure(parser: ArgumentParser) -> None:
    options.add_vectors(parser)
    parser.add_argument(
        "words", nargs="*", metavar="WORD", help="map the words around these (default: the most frequent)"
    )
    parser.add_argument("-o", "--output", default="plot.html", metavar="FILE", help="default: plot.html")
    parser.add_argument(
        "--top", type=int, metavar="N", help="how many words to map (default: 150 around words, else 500)"
    )
    parser.add_argument("--drift", metavar="OLD", help="show how words moved from this older model")
    options.add_force(parser)


def run(args: Namespace) -> None:
    if args.drift:
        new, old = drift.load(args.model), drift.load(args.drift)
        before, after = drift.period_names([args.drift, args.model])
        nearsay.plot(
            new, args.output, args.words, top=args.top, old=old, names=(before, after), force=args.force
        )
    else:
        nearsay.plot(
            nearsay.load_vectors(args.model), args.output, args.words, top=args.top, force=args.force
        )
    say(f"Wrote {args.output}. Open it in a browser.")
