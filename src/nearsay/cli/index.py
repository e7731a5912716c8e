from argparse import ArgumentParser, Namespace

import nearsay
from nearsay.cli import options
from nearsay.cli.report import add_new_model, check_output, report, writing


def configure(parser: ArgumentParser) -> None:
    add_new_model(parser, "index")
    options.add_inputs(parser, ids=True)
    options.add_read_out(parser, stems=True)
    options.add_text(parser)
    options.add_resources(parser)


def run(args: Namespace) -> None:
    from nearsay.model.settings import NAMES

    target, chosen = check_output(args), options.given(args, *NAMES, *options.READING)
    with writing(args, target) as resources:
        index = nearsay.index(options.inputs(args), like=args.like, **chosen, **resources)
        index.save(target, vectors=args.vectors, force=args.force)
        report(args, index, args.output)
