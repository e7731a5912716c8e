from argparse import ArgumentParser, Namespace

import nearsay
from nearsay.cli import options
from nearsay.cli.display import print_json, print_table


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model trained with --context basket")
    parser.add_argument("items", nargs="+", metavar="ITEM", help="what is in the basket so far")
    options.add_top(parser, 10)
    options.add_resources(parser, defer=False)


def run(args: Namespace) -> None:
    model = nearsay.load(args.model, **options.given(args, *options.RESOURCES))
    found = nearsay.recommend(model, args.items, args.top)
    if args.json:
        print_json([{"item": item, "score": score} for item, score in found])
    else:
        print_table(found)
