"""Write vectors in the formats that other tools read."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from nearsay.base.arrays import Array, spans
from nearsay.base.errors import InputError, StoreError, check_choice
from nearsay.base.keys import Key
from nearsay.base.output import PathLike, check_output, replacing
from nearsay.vectors.table import Table

FORMATS = ("word2vec", "word2vec-binary", "glove", "numpy", "projector")

_SUFFIXES = {".bin": "word2vec-binary", ".npz": "numpy"}
_VECTOR_FILE = rb"\d+ \d+\n|\S+( -?\d+\.\d\S*){2,}(\n|$)"
_PROJECTOR_CONFIG = b"""embeddings {
  tensor_name: "nearsay"
  tensor_path: "vectors.tsv"
  metadata_path: "metadata.tsv"
}
"""


def export(table: Table, path: PathLike, format: str | None, force: bool) -> None:
    format = format or _SUFFIXES.get(Path(path).suffix.lower(), "word2vec")
    check_choice("format", format, FORMATS)
    if not table.keys:
        raise InputError("There are no vectors to export: no word reaches min_count.")
    if Path(path).suffix.lower() in (".gz", ".bz2", ".xz", ".zst", ".zip"):
        raise StoreError(
            f"Cannot write {path}: exports are not compressed. Drop the suffix, and compress it afterwards."
        )
    if format == "projector":
        return _projector(table, Path(path), force)
    with replacing(
        check_output(path, rb"(?s)PK.{28}keys\.npy" if format == "numpy" else _VECTOR_FILE, force)
    ) as file:
        if format == "numpy":
            keys = (
                table.keys if all(isinstance(key, int) for key in table.keys) else list(map(str, table.keys))
            )
            return np.savez(file, keys=np.array(keys), vectors=table.matrix)
        if format != "glove":
            file.write(b"%d %d\n" % table.matrix.shape)
        _word2vec(file, _labels(table.keys), table.matrix, binary=format == "word2vec-binary")


def _labels(keys: list[Key]) -> list[bytes]:
    """Distinct labels, with ``_`` for each character that readers would take as a separator."""
    separators = re.compile(r"[ \t-\r\x1c-\x1e\x85\u2028\u2029]")
    taken, labels = set(keys), []
    for key in keys:
        label = separators.sub("_", str(key)) or "_"
        if label != key:
            while label in taken:
                label += "_"
            taken.add(label)
        labels.append(label.encode())
    return labels


def _decimal_rows(matrix: Array, separator: bytes) -> Iterator[bytes]:
    """Each row as the shortest decimals that read back to the same floats."""
    import orjson

    for span in spans(len(matrix), 1024):
        text = orjson.dumps(np.ascontiguousarray(matrix[span]), option=orjson.OPT_SERIALIZE_NUMPY)
        yield from text[2:-2].replace(b",", separator).split(b"]" + separator + b"[")


def _word2vec(file: BinaryIO, labels: list[bytes], matrix: Array, binary: bool) -> None:
    rows = (row.tobytes() for row in matrix) if binary else _decimal_rows(matrix, b" ")
    file.writelines(b"%b %b\n" % pair for pair in zip(labels, rows, strict=True))


def _projector(table: Table, folder: Path, force: bool) -> None:
    """A folder for ``tensorboard --logdir``. Its two TSV files also load in the web projector."""
    config = folder / "projector_config.pbtxt"
    is_ours = config.is_file() and config.read_bytes() == _PROJECTOR_CONFIG
    if folder.exists() and not (folder.is_dir() and (force or is_ours or not any(folder.iterdir()))):
        raise StoreError(f"{folder} holds something else. Choose another folder, or pass --force.")
    folder.mkdir(exist_ok=True)
    with (
        replacing(config) as settings,
        replacing(folder / "metadata.tsv") as words,
        replacing(folder / "vectors.tsv") as rows,
    ):
        settings.write(_PROJECTOR_CONFIG)
        words.writelines(label + b"\n" for label in _labels(table.keys))
        rows.writelines(row + b"\n" for row in _decimal_rows(table.matrix, b"\t"))
