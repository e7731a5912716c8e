"""Scripts that put no spaces between words: ``terms`` splits them by dictionary, ``words`` refuses them."""

import re
from functools import cache
from typing import Any

import numpy as np
from numba import uint64

from nearsay.base.arrays import Array
from nearsay.base.errors import InputError
from nearsay.base.jit import inline, kernel
from nearsay.base.keys import composed
from nearsay.corpus.block import Block
from nearsay.text.characters import UNSPACED, UNSPACED_SCRIPTS, Alphabet, alphabet, kind_at
from nearsay.text.tokens import NOTHING, Spans, Tokens


@cache
def _word_breaker() -> Any:
    from icu4py.breakers import WordBreaker

    # ICU loads a dictionary when it first meets a letter of the script. Until then it splits the signs
    # that scripts share, such as "ー", in another way, so the words would depend on the text before.
    list(WordBreaker("漢字かなカナ ภาษาไทย ພາສາລາວ ភាសាខ្មែរ မြန်မာစာ", "und"))
    return WordBreaker


def icu_version() -> str:
    import icu4py

    return icu4py.icu_version


def split_runs(runs: list[str]) -> str:
    """The words of each run with a zero character after each, and a line feed for a word after each run."""
    # Folding takes apart the vowel AM of Thai and Lao, which the dictionaries have in one piece.
    text = "".join([composed(run) + "\n" for run in runs])
    text = text.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")
    return "\0".join(_word_breaker()(text, "und")) + "\0"


@kernel
def _mark_runs(spans: Spans, letters: Alphabet, runs: Array) -> int:
    count = 0
    for i in range(len(spans.starts)):
        start = spans.starts[i]
        if spans.data[uint64(start)] >= 0xE0 and kind_at(spans.data, start, letters)[0] == UNSPACED:
            runs[count], count = i, count + 1
    return count


@inline
def _copy(spans: Spans, start: int, stop: int, out: Spans, to: int) -> int:
    for i in range(stop - start):
        source, target = uint64(start + i), uint64(to + i)
        out.starts[target], out.stops[target] = spans.starts[source], spans.stops[source]
        out.breaks[target] = spans.breaks[source]
    return to + stop - start


@kernel
def _replace_runs(spans: Spans, runs: Array, words: Array, out: Spans) -> int:
    """Copy the spans, with each of ``runs`` replaced by its ``words``, which are written over it."""
    count = done = at = 0
    for run in runs:
        count, done, to = _copy(spans, done, run, out, count), run + 1, spans.starts[run]
        while words[at] != ord("\n"):
            out.starts[count] = to
            while words[at]:
                out.data[to], to, at = words[at], to + 1, at + 1
            out.stops[count], out.breaks[count] = to, NOTHING
            at, count = at + 1, count + 1
        out.breaks[count - 1], at = spans.breaks[run], at + 2
    return _copy(spans, done, len(spans.starts), out, count)


def split_unspaced(spans: Spans) -> Spans | None:
    """The spans, with each run of Chinese, Japanese, Thai or the like split into words by ICU.

    If there is no such run, the result is None.
    """
    runs = np.empty(len(spans.starts), np.int32)
    runs = runs[: _mark_runs(spans, alphabet("terms"), runs)]
    if not len(runs):
        return None
    words = split_runs(spans.texts(runs)).encode()  # Composing makes no run longer.
    out = Spans.empty(spans.data, len(spans.starts) + len(words) // 3)
    return out.take(slice(_replace_runs(spans, runs, np.frombuffer(words, np.uint8), out)))


# Words of segmented text are shorter than this. Katakana and Thai spell sounds, so theirs run longer.
_CLAUSE = re.compile(f"[\u3040-\u309f\u3400-\u9fff]{{6}}|[{UNSPACED_SCRIPTS}]{{18}}")


def refuse_unspaced(block: Block, tokens: Tokens) -> None:
    """Refuse a file in which a fifth of the tokens are whole clauses, as in Chinese or Japanese."""
    words = tokens.words
    if not tokens.raw or not len(words):
        return
    leads = words.blob[words.offsets[:-1]]
    suspects = np.flatnonzero((leads >= 0xE0) & (np.diff(words.offsets) > 18))
    clauses = [bool(_CLAUSE.search(word)) for word in words.take(suspects).to_list()]
    if not any(clauses):
        return
    is_clause = np.zeros(len(words), bool)
    is_clause[suspects[clauses]] = True
    if is_clause[tokens.ids].sum() > max(len(tokens.ids) / 5, 4):
        [sample] = words.take(suspects[clauses][:1]).to_list()
        raise InputError(
            f"{block.origin(block.data.find(sample.encode()))} has no spaces between its words "
            f'("{sample[:20]}"), so whole clauses would be learned as words. Pass --tokenizer terms, '
            "or segment it: --tokenizer spaces reads the result, and Python takes tokenizer=function."
        )
