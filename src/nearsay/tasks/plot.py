"""A map of words, as one HTML page that needs no network."""

import html
import json
from collections.abc import Sequence
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING, Any

import numpy as np

from nearsay.base.arrays import Array
from nearsay.base.errors import InputError, check_range
from nearsay.base.extras import require
from nearsay.base.keys import Key
from nearsay.base.output import PathLike, check_output, replacing
from nearsay.tasks.drift import align, drift, of_use
from nearsay.text.stopwords import ENGLISH
from nearsay.vectors.keyed import Vectors

if TYPE_CHECKING:
    from nearsay.model.model import Model

_PAGE_START = rb"<!doctype html>\s*<!-- nearsay plot -->"
_DRIFTING_WORDS = 8


def plot(
    source: "Model | Vectors",
    path: PathLike,
    words: Sequence[Key] = (),
    *,
    top: int | None = None,
    old: "Model | Vectors | None" = None,
    force: bool = False,
) -> None:
    """Map ``top`` words: those around ``words``, or the most frequent.

    With ``old``, an arrow runs from where each of ``words`` stood there to where it stands now. If
    none are given, they are the words that drifted most.
    """
    words = [words] if isinstance(words, str) else list(words)
    top = top if top is not None else 150 if words or old is not None else 500
    check_range("top", top, 2, 5000)
    target = check_output(path, _PAGE_START, force)
    plotly = require("plotly.offline", "plot").get_plotlyjs()
    vectors = of_use(source) if old is not None or isinstance(source, Vectors) else source.vectors
    keys = [vectors.index_to_key[vectors.get_index(word)] for word in words]
    points, matrix, arrows = (
        _drift_map(of_use(old), vectors, keys, top) if old is not None else _map(vectors, keys, top)
    )
    for point, (x, y) in zip(points, _flatten(matrix).tolist(), strict=True):
        point |= {"x": round(x, 3), "y": round(y, 3)}
    title = ("Drift of " if old is not None else "Words near ") + ", ".join(
        str(p["word"]) for p in points if p["role"] == "chosen"
    )
    page = Template(files(__package__).joinpath("plot.html").read_text("utf-8")).substitute(
        title=html.escape(title if keys or arrows else f"The {len(points)} most frequent words"),
        data=json.dumps({"points": points, "arrows": arrows}).replace("<", "\\u003c"),
        plotly=plotly,
    )
    with replacing(target) as file:
        file.write(page.encode())


def _points(vectors: Vectors, keys: list[Key], role: str, groups: list[int]) -> list[dict[str, Any]]:
    counts = vectors.table.counts
    return [
        {
            "word": str(key),
            "role": role,
            "group": group,
            "count": None if counts is None else int(counts[vectors.get_index(key)]),
            "near": [str(other) for other, _ in near],
        }
        for key, group, near in zip(keys, groups, vectors.neighbours(keys, 5), strict=True)
    ]


def _around(vectors: Vectors, keys: list[Key], count: int) -> dict[Key, int]:
    """Neighbours of ``keys``, each with the index of the key that it is nearest to."""
    found = [
        (-score, i, key)
        for i, near in enumerate(vectors.neighbours(keys, max(count // len(keys), 1)))
        for key, score in near
    ]
    groups: dict[Key, int] = {}
    for _, group, key in sorted(found, key=lambda each: each[0]):
        if key not in keys:
            groups.setdefault(key, group)
    return groups


def _map(vectors: Vectors, keys: list[Key], top: int) -> tuple[list[dict[str, Any]], Array, list[Any]]:
    frequent = [key for key in vectors.index_to_key[: top + len(ENGLISH)] if key not in ENGLISH][:top]
    others = _around(vectors, keys, top) if keys else dict.fromkeys(frequent, 0)
    points = _points(vectors, keys, "chosen", list(range(len(keys)))) + _points(
        vectors, list(others), "other", list(others.values())
    )
    return points, vectors[[*keys, *others]], []


def _drift_map(
    old: Vectors, new: Vectors, keys: list[Key], top: int
) -> tuple[list[dict[str, Any]], Array, list[Any]]:
    keys = keys or [shift.word for shift in drift(old, new, _DRIFTING_WORDS)]
    both, groups = align(old, new), list(range(len(keys)))
    rows = {key: row for row, key in enumerate(both.keys)}
    if missing := [key for key in keys if key not in rows]:
        raise InputError(f'"{missing[0]}" is not in the old model, so it has no drift.')
    near = _around(old, keys, top // 2) | _around(new, keys, top // 2)
    others = {key: group for key, group in near.items() if key in rows}
    points = _points(old, keys, "before", groups) + _points(new, keys, "chosen", groups)
    points += _points(new, list(others), "other", list(others.values()))
    chosen, rest = [rows[key] for key in keys], [rows[key] for key in others]
    matrix = np.concatenate([both.old[chosen], both.new[chosen], (both.old[rest] + both.new[rest]) / 2])
    return points, matrix, [(group, len(keys) + group) for group in groups]


def _flatten(matrix: Array) -> Array:
    if len(matrix) < 3 or matrix.shape[1] < 2:
        raise InputError("A map needs at least three words and two dimensions.")
    tsne = require("sklearn.manifold", "plot").TSNE
    places = tsne(perplexity=min(15, (len(matrix) - 1) / 2), metric="cosine", random_state=0).fit_transform(
        matrix
    )
    # t-SNE leaves wide gaps that mean little. Mixing in the ranks closes them, and makes room for labels.
    return places / np.ptp(places, axis=0).max() + 2 * places.argsort(axis=0).argsort(axis=0) / len(places)
