import operator
from argparse import ArgumentParser, Namespace
from functools import reduce

import nearsay
from nearsay.cli import options
from nearsay.cli.progress import Bars
from nearsay.cli.report import report


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("models", nargs="+", metavar="MODEL")
    parser.add_argument(
        "-o", "--output", required=True, metavar="MODEL", help="where to save the sum; it may be an input"
    )
    options.add_resources(parser)


def run(args: Namespace) -> None:
    from nearsay.model import store

    target = store.check_target(args.output)
    with Bars() as bars, store.turn(target):
        models = (
            nearsay.load(path, progress=bars, **options.given(args, *options.RESOURCES))
            for path in args.models
        )
        model = reduce(operator.add, models)
        model.save(target, vectors=args.vectors)
    report(args, model, args.output)
