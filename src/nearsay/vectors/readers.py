"""Read word2vec files, text and binary, GloVe files, fastText's .vec files and our NumPy export."""

import io
import re
import warnings
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

import numpy as np

from nearsay.base.arrays import Array
from nearsay.base.errors import InputError, NearsayWarning
from nearsay.base.keys import Key
from nearsay.base.output import PathLike
from nearsay.corpus import files
from nearsay.corpus.block import MAX_TOKEN_BYTES
from nearsay.corpus.options import Reading
from nearsay.corpus.streams import buffered, streams
from nearsay.vectors.keyed import Vectors

MAX_DIM = 1 << 16

_LINE_BYTES = MAX_TOKEN_BYTES + 32 * MAX_DIM
_HEADER = re.compile(rb"(\d{1,12})[ \t]+(\d{1,12})")
_NUMBER = rb"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"

Rows = Iterator[tuple[list[bytes], Array]]


def read(path: PathLike) -> Vectors:
    """The vectors in a file, which may be compressed or remote."""
    file, *others = files.find(path)
    if others:
        raise InputError(f"{path} names several files. Choose one.")
    if file.name.endswith(".npz"):
        with files.explained(file.name), file.system.open(file.path) as raw, np.load(raw) as arrays:
            if {"keys", "vectors"} - set(arrays):
                raise InputError(f'{file.name} does not hold the arrays "keys" and "vectors".')
            return Vectors(arrays["keys"].tolist(), arrays["vectors"])
    for name, stream in streams(file, Reading()):
        with files.explained(name):
            return _read(buffered(stream, name)[0], name)
    raise InputError(f"{path} holds no files.")


def _read(stream: IO[bytes], name: str) -> Vectors:
    first = stream.readline(_LINE_BYTES).removeprefix(b"\xef\xbb\xbf")
    count = None
    if header := _HEADER.fullmatch(first.strip()):
        count, dim = int(header[1]), int(header[2])
        first = stream.readline(_LINE_BYTES)
    else:
        dim = len(first.split()) - 1
    # Raw floats that happen to spell a whole line of numbers are too unlikely to matter.
    is_text = 0 < dim <= MAX_DIM and re.search(
        rb"[^ ](?: %b){%d}[ \r]*$" % (_NUMBER, min(dim, 4)), first[-200:]
    )
    if not is_text and not (header and 0 < dim <= MAX_DIM):
        raise InputError(
            f"{name} is not a nearsay model, nor vectors in word2vec, GloVe or .vec format. "
            "To learn vectors from text, run: nearsay train"
        )
    parts = list(_text(stream, first, dim, name) if is_text else _binary(stream, first, dim, name))
    labels = [label for part, _ in parts for label in part]
    if not labels or count not in (None, len(labels)):
        raise InputError(
            f"{name} is damaged or cut off: its header promises {count:,} vectors, and it holds {len(labels):,}."
        )
    # The original word2vec cuts long words at a fixed byte, even inside a character.
    rows: dict[Key, int] = {}
    for row, label in enumerate(labels):
        rows.setdefault(label.decode(errors="backslashreplace"), row)
    matrix = np.concatenate([matrix for _, matrix in parts])
    if len(rows) < len(labels):
        message = f"{name} repeats {len(labels) - len(rows):,} words. Each keeps its first vector."
        warnings.warn(message, NearsayWarning, stacklevel=2)
        matrix = matrix[list(rows.values())]
    return Vectors(rows, matrix)


def _text(stream: IO[bytes], first: bytes, dim: int, name: str) -> Rows:
    lines = chain([first], iter(lambda: stream.readline(_LINE_BYTES), b""))
    done = 0
    while chunk := [line.rstrip(b" \r\n") for line in islice(lines, max(1, (1 << 18) // dim))]:
        labels: list[bytes] = []
        numbers = []
        for line in filter(None, chunk):
            label, _, rest = line.partition(b" ")
            if (extra := rest.count(b" ") + 1 - dim) > 0:  # Some GloVe words hold spaces.
                *words, rest = line.split(b" ", extra + 1)
                label = b" ".join(words)
                extra = -1 if re.fullmatch(rb"-?\d+\.\d\S*", words[-1]) else 0
            if extra < 0 or not rest:
                raise InputError(
                    f"{name} is damaged: vector {done + len(labels) + 1:,} does not hold {dim} numbers."
                )
            labels.append(label)
            numbers.append(rest)
        if labels:
            try:
                yield (
                    labels,
                    np.loadtxt(io.BytesIO(b"\n".join(numbers)), np.float32, None, " ", ndmin=2).reshape(
                        len(labels), dim
                    ),
                )
            except ValueError as error:
                raise InputError(f"{name} is damaged after vector {done:,}: {error}") from None
        done += len(labels)


def _binary(stream: IO[bytes], data: bytes, dim: int, name: str) -> Rows:
    size = 4 * dim
    while True:
        more = stream.read(1 << 22)
        data += more
        labels, rows, at = [], [], 0
        while 0 <= (space := data.find(b" ", at)) < len(data) - size:
            labels.append(data[at:space].lstrip(b"\n"))  # Some writers end each vector with a newline.
            at = space + 1 + size
            rows.append(data[space + 1 : at])
        yield labels, np.frombuffer(b"".join(rows), "<f4").reshape(-1, dim)
        data = data[at:]
        if len(data) > MAX_TOKEN_BYTES + size or (not more and data.strip()):
            raise InputError(f"{name} is damaged or cut off: it ends in the middle of a vector.")
        if not more:
            return
