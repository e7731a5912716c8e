from argparse import ArgumentParser, Namespace

import nearsay
from nearsay.cli import options
from nearsay.cli.display import say
from nearsay.vectors.writers import FORMATS


def configure(parser: ArgumentParser) -> None:
    options.add_vectors(parser)
    parser.add_argument("output", metavar="OUT", help="a file, or for projector a folder")
    parser.add_argument(
        "--format", choices=FORMATS, help="default: word2vec-binary for .bin, numpy for .npz, else word2vec"
    )
    options.add_force(parser)


def run(args: Namespace) -> None:
    vectors = nearsay.load_vectors(args.model)
    vectors.export(args.output, args.format, force=args.force)
    say(f"Wrote {len(vectors):,} vectors to {args.output}.")
