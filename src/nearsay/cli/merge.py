import operator
from argparse import ArgumentParser, Namespace
from functools import reduce

import nearsay
from nearsay.cli import options
from nearsay.cli.report import add_force, check_output, report, writing


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("models", nargs="+", metavar="MODEL")
    parser.add_argument(
        "-o", "--output", required=True, metavar="MODEL", help="where to save the sum; it may be an input"
    )
    add_force(parser)
    options.add_resources(parser)


def run(args: Namespace) -> None:
    from nearsay.store.targets import turn

    target = check_output(args, args.models)
    with writing(args, target) as resources, turn(target):
        models = [nearsay.load(path, **resources) for path in args.models]
        model = reduce(operator.add, models)
        model.save(target, vectors=args.vectors, force=args.force)
        report(args, model, args.output, repeated=model.part.ledger.repeated - models[0].part.ledger.repeated)
