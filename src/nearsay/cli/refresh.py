from argparse import ArgumentParser, Namespace

import nearsay
from nearsay.cli import options
from nearsay.cli.report import add_force, check_output, report, writing


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument(
        "-o", "--output", metavar="MODEL", help="save a new model, and leave this one as it is"
    )
    add_force(parser)
    options.add_read_out(parser, stems=True)
    options.add_resources(parser, defer=False)


def run(args: Namespace) -> None:
    from nearsay.model.settings import NAMES
    from nearsay.store.targets import turn

    args.output = args.output or args.model
    target = check_output(args, [args.model])
    with writing(args, target) as resources, turn(target):
        model = nearsay.load(args.model, **resources).read_out(**options.given(args, *NAMES))
        model.save(target, force=args.force)
        report(args, model, args.output)
