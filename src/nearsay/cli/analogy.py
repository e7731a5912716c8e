from argparse import ArgumentParser, Namespace

import nearsay
from nearsay.cli import options
from nearsay.cli.display import print_json, print_table


def configure(parser: ArgumentParser) -> None:
    options.add_vectors(parser)
    for name in "abc":
        parser.add_argument(name, metavar=name.upper())
    parser.add_argument(
        "--method", choices=("add", "mul"), default="add", help="3CosAdd (default) or 3CosMul"
    )
    options.add_top(parser, 5)
    options.add_json(parser)


def run(args: Namespace) -> None:
    vectors = nearsay.load_vectors(args.model)
    [answers] = vectors.analogies(
        [[options.key(vectors, word) for word in (args.a, args.b, args.c)]], args.top, args.method
    )
    if args.json:
        print_json([{"word": key, "score": score} for key, score in answers])
    else:
        print_table(answers)
