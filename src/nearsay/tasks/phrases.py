"""Find multi-word terms in a corpus of any size.

The text is read once, into chunks on disk. A clause is a stretch with no punctuation, and one that
repeats an earlier one is dropped. Then runs of words are counted a length at a time, only where both
their shorter parts are frequent. Every count is exact, whatever the size of the chunks.
"""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numba import uint64

from nearsay.base.arrays import Array
from nearsay.base.errors import check_range
from nearsay.base.jit import inline, kernel
from nearsay.base.keys import keys_of
from nearsay.base.progress import Progress, silent
from nearsay.base.workspace import Workspace
from nearsay.corpus.options import Reading
from nearsay.corpus.source import Corpus, Source
from nearsay.corpus.summary import Summary
from nearsay.tally.ledger import hash_units
from nearsay.tasks.counting import Shelf, Slip, Totals, count_across, new_shelf, number
from nearsay.text.batch import Batch, batches
from nearsay.text.query import written
from nearsay.text.settings import DEFAULT_TOKENIZER, TextSettings
from nearsay.text.stopwords import WITH_CONTRACTIONS
from nearsay.text.stream import token_stream
from nearsay.text.tokens import DOCUMENT, SENTENCE
from nearsay.text.vocabulary import Vocabulary, mix

# Tuned on Wikipedia and the newsgroups.
_LONGEST = 5
_SAME_PASSAGE = 8  # Words in a row.
_LEAST_FREE = 0.2  # The share of a term's occurrences that must lie outside longer terms.
_MOST_A_DOCUMENT = 3
_FIRST_MENTION = 0.85  # How much less a document's first mention weighs than its next.
_MANY, _NEARLY_ALL = 50, 0.95

_CHUNK_TOKENS = 1 << 18
_BYTES_A_THREAD = 120 << 20
# Beside the stop words, no term starts or ends with these.
_LOOSE = "though even just much many several rather quite too ever never"
_NEVER_AT_AN_END = Vocabulary.of(
    [form for word in (*WITH_CONTRACTIONS, *_LOOSE.split()) for form in (word, word.capitalize())]
)


@dataclass(frozen=True)
class Phrase:
    """A term, with its ``count`` and the number of ``documents`` that hold it, both without repeated passages."""

    text: str
    count: int
    score: float
    documents: int


class Phrases(list[Phrase]):
    """A list that also says what was ``read``."""

    read: Summary


@inline
def _hash_run(ids: Array, hashes: Array, start: int, stop: int) -> int:
    value = uint64(0)
    for at in range(uint64(start), uint64(stop)):
        value = value * uint64(0x9E3779B97F4A7C15) + hashes[uint64(ids[at])]
    return mix(value + uint64(stop - start))


@kernel
def _hash_runs(ids: Array, hashes: Array, starts: Array, length: int, keys: Array) -> None:
    for i in range(len(starts)):
        keys[i] = _hash_run(ids, hashes, starts[i], starts[i] + length)


@kernel
def _sign_clauses(ids: Array, hashes: Array, bounds: Array, keys: Array) -> None:
    """The smallest hash among a clause's runs, on which near copies mostly agree."""
    for clause in range(len(keys)):
        start, stop = bounds[clause], bounds[clause + 1]
        least = _hash_run(ids, hashes, start, min(start + _SAME_PASSAGE, stop))
        for at in range(start + 1, stop - _SAME_PASSAGE + 1):
            least = min(least, _hash_run(ids, hashes, at, at + _SAME_PASSAGE))
        keys[clause] = mix(least)


@dataclass
class _Chunk:
    """Whole documents, on a shelf. ``places[n]`` start the frequent runs of ``n`` words, with ``counts[n]``."""

    shelf: Shelf
    spellings: Slip
    ids: Slip
    breaks: Slip
    places: dict[int, Slip] = field(default_factory=dict)
    counts: dict[int, Slip] = field(default_factory=dict)
    notes: tuple[Slip, ...] = ()
    """What the chunk must remember about its keys until their totals come."""

    @classmethod
    def of(cls, batch: Batch, shelf: Shelf) -> "_Chunk":
        return cls(shelf, shelf.put(batch.words.to_bytes()), shelf.put(batch.ids), shelf.put(batch.breaks))

    def batch(self) -> Batch:
        spellings, ids, breaks = map(self.shelf.get, (self.spellings, self.ids, self.breaks))
        return Batch(Vocabulary.from_bytes(spellings), ids, breaks, np.zeros(0, np.int64))

    def counts_by_place(self, length: int) -> Array:
        counts = np.zeros(self.ids.shape[0], np.float32)
        counts[self.shelf.get(self.places[length])] = self.shelf.get(self.counts[length])
        return counts

    def clause_keys(self) -> list[Array]:
        batch = self.batch()
        # Copies of a notice often differ only in a date or a serial number.
        hashes = np.where(_are_numbers(batch.words), np.uint64(1), batch.words.hashes)
        bounds = batch.bounds(SENTENCE)
        keys = np.empty(len(bounds) - 1, np.uint64)
        _sign_clauses(batch.ids, hashes, bounds, keys)
        return [keys]

    def ranked_clauses(self, work: Workspace) -> list[Array]:
        """``clause_keys``, and the hash of each clause's document. The copy with the least is the one to keep."""
        batch = self.batch()
        documents, clauses = batch.bounds(DOCUMENT), batch.bounds(SENTENCE)[:-1]
        ranks = hash_units(batch, documents, True, work).view(np.int64)[
            np.searchsorted(documents, clauses, "right") - 1
        ]
        self.notes = (self.shelf.put(ranks),)
        return [*self.clause_keys(), ranks]

    def keep_least(self, totals: Totals) -> None:
        self._keep_clauses(totals.sums[totals.ids, 1] == self.shelf.get(self.notes[0]))

    def keep_firsts(self, totals: Totals) -> None:
        self._keep_clauses(np.bincount(totals.firsts, minlength=len(totals.ids)) > 0)

    def _keep_clauses(self, wanted: Array) -> None:
        batch = self.batch()
        kept = np.flatnonzero(wanted.repeat(np.diff(batch.bounds(SENTENCE))))
        # A document's end passes to its last word that stays.
        breaks = np.maximum.reduceat(batch.breaks, kept) if len(kept) else batch.breaks[:0]
        self.ids, self.breaks = self.shelf.put(batch.ids[kept]), self.shelf.put(breaks)

    def _starts(self, length: int) -> Array:
        """Where a run lies inside a clause, and its two shorter parts are frequent."""
        if length == 1:
            return np.arange(self.ids.shape[0], dtype=np.int32)
        shorter, breaks = self.shelf.get(self.places[length - 1]), self.shelf.get(self.breaks)
        starts = shorter[:-1][np.diff(shorter) == 1]
        return starts[breaks[starts] == 0]

    def run_keys(self, length: int) -> list[Array]:
        return [_run_keys(self.batch(), self._starts(length), length)]

    def keep_frequent(self, totals: Totals, length: int, min_count: int) -> None:
        frequent = np.flatnonzero((totals.sums[:, 0] >= min_count)[totals.ids])
        self.places[length] = self.shelf.put(self._starts(length)[frequent])
        self.counts[length] = self.shelf.put(totals.sums[:, 0].astype(np.float32)[totals.ids[frequent]])

    def term_keys(self, tokens: int, threshold: float) -> list[Array]:
        """The runs that hold together. Is each first in its document, outside longer ones, before punctuation?"""
        batch, counts = self.batch(), {length: self.counts_by_place(length) for length in self.places}
        may_end = ((_NEVER_AT_AN_END.find(batch.words) < 0) & ~_are_numbers(batch.words))[batch.ids]
        reach, found = np.zeros(len(batch.ids), np.int32), []  # How far a longer run over each place goes.
        for length in range(_LONGEST + 1, 1, -1):
            starts = self.shelf.get(self.places[length])
            starts = starts[may_end[starts] & may_end[starts + length - 1]]
            # A frequent run that is too long for a term is a stock phrase, whose parts are no terms either.
            if length <= _LONGEST:
                scores = _scores(counts, starts, length, tokens)
                starts, scores = starts[scores >= threshold], scores[scores >= threshold]
                is_free = reach[starts] < starts + length
                found.append(
                    (_run_keys(batch, starts, length), is_free, starts, np.full(len(starts), length), scores)
                )
            for offset in range(length):
                reach[starts + offset] = np.maximum(reach[starts + offset], starts + length)
        keys, is_free, starts, lengths, scores = map(np.concatenate, zip(*found, strict=True))
        self.notes = tuple(map(self.shelf.put, (starts, lengths, scores)))
        documents = np.searchsorted(batch.bounds(DOCUMENT), starts, "right").astype(np.uint64)
        is_first = np.zeros(len(keys), bool)
        is_first[number(keys + documents)[1]] = True
        after = batch.breaks[starts + lengths - 1]
        return [keys, is_first, is_free, (after >= SENTENCE) & (after < DOCUMENT)]

    def phrases(self, totals: Totals, min_count: int, min_documents: int) -> list[Phrase]:
        """The terms that first occur in this chunk."""
        counts, documents, free, punctuated = totals.sums[totals.ids[totals.firsts]].T
        good = (documents >= min_documents) & (free >= min_count) & (free >= _LEAST_FREE * counts)
        # A header's name comes once in each of many documents, and always before its colon.
        good &= ~(
            (documents >= _MANY) & (documents >= _NEARLY_ALL * counts) & (punctuated >= _NEARLY_ALL * counts)
        )
        starts, lengths, scores = (self.shelf.get(slip)[totals.firsts[good]].tolist() for slip in self.notes)
        batch = self.batch()
        words = list(map(str, keys_of(batch.words.to_bytes().tobytes())))
        texts = (
            written([words[word] for word in batch.ids[start : start + length].tolist()])
            for start, length in zip(starts, lengths, strict=True)
        )
        return list(map(Phrase, texts, counts[good].tolist(), scores, documents[good].tolist()))


def _are_numbers(words: Vocabulary) -> Array:
    """Whether each word has digits and no letter, as ``1984`` and ``3.14`` do."""
    data, starts = words.to_bytes(), words.offsets[:-1]
    is_digit, is_letter = (
        (data >= 48) & (data <= 57),
        ((data | 32 >= 97) & (data | 32 <= 122)) | (data >= 128),
    )
    return np.logical_or.reduceat(is_digit, starts) & ~np.logical_or.reduceat(is_letter, starts)


def _run_keys(batch: Batch, starts: Array, length: int) -> Array:
    keys = np.empty(len(starts), np.uint64)
    _hash_runs(batch.ids, batch.words.hashes, starts, length, keys)
    return keys


def _scores(counts: dict[int, Array], starts: Array, length: int, tokens: int) -> Array:
    """Normalised pointwise mutual information (Bouma) across each run's weakest joint."""

    def chance(length: int, places: Array) -> Array:
        return counts[length][places].astype(np.float64) / tokens

    apart = [chance(cut, starts) * chance(length - cut, starts + cut) for cut in range(1, length)]
    together = chance(length, starts)
    return np.log(together / np.max(apart, axis=0)) / -np.log(together)


def find_phrases(
    source: Source,
    *,
    min_count: int = 10,
    threshold: float = 0.5,
    tokenizer: str = DEFAULT_TOKENIZER,
    lowercase: bool = True,
    lemmatize: str | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    progress: Progress = silent,
    **reading: Any,
) -> Phrases:
    """Runs of two to five words that hold together, first those that many documents return to.

    The score is 0 for chance, and 1 for words that occur only together. A term occurs ``min_count``
    times outside repeated passages and longer terms, and in half as many documents. It crosses no
    punctuation, and neither starts nor ends with an English stop word or a number.
    """
    check_range("min_count", min_count, 1, 2**62)
    check_range("threshold", threshold, -1, 1, whole=False)
    settings, corpus = TextSettings(tokenizer, lowercase, lemmatize), Corpus.of(source, Reading.of(reading))
    work = Workspace(threads, memory, progress).threads_for(_BYTES_A_THREAD, "Finding phrases")
    stream = token_stream(corpus.blocks(work), settings, work, check=True, punctuation=True)
    token_cost, chunks, documents = max(work.memory // 3 // _CHUNK_TOKENS, 1), [], 0
    with new_shelf() as shelf:
        for batch in batches(stream, settings, DOCUMENT, (token_cost, 0), work):
            chunks.append(_Chunk.of(batch, shelf))
            documents += int(np.count_nonzero(batch.breaks == DOCUMENT))
        # A corpus of a few long documents, such as one book, must still have terms.
        min_documents = math.ceil(min(min_count / 2, documents / 4))
        found = _find(chunks, min_count, min_documents, threshold, work)
    phrases = Phrases(sorted(found, key=lambda phrase: (-_weight(phrase), -phrase.count, phrase.text)))
    phrases.read = corpus.summary
    return phrases


def _weight(phrase: Phrase) -> float:
    """A text returns to its terms, and says "once again" once. No few documents can add much."""
    return min(phrase.count, _MOST_A_DOCUMENT * phrase.documents) - _FIRST_MENTION * phrase.documents


def _find(
    chunks: list[_Chunk], min_count: int, min_documents: int, threshold: float, work: Workspace
) -> list[Phrase]:
    steps, found = _LONGEST + 3, list[Phrase]()
    # Threads read in no fixed order, so the documents' hashes say which copy stays, and order only breaks ties.
    count_across(chunks, lambda chunk: chunk.ranked_clauses(work), _Chunk.keep_least, work, least=True)
    count_across(chunks, _Chunk.clause_keys, _Chunk.keep_firsts, work)
    for length in range(1, _LONGEST + 2):
        work.progress("Counting", length, steps)
        keep = partial(_Chunk.keep_frequent, length=length, min_count=min_count)
        count_across(chunks, partial(_Chunk.run_keys, length=length), keep, work)
    tokens = sum(chunk.ids.shape[0] for chunk in chunks)

    def collect(chunk: _Chunk, totals: Totals) -> None:
        found.extend(chunk.phrases(totals, min_count, min_documents))

    count_across(chunks, lambda chunk: chunk.term_keys(tokens, threshold), collect, work)
    work.progress("Counting", steps, steps)
    return found
