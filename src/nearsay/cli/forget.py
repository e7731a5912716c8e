from argparse import Namespace

import nearsay
from nearsay.cli import options, update
from nearsay.cli.report import report, writing

configure = update.configure


def run(args: Namespace) -> None:
    with writing(args, args.model) as resources:
        with nearsay.edit(args.model, vectors=args.vectors, **resources) as model:
            tokens = model.forget(
                options.inputs(args), cluster=args.cluster, **options.given(args, *options.READING)
            )
        report(args, model, args.model, forgotten=tokens)
