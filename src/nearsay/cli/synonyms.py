import sys
from argparse import SUPPRESS, ArgumentParser, Namespace

import nearsay
from nearsay.cli import options
from nearsay.cli.display import print_json, print_table, say


def configure(parser: ArgumentParser) -> None:
    options.add_vectors(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", help="write the pairs here")
    add(
        "--format",
        choices=("tsv", "solr"),
        default="tsv",
        help="tsv to review (default), or solr, also for Elasticsearch",
    )
    add(
        "--top",
        dest="topn",
        type=int,
        default=SUPPRESS,
        metavar="N",
        help="each must be among the other's N nearest (default: 3)",
    )
    add("--threshold", type=float, default=SUPPRESS, metavar="X", help="the lowest cosine (default: 0.6)")
    add(
        "--words",
        type=int,
        default=SUPPRESS,
        metavar="N",
        help="look at the N most frequent words (default: 30000)",
    )
    options.add_force(parser)
    options.add_json(parser)


def run(args: Namespace) -> None:
    from nearsay.tasks.synonyms import solr_lines

    vectors = nearsay.load_vectors(args.model)
    pairs = nearsay.synonyms(vectors, **options.given(args, "topn", "threshold", "words"))
    phrases = bool(vectors.origin and vectors.origin.text.phrases)
    if args.output:
        nearsay.write_synonyms(pairs, args.output, args.format, phrases=phrases, force=args.force)
        say(f"Wrote {len(pairs):,} pairs to {args.output}.")
    if args.json:
        print_json([{"word": word, "synonym": synonym, "score": score} for word, synonym, score in pairs])
    elif not args.output and args.format == "solr":
        sys.stdout.buffer.writelines(map(str.encode, solr_lines(pairs, phrases)))  # Solr reads UTF-8.
    elif not args.output:
        print_table(pairs)
