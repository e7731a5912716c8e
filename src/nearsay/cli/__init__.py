"""The command line. Each command is a module with ``configure(parser)`` and ``run(args)``.

It uses argparse and imports only the command asked for, because start-up is most of a query's time.
"""

import argparse
import gc
import importlib
import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from nearsay.base.errors import NearsayError
from nearsay.base.output import printable
from nearsay.base.version import __version__
from nearsay.cli.display import say

COMMANDS = {
    "demo": "train on text that comes with Python, and show what was learned",
    "train": "learn a model from text",
    "update": "add text to a model",
    "forget": "take text out of a model",
    "merge": "add models together",
    "refresh": "read a model's vectors out again, perhaps at another dim or min-count",
    "info": "describe a model, and check its files",
    "similar": "list the words nearest to some words",
    "analogy": "A is to B as C is to what?",
    "explain": "show the contexts that make two words similar",
    "fill": 'list the words that fit a pattern such as "martin luther ?"',
    "evaluate": "score vectors on analogies, word pairs or multiple choice",
    "export": "write vectors for other tools",
    "index": "make documents searchable, by their words and their meaning",
    "search": "list the documents of an index that best fit a query",
    "embed": "write a vector for each document, for a vector database",
    "recommend": "list the items most likely to join a basket",
    "phrases": "find multi-word terms in text",
    "synonyms": "list candidates for a search engine's synonyms",
    "drift": "rank the words whose use changed along two or more models",
    "plot": "draw a map of words as an HTML page",
    "lexicon": "find translations in line-aligned text",
    "theory": "work out the dimension that a vocabulary needs",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {printable(message)}. See: {self.prog} --help\n")


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="nearsay", description="Word vectors from your own text, in one pass.")
    parser.add_argument("--version", action="version", version=f"nearsay {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:])
        if name in arguments[:1]:
            module = importlib.import_module(f"nearsay.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
            return command.parse_intermixed_args(arguments[1:])
    return parser.parse_args(arguments or ["--help"])


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def _stop(status: int, error: BaseException, *message: str) -> int:
    if sentences := [*message, *getattr(error, "__notes__", ())]:
        say(" ".join(sentences))
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    log, notices = logging.getLogger("nearsay"), _Notices()
    log.setLevel(logging.INFO)
    log.addHandler(notices)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: say(f"warning: {message}")
            args = _parse(sys.argv[1:] if arguments is None else arguments)
            args.run(args)
            sys.stdout.flush()
    except BrokenPipeError as error:  # As in: nearsay synonyms model | head
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _stop(141, error)
    except (NearsayError, OSError, UnicodeError) as error:
        return _stop(1, error, f"error: {error}")
    except MemoryError as error:
        return _stop(1, error, "error: Out of memory. Set --memory to less than is free.")
    except KeyboardInterrupt as error:
        return _stop(130, error, "Interrupted.")
    finally:
        log.removeHandler(notices)
    return 0


def run() -> NoReturn:
    """The ``nearsay`` program."""
    # Numba's imports make a great many objects that all stay, so sweeping them only costs time.
    gc.set_threshold(200_000)
    status = main()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The work is over, so the status must stand.
    gc.freeze()
    sys.exit(status)
