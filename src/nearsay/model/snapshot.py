"""Read a saved model. This needs NumPy alone, so a query starts quickly."""

import json
import mmap
import re
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from nearsay.base.arrays import Array, release, spans
from nearsay.base.errors import StoreError
from nearsay.base.keys import Key, keys_of, spell
from nearsay.base.output import PathLike
from nearsay.text.settings import TextSettings
from nearsay.vectors.table import Origin, Table

VERSION = 1
_NPY_HEADER = 128  # Bytes, for any array of up to two dimensions.
MANIFEST = "manifest.json"
GENERATION = re.compile(r"data-[0-9a-f]{16}")
TALLY_ARRAYS = {
    "words": "u1", "counts": "<i8", "uses": "<i8", "offsets": "<i8", "cells": "u1",
    "ledger-hashes": "<u8", "ledger-counts": "<i8", "ledger-lengths": "<i4",
}  # fmt: skip
VECTOR_ARRAYS = {"keys": "u1", "vectors": "<f4", "norms": "<f4"}


def digest(pieces: Iterable[Any]) -> str:
    hasher = xxhash.xxh3_128()
    for piece in pieces:
        hasher.update(piece)
    return hasher.hexdigest()


def canonical_json(value: Any) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def read_manifest(path: Path) -> dict[str, Any]:
    if not path.exists():
        raise StoreError(f"{path} does not exist. To make a model, run: nearsay train")
    try:
        manifest = json.loads((path / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise StoreError(f"{path} is not a nearsay model: it holds no {MANIFEST}.") from None
    except (ValueError, RecursionError):
        raise damaged(path, f"{MANIFEST} is not valid JSON") from None
    if not isinstance(manifest, dict) or manifest.get("format") != "nearsay":
        raise StoreError(f"{path} is not a nearsay model: its {MANIFEST} belongs to something else.")
    if isinstance(version := manifest.get("version"), int) and version > VERSION:
        raise StoreError(
            f"{path} has the newer format version {version}, and this nearsay reads {VERSION}. Upgrade nearsay."
        )
    if manifest.pop("checksum", None) != digest([canonical_json(manifest)]):
        raise damaged(path, f"{MANIFEST} does not match its checksum")
    return manifest


def damaged(path: Path, how: str) -> StoreError:
    return StoreError(f"The model {path} is damaged: {how}. Restore it from a copy, or train it again.")


class Snapshot:
    """One whole version of a saved model. It stays readable whatever is written there later."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._checked: set[str] = set()
        manifest = read_manifest(self.path)
        while True:
            try:
                self._open(manifest)
                return
            except FileNotFoundError as error:  # A writer may have just replaced this version.
                if manifest == (manifest := read_manifest(self.path)):
                    raise damaged(self.path, f"{Path(error.filename).name} is missing") from None
            except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
                raise damaged(self.path, f"{MANIFEST} does not fit its files ({error})") from None

    def _open(self, manifest: dict[str, Any]) -> None:
        self.generation, self.settings, self.summary = (
            manifest["data"],
            {**manifest["settings"]},
            {**manifest["summary"]},
        )
        if not GENERATION.fullmatch(self.generation):
            raise ValueError(self.generation)
        self.ready_made, self.ngrams = int(manifest["ready_made"]), bool(manifest["ngrams"])
        self.has_vectors = "vectors" in manifest["arrays"]
        self._text = TextSettings(**{field.name: self.settings[field.name] for field in fields(TextSettings)})
        self._arrays = {}
        for name, dtype in (TALLY_ARRAYS | (VECTOR_ARRAYS if self.has_vectors else {})).items():
            entry = manifest["arrays"][name]
            with (self.path / self.generation / f"{name}.npy").open("rb") as file:
                if (size := file.seek(0, 2)) != entry["bytes"]:
                    raise damaged(
                        self.path, f"{name}.npy has {size:,} bytes and should have {entry['bytes']:,}"
                    )
                whole = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
            array = whole[_NPY_HEADER:].view(dtype)
            shape = (self.summary["words"], self.settings["dim"]) if name == "vectors" else (-1,)
            self._arrays[name] = array.reshape(shape), whole, entry["checksum"]
        self._min_count = int(self.settings["min_count"])
        self.nbytes = sum(len(whole) for _, whole, _ in self._arrays.values())

    def array(self, name: str, keep: bool = True) -> Array:
        """An array, mapped from its file and checked. Unless ``keep``, checking it holds no memory."""
        array, whole, checksum = self._arrays[name]

        def pieces() -> Iterable[Array]:
            for span in spans(len(whole), 1 << 24):
                yield whole[span]
                if not keep:
                    release(whole[span])

        if name not in self._checked and digest(pieces()) != checksum:
            raise damaged(self.path, f"{name}.npy does not match its checksum")
        self._checked.add(name)
        return array

    def verify(self) -> None:
        for name in self._arrays:
            self.array(name, keep=False)

    def table(self) -> Table:
        keys, vectors, norms = (
            keys_of(self.array("keys").tobytes()),
            self.array("vectors"),
            self.array("norms"),
        )
        counts = self.array("counts")[: len(keys)]
        if not len(keys) == len(vectors) == len(norms) == len(counts):
            raise damaged(self.path, "its words and vectors do not pair up")
        return Table(keys, vectors, counts, norms)

    def origin(self) -> Origin:
        self.array("words"), self.array("counts")  # Damage must show now, and not inside another error.
        return Origin(self._text, self._min_count, self.ngrams, self._count)

    def _count(self, key: Key) -> int:
        words = b"\0" + self.array("words").tobytes()
        at = words.find(b"\0%b\0" % spell(key).encode(errors="replace"))
        return int(self.array("counts")[words.count(b"\0", 0, at)]) if at >= 0 else 0
