from argparse import ArgumentParser, Namespace

import nearsay
from nearsay.base.errors import SettingError
from nearsay.cli import options, update
from nearsay.cli.report import report, writing


def configure(parser: ArgumentParser) -> None:
    update.configure(parser)
    parser.add_argument("--by-id", action="store_true", help="for an index: each INPUT is a document's id")


def run(args: Namespace) -> None:
    reading = options.given(args, *options.READING)
    if args.by_id and (reading or args.cluster):
        raise SettingError(f"--by-id reads no file, so leave out --{next(iter(reading), 'cluster')}.")
    with writing(args, args.model) as resources:
        with nearsay.edit(args.model, vectors=args.vectors, **resources) as model:
            if not args.by_id:
                tokens = model.forget(options.inputs(args), cluster=args.cluster, **reading)
            elif isinstance(model, nearsay.Index):
                tokens = model.forget_ids(args.inputs)
            else:
                raise SettingError(
                    f"{args.model} is not an index, so it has no ids. Give the text to forget."
                )
        report(args, model, args.model, forgotten=tokens)
