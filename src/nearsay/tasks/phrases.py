"""Find multi-word terms in a corpus."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nearsay.base.errors import check_range
from nearsay.base.keys import keys_of
from nearsay.base.progress import Progress, silent
from nearsay.base.workspace import Workspace
from nearsay.corpus.options import Reading
from nearsay.corpus.source import Corpus, Source
from nearsay.text.batch import whole
from nearsay.text.settings import DEFAULT_TOKENIZER, TextSettings
from nearsay.text.stopwords import ENGLISH
from nearsay.text.stream import token_stream

_LONGEST = 4


@dataclass(frozen=True)
class Phrase:
    text: str
    count: int
    score: float


def find_phrases(
    source: Source,
    *,
    min_count: int = 10,
    threshold: float = 0.5,
    tokenizer: str = DEFAULT_TOKENIZER,
    lowercase: bool = True,
    lemmatize: str | None = None,
    progress: Progress = silent,
    **reading: Any,
) -> list[Phrase]:
    """Runs of two to four words that hold together, the most frequent first.

    The score is normalised pointwise mutual information across the run's weakest joint: 0 for
    chance, 1 for words that occur only together. No phrase starts or ends with an English stop word
    or a number. The tokens are held in memory, at about 50 bytes each.
    """
    check_range("min_count", min_count, 1, 2**62)
    check_range("threshold", threshold, -1, 1, whole=False)
    settings, corpus = TextSettings(tokenizer, lowercase, lemmatize), Corpus.of(source, Reading(**reading))
    work = Workspace()
    batch = whole(token_stream(corpus.blocks(progress), settings, work, check=True), settings, work)
    words, ids, stop_words = (
        list(map(str, keys_of(batch.words.to_bytes().tobytes()))),
        batch.ids,
        set(ENGLISH),
    )
    may_bound = np.array([word.lower() not in stop_words and not word.isdigit() for word in words], bool)
    # For each length, the count of the run that starts at each place, where it reaches min_count.
    counts = {1: np.bincount(ids).astype(np.int32)[ids]}
    places = np.flatnonzero(counts[1] >= min_count)
    runs, found = ids[places].astype(np.int64), []
    for length in range(2, _LONGEST + 1):
        goes_on = batch.breaks[places + length - 2] == 0
        goes_on[goes_on] = counts[length - 1][places[goes_on] + 1] >= min_count
        places = places[goes_on]
        _, runs, totals = np.unique(
            runs[goes_on] << 32 | ids[places + length - 1], return_inverse=True, return_counts=True
        )
        frequent = totals[runs] >= min_count
        places, runs = places[frequent], runs[frequent]
        counts[length], examples = np.zeros(len(ids), np.int32), np.full(len(totals), -1)
        counts[length][places], examples[runs] = totals[runs], places
        starts = examples[examples >= 0]
        starts = starts[may_bound[ids[starts]] & may_bound[ids[starts + length - 1]]]
        together = counts[length][starts] / len(ids)
        apart = np.max(
            [
                counts[cut][starts] / len(ids) * counts[length - cut][starts + cut] / len(ids)
                for cut in range(1, length)
            ],
            axis=0,
        )
        scores = np.log(together / apart) / -np.log(together)
        for start, score in zip(starts[scores >= threshold], scores[scores >= threshold], strict=True):
            text = " ".join(words[word] for word in ids[start : start + length]).replace(" 's", "'s")
            found.append(Phrase(text, int(counts[length][start]), float(score)))
    return sorted(_without_fragments(found), key=lambda phrase: (-phrase.count, phrase.text))


def _without_fragments(phrases: list[Phrase]) -> list[Phrase]:
    """Drop what nearly always stands inside one longer phrase, as "rio de" does."""
    inside: dict[str, int] = {}
    for phrase in phrases:
        for fragment in (phrase.text.partition(" ")[2], phrase.text.rpartition(" ")[0]):
            inside[fragment] = max(inside.get(fragment, 0), phrase.count)
    return [phrase for phrase in phrases if inside.get(phrase.text, 0) < 0.9 * phrase.count]
