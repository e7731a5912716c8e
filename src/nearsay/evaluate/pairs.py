"""Word pairs that people have scored for similarity."""

import csv
import math
from typing import Any

import numpy as np

from nearsay.base.arrays import Array
from nearsay.base.errors import InputError
from nearsay.base.output import PathLike
from nearsay.evaluate.sets import Caseless, check_not_empty, numbered_lines
from nearsay.vectors.keyed import Vectors


def _ranks(values: Array) -> Array:
    """Equal values share the mean of their ranks. SciPy's own would cost a second and 60 MB to import."""
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[groups]


def evaluate_pairs(vectors: Vectors, path: PathLike, *, encoding: str = "utf-8") -> dict[str, Any]:
    """Correlate cosines with a file of ``word word score`` lines, which may have a header.

    The result holds ``spearman``, ``pearson``, ``coverage``, ``asked`` and ``total``. A pair with
    an unknown word is not asked.
    """
    words, total, scored = Caseless(vectors), 0, []
    for number, (where, line) in enumerate(numbered_lines(path, encoding)):
        mark = next((mark for mark in "\t;," if line.count(mark) >= 2), None)
        cells = (
            [cell.strip() for cell in next(csv.reader([line[:10_000]], delimiter=mark))]
            if mark
            else line.split()
        )
        try:
            first, second, text = cells
            score = float(text.replace(",", "."))
            if not math.isfinite(score):
                raise ValueError(text)
        except ValueError:
            if number == 0 and len(cells) == 3:
                continue
            raise InputError(f"{where} should hold two words and a score, and holds: {line[:60]}") from None
        total += 1
        if None not in (rows := [words.first(first), words.first(second)]):
            a, b = words.table.units(np.array(rows))
            scored.append((score, float(a @ b)))
    check_not_empty(total, path)
    people, cosines = np.array(scored).reshape(-1, 2).T
    varies = len(set(people)) > 1 and len(set(cosines)) > 1
    return {
        "spearman": float(np.corrcoef(_ranks(people), _ranks(cosines))[0, 1]) if varies else None,
        "pearson": float(np.corrcoef(people, cosines)[0, 1]) if varies else None,
        "coverage": len(scored) / total,
        "asked": len(scored),
        "total": total,
    }
