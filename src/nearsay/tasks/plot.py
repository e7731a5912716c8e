"""A map of words, as one HTML page that needs no network."""

import html
import json
from collections.abc import Iterable, Sequence
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from nearsay.base.errors import InputError, check_range
from nearsay.base.extras import require
from nearsay.base.keys import Key
from nearsay.base.listing import listed
from nearsay.base.output import PathLike, check_output, printable, replacing
from nearsay.tasks.layout import lay_out
from nearsay.text.stopwords import WITH_CONTRACTIONS
from nearsay.vectors.keyed import Vectors

if TYPE_CHECKING:  # A model loads Numba, which a map of saved vectors does without.
    from nearsay.model.model import Model

_PAGE_START = rb"<!doctype html>\s*<!-- nearsay plot -->"
_MOST_WORDS = 5000
_DRIFTING_WORDS = 6
_NEIGHBOURS = 8
_NAMED_IN_TITLE = 8


class _Point(NamedTuple):
    """A word on the map. ``group`` is the chosen word that it belongs with, if there are any."""

    key: Key
    source: Vectors
    role: Literal["chosen", "before", "other"]
    group: int | None


def plot(
    source: "Model | Vectors",
    path: PathLike,
    words: Sequence[Key] = (),
    *,
    top: int | None = None,
    old: "Model | Vectors | None" = None,
    names: tuple[str, str] = ("the old text", "the new text"),
    force: bool = False,
) -> None:
    """Map ``top`` words: those around ``words``, or the most frequent that are not English stop words.

    With ``old``, an arrow runs from where each of ``words`` stood there to where it stands now. If
    none are given, they are the words that drifted most. The page calls the two models ``names``.
    """
    words = [words] if isinstance(words, str | int) else list(words)
    top = top if top is not None else 150 if words or old is not None else 500
    check_range("top", top, 2, _MOST_WORDS)
    target = check_output(path, _PAGE_START, force)
    require("sklearn", "plot")
    if old is not None:
        from nearsay.tasks.drift import drift

        new, old = (_vectors(each, spelling=False) for each in (source, old))
        keys = _known(new, words) or [shift.word for shift in drift(old, new, topn=_DRIFTING_WORDS)]
        points = _drift_map(old.aligned_to(new), new, keys, top)
        title, data = (
            f"Drift of {_listed(keys)}",
            _data(points, new) | {"periods": list(map(printable, names))},
        )
    else:
        new = _vectors(source, spelling=True)
        keys = _known(new, words)
        title, points = _word_map(new, keys, top) if keys else _frequent_map(new, top)
        data = _data(points, new)
    folder = files(__package__)
    page = Template(folder.joinpath("plot.html").read_text("utf-8")).substitute(
        title=html.escape(title),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=folder.joinpath("plot.js").read_text("utf-8"),
    )
    with replacing(target) as file:
        file.write(page.encode())


def _vectors(source: "Model | Vectors", spelling: bool) -> Vectors:
    if isinstance(source, Vectors):
        return source.pinned()
    from nearsay.tasks.sources import vectors_of

    return vectors_of(source, spelling=spelling)


def _known(vectors: Vectors, words: Iterable[Key]) -> list[Key]:
    return list(dict.fromkeys(vectors.index_to_key[vectors.get_index(word)] for word in words))


def _listed(keys: list[Key]) -> str:
    return printable(listed(keys, _NAMED_IN_TITLE, quote=""))


def _frequent_map(vectors: Vectors, top: int) -> tuple[str, list[_Point]]:
    frequent = vectors.index_to_key[: top + len(WITH_CONTRACTIONS)]
    keys = [key for key in frequent if str(key).lower() not in WITH_CONTRACTIONS][:top]
    title = f"The {len(keys):,} most frequent words"
    if keys != frequent[:top]:
        title += ", with English stop words left out"
    return title, [_Point(key, vectors, "other", None) for key in keys]


def _word_map(vectors: Vectors, keys: list[Key], top: int) -> tuple[str, list[_Point]]:
    chosen = [_Point(key, vectors, "chosen", group) for group, key in enumerate(keys)]
    return f"Words near {_listed(keys)}", chosen + _around(chosen, top)


def _drift_map(old: Vectors, new: Vectors, keys: list[Key], top: int) -> list[_Point]:
    if missing := [key for key in keys if key not in old]:
        raise InputError(f'"{missing[0]}" is not in the old model, so it has no drift.')
    chosen = [_Point(key, new, "chosen", group) for group, key in enumerate(keys)]
    chosen += [_Point(key, old, "before", group) for group, key in enumerate(keys)]
    return chosen + _around(chosen, top)


def _around(chosen: list[_Point], count: int) -> list[_Point]:
    """``count`` more words. Each chosen word in turn takes its nearest that is still free."""
    lists = [point.source.neighbours([point.key], count + len(chosen))[0] for point in chosen]
    found, taken = [], {point.key for point in chosen}
    for rank in range(count + len(chosen)):
        turn = [(near[rank], point) for near, point in zip(lists, chosen, strict=True) if rank < len(near)]
        for (key, _), point in sorted(turn, key=lambda each: -each[0][1]):
            if key not in taken:
                taken.add(key)
                found.append(_Point(key, point.source, "other", point.group))
    return found[:count]


def _data(points: list[_Point], new: Vectors) -> dict[str, Any]:
    """What ``plot.js`` draws. A neighbour is its word, its cosine, and its place among the points or -1."""
    layout = lay_out(np.array([point.source[point.key] for point in points]), new.workspace())
    records: list[dict[str, Any]] = [{} for _ in points]
    for source in {id(point.source): point.source for point in points}.values():
        own = {point.key: i for i, point in enumerate(points) if point.source is source}
        index, counts = {point.key: i for i, point in enumerate(points)} | own, source.table.counts
        for (key, i), near in zip(own.items(), source.neighbours(own, _NEIGHBOURS), strict=True):
            x, y = layout.places[i].round(5).tolist()
            records[i] = {
                "word": printable(key),
                "role": points[i].role,
                "group": int(layout.regions[i]) if points[i].group is None else points[i].group,
                "old": source is not new,
                "count": None if counts is None else int(counts[source.get_index(key)]),
                "near": [
                    (printable(other), round(cosine, 2), index.get(other, -1)) for other, cosine in near
                ],
                "x": x,
                "y": y,
            }
    return {
        "points": records,
        "arrows": [(i, point.group) for i, point in enumerate(points) if point.role == "before"],
    }
