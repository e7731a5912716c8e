"""Tell what kind of vector file a path holds, and read it."""

import io
import re
import warnings
from contextlib import ExitStack
from typing import Any

import numpy as np

from nearsay.base.arrays import Array, spans
from nearsay.base.errors import InputError, NearsayWarning
from nearsay.base.keys import Key
from nearsay.base.output import PathLike
from nearsay.corpus import files
from nearsay.corpus.options import Reading
from nearsay.corpus.streams import buffered, compression_of, seekable, streams
from nearsay.vectors import archives, fasttext, word2vec
from nearsay.vectors.budget import Budget
from nearsay.vectors.table import Origin, Table

_ARCHIVE = re.compile(
    rb"(?P<numpy>PK\x03\x04.{26}[^/]{1,40}?\.npy)|(?P<parquet>PAR1[\0-\x1f])|(?P<safetensors>.{4}\0{4}\{)",
    re.DOTALL,
)
_PICKLE = re.compile(rb"\x80[\x02-\x05]|ccopy_reg\n")
_is_paperwork = re.compile(r"(?i)/(readme|licen[cs]e|copying|notice)(\.txt)?$|\.(md|json|html|pdf)$").search


def read(path: PathLike, limit: int | None, budget: Budget) -> tuple[Table, Origin | None]:
    """The first ``limit`` vectors in a file, which may be compressed or remote."""
    file, *others = files.find(path)
    if others:
        raise InputError(f"{path} names several files. Choose one.")
    for name, stream in streams(file, Reading()):
        if name != file.name:
            if _is_paperwork(name):
                continue
            _check_only_member(file)
        with files.explained(name):
            return _read(file, stream, name, limit, budget)
    raise InputError(f"{path} holds no vectors.")


def _check_only_member(archive: files.File) -> None:
    names = [name for name, _ in streams(archive, Reading()) if not _is_paperwork(name)]
    if len(names) > 1:
        inner = [name.removeprefix(f"{archive.name}/") for name in names]
        kind = "zip" if compression_of(archive, Reading()) == "zip" else "tar"
        raise InputError(
            f"{archive.name} is a {kind} archive of {len(names):,} files: {', '.join(inner[:8])}. "
            "Unpack the one that you want, and name that."
        )


def _read(
    file: files.File, raw: Any, name: str, limit: int | None, budget: Budget
) -> tuple[Table, Origin | None]:
    stream = io.BufferedReader(raw, 1 << 16)
    head = stream.peek()
    if archive := _ARCHIVE.match(head):
        with ExitStack() as stack:
            is_plain = (
                name == file.name and file.size and not (file.is_serial or compression_of(file, Reading()))
            )
            whole = stack.enter_context(file.system.open(file.path)) if is_plain else seekable(stream, stack)
            return archives.read(whole, name, str(archive.lastgroup), limit, budget)
    if _PICKLE.match(head):
        raise InputError(
            f"{name} is a {'gensim' if b'gensim' in head else 'Python'} pickle, which nearsay does not open, since "
            "a pickle can run any code. Load it with gensim, and write its vectors with "
            'model.wv.save_word2vec_format("vectors.bin", binary=True).'
        )
    if head.startswith(b"\x93NUMPY"):
        raise InputError(
            f"{name} is a NumPy array, which has no words. Use nearsay.Vectors(keys, numpy.load(path))."
        )
    if fasttext.START.match(head):
        return _table(name, *fasttext.read(stream, name, limit, budget)), None
    return _table(name, *word2vec.read(buffered(stream, name)[0], name, limit, budget)), None


def _table(name: str, words: list[bytes], matrix: Array, counts: Array | None = None) -> Table:
    if not words:
        raise InputError(f"{name} holds no vectors.")
    # The original word2vec cuts long words at a fixed byte, even inside a character.
    rows: dict[Key, int] = {}
    for row, word in enumerate(words):
        rows.setdefault(word.decode(errors="backslashreplace"), row)
    if len(rows) < len(words):
        message = f"{name} repeats {len(words) - len(rows):,} words. Each keeps its first vector."
        warnings.warn(message, NearsayWarning, stacklevel=2)
        kept = np.array(list(rows.values()))
        for span in spans(len(kept), 4096):  # In place, since no row moves down.
            matrix[span] = matrix[kept[span]]
        matrix, counts = matrix[: len(kept)], None if counts is None else counts[kept]
    return Table(rows, matrix, counts).checked(name)
