"""Analogy questions, in the format of the Google set of Mikolov et al."""

from typing import Any

import numpy as np

from nearsay.base.errors import InputError, check_choice
from nearsay.base.output import PathLike
from nearsay.evaluate.sets import Caseless, check_not_empty, marks, numbered_lines
from nearsay.vectors import batches
from nearsay.vectors.keyed import Vectors


def evaluate_analogies(
    vectors: Vectors,
    path: PathLike,
    *,
    method: str = "add",
    restrict_vocab: int | None = None,
    encoding: str = "utf-8",
) -> dict[str, Any]:
    """Score a file of ``a b c d`` lines under ``: section`` headings.

    A question with an unknown word is not asked. The result holds ``accuracy``, ``coverage``,
    ``correct``, ``asked`` and ``total``, and the same for each of ``sections``. If some sections
    are named ``gram…``, it holds the same for those, as ``syntactic``, and the rest, as ``semantic``.
    """
    check_choice("method", method, ("add", "mul"))
    words, section = Caseless(vectors, restrict_vocab), "questions"
    counts: dict[str, list[int]] = {}
    asked = []
    for where, line in numbered_lines(path, encoding):
        if line.startswith(":"):
            section = line[1:].strip()
            continue
        if len(question := line.split()) != 4:
            raise InputError(f'{where} should hold four words, or ": section", and holds: {line[:60]}')
        counts.setdefault(section, [0, 0, 0])[2] += 1
        if all(rows := [words.all(word) for word in question]):
            asked.append((section, rows))
    check_not_empty(len(counts), path)
    questions = np.array([[a[0], b[0], c[0]] for _, (a, b, c, _) in asked])
    without = [a + b + c for _, (a, b, c, _) in asked]
    answers = batches.analogies(
        words.table, questions, 1, method == "mul", without, vectors.workspace(), restrict_vocab
    )
    for (section, rows), (found, _) in zip(asked, answers, strict=True):
        counts[section][0] += any(row in rows[3] for row in found)
        counts[section][1] += 1

    def score(names: list[str]) -> dict[str, Any]:
        return marks(*map(sum, zip(*(counts[name] for name in names), strict=True)))

    result = score(list(counts))
    grammar = [name for name in counts if name.startswith("gram")]
    if 0 < len(grammar) < len(counts):
        result |= {
            "semantic": score([name for name in counts if name not in grammar]),
            "syntactic": score(grammar),
        }
    return result | {"sections": {name: score([name]) for name in counts}}
