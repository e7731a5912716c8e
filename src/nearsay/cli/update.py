from argparse import ArgumentParser, Namespace

import nearsay
from nearsay.cli import options
from nearsay.cli.progress import Bars
from nearsay.cli.report import report


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    options.add_inputs(parser)
    options.add_resources(parser, cluster=True)


def run(args: Namespace) -> None:
    resources, reading = options.given(args, *options.RESOURCES), options.given(args, *options.READING)
    with Bars() as bars, nearsay.edit(args.model, vectors=args.vectors, progress=bars, **resources) as model:
        change = model.update(options.inputs(args), cluster=args.cluster, **reading)
    report(args, model, args.model, added=change.tokens, repeated=change.repeated)
