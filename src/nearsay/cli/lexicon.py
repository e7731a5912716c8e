from argparse import SUPPRESS, ArgumentParser, Namespace

import nearsay
from nearsay.base.output import SCORED_PAIRS, check_output, replacing, write_table
from nearsay.cli import options
from nearsay.cli.display import print_json, print_table, say
from nearsay.text.settings import DEFAULT_TOKENIZER, TOKENIZERS


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="SOURCE", help="text with one sentence a line")
    add("target", metavar="TARGET", help="its translation, line for line")
    add("-o", "--output", metavar="OUT.tsv", help="columns: word, translation, score; best translation first")
    add(
        "--min-count",
        type=int,
        default=SUPPRESS,
        metavar="N",
        help="translate words that occur this often (default: 5)",
    )
    add("--encoding", default=SUPPRESS, metavar="NAME", help="default: utf-8")
    add("--tokenizer", choices=TOKENIZERS, default=SUPPRESS, help=f"default: {DEFAULT_TOKENIZER}")
    options.add_top(parser, 3)
    options.add_limits(parser)
    options.add_force(parser)
    options.add_json(parser)


def run(args: Namespace) -> None:
    target = args.output and check_output(args.output, SCORED_PAIRS, args.force)
    found = nearsay.lexicon(
        args.source,
        args.target,
        topn=args.top,
        **options.given(args, "min_count", "encoding", "tokenizer", *options.RESOURCES),
    )
    rows = [(word, *translation) for word, translations in found.items() for translation in translations]
    if target:
        with replacing(target) as file:
            write_table(file, rows)
        say(f"Wrote translations of {len(found):,} words to {args.output}.")
    if args.json:
        print_json(
            [{"word": word, "translation": translation, "score": score} for word, translation, score in rows]
        )
    elif not target:
        print_table(rows)
