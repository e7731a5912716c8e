from argparse import ArgumentParser, Namespace

import nearsay
from nearsay.cli import options
from nearsay.cli.display import print_json, print_table


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("words", nargs=2, metavar="WORD")
    options.add_top(parser, 15)
    options.add_json(parser)


def run(args: Namespace) -> None:
    model = nearsay.load(args.model)
    first, second = (options.key(model.vectors, word) for word in args.words)
    found = nearsay.explain(model, first, second, args.top)
    if args.json:
        print_json(found)
        return
    kind = "exact counts" if found.exact else "counts estimated from the vectors"
    print(f"Similarity {found.similarity:.3f}. Shared contexts, with {kind}:")
    rows = [
        (each.context, each.position, f"{each.first:,.1f}", f"{each.second:,.1f}", f"{each.share:.1%}")
        for each in found.contexts
    ]
    print_table(rows, ("context", "position", *args.words, "share"))
