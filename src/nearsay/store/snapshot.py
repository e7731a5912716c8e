"""Read a saved model. This needs NumPy alone, so a query starts quickly."""

import mmap
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from nearsay.base.arrays import Array, release, spans
from nearsay.base.keys import Key, keys_of, spell
from nearsay.base.locks import cached_property
from nearsay.base.output import PathLike
from nearsay.store.manifest import MANIFEST, Manifest, damaged, digest, read_manifest
from nearsay.text.settings import TextSettings
from nearsay.vectors.selection import Selection
from nearsay.vectors.table import Origin, Table

_NPY_HEADER = 128  # Bytes, for any array of up to two dimensions.
TALLY_ARRAYS = {
    "words": "u1", "counts": "<i8", "uses": "<i8", "offsets": "<i8", "cells": "u1",
    "ledger-hashes": "<u8", "ledger-counts": "<i8", "ledger-lengths": "<i4",
}  # fmt: skip
VECTOR_ARRAYS = {"keys": "u1", "vectors": "<f4", "norms": "<f4"}
INDEX_ARRAYS = {"stemmer": "u1", "stems": "<u8", "shared": "<f4", "codes": "i1", "scales": "<f4"}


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

    def _open(self, manifest: Manifest) -> None:
        def settings_of(kind: Any) -> Any:
            return kind(**{field.name: manifest.settings[field.name] for field in fields(kind)})

        self.manifest, self.has_vectors = manifest, "vectors" in manifest.arrays
        self._text: TextSettings = settings_of(TextSettings)
        self._selection: Selection = settings_of(Selection)
        self._arrays = {}
        is_prepared = self.has_vectors and manifest.settings["method"] == "index"
        optional = (VECTOR_ARRAYS if self.has_vectors else {}) | (INDEX_ARRAYS if is_prepared else {})
        for name, dtype in (TALLY_ARRAYS | optional).items():
            entry = manifest.arrays[name]
            with (self.path / manifest.data / f"{name}.npy").open("rb") as file:
                if (size := file.seek(0, 2)) != entry.bytes:
                    raise damaged(self.path, f"{name}.npy has {size:,} bytes and should have {entry.bytes:,}")
                whole = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
            array = whole[_NPY_HEADER:].view(dtype)
            shape = (manifest.summary.words, manifest.settings["dim"]) if name == "vectors" else (-1,)
            self._arrays[name] = array.reshape(shape), whole, entry.checksum
        if unused := manifest.arrays.keys() - self._arrays.keys():
            raise damaged(
                self.path, f"{MANIFEST} lists {min(unused)!r:.60}, which such a model does not have"
            )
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
        hidden = self.manifest.hidden_rows
        counts = self.array("counts")[: len(keys) + len(hidden)]
        counts = counts[~np.isin(np.arange(len(counts)), hidden)] if hidden else counts
        if not len(keys) == len(vectors) == len(norms) == len(counts):
            raise damaged(self.path, "its words and vectors do not pair up")
        return Table(keys, vectors, counts, norms)

    def origin(self) -> Origin:
        self.array("words"), self.array("counts")  # Damage must show now, and not inside another error.
        ngrams = bool(self.manifest.settings.get("ngrams"))
        text, min_count = self._selection.shareable(self._text), self._selection.min_count
        return Origin(text, min_count, ngrams, self._count, None, lambda: self._excluded)

    @cached_property
    def _excluded(self) -> frozenset[Key]:
        return self._selection.excluded(self._text)

    def _count(self, key: Key) -> int:
        words = b"\0" + self.array("words").tobytes()
        at = words.find(b"\0%b\0" % spell(key).encode(errors="replace"))
        return int(self.array("counts")[words.count(b"\0", 0, at)]) if at >= 0 else 0
