from argparse import ArgumentParser, Namespace

from nearsay.cli import options
from nearsay.cli.display import print_json, print_table
from nearsay.evaluate import theory


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("words", type=int, metavar="WORDS", help="how many random vectors there will be")
    add(
        "--tolerance",
        type=float,
        default=0.3,
        metavar="X",
        help="the largest cosine to allow between two (default: 0.3)",
    )
    add("--dim", type=int, metavar="N", help="predict for this dimension, and not for the one needed")
    add("--measure", action="store_true", help="draw the vectors and measure them too")
    options.add_json(parser)


def run(args: Namespace) -> None:
    dim = theory.dimension_needed(args.words, args.tolerance) if args.dim is None else args.dim
    facts = {"dim": dim, "largest_cosine": theory.largest_cosine(args.words, dim), "cosine_variance": 1 / dim}
    if args.measure:
        facts |= {f"measured_{name}": value for name, value in theory.measure(args.words, dim).items()}
    if args.json:
        print_json(facts)
    else:
        print_table((name, f"{value:.6g}") for name, value in facts.items())
