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
    parser.add_argument(
        "--align", metavar="OLD", help="turn the vectors to match these: a model, or an earlier export"
    )
    options.add_force(parser)


def run(args: Namespace) -> None:
    vectors = nearsay.load_vectors(args.model)
    if args.align is not None:
        vectors = vectors.aligned_to(nearsay.load_vectors(args.align))
    vectors.export(args.output, args.format, force=args.force)
    say(f"Wrote {len(vectors):,} vectors to {args.output}.")
    if fit := vectors.fit:
        before = "" if fit.before is None else f", against {fit.before:.3f} without aligning"
        say(
            f"Aligned on {fit.shared:,} shared words: the mean cosine of old and new is {fit.cosine:.3f}{before}."
        )
