from argparse import Namespace

import nearsay
from nearsay.cli import options, update
from nearsay.cli.progress import Bars
from nearsay.cli.report import report

configure = update.configure


def run(args: Namespace) -> None:
    resources, reading = options.given(args, *options.RESOURCES), options.given(args, *options.READING)
    with Bars() as bars, nearsay.edit(args.model, vectors=args.vectors, progress=bars, **resources) as model:
        tokens = model.forget(options.inputs(args), cluster=args.cluster, **reading)
    report(args, model, args.model, forgotten=tokens)
