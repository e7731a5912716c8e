import os
import re
import shlex
import subprocess
import sys
import sysconfig
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

import nearsay
from nearsay.cli.display import print_table, say, show
from nearsay.cli.report import add_force, check_output, writing

_WORDS = ("file", "integer", "socket", "error", "thread", "tuple", "year", "encoding")
_PROSE = re.compile(r'"""(.*?)"""|((?:^[ \t]*# .*?\n)+)', re.S | re.M)
_NOT_PROSE = {"site-packages", "dist-packages", "test", "tests", "idle_test", "encodings", "pydoc_data"}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", default="demo.nearsay", metavar="MODEL", help="default: demo.nearsay"
    )
    add_force(parser)


def prose() -> Iterator[str]:
    """The language reference that ``help()`` shows, and the standard library's docstrings and comments."""
    from pydoc_data.topics import topics

    yield from topics.values()
    library = Path(sysconfig.get_path("stdlib"))
    for entry in sorted(library.iterdir()):
        paths = [] if entry.name in _NOT_PROSE else sorted(entry.rglob("*.py")) if entry.is_dir() else [entry]
        for path in paths:
            if path.suffix == ".py" and not _NOT_PROSE & set(path.relative_to(library).parts):
                found = _PROSE.findall(path.read_text("utf-8", "replace"))
                yield "\n\n".join(docstring or comment for docstring, comment in found)


def run(args: Namespace) -> None:
    target = check_output(args)
    say("Training on the prose in Python's standard library.")
    start = time.perf_counter()
    with writing(args, target) as resources:
        model = nearsay.train(prose(), dim=100, min_count=10, wrapped=True, **resources)
        model.save(target, force=args.force)
    vectors = model.vectors
    show(
        f"Learned {len(vectors):,} words from {model.tokens:,} tokens in {time.perf_counter() - start:.1f} s."
    )
    show()
    words = [word for word in _WORDS if word in vectors]
    near = (", ".join(str(key) for key, _ in found) for found in vectors.neighbours(words, 6))
    print_table(zip(words, near, strict=True), ("word", "nearest"))
    program = [sys.executable, "-m", "nearsay"] if sys.argv[0].endswith(".py") else [sys.argv[0]]
    show()
    show("Try next:")
    for command in (
        ["similar", args.output, "directory"],
        ["analogy", args.output, "read", "reading", "write"],
        ["explain", args.output, "list", "tuple"],
        ["train", "YOUR-TEXT.txt", "-o", "mine.nearsay"],
    ):
        show("  " + (subprocess.list2cmdline if os.name == "nt" else shlex.join)(program + command))
