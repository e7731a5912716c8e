import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import nearsay
from nearsay.base.errors import InputError, SettingError
from nearsay.base.output import check_output
from nearsay.cli import drift, options
from nearsay.cli.display import print_json, print_table, say
from nearsay.tasks import review
from nearsay.text.settings import word_list

_FINDING = ("kind", "topn", "threshold", "words")


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "model",
        metavar="MODEL",
        help="a model or a vector file; or a .tsv that you have reviewed, to make the Solr file",
    )
    add("seeds", nargs="*", metavar="WORD", help="list candidates for these words alone")
    add("-o", "--output", metavar="FILE", help="write the pairs here")
    add("--format", choices=("tsv", "solr"), help="tsv to review (default), or solr, also for Elasticsearch")
    add("--seeds", dest="seed_file", type=Path, metavar="FILE", help="more such words or queries, one a line")
    add = parser.add_argument_group("finding pairs", argument_default=SUPPRESS).add_argument
    add("--kind", choices=(*review.KINDS, "all"), help="forms of one word are kept apart (default: synonyms)")
    add(
        "--top",
        dest="topn",
        type=int,
        metavar="N",
        help="each must be among the other's N nearest (default: 3)",
    )
    add("--threshold", type=float, metavar="X", help="the lowest cosine (default: 0.4)")
    add("--words", type=int, metavar="N", help="look at the N most frequent words (default: 30000)")
    options.add_limits(parser)
    options.add_force(parser)
    options.add_json(parser)


def _found(args: Namespace) -> tuple[list[Any], bool]:
    """The pairs, and whether the model has phrases."""
    seeds = [*args.seeds, *(word_list("--seeds", args.seed_file) if args.seed_file else ())]
    if args.seed_file and not seeds:
        raise InputError(f"There are no words in {args.seed_file}.")
    source = drift.load(args.model, **options.given(args, *options.RESOURCES))
    pairs = nearsay.synonyms(source, seeds or None, **options.given(args, *_FINDING))
    if isinstance(source, nearsay.Vectors):
        say("A vector file has no counts of pairs, so opposites will be common. A nearsay model has them.")
        return pairs, bool(source.origin and source.origin.text.phrases)
    return pairs, bool(source.settings.text.phrases)


def _reviewed(args: Namespace) -> tuple[list[Any], bool]:
    if (
        args.seeds
        or args.seed_file
        or args.format == "tsv"
        or options.given(args, *_FINDING, *options.RESOURCES)
    ):
        raise SettingError(
            f"{args.model} is a review file, from which only the Solr file is made. To find pairs, give a model."
        )
    return review.read_synonyms(args.model), False


def run(args: Namespace) -> None:
    is_review = review.is_review(args.model)
    format = args.format or ("solr" if is_review else "tsv")
    if args.output:
        check_output(args.output, review.FILE_STARTS[format], args.force)
    pairs, phrases = _reviewed(args) if is_review else _found(args)
    if args.output:
        review.write_synonyms(pairs, args.output, format, phrases=phrases, force=args.force)
        say(f"Wrote {len(pairs):,} pairs to {args.output}.")
    if args.json:
        print_json([dict(zip(review.COLUMNS, row, strict=False)) for row in review.rows_of(pairs)])
    elif not args.output and format == "solr":
        sys.stdout.buffer.writelines(review.solr_lines(pairs, phrases))
    elif not args.output:
        print_table(review.rows_of(pairs), review.COLUMNS)
