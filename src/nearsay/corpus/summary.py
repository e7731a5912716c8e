"""What one run read, and what it passed over."""

import re
import threading
from dataclasses import dataclass, field
from typing import Any

_COUNTING = threading.Lock()


@dataclass
class Summary:
    """Filled in while the input is read, from any thread. ``str`` gives it as two sentences.

    Attributes:
        files: The files read, counting each member of an archive.
        bytes: Their size as stored.
        records: The rows, JSON objects, articles and items from Python, with those that held no text.
        skipped: For each kind of thing that was passed over, how many there were.
        examples: For some of those kinds, where one is.
    """

    files: int = 0
    bytes: int = 0
    records: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    examples: dict[str, str] = field(default_factory=dict)

    def count(self, files: int = 0, bytes: int = 0, records: int = 0) -> None:
        with _COUNTING:
            self.files += files
            self.bytes += bytes
            self.records += records

    def skip(self, kind: str, example: str | None = None, count: int = 1) -> None:
        """``kind`` is a plural, such as ``empty files``."""
        if not count:
            return
        with _COUNTING:
            self.skipped[kind] = self.skipped.get(kind, 0) + count
            if example:  # The least, so that it does not depend on which thread came first.
                self.examples[kind] = min(example, self.examples.get(kind, example))

    def add(self, other: "Summary") -> None:
        self.count(other.files, other.bytes, other.records)
        for kind, count in other.skipped.items():
            self.skip(kind, other.examples.get(kind), count)

    def as_dict(self) -> dict[str, Any]:
        skipped = dict(sorted(self.skipped.items()))
        return {"files": self.files, "bytes": self.bytes, "records": self.records, "skipped": skipped}

    def __str__(self) -> str:
        read = [_counted(self.records, "records")] if self.records or not self.files else []
        if self.files:
            read.append(f"{_counted(self.files, 'files')} ({_size(self.bytes)})")
        skipped = []
        for kind, count in sorted(self.skipped.items()):
            lead = "" if count == 1 else "see "
            skipped.append(
                _counted(count, kind) + (f" ({lead}{self.examples[kind]})" if kind in self.examples else "")
            )
        return f"Read {' in '.join(read)}. Skipped {'; '.join(skipped) or 'nothing'}."


def _counted(count: int, plural: str) -> str:
    return "1 " + re.sub(r"s\b", "", plural) if count == 1 else f"{count:,} {plural}"


def _size(count: int) -> str:
    for unit, size in (("GB", 1e9), ("MB", 1e6), ("KB", 1e3)):
        if count >= size:
            return f"{count / size:,.1f} {unit}"
    return _counted(count, "bytes")
