from argparse import ArgumentParser, Namespace
from pathlib import Path

import nearsay
from nearsay.cli import options
from nearsay.cli.progress import Bars
from nearsay.cli.report import report


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument(
        "-o", "--output", metavar="MODEL", help="save a new model, and leave this one as it is"
    )
    options.add_read_out(parser)
    options.add_resources(parser, defer=False)


def run(args: Namespace) -> None:
    from nearsay.model import snapshot, store

    snapshot.read_manifest(Path(args.model))
    target = store.check_target(args.output or args.model)
    with Bars() as bars, store.turn(target):
        model = nearsay.load(args.model, progress=bars, **options.given(args, *options.RESOURCES))
        model = model.read_out(**options.given(args, *options.READ_OUT))
        model.save(target)
    report(args, model, args.output or args.model)
