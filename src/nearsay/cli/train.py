from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path

import nearsay
from nearsay.cli import options
from nearsay.cli.report import add_new_model, check_output, report, writing


def configure(parser: ArgumentParser) -> None:
    add_new_model(parser, "model")
    options.add_inputs(parser, baskets=True)
    options.add_read_out(parser)
    add = parser.add_argument_group("method", argument_default=SUPPRESS).add_argument
    add("--method", metavar="NAME", help="spectral (default), dvrs, ri or beagle")
    add("--context", metavar="KIND", help="spectral, ri: window (default), document, basket or observations")
    add(
        "--items",
        metavar="KIND",
        help="compare ready-made tokens as text (default for baskets and observations) or exact, where 17 is not '17'",
    )
    add("--window", type=int, metavar="N", help="spectral, ri, dvrs: how many words on each side")
    add("--weights", metavar="KIND", help="spectral, ri: constant, linear, root or harmonic, by distance")
    add(
        "--repeats",
        choices=("damp", "count"),
        help="spectral: repeated paragraphs (default: damp, with a window)",
    )
    add("--nonzeros", type=int, metavar="N", help="ri: the elements set in an index vector")
    add("--order", metavar="KIND", help="ri: permute by direction or position (default: none)")
    add("--context-weight", type=float, metavar="X", help="dvrs, beagle: 0 switches co-occurrence off")
    add("--order-weight", type=float, metavar="X", help="dvrs, beagle: 0 switches order off")
    add("--binding", metavar="KIND", help="dvrs: product (default) or convolution")
    add(
        "--stop-words",
        type=options.word_file,
        metavar="FILE",
        help="dvrs, ri, beagle: one a line, or none (default: English)",
    )
    options.add_text(parser).add_argument(
        "--phrases", type=Path, metavar="FILE", help="multi-word terms, one a line"
    )
    options.add_resources(parser, cluster=True)


def run(args: Namespace) -> None:
    from nearsay.model.settings import NAMES

    target, chosen = check_output(args), options.given(args, *NAMES, *options.READING)
    with writing(args, target) as resources:
        model = nearsay.train(
            options.inputs(args), like=args.like, cluster=args.cluster, **chosen, **resources
        )
        model.save(target, vectors=args.vectors, force=args.force)
        report(args, model, args.output, repeated=model.part.ledger.repeated)
