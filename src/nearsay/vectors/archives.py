"""NumPy, Parquet and safetensors files, which keep the counts and the text settings beside the vectors."""

import json
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from nearsay.base.arrays import Array, spans
from nearsay.base.errors import InputError, NearsayError, SettingError, StoreError
from nearsay.base.extras import require
from nearsay.base.keys import Key
from nearsay.base.output import PathLike, check_output, replacing
from nearsay.text.settings import TextSettings
from nearsay.vectors.budget import Budget
from nearsay.vectors.table import Origin, Table

_VERSION = 1
_NUMBERS_AT_ONCE = 1 << 20
_KEY_CELLS = 1 << 24
_SAFETENSORS_HEADER = 99_000_000  # Its readers refuse a header of 100 MB.
ARROW_BYTES = 112 << 20  # Its code and its buffers, as measured.
_NOTES, _KEYS = "nearsay", "nearsay_keys"


class _Contents(NamedTuple):
    """What a file holds. ``arrays`` has ``vectors``, and perhaps ``scales`` and ``counts``."""

    keys: list[Key]
    arrays: dict[str, Array]
    notes: str | bytes | None


def narrowed(matrix: Array, dtype: str) -> dict[str, Array]:
    """``vectors`` as ``dtype``. A row of ``int8`` stands for itself times its entry in ``scales``."""
    if dtype == "float32":
        return {"vectors": np.ascontiguousarray(matrix)}
    peaks = np.maximum(matrix.max(axis=1), -matrix.min(axis=1))
    if dtype == "float16":
        if peaks.max() > np.finfo(np.float16).max:
            raise SettingError(
                f"float16 ends at 65,504, and these vectors reach {peaks.max():,.0f}. Use int8."
            )
        return {"vectors": matrix.astype(np.float16)}
    scales, codes = np.maximum(peaks / 127, np.finfo(np.float32).tiny), np.empty(matrix.shape, np.int8)
    for span in spans(len(matrix), max(_NUMBERS_AT_ONCE // matrix.shape[1], 1)):
        codes[span] = np.rint(matrix[span] / scales[span, None])
    return {"vectors": codes, "scales": scales}


def _column(keys: list[Key], width: int | None = None) -> list[Any]:
    """Keys of one type: integers if all are, or else strings of at most ``width`` characters."""
    if all(isinstance(key, int) and abs(key) < 2**63 for key in keys):
        return keys
    names = list(map(str, keys))
    if width is None:
        return names
    return [
        name.rstrip("\0") if len(name) <= width else f"{name[: width - 12]}…{row}"
        for row, name in enumerate(names)
    ]


def _notes(table: Table, origin: Origin | None, column: list[Any]) -> str:
    """The settings as JSON, with the true key of each row where ``column`` has another."""
    exact = {row: key for row, key in enumerate(table.keys) if column[row] != key}
    notes: dict[str, Any] = {"version": _VERSION, "exact_keys": exact}
    if origin:
        text = asdict(origin.portable(table).text)
        notes |= {"text": text, "min_count": origin.min_count, "ngrams": origin.ngrams}
    return json.dumps(notes, ensure_ascii=False)


def key_width(table: Table) -> int:
    """Each string of an array is as wide as the widest. This keeps them to the size of the vectors, or 64 MB."""
    return max(table.matrix.shape[1], _KEY_CELLS // len(table.keys), 32)


def _write_numpy(file: IO[bytes], table: Table, origin: Origin | None, arrays: dict[str, Array]) -> None:
    column = _column(table.keys, key_width(table))
    texts = {"keys": np.array(column), _NOTES: np.array(_notes(table, origin, column).encode())}
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in (texts | arrays).items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_DEFLATED if name in texts else zipfile.ZIP_STORED
            with archive.open(entry, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def _write_parquet(file: IO[bytes], table: Table, origin: Origin | None, arrays: dict[str, Array]) -> None:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    column, dim = _column(table.keys), table.matrix.shape[1]
    vectors = arrow.FixedSizeListArray.from_arrays(arrays["vectors"].ravel(), dim)
    others = {name.removesuffix("s"): array for name, array in arrays.items() if name != "vectors"}
    whole = arrow.table(
        {"key": column, "vector": vectors, **others}, metadata={_NOTES: _notes(table, origin, column)}
    )
    # Such numbers neither repeat nor compress, and trying takes most of the time.
    parquet.write_table(
        whole,
        file,
        max(_NUMBERS_AT_ONCE // dim, 1),
        use_dictionary=False,
        compression="none",
        write_statistics=["key"],
    )


def safetensors_file(arrays: dict[str, Array], header: dict[str, str] | None = None) -> Iterator[bytes]:
    """The file in pieces. It goes by way of the disk, since in memory the library would hold it twice."""
    library = require("safetensors.numpy", "export")
    with tempfile.TemporaryDirectory(prefix="nearsay-") as folder:
        try:
            library.save_file(arrays, Path(folder, "draft"), header)
        except require("safetensors", "export").SafetensorError as error:
            raise StoreError(
                f"Cannot write to the temporary folder {folder}: {error}. Set TMPDIR."
            ) from error
        with Path(folder, "draft").open("rb") as file:
            yield from iter(lambda: file.read(1 << 20), b"")


def _write_safetensors(
    file: IO[bytes], table: Table, origin: Origin | None, arrays: dict[str, Array]
) -> None:
    header = {_NOTES: _notes(table, origin, table.keys), _KEYS: json.dumps(table.keys, ensure_ascii=False)}
    if len(json.dumps(header, ensure_ascii=False).encode()) > _SAFETENSORS_HEADER:
        raise SettingError("The keys pass the 100 MB that safetensors allows. Use --top, or write Parquet.")
    file.writelines(safetensors_file(arrays, header))


def _is_our_parquet(path: PathLike) -> bool:
    parquet = require("pyarrow.parquet", "parquet")
    with suppress(OSError, ValueError):
        if Path(path).is_file():
            schema = parquet.read_schema(Path(path))
            return schema.names[:2] == ["key", "vector"] and _NOTES.encode() in (schema.metadata or {})
    return False


def write(table: Table, origin: Origin | None, path: PathLike, format: str, dtype: str, force: bool) -> None:
    if format == "numpy":
        writer, target = _write_numpy, check_output(path, rb"(?s)PK.{28}keys\.npy", force)
    elif format == "parquet":
        writer, target = _write_parquet, check_output(path, rb"(?!)", force or _is_our_parquet(path))
    else:
        writer, target = (
            _write_safetensors,
            check_output(path, rb'(?s).{8}\{"__metadata__":\{"nearsay', force),
        )
    arrays = narrowed(table.matrix, dtype)
    if table.counts is not None:
        arrays["counts"] = table.counts
    with replacing(target) as file:
        writer(file, table, origin, arrays)


def _read_numpy(file: IO[bytes], limit: int | None, budget: Budget) -> _Contents:
    with np.load(file) as archive:
        budget.reserve(0, 0, sum(member.file_size for member in archive.zip.infolist()))
        arrays = {name: archive[name] for name in ("vectors", "scales", "counts") if name in archive}
        keys = archive["keys"]
        if keys.shape != arrays["vectors"].shape[:1] or not arrays["vectors"].size:
            raise ValueError("its keys and vectors do not pair up")
        notes = archive[_NOTES].item() if _NOTES in archive else None
        return _Contents(
            (keys.astype(str) if keys.dtype.kind == "S" else keys)[:limit].tolist(), arrays, notes
        )


def _read_parquet(file: IO[bytes], limit: int | None, budget: Budget) -> _Contents:
    budget.reserve(0, 0, ARROW_BYTES)
    source = require("pyarrow.parquet", "parquet").ParquetFile(file, pre_buffer=False)
    schema, size = source.schema_arrow, min(source.metadata.num_rows, limit or source.metadata.num_rows)
    if {"key", "vector"} - set(schema.names):
        raise ValueError('it lacks the columns "key" and "vector"')
    keys: list[Key] = []
    arrays: dict[str, Array] = {}
    columns = [name for name in ("key", "vector", "scale", "count") if name in schema.names]
    for batch in source.iter_batches(1024, columns=columns, use_threads=False):
        batch = batch[: size - len(keys)]
        if len(set(batch["vector"].value_lengths().to_pylist())) != 1:
            raise ValueError("its vectors differ in length")
        found = {f"{name}s": batch[name].to_numpy() for name in columns[2:]}
        found["vectors"] = batch["vector"].flatten().to_numpy().reshape(len(batch), -1)
        if not arrays:
            budget.reserve(size, found["vectors"].shape[1])
            arrays = {name: np.empty((size, *some.shape[1:]), some.dtype) for name, some in found.items()}
        for name, some in found.items():
            arrays[name][len(keys) : len(keys) + len(batch)] = some
        keys += batch["key"].to_pylist()
        if len(keys) == size:
            break
    return _Contents(keys, arrays, (schema.metadata or {}).get(_NOTES.encode()))


def _read_safetensors(file: IO[bytes], limit: int | None, budget: Budget) -> _Contents:
    budget.reserve(0, 0, 2 * file.seek(0, 2))
    file.seek(0)
    data = file.read()
    arrays = require("safetensors.numpy", "export").load(data)
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")]).get("__metadata__", {})
    if _KEYS not in header:
        raise ValueError("it holds no keys, so it is some other kind of model")
    return _Contents(json.loads(header[_KEYS])[:limit], arrays, header.get(_NOTES))


_READERS = {"numpy": _read_numpy, "parquet": _read_parquet, "safetensors": _read_safetensors}


def _unpacked(
    contents: _Contents, name: str, limit: int | None, budget: Budget
) -> tuple[Table, Origin | None]:
    notes = json.loads(contents.notes or "{}")
    if notes.get("version", _VERSION) > _VERSION:
        raise ValueError("a newer nearsay wrote it, so upgrade nearsay")
    exact = {int(row): key for row, key in notes.get("exact_keys", {}).items()}
    keys = [exact.get(row, key) for row, key in enumerate(contents.keys)]
    if set(map(type, keys)) - {str, int}:
        raise ValueError("its keys are neither strings nor integers")
    arrays = {role: array[:limit] for role, array in contents.arrays.items()}
    matrix, counts = arrays["vectors"], arrays.get("counts")
    if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind not in "iuf":
        raise ValueError("its vectors are not a table of numbers")
    held = matrix.nbytes if matrix.dtype == np.float32 else 0
    budget.reserve(len(matrix), matrix.shape[1], -held)
    with np.errstate(all="ignore"):  # A vector that is not finite is refused below.
        if "scales" in arrays:
            matrix = np.multiply(matrix, arrays["scales"].reshape(len(keys), 1), dtype=np.float32)
        matrix = np.ascontiguousarray(matrix, np.float32)
    if counts is not None:
        counts = counts.reshape(len(keys)).astype(np.int64, casting="same_kind")
    origin = None
    if "text" in notes:
        try:
            text = TextSettings(**notes["text"])
        except (SettingError, TypeError) as error:
            raise ValueError(f"its settings are damaged, or from a newer nearsay ({error})") from None
        origin = Origin(text, int(notes["min_count"]), bool(notes["ngrams"]), None)
    return Table(keys, matrix, counts).checked(name), origin


def read(
    file: IO[bytes], name: str, format: str, limit: int | None, budget: Budget
) -> tuple[Table, Origin | None]:
    try:
        return _unpacked(_READERS[format](file, limit, budget), name, limit, budget)
    except NearsayError:
        raise
    except Exception as error:  # The three libraries report damage with errors of a dozen classes.
        raise InputError(f"Cannot read vectors from the {format} file {name}: {str(error)[:200]}.") from error
