"""Write a result file whole or not at all, never over something else, and with users' text as text."""

import csv
import os
import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from nearsay.base.errors import StoreError
from nearsay.base.syncing import sync_file

PathLike = str | os.PathLike[str]

SCORED_PAIRS = rb"[^\t\n]+\t[^\t\n]+\t-?\d\.\d{4}\n"
"""How a table of (word, word, score) rows with no header starts."""

# Controls, line separators, marks that turn the direction of writing, invisible marks and lone
# surrogates. The two joiners are left, since Persian and emoji are spelled with them.
_HIDDEN = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff\ufff9-\ufffb]"
)
_ESCAPE = re.compile(r"\\(?:[\\tnr]|x[0-9a-f]{2}|u[0-9a-f]{4})")
_READS_AS_ESCAPE = re.compile(rf"\\(?=[\\tnrxu]|{_HIDDEN.pattern})")
# A spreadsheet may trim spaces and take off quotes before it looks for a formula's first sign.
_FORMULA = re.compile(r"""'*\s*[-=+@"－＝＋＠]""")


def check_output(path: PathLike, kind: bytes, force: bool = False) -> Path:
    """Refuse a path that holds anything but an earlier result, whose start matches ``kind``."""
    path = Path(path).resolve()
    if not path.parent.is_dir():
        raise StoreError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.exists() and not path.is_file():
        raise StoreError(f"Cannot write {path}: it is not a regular file.")
    if path.exists() and not force:
        with path.open("rb") as file:
            if (head := file.read(1 << 16)) and not re.match(kind, head):
                raise StoreError(f"{path} holds something else. Choose another path, or pass --force.")
    return path


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of ``path`` once it is complete and on disk."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with draft.open("xb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield file
            sync_file(file)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def printable(value: object) -> str:
    """Text in which each character that could move the cursor, hide or reorder others is an escape."""
    return _HIDDEN.sub(lambda match: ascii(match[0])[1:-1], str(value))


def to_cell(value: object) -> str:
    """A value as one TSV cell that needs no quotes, and that no spreadsheet runs as a formula."""
    if isinstance(value, float):
        return f"{value:.4f}"
    if not isinstance(value, str):
        return "" if value is None else str(value)
    text = printable(_READS_AS_ESCAPE.sub(r"\\\\", value))
    return f"'{text}" if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    """The text that ``to_cell`` was given."""
    if cell.startswith("'") and _FORMULA.match(cell):
        cell = cell[1:]
    return _ESCAPE.sub(lambda match: match[0].encode().decode("unicode_escape"), cell)


def write_table(file: BinaryIO, rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    """Write TSV in UTF-8, one row a line."""
    lines = ("\t".join(map(to_cell, row)) for row in chain([header] if header else [], rows))
    file.writelines(f"{line}\n".encode() for line in lines)


def table_row(line: str) -> list[str]:
    """The cells of a line from ``write_table``, also after a spreadsheet has saved it with quotes."""
    return [from_cell(cell) for cell in next(csv.reader([line], delimiter="\t"), [])]
