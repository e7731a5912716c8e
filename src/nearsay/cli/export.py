from argparse import ArgumentParser, Namespace

import nearsay
from nearsay.cli import options
from nearsay.cli.display import say
from nearsay.model.opening import open_vectors
from nearsay.vectors import align, writers
from nearsay.vectors.budget import Budget, table_bytes
from nearsay.vectors.formats import DTYPES, FORMATS, format_for


def configure(parser: ArgumentParser) -> None:
    options.add_vectors(parser)
    add = parser.add_argument
    add("output", metavar="OUT", help="a file, or for model2vec and projector a folder")
    add(
        "--format",
        choices=FORMATS,
        help="default: by the name (.bin, .npz, .parquet, .safetensors), else word2vec",
    )
    add("--top", type=options.positive, metavar="N", help="keep only this many of the most frequent words")
    add("--dtype", choices=DTYPES, default="float32", help="for numpy, parquet, safetensors and model2vec")
    add("--align", metavar="OLD", help="turn the vectors to match these: a model, or an earlier export")
    options.add_force(parser)
    options.add_limits(parser)


def run(args: Namespace) -> None:
    format, limits = format_for(args.output, args.format), options.given(args, *options.RESOURCES)

    def afterwards(rows: int, dim: int) -> int:
        kept = min(rows, args.top or rows)
        writing = writers.memory_needed(kept, dim, format, args.dtype)
        if args.align is None:
            return writing
        return writing + table_bytes(rows, dim) + align.memory_needed(kept, dim, budget.workspace().threads)

    budget = Budget("Exporting", afterwards=afterwards, **limits)
    vectors = open_vectors(args.model, args.top, budget)
    if args.align is not None:
        vectors = vectors.aligned_to(nearsay.load_vectors(args.align, **limits))
    vectors.export(args.output, format, dtype=args.dtype, force=args.force)
    say(f"Wrote {len(vectors):,} vectors to {args.output}, as {format}.")
    if fit := vectors.fit:
        before = "" if fit.before is None else f", against {fit.before:.3f} without aligning"
        say(
            f"Aligned on {fit.shared:,} shared words: the mean cosine of old and new is {fit.cosine:.3f}{before}."
        )
