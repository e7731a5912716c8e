from argparse import ArgumentParser, Namespace

import nearsay
from nearsay.cli import options
from nearsay.cli.display import print_json, print_table, say, show


def configure(parser: ArgumentParser) -> None:
    options.add_vectors(parser)
    parser.add_argument("words", nargs="+", metavar="WORD", help="each gets a list of its own")
    options.add_top(parser, 10)
    options.add_json(parser)


def run(args: Namespace) -> None:
    vectors, results = nearsay.load_vectors(args.model), {}
    for word in args.words:
        key = options.key(vectors, word)
        guessed = key not in vectors
        near = vectors.most_similar(vectors.guess_vector(word) if guessed else key, topn=args.top)
        if guessed:
            say(f"{vectors.unknown(word)} These neighbours are guessed from its spelling.")
        results[word] = guessed, near
    if args.json:
        print_json([
            {"word": word, "guessed": guessed, "neighbours": [{"word": key, "score": score} for key, score in near]}
            for word, (guessed, near) in results.items()
        ])  # fmt: skip
        return
    for word, (_, near) in results.items():
        if len(results) > 1:
            show(f"{word}:")
        print_table(("", *pair) if len(results) > 1 else pair for pair in near)
