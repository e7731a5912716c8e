"""Print results to stdout and messages to stderr. All that a command prints goes through here."""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from nearsay.base.output import printable


def _encodable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _width(text: str) -> int:
    """The columns that text takes: two for a Chinese character, and none for an accent."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def say(message: str) -> None:
    """One line of a message."""
    print(printable(message), file=sys.stderr, flush=True)


def show(line: object = "") -> None:
    """One line of a result."""
    print(_encodable(printable(line)))


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=asdict))  # All but printable ASCII is escaped.


def print_table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    def text(cell: object) -> str:
        if cell is None:
            return "-"
        return f"{cell:.3f}" if isinstance(cell, float) else _encodable(printable(cell))

    lines = [list(map(text, row)) for row in ([header, *rows] if header else rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell + " " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True))
        print("  ".join(cells).rstrip())
