"""The formats of vector files, and what a file's name says about them."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nearsay.base.errors import SettingError, check_choice
from nearsay.base.output import PathLike

STREAMS = ("word2vec", "word2vec-binary", "glove")
ARCHIVES = ("numpy", "parquet", "safetensors")
FOLDERS = ("model2vec", "projector")
FORMATS = (*STREAMS, *ARCHIVES, *FOLDERS)
DTYPES = ("float32", "float16", "int8")

# Digits gain little from the higher levels, which take several times as long.
COMPRESSORS: dict[str, Callable[[Any, Any], Any]] = {
    ".gz": lambda file, mode: gzip.GzipFile("", mode, 1, file, mtime=0),
    ".bz2": bz2.open,
    ".xz": lambda file, mode: lzma.open(file, mode, preset=0 if mode == "wb" else None),  # noqa: SIM115
}

# The formats that a suffix may hold, of which the first is its default.
_NAMED = {
    ".txt": ("word2vec", "glove"),
    ".vec": ("word2vec", "glove"),
    ".bin": ("word2vec-binary",),
    ".npz": ("numpy",),
    ".parquet": ("parquet",),
    ".pq": ("parquet",),
    ".safetensors": ("safetensors",),
}
_FOREIGN = """.7z .ann .arrow .avro .br .ckpt .csv .db .faiss .feather .ftz .gguf .h5 .hdf5 .html .joblib .json .jsonl
    .kv .lance .lz4 .magnitude .mat .msgpack .ndjson .nearsay .npy .onnx .orc .pb .pickle .pkl .pt .pth .rar .sqlite
    .tar .tgz .tsv .xls .xlsx .xml .yaml .yml .zarr .zip .zst .zstd""".split()


def compressor(path: PathLike) -> Callable[[Any, Any], Any] | None:
    return COMPRESSORS.get(Path(path).suffix.lower())


def suffix_of(path: PathLike) -> str:
    """The suffix that names the format, which stands before one that names a compression."""
    return Path(Path(path).stem if compressor(path) else path).suffix.lower()


def format_for(path: PathLike, format: str | None) -> str:
    """The format to write at ``path``. One that the name would belie is refused."""
    suffix = suffix_of(path)
    if suffix in _FOREIGN:
        raise SettingError(
            f"Cannot write {path}: vectors are not exported as {suffix} files. "
            "Name it .txt, .bin, .npz, .parquet or .safetensors."
        )
    if format is None:
        format = _NAMED.get(suffix, STREAMS)[0]
    check_choice("format", format, FORMATS)
    if format not in _NAMED.get(suffix, FORMATS):
        raise SettingError(
            f"Cannot write {path} as {format}: {suffix} stands for {_NAMED[suffix][0]}. Change the name or the format."
        )
    if compressor(path) and format not in STREAMS:
        raise SettingError(
            f"Cannot write {path}: only {', '.join(STREAMS)} are compressed. Drop the last suffix."
        )
    return format
