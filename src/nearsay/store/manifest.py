"""The record that says what a saved model is, and names its arrays."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, is_dataclass
from itertools import chain
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import xxhash

from nearsay.base.errors import StoreError
from nearsay.store.upgrade import IMPLIED, VERSION, upgrade

MANIFEST = "manifest.json"
GENERATION = re.compile(r"data-[0-9a-f]{16}")
"""The name of the folder that holds the arrays of one save."""


@dataclass(frozen=True)
class Info:
    """``words`` have a vector, and ``distinct`` counts the others too."""

    tokens: int
    words: int
    distinct: int
    fingerprint: str


@dataclass(frozen=True)
class ArrayFile:
    shape: list[int]
    bytes: int
    checksum: str


@dataclass(frozen=True)
class Manifest:
    """
    Attributes:
        data: The generation that holds ``arrays``.
        read_out_version: Which version of the method's read-out made the vectors.
        hidden_rows: The words of the tally that ``exclude`` takes out from among those with a vector.
        tools: What identifies each outside tool that split the text, by its name.
        changed: Whether the model has changed since its training, if that is known.
        version: The format that it was saved in.
    """

    data: str
    tally_settings: dict[str, Any]
    read_out_settings: dict[str, Any]
    read_out_version: int
    summary: Info
    hidden_rows: list[int]
    tools: dict[str, str]
    changed: bool | None
    arrays: dict[str, ArrayFile]
    version: int = VERSION

    @property
    def settings(self) -> dict[str, Any]:
        return self.tally_settings | self.read_out_settings

    def to_bytes(self) -> bytes:
        content = {"format": "nearsay"} | asdict(self)
        return json.dumps(content | {"checksum": digest([canonical_json(content)])}, indent=1).encode()


def digest(pieces: Iterable[Any]) -> str:
    hasher = xxhash.xxh3_128()
    for piece in pieces:
        hasher.update(piece)
    return hasher.hexdigest()


def canonical_json(value: Any) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def fingerprint(settings: Mapping[str, Any], content: Iterable[Any]) -> str:
    """A hash of the settings and of the tally's ``content``."""
    stated = {
        name: value
        for name, value in settings.items()
        if name not in IMPLIED or canonical_json(value) != canonical_json(IMPLIED[name])
    }
    return digest(chain([canonical_json(stated)], content))


def damaged(path: Path, how: str) -> StoreError:
    return StoreError(f"The model {path} is damaged: {how}. Restore it from a copy, or train it again.")


def read_manifest(path: Path) -> Manifest:
    """The manifest of the model at ``path``, in the newest format whatever it was saved in."""
    if not path.exists():
        raise StoreError(f"{path} does not exist. To make a model, run: nearsay train")
    try:
        content = json.loads((path / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise StoreError(f"{path} is not a nearsay model: it holds no {MANIFEST}.") from None
    except (ValueError, RecursionError):
        raise damaged(path, f"{MANIFEST} is not valid JSON") from None
    if not isinstance(content, dict) or content.get("format") != "nearsay":
        raise StoreError(f"{path} is not a nearsay model: its {MANIFEST} belongs to something else.")
    if isinstance(version := content.get("version"), int) and version > VERSION:
        raise StoreError(
            f"{path} has the newer format version {version}, and this nearsay reads {VERSION}. Upgrade nearsay."
        )
    if content.pop("checksum", None) != digest([canonical_json(content)]):
        raise damaged(path, f"{MANIFEST} does not match its checksum")
    try:
        manifest: Manifest = _typed(content if version == VERSION else upgrade(content), Manifest)
        for name, kind in (("method", str), ("dim", int)):  # Queries use these without the methods' checks.
            _typed(manifest.settings[name], kind)
    except (KeyError, TypeError, AttributeError) as error:
        raise damaged(path, f"{MANIFEST} has a missing or wrong field ({error})") from None
    if not GENERATION.fullmatch(manifest.data):
        raise damaged(path, f"{MANIFEST} names {manifest.data!r:.60} as its data folder")
    return manifest


def _typed(value: Any, kind: Any) -> Any:
    """A JSON value as the type that an annotation names."""
    if is_dataclass(kind) and isinstance(kind, type):
        return kind(**{name: _typed(value[name], own) for name, own in get_type_hints(kind).items()})
    if get_origin(kind) is dict:
        return {name: _typed(each, get_args(kind)[1]) for name, each in value.items()}
    if get_origin(kind) is list:
        return [_typed(each, get_args(kind)[0]) for each in _typed(value, list)]
    if kind is not Any and not isinstance(value, kind):
        raise TypeError(f"{value!r:.60}")
    return value
