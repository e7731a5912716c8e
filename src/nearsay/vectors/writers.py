"""Write vectors in the formats that other tools read."""

import io
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from nearsay.base.errors import InputError, SettingError, StoreError, check_choice, check_range
from nearsay.base.output import PathLike, replacing, write_table
from nearsay.base.workspace import Workspace
from nearsay.vectors import archives, formats, word2vec
from nearsay.vectors.table import Origin, Table

_PROJECTOR_CONFIG = b"""embeddings {
  tensor_name: "nearsay"
  tensor_path: "vectors.tsv"
  metadata_path: "metadata.tsv"
}
"""


def _check_not_empty(table: Table) -> None:
    if not table.keys:
        raise InputError("There are no vectors to export: no word reaches min_count.")


def memory_needed(rows: int, dim: int, format: str, dtype: str, key_width: int = 64) -> int:
    """What writing takes beside the table. The figures were measured on a model of 72,000 words."""
    narrowed = rows * dim * {"float32": 0, "float16": 2, "int8": 1}[dtype]
    needs = {
        "numpy": rows * 4 * key_width + (16 << 20),
        "parquet": archives.ARROW_BYTES,
        "model2vec": rows * (4 * dim + 600) + (128 << 20),
    }
    return narrowed + needs.get(format, 0) + 200 * rows + (8 << 20)


def export(
    table: Table,
    origin: Origin | None,
    path: PathLike,
    format: str | None,
    dtype: str,
    force: bool,
    work: Workspace,
) -> None:
    format = formats.format_for(path, format)
    check_choice("dtype", dtype, formats.DTYPES)
    if dtype != "float32" and format not in (*formats.ARCHIVES, "model2vec"):
        raise SettingError(
            f"The {format} format holds only float32. For {dtype}, write .npz, .parquet, .safetensors or model2vec."
        )
    _check_not_empty(table)
    key_width = min(max(map(len, map(str, table.keys))), archives.key_width(table))
    work.claim(
        memory_needed(len(table.keys), table.matrix.shape[1], format, dtype, key_width), f"Writing {format}"
    )
    if format in formats.ARCHIVES:
        archives.write(table, origin, path, format, dtype, force)
    elif format == "model2vec":
        from nearsay.vectors import model2vec  # It loads Numba.

        _check_folder(Path(path), "config.json", model2vec.MARK, force)
        _write_folder(Path(path), model2vec.files(table, origin, dtype))
    elif format == "projector":
        _check_folder(Path(path), "projector_config.pbtxt", _PROJECTOR_CONFIG, force)
        _write_projector(table, Path(path))
    else:
        word2vec.checked(path, word2vec.VECTOR_FILE, force)
        count = None if format == "glove" else len(table.keys)
        word2vec.write(path, word2vec.lines(table, format == "word2vec-binary", count))


def save_like_gensim(
    table: Table,
    path: PathLike,
    counts_path: PathLike | None,
    binary: bool,
    header_count: int | None,
    prefix: str,
    append: bool,
) -> None:
    if formats.suffix_of(path) not in (".bin", ".txt", ".vec", ".kv"):  # Scripts put either kind under these.
        formats.format_for(path, "word2vec-binary" if binary else "word2vec")
    if header_count is not None:
        check_range("total_vec", header_count, 1, 10**12 - 1)
    if prefix and word2vec.labels([prefix]) != [prefix]:
        raise SettingError(
            f"prefix must hold no white space, which ends a word in this format, not {prefix!r}."
        )
    _check_not_empty(table)
    word2vec.checked(path, word2vec.VECTOR_FILE, force=False)
    if counts_path is not None:
        if table.counts is None:
            raise InputError("These vectors were imported, so they have no counts to write to fvocab.")
        word2vec.checked(counts_path, rb"(?:\S+ \d+\n)+(?:\S+ ?\d*)?\Z", force=False)
        pairs = zip(word2vec.labels(table.keys), table.counts.tolist(), strict=True)
        word2vec.write(counts_path, (f"{prefix}{label} {count}\n".encode() for label, count in pairs), append)
    word2vec.write(path, word2vec.lines(table, binary, header_count, prefix), append)


def _check_folder(folder: Path, name: str, mark: bytes, force: bool) -> None:
    """Refuse a folder that is not empty, unless its file ``name`` holds the ``mark`` of an earlier export."""
    if not folder.resolve().parent.is_dir():
        raise StoreError(f"Cannot write {folder}: the folder {folder.resolve().parent} does not exist.")
    if folder.exists() and not folder.is_dir():
        raise StoreError(f"Cannot write the folder {folder}: it is a file. Choose another path.")
    is_ours = (folder / name).is_file() and mark in (folder / name).read_bytes()
    if folder.exists() and any(folder.iterdir()) and not (force or is_ours):
        raise StoreError(f"{folder} holds something else. Choose another folder, or pass --force.")


def _write_folder(folder: Path, files: dict[str, Iterable[bytes]]) -> None:
    """No file is replaced until all are written."""
    folder.mkdir(exist_ok=True)
    with ExitStack() as stack:
        for name, content in files.items():
            file = stack.enter_context(replacing(folder / name))
            file.writelines(content)
            file.flush()


def _write_projector(table: Table, folder: Path) -> None:
    """A folder for ``tensorboard --logdir``. Its two TSV files also load in the web projector."""
    words = io.BytesIO()
    write_table(words, ([label] for label in word2vec.labels(table.keys)))
    rows = (row + b"\n" for row in word2vec.decimal_rows(table.matrix, b"\t"))
    _write_folder(
        folder,
        {
            "projector_config.pbtxt": [_PROJECTOR_CONFIG],
            "metadata.tsv": [words.getvalue()],
            "vectors.tsv": rows,
        },
    )
