from argparse import ArgumentParser, Namespace

import nearsay
from nearsay.cli import options
from nearsay.cli.display import print_json, say
from nearsay.cli.progress import Bars


def configure(parser: ArgumentParser) -> None:
    options.add_vectors(parser)
    options.add_inputs(parser, ids=True)
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help="a .parquet, or a .npy with OUT.ids.json beside it",
    )
    options.add_force(parser)
    options.add_resources(parser, defer=False)


def run(args: Namespace) -> None:
    vectors = nearsay.load_vectors(args.model, **options.given(args, *options.RESOURCES))
    reading = options.given(args, *options.READING)
    with Bars() as bars:
        done = nearsay.embed(
            vectors, options.inputs(args), args.output, force=args.force, progress=bars, **reading
        )
    files, dim = list(map(str, done.files)), vectors.vector_size
    if args.json:
        facts = {"documents": done.documents, "zeros": done.zeros, "dim": dim, "files": files}
        print_json(facts | {"read": done.read.as_dict()})
    else:
        say(f"{done.read} Wrote {done.documents:,} × {dim} to {' and '.join(files)}.")
