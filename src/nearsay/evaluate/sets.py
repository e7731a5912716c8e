"""What the tests share: reading a test file, and finding its words whatever their case."""

from collections.abc import Iterator
from typing import Any

from nearsay.base.errors import InputError
from nearsay.base.output import PathLike
from nearsay.corpus.records import read_lines
from nearsay.vectors.batches import thread_bytes
from nearsay.vectors.keyed import Vectors


def memory_needed(rows: int, dim: int) -> int:
    """What the tests take beside the table: its words in capitals, a set as large as Google's, and two searches."""
    return 250 * rows + (32 << 20) + 2 * thread_bytes(rows)


def numbered_lines(path: PathLike, encoding: str) -> Iterator[tuple[str, str]]:
    """Each line that is neither empty nor a comment, after where it stands."""
    for name, number, line in read_lines(path, encoding):
        if line.strip().strip(",;") and not line.lstrip().startswith("#"):
            yield f"{name}, line {number},", line.strip()


def check_not_empty(count: int, path: PathLike) -> None:
    if not count:
        raise InputError(f"{path} holds no questions.")


class Caseless:
    """Finds a word's row as gensim's evaluations do: in any case, and the most frequent spelling."""

    def __init__(self, vectors: Vectors, limit: int | None = None) -> None:
        self.vectors = vectors.pinned()
        self.table = self.vectors.table
        self.rows: dict[str, list[int]] = {}
        for row, key in enumerate(self.table.keys[:limit]):
            self.rows.setdefault(str(key).upper(), []).append(row)
        self.found: dict[str, list[int]] = {}

    def all(self, word: str) -> list[int]:
        """The rows of each of a word's spellings."""
        if word not in self.found:
            spelled = (self.rows.get(str(each).upper()) for each in self.vectors.spellings(word))
            self.found[word] = next(filter(None, spelled), [])
        return self.found[word]

    def first(self, word: str) -> int | None:
        return next(iter(self.all(word)), None)


def marks(correct: int, asked: int, total: int) -> dict[str, Any]:
    accuracy = correct / asked if asked else None
    return {
        "accuracy": accuracy,
        "coverage": asked / total,
        "correct": correct,
        "asked": asked,
        "total": total,
    }
