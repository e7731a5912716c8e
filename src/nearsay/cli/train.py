from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path

import nearsay
from nearsay.cli import options
from nearsay.cli.progress import Bars
from nearsay.cli.report import report

_METHOD = (
    "method",
    "context",
    "window",
    "weights",
    "nonzeros",
    "order",
    "context_weight",
    "order_weight",
    "binding",
    "stop_words",
)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", required=True, metavar="MODEL", help="the folder to save the model as"
    )
    options.add_inputs(parser)
    options.add_read_out(parser)
    add = parser.add_argument_group("method", argument_default=SUPPRESS).add_argument
    add("--method", metavar="NAME", help="spectral (default), dvrs, ri or beagle")
    add("--context", metavar="KIND", help="spectral, ri: window (default), document, basket or observations")
    add("--window", type=int, metavar="N", help="spectral, ri, dvrs: how many words on each side")
    add("--weights", metavar="KIND", help="spectral, ri: constant, linear, root or harmonic, by distance")
    add("--nonzeros", type=int, metavar="N", help="ri: the elements set in an index vector")
    add("--order", metavar="KIND", help="ri: permute by direction or position (default: none)")
    add("--context-weight", type=float, metavar="X", help="dvrs, beagle: 0 switches co-occurrence off")
    add("--order-weight", type=float, metavar="X", help="dvrs, beagle: 0 switches order off")
    add("--binding", metavar="KIND", help="dvrs: product (default) or convolution")
    add(
        "--stop-words",
        type=_stop_words,
        metavar="FILE",
        help="dvrs, ri, beagle: one a line, or none (default: English)",
    )
    options.add_text(parser).add_argument(
        "--phrases", type=Path, metavar="FILE", help="multi-word terms, one a line"
    )
    options.add_resources(parser, cluster=True)


def _stop_words(text: str) -> Path | tuple[()]:
    return () if text == "none" else Path(text)


def run(args: Namespace) -> None:
    from nearsay.model.store import check_target

    check_target(args.output)
    names = (*_METHOD, "phrases", *options.READ_OUT, *options.TEXT, *options.READING, *options.RESOURCES)
    with Bars() as bars:
        model = nearsay.train(
            options.inputs(args), cluster=args.cluster, progress=bars, **options.given(args, *names)
        )
        model.save(args.output, vectors=args.vectors)
    report(args, model, args.output)
