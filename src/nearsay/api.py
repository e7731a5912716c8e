"""The functions that make and open models."""

import sys
from contextlib import AbstractContextManager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nearsay.base.output import PathLike
from nearsay.corpus.options import Reading
from nearsay.model.opening import open_vectors
from nearsay.store.manifest import read_manifest
from nearsay.vectors.budget import Budget
from nearsay.vectors.keyed import Vectors

if TYPE_CHECKING:  # These load Numba, which a query does without.
    from nearsay.corpus.source import Source
    from nearsay.model.index import Index
    from nearsay.model.model import Model


def _with_progress(options: dict[str, Any]) -> dict[str, Any]:
    """In a notebook, progress shows unless the caller says otherwise."""
    if "ipykernel" not in sys.modules:
        return options
    from nearsay.base.meter import NotebookMeter

    return {"progress": NotebookMeter()} | options


def _take_reading(options: dict[str, Any]) -> dict[str, Any]:
    return {field.name: options.pop(field.name) for field in fields(Reading) if field.name in options}


def _check_made(model: "Model", options: dict[str, Any]) -> None:
    model.state.check_learned(model.workspace())
    model.state.check_lists(options, model.workspace())


def _class_at(path: PathLike) -> "type[Model]":
    from nearsay.model.model import Model

    if read_manifest(Path(path)).settings.get("method") != "index":
        return Model
    from nearsay.model.index import Index

    return Index


def train(source: "Source", method: str | None = None, *, cluster: Any = None, **options: Any) -> "Model":
    """Learn a model from text, in one pass.

    Args:
        source: A file, folder, glob or URL; a list of ``Path``; or any iterable of documents, each
            a string or a list of tokens.
        method: ``spectral``, which is the default, ``dvrs``, ``ri`` or ``beagle``.
        cluster: A Dask scheduler's address, or a ``distributed.Client``.
        options: The arguments of ``Model``, such as ``dim`` and ``threads``, and the fields of
            ``Reading``, such as ``field`` and ``encoding``.
    """
    from nearsay.model.model import Model

    reading = _take_reading(options)
    model = Model(method, **_with_progress(options))
    model.update(source, cluster=cluster, **reading)
    _check_made(model, options)
    return model


def index(source: Any, **options: Any) -> "Index":
    """Make documents searchable, by their words and by vectors learned from them alone.

    Args:
        source: A mapping from ids to texts, files as for ``train``, a data frame, or an iterable of
            texts or of records.
        options: The arguments of ``Index``, and the fields of ``Reading``, such as ``id`` and ``field``.
    """
    from nearsay.model.index import Index

    reading = _take_reading(options)
    made = Index(**_with_progress(options))
    made.update(source, **reading)
    _check_made(made, options)
    return made


def load(path: PathLike, **options: Any) -> "Model":
    """Open a saved model or index.

    It takes ``threads``, ``memory``, ``progress``, ``tokenizer`` and read-out settings.
    """
    return _class_at(path).load(path, **_with_progress(options))


def edit(path: PathLike, **options: Any) -> "AbstractContextManager[Model]":
    """``with nearsay.edit(path) as model:`` loads it, keeps other writers waiting, and saves it."""
    return _class_at(path).edit(path, **_with_progress(options))


def load_vectors(
    path: PathLike, *, limit: int | None = None, threads: int | None = None, memory: int | str | None = None
) -> Vectors:
    """Open only the vectors: of a saved model, of an export, or of a word2vec, GloVe or fastText file.

    ``limit`` keeps that many of the most frequent keys. ``threads`` and ``memory`` bind later calls too.
    """
    return open_vectors(path, limit, Budget(f"Loading {path}", threads, memory))
