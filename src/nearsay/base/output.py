"""Write a result file whole or not at all, and never over something else."""

import csv
import io
import os
import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from nearsay.base.errors import StoreError

PathLike = str | os.PathLike[str]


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
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


SCORED_PAIRS = rb"[^\t\n]+\t[^\t\n]+\t-?\d\.\d{4}\n"
"""How a file from ``write_scored_pairs`` starts."""


def write_scored_pairs(file: BinaryIO, rows: Iterable[Sequence[object]]) -> None:
    """Write (word, word, score) rows as TSV. No word can act as a spreadsheet formula."""

    def cell(word: object) -> object:
        return f"'{word}" if isinstance(word, str) and word.startswith(tuple("=+-@\t\r")) else word

    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows((cell(first), cell(second), f"{score:.4f}") for first, second, score in rows)
    file.write(text.getvalue().encode())
