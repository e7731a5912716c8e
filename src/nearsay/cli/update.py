from argparse import ArgumentParser, Namespace

import nearsay
from nearsay.cli import options
from nearsay.cli.report import report, writing


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    options.add_inputs(parser, baskets=True, ids=True)
    options.add_resources(parser, cluster=True)


def run(args: Namespace) -> None:
    with writing(args, args.model) as resources:
        with nearsay.edit(args.model, vectors=args.vectors, **resources) as model:
            change = model.update(
                options.inputs(args), cluster=args.cluster, **options.given(args, *options.READING)
            )
        report(args, model, args.model, added=change.tokens, repeated=change.repeated)
