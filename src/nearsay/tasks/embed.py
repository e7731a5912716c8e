"""Stream documents to a file of vectors, one row for each, with their ids."""

import json
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nearsay.base.arrays import Array
from nearsay.base.errors import InputError, SettingError
from nearsay.base.extras import require
from nearsay.base.output import PathLike, check_output, replacing
from nearsay.base.progress import Progress, silent
from nearsay.corpus.documents import read_documents
from nearsay.corpus.options import Reading
from nearsay.corpus.summary import Summary
from nearsay.model.model import Model
from nearsay.vectors.keyed import Vectors
from nearsay.vectors.texts import text_vector_runs, warn_of_zeros

_MARK = b"nearsay.embed"
_NOTHING = rb"(?!)"

Runs = Iterator[tuple[list[str], Array]]
"""Ids and their vectors, some at a time."""


class Embedded(NamedTuple):
    """How many ``documents`` got a row, how many rows are ``zeros``, the ``files`` written, and what was ``read``."""

    documents: int
    zeros: int
    files: list[Path]
    read: Summary


def _write_numpy(path: Path, runs: Runs, dim: int, force: bool) -> list[Path]:
    ids_path = check_output(path.with_suffix(".ids.json"), rb'\[\n"', force)
    path = check_output(path, rb"\x93NUMPY" if ids_path.exists() else _NOTHING, force)
    with replacing(ids_path) as listing, replacing(path) as file:

        def header(count: int) -> None:  # NumPy leaves room in it for the count to grow.
            fields = {"descr": "<f4", "fortran_order": False, "shape": (count, dim)}
            np.lib.format.write_array_header_1_0(file, fields)

        header(count := 0)
        for ids, vectors in runs:
            file.write(vectors.astype("<f4", copy=False).data)
            lines = json.dumps(ids, indent=0, ensure_ascii=False)[1:-2]
            listing.write(f"{',' if count else '['}{lines}".encode())
            count += len(ids)
        listing.write(b"\n]\n")
        listing.flush()  # A full disk must show before either file is replaced.
        file.seek(0)
        header(count)
    return [path, ids_path]


def _write_parquet(path: Path, runs: Runs, dim: int, force: bool) -> list[Path]:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    with suppress(OSError, ValueError):
        force = force or (path.is_file() and _MARK in (parquet.read_schema(path).metadata or {}))
    path = check_output(path, _NOTHING, force)
    schema = arrow.schema({"id": arrow.string(), "vector": arrow.list_(arrow.float32(), dim)}, {_MARK: "1"})
    arrow.array([""])  # Its first array loads more libraries, which the groups of texts must leave room for.
    # Such numbers neither repeat nor compress, and trying takes most of the time.
    options = {"use_dictionary": False, "compression": "none", "write_statistics": ["id"]}
    with replacing(path) as file, parquet.ParquetWriter(file, schema, **options) as writer:
        for ids, vectors in runs:
            column = arrow.FixedSizeListArray.from_arrays(vectors.ravel(), dim)
            writer.write_table(arrow.table([ids, column], schema=schema))
    return [path]


_WRITERS = {".npy": _write_numpy, ".parquet": _write_parquet}


def embed(
    model: Model | Vectors,
    source: Any,
    path: PathLike,
    *,
    force: bool = False,
    progress: Progress = silent,
    **reading: Any,
) -> Embedded:
    """Write each document's ``text_vectors`` row, in order, in memory that does not grow with the input.

    Args:
        source: Files as for ``train``, a mapping from ids to texts, a data frame, or an iterable.
        path: ``OUT.parquet`` gets the columns ``id`` and ``vector``. ``OUT.npy`` gets a float32 matrix,
            and ``OUT.ids.json`` the list of ids.
        force: Whether to write over a file that this function did not make.
        reading: The fields of ``Reading``, such as ``id`` and ``field``.
    """
    path, how = Path(path), Reading.of(reading)
    if path.suffix.lower() not in _WRITERS:
        raise SettingError(f"Cannot write {path}: its name must end in {' or '.join(_WRITERS)}.")
    vectors, summary = (model.vectors if isinstance(model, Model) else model).pinned(), Summary()
    work, waiting = vectors.workspace(), deque[str]()
    work.progress = progress
    count, zeros, first_zero = 0, 0, ""

    def texts() -> Iterator[str]:
        for document in read_documents(source, how, summary, work):
            waiting.append(document.id)
            yield document.text

    def runs() -> Runs:
        nonlocal count, zeros, first_zero
        for run in text_vector_runs(vectors.table, vectors.origin, texts(), work, bool(how.wrapped)):
            ids, blank = [waiting.popleft() for _ in range(len(run))], np.flatnonzero(~run.any(axis=1))
            if len(blank) and not zeros:
                first_zero = ids[blank[0]]
            count, zeros = count + len(run), zeros + len(blank)
            yield ids, run
        if not count:
            raise InputError(f"There are no documents in the input. {summary}")

    files = _WRITERS[path.suffix.lower()](path, runs(), vectors.vector_size, force)
    warn_of_zeros(zeros, count, f'"{first_zero}"')
    return Embedded(count, zeros, files, summary)
