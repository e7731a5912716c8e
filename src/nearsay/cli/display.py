"""Print results to stdout and messages to stderr."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(value: object) -> str:
    """Text in which no word of the user's can move the cursor or start a line."""
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], str(value))


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=asdict))


def print_table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    def text(cell: object) -> str:
        return "-" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else printable(cell)

    lines = [list(map(text, row)) for row in ([header, *rows] if header else rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        shown = "  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip()
        print(
            shown.encode(sys.stdout.encoding or "utf-8", "backslashreplace").decode(
                sys.stdout.encoding or "utf-8"
            )
        )
