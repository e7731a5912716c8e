"""Multiple choice: synonym questions as in the TOEFL, and analogies as in the Miller test."""

from typing import Any

import numpy as np

from nearsay.base.errors import InputError
from nearsay.base.output import PathLike
from nearsay.evaluate.sets import Caseless, check_not_empty, marks, numbered_lines
from nearsay.vectors.keyed import Vectors


def evaluate_choices(vectors: Vectors, path: PathLike, *, encoding: str = "utf-8") -> dict[str, Any]:
    """Score a file of ``question | choices | answer`` lines.

    The question is one word, for its synonym, or three, for an analogy. The answer is one of the
    choices, or its letter. A question is asked only if all its words are known, since a missing
    choice would make it easier. The result holds ``accuracy``, ``coverage``, ``correct``, ``asked``
    and ``total``.
    """
    words, correct, asked, total = Caseless(vectors), 0, 0, 0
    for where, line in numbered_lines(path, encoding):
        stem, choices, answer = _parse(where, line)
        total += 1
        if None in (rows := [words.first(word) for word in stem + choices]):
            continue
        units = words.table.units(np.array(rows))
        scores = units[len(stem) :] @ (units[0] if len(stem) == 1 else units[1] - units[0] + units[2])
        asked += 1
        correct += int((scores >= scores[answer]).sum() == 1)
    check_not_empty(total, path)
    return marks(correct, asked, total)


def _parse(where: str, line: str) -> tuple[list[str], list[str], int]:
    parts = [part.replace(":", " ").replace(",", " ").split() for part in line.split("|")]
    if len(parts) != 3 or len(parts[0]) not in (1, 3) or len(parts[1]) < 2 or len(parts[2]) != 1:
        raise InputError(
            f'{where} should read "word | choice choice … | answer", or have three words before the first bar. '
            f"It reads: {line[:60]}"
        )
    stem, choices, [answer] = parts
    for names in ([choice.lower() for choice in choices], list("abcdefgh"[: len(choices)])):
        if answer.lower() in names:
            return stem, choices, names.index(answer.lower())
    raise InputError(
        f'{where} has the answer "{answer}", which is neither one of its choices nor the letter of one.'
    )
