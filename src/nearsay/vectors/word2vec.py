"""Read and write word2vec files, text and binary, and their kin: GloVe and fastText's ``.vec``."""

import io
import re
import shutil
import struct
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np
import orjson

from nearsay.base.arrays import Array
from nearsay.base.errors import InputError
from nearsay.base.keys import Key
from nearsay.base.output import PathLike, check_output, replacing
from nearsay.corpus.block import MAX_TOKEN_BYTES
from nearsay.vectors.budget import Budget
from nearsay.vectors.formats import compressor
from nearsay.vectors.table import Table

MAX_DIM = 1 << 16

_DECIMAL = rb"-?\d+(?:\.\d|e)\S*"
_RAW_FLOATS = rb"(?s:.{0,400}?)[\x00-\x08]"
VECTOR_FILE = rb"\d+ \d+\n\S+ (?:%b|%b|.*[\x80-\xff])|\S+(?: %b){2,}(?:\n|$)|\S+ %b" % (
    _DECIMAL, _RAW_FLOATS, _DECIMAL, _RAW_FLOATS
)  # fmt: skip
"""How these files start, with or without a header."""

_LINE_BYTES = MAX_TOKEN_BYTES + 32 * MAX_DIM
_CHUNK_BYTES = 1 << 20
_HEADER = re.compile(rb"(\d{1,12})[ \t]+(\d{1,12})")
_NUMBER = rb"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_SEPARATORS = re.compile(r"[ \t-\r\x1c-\x1e\x85\u2028\u2029]")

_Chunks = Iterator[tuple[list[bytes], Array]]


def labels(keys: list[Key]) -> list[str]:
    """Distinct labels, with ``_`` for each character that readers would take as a separator."""
    taken, found = set(keys), []
    for key in keys:
        label = _SEPARATORS.sub("_", str(key)) or "_"
        if label != key:
            while label in taken:
                label += "_"
            taken.add(label)
        found.append(label)
    return found


def decimal_rows(matrix: Array, separator: bytes) -> Iterator[bytes]:
    """Each row as the shortest decimals that read back to the same floats."""
    for row in np.ascontiguousarray(matrix):
        yield orjson.dumps(row, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].replace(b",", separator)


def lines(table: Table, binary: bool, header_count: int | None, prefix: str = "") -> Iterator[bytes]:
    if header_count is not None:
        yield b"%d %d\n" % (header_count, table.matrix.shape[1])
    rows = (row.tobytes() for row in table.matrix) if binary else decimal_rows(table.matrix, b" ")
    for label, row in zip(labels(table.keys), rows, strict=True):
        yield b"%b %b\n" % (f"{prefix}{label}".encode(), row)


def checked(path: PathLike, kind: bytes, force: bool) -> Path:
    """``check_output`` for a file that may be compressed."""
    if (opener := compressor(path)) and Path(path).is_file():
        with (
            suppress(Exception),
            open(path, "rb") as raw,
            opener(raw, "rb") as file,
        ):  # Each codec has its errors.
            force = force or bool(re.match(kind, file.read(1 << 16)))
    return check_output(path, kind, force)


def write(path: PathLike, content: Iterable[bytes], append: bool = False) -> None:
    """Write a file whole or not at all, compressed if its name says so."""
    opener, target = compressor(path), Path(path).resolve()
    with replacing(target) as raw:
        if append and target.exists():
            with target.open("rb") as earlier:
                shutil.copyfileobj(earlier, raw)
        with opener(raw, "wb") if opener else nullcontext(raw) as file:
            file.writelines(content)


def read(stream: IO[bytes], name: str, limit: int | None, budget: Budget) -> tuple[list[bytes], Array]:
    """The first ``limit`` labels and vectors."""
    first = stream.readline(_LINE_BYTES).removeprefix(b"\xef\xbb\xbf")
    promised = None
    if header := _HEADER.fullmatch(first.strip()):
        promised, dim = int(header[1]), int(header[2])
        first = stream.readline(_LINE_BYTES)
    else:
        dim = len(first.split()) - 1
    # Raw floats that happen to spell a whole line of numbers are too unlikely to matter.
    is_text = re.search(rb"[^ ](?: %b){%d}[ \r]*$" % (_NUMBER, min(max(dim, 1), 4)), first[-200:])
    if not (0 < dim <= MAX_DIM and (is_text or header)):
        raise InputError(
            f"{name} is not a nearsay model, nor a file of vectors in a format that nearsay reads. "
            "To learn vectors from text, run: nearsay train"
        )
    chunks = (_text if is_text else _binary)(stream, first, dim, name, limit)
    if promised is None:
        return _gather_unknown(chunks, dim, limit, budget)
    return _gather(chunks, promised, dim, limit, budget, name)


def _gather(
    chunks: _Chunks, promised: int, dim: int, limit: int | None, budget: Budget, name: str
) -> tuple[list[bytes], Array]:
    size, words = min(promised, limit or promised), list[bytes]()
    budget.reserve(size, dim)
    try:
        matrix = np.empty((size, dim), np.float32)
    except MemoryError:
        raise InputError(
            f"The header of {name} promises {promised:,} vectors, which do not fit in memory. "
            "Unless it is damaged, read only the first, with limit= or --top."
        ) from None
    for some, rows in chunks:
        words += some
        if len(words) > size:
            break
        matrix[len(words) - len(some) : len(words)] = rows
        if len(words) == limit:
            break
    if len(words) != size:
        held = "more" if len(words) > size else f"{len(words):,}"
        raise InputError(
            f"{name} is damaged or cut off: its header promises {promised:,} vectors, and it holds {held}."
        )
    return words, matrix


def _gather_unknown(
    chunks: _Chunks, dim: int, limit: int | None, budget: Budget
) -> tuple[list[bytes], Array]:
    """With no header, the rows wait on disk until their count is known. A growing array would be held twice."""
    words: list[bytes] = []
    with tempfile.SpooledTemporaryFile(_CHUNK_BYTES, prefix="nearsay-") as file:
        for some, rows in chunks:
            words += some
            file.write(rows.tobytes())
            if len(words) == limit:
                break
        budget.reserve(len(words), dim)
        matrix = np.empty((len(words), dim), np.float32)
        file.seek(0)
        file.readinto(matrix.data)
    return words, matrix


def _chunks(stream: IO[bytes], first: bytes, name: str) -> Iterator[list[bytes]]:
    """The lines that are not empty, some at a time."""
    for data in chain([first], iter(lambda: stream.read(_CHUNK_BYTES), b"")):
        rest = b"" if data.endswith(b"\n") else stream.readline(_LINE_BYTES)
        if len(rest) == _LINE_BYTES:
            raise InputError(f"{name} is damaged: a line is longer than the limit of {_LINE_BYTES:,} bytes.")
        stripped = (line.rstrip(b" \r") for line in filter(None, (data + rest).split(b"\n")))
        if chunk := list(filter(None, stripped)):
            yield chunk


def _parsed(rows: list[bytes], dim: int) -> Array:
    """Rows of numbers between spaces. As JSON they parse fastest, but JSON lacks forms such as ``.5``."""
    text = b" ".join(rows)
    if (
        b"," not in text and b"u" not in text and b"l" not in text
    ):  # No true or false, which pass for numbers.
        with suppress(orjson.JSONDecodeError, struct.error, OverflowError):
            numbers = orjson.loads(b"[%b]" % text.replace(b" ", b","))
            return np.frombuffer(struct.pack(f"{len(rows) * dim}f", *numbers), np.float32).reshape(-1, dim)
    return np.loadtxt(io.BytesIO(b"\n".join(rows)), np.float32, None, " ").reshape(len(rows), dim)


def _text(stream: IO[bytes], first: bytes, dim: int, name: str, limit: int | None) -> _Chunks:
    done = 0
    for chunk in _chunks(stream, first, name):
        words: list[bytes] = []
        numbers = []
        for line in chunk[: None if limit is None else limit - done]:
            word, _, rest = line.partition(b" ")
            if (extra := rest.count(b" ") + 1 - dim) > 0:  # Some GloVe words hold spaces.
                *parts, rest = line.split(b" ", extra + 1)
                word = b" ".join(parts)
                extra = -1 if re.fullmatch(rb"-?\d+\.\d\S*", parts[-1]) else 0
            if extra < 0 or not rest:
                raise InputError(
                    f"{name} is damaged: vector {done + len(words) + 1:,} does not hold {dim} numbers."
                )
            words.append(word)
            numbers.append(rest)
        try:
            matrix = _parsed(numbers, dim)
        except ValueError as error:
            raise InputError(f"{name} is damaged after vector {done:,}: {str(error)[:200]}") from None
        yield words, matrix
        done += len(words)


def _binary(stream: IO[bytes], data: bytes, dim: int, name: str, limit: int | None) -> _Chunks:
    size, done = 4 * dim, 0
    while True:
        more = stream.read(_CHUNK_BYTES)
        data += more
        words, rows, at = [], [], 0
        while done != limit and 0 <= (space := data.find(b" ", at)) < len(data) - size:
            words.append(data[at:space].lstrip(b"\n"))  # Some writers end each vector with a newline.
            at, done = space + 1 + size, done + 1
            rows.append(data[space + 1 : at])
        yield words, np.frombuffer(b"".join(rows), "<f4").reshape(-1, dim)
        data = data[at:]
        if len(data) > MAX_TOKEN_BYTES + size or (not more and data.strip()):
            raise InputError(f"{name} is damaged or cut off: it ends in the middle of a vector.")
        if not more:
            return
