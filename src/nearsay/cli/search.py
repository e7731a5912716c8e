from argparse import ArgumentParser, Namespace

import nearsay
from nearsay.base.errors import SettingError
from nearsay.cli import options
from nearsay.cli.display import print_json, print_table, say

_TERMS_SHOWN = 5


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("index", metavar="INDEX")
    parser.add_argument("query", nargs="*", metavar="QUERY", help="words, with or without quotes")
    options.add_top(parser, 10)
    parser.add_argument(
        "--queries", metavar="FILE", help="many queries, with ids, as in BEIR's queries.jsonl"
    )
    parser.add_argument("-o", "--output", metavar="RUN", help="with --queries: the TREC run to write")
    options.add_force(parser)
    options.add_resources(parser, defer=False)


def run(args: Namespace) -> None:
    if not (bool(args.query) != bool(args.queries) and bool(args.queries) == bool(args.output)):
        raise SettingError("Give either a query, or both --queries FILE and -o RUN.")
    index = nearsay.load(args.index, **options.given(args, *options.RESOURCES))
    if not isinstance(index, nearsay.Index):
        raise SettingError(f"{args.index} is a model of words. To search documents, first run: nearsay index")
    if args.queries:
        done = nearsay.write_run(index, args.queries, args.output, topn=args.top, force=args.force)
        if args.json:
            print_json(done)
        else:
            say(f"Wrote {args.output}: results for {done.answered:,} of {done.queries:,} queries.")
        return
    hits = index.hits(" ".join(args.query), args.top)
    if args.json:
        print_json(hits)
    elif hits:
        rows = ((hit.id, hit.score, hit.title, ", ".join(hit.terms[:_TERMS_SHOWN]) or None) for hit in hits)
        print_table(rows, ("id", "score", "title", "matched"))
