from argparse import ArgumentParser, Namespace
from typing import Any

import nearsay
from nearsay.base.errors import InputError, UnknownWordError
from nearsay.cli import options
from nearsay.cli.display import print_json, print_table, say, show
from nearsay.vectors.keyed import Vectors


def configure(parser: ArgumentParser) -> None:
    options.add_vectors(parser)
    parser.add_argument("words", nargs="+", metavar="WORD", help="each gets a list of its own")
    options.add_top(parser, 10)
    options.add_json(parser)


def _answer(vectors: Vectors, word: str, top: int) -> dict[str, Any]:
    key = options.key(vectors, word)
    guessed = key not in vectors
    try:
        guess = vectors.guess(key) if guessed else None
    except UnknownWordError as error:
        return {"word": word, "guessed": False, "neighbours": [], "error": str(error)}
    if guess:
        reason = str(vectors.unknown(key)).partition(" Did you mean")[0]
        say(f"{reason} These neighbours are guessed from {', '.join(map(str, guess.grounds[:5]))}.")
    near = vectors.most_similar(guess.vector if guess else key, topn=top)
    return {
        "word": word,
        "guessed": guessed,
        "neighbours": [{"word": key, "score": score} for key, score in near],
    }


def run(args: Namespace) -> None:
    """The status is 1 if any word has no answer, and the others' are printed all the same."""
    vectors = nearsay.load_vectors(args.model)
    answers = [_answer(vectors, word, args.top) for word in dict.fromkeys(args.words)]
    found = [answer for answer in answers if "error" not in answer]
    if args.json and found:
        print_json(answers)
    elif len(answers) == 1 and found:
        print_table(list(each.values()) for each in found[0]["neighbours"])
    else:
        for answer in found:
            show(f"{answer['word']}:")
            print_table(["", *each.values()] for each in answer["neighbours"])
    if errors := [answer["error"] for answer in answers if "error" in answer]:
        raise InputError(" ".join(errors))
