"""Rank the documents of an index, by the terms that they share with a query and by their vectors.

A term is the words of one stem. BM25 reads their counts from the tally, and a text's vector is the
weighted sum of its terms' vectors. The two scores are standardised and added. The query's vector first
moves toward the best few documents, as in Rocchio's feedback. The constants were tuned on Cranfield,
CISI and SciFact, with collections made from the newsgroups, Reuters and Wikipedia as a check.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nearsay.base.arrays import Array, lengths, spans_by_cost, unit
from nearsay.base.errors import StoreError
from nearsay.base.workspace import Workspace
from nearsay.methods.index import Indexing, label_rows
from nearsay.model.state import State
from nearsay.text.stems import SAMPLE, likeliest, stems
from nearsay.text.vocabulary import Vocabulary
from nearsay.vectors.frozen import read_only
from nearsay.vectors.narrow import RoundedRows, padded_width
from nearsay.vectors.ranking import Ranking, best

SATURATION, LENGTH_SHARE = 1.5, 0.75
"""BM25's k1 and b."""
MOST_BURSTS = 4
"""A term that recurs in the documents that hold it names their subject, and weighs up to this much more.
In any language that does the work of a list of stop words."""
RARE, RARE_POWER = 30, 0.25
"""A term's vector is noisy, and is shortened, until the term has occurred about this often."""
MATCH_WEIGHT = 1.2
"""Of BM25, beside the cosine's 1."""
FEEDBACK, FEEDBACK_FALL, FEEDBACK_WEIGHT = 10, 0.1, 4
"""So many documents pull the query. One that scores this share below the best pulls 1/e as hard."""

_BYTES_AT_ONCE = 1 << 18
_BYTES_A_WORD = 150  # While the words are stemmed.
_NOISE = 1e-3


class Prepared(NamedTuple):
    """What is worked out once for all queries, and saved with the vectors.

    Attributes:
        stemmer: Its name, as bytes.
        stems: The hash of each word's stem, or 0 if the word is excluded.
        shared: The direction that all documents share, which is taken out of their vectors.
        codes, scales: Their unit vectors end to end, at a byte a number, which is four times as quick to scan.
    """

    stemmer: Array
    stems: Array
    shared: Array
    codes: Array
    scales: Array


class Found(NamedTuple):
    """``matches`` has what each of the query's ``terms`` adds to the BM25 of each document."""

    ranking: Ranking
    terms: list[str]
    matches: Any


class Ranker:
    """Document ``i`` has the label at ``rows[i]`` of the tally."""

    def __init__(self, state: State, work: Workspace) -> None:
        method = state.settings.method
        assert isinstance(method, Indexing)
        self.method, self.part, self.table = method, state.part(work), state.table(lambda: work)
        self.rows = label_rows(self.part)
        self.words = len(self.part.words) - len(self.rows)
        sizes = self.part.uses[self.words :]
        relative = sizes * (len(sizes) / max(self.part.tokens, 1))
        self.halfway = (SATURATION * (1 - LENGTH_SHARE + LENGTH_SHARE * relative)).astype(np.float32)
        self.table_rows = np.full(self.words, -1)
        if len(shown := state.shown_rows(work)) != len(self.table.keys):
            raise StoreError("The index's saved vectors do not fit its settings. Run: nearsay refresh")
        self.table_rows[shown] = np.arange(len(shown))
        saved = state.saved_arrays
        self.prepared = Prepared(**saved) if saved else self._prepare(state.hidden_rows(work), work)
        codes = self.prepared.codes.reshape(-1, padded_width(method.dim))
        self.documents = RoundedRows(read_only(codes), read_only(self.prepared.scales))

    def _saturated(self, counts: Array, documents: Array) -> Array:
        return counts * (SATURATION + 1) / (counts + self.halfway[documents])

    def _terms(self, members: Any, holders: Array) -> tuple[Array, Array, Array]:
        """For terms given as rows of their words: the weights in BM25, which have vectors, and those, weighted."""
        counts = members @ self.part.counts[: self.words]
        rarity = np.log1p((len(self.rows) - holders + 0.5) / (holders + 0.5))
        bursts = np.minimum((counts + 1.5) / (holders + 1), MOST_BURSTS)
        weights = rarity * np.sqrt(bursts)
        terms, words = members.nonzero()
        terms, words = terms[known := self.table_rows[words] >= 0], words[known]
        embedded, terms = np.unique(terms, return_inverse=True)
        shares = np.sqrt(self.part.counts[words], dtype=np.float32)
        mixing = csr_array((shares, (terms, self.table_rows[words])), (len(embedded), len(self.table.keys)))
        vectors = mixing @ self.table.matrix
        scales = weights * bursts * (counts / (counts + RARE)) ** RARE_POWER
        vectors *= (scales[embedded] / np.maximum(lengths(vectors), 1e-9))[:, None]
        return weights.astype(np.float32), embedded, vectors

    def _prepare(self, hidden: Array, work: Workspace) -> Prepared:
        words, stemmer, dim = self.part.words.to_list(self.words), self.method.stemmer, self.method.dim
        needed = dim * (len(self.rows) + 4 * len(self.table.keys)) + _BYTES_A_WORD * len(words)
        work.claim(needed + 64 * _BYTES_AT_ONCE * work.threads, f"Indexing {len(self.rows):,} documents")
        if stemmer == "auto":
            stemmer = likeliest(words[:SAMPLE])
        hashes = _stem_hashes(words, stemmer)
        hashes[hidden] = 0
        members = _members(hashes, np.setdiff1d(hashes, np.zeros(1, np.uint64)))
        merging = members.T.tocsr()
        merging.resize(len(self.part.words), members.shape[0])
        bands = spans_by_cost(
            self.part.rows.offsets[self.words :] + 64 * np.arange(len(self.rows) + 1), _BYTES_AT_ONCE
        )

        def bags(span: slice) -> Any:
            some = self.method.matrix(self.part, self.rows[span], "label of").astype(np.float32) @ merging
            some.data = self._saturated(
                some.data, np.arange(span.start, span.stop).repeat(np.diff(some.indptr))
            )
            return some

        holders, masses = np.zeros((2, members.shape[0]))
        for some in work.map(bags, bands):
            holders += np.bincount(some.indices, minlength=len(holders))
            masses += some.sum(axis=0)
        _, embedded, vectors = self._terms(members, holders)
        shared = unit(np.einsum("t,td->d", masses[embedded].astype(np.float32), vectors))
        merging, documents = merging[:, embedded], RoundedRows.empty(len(self.rows), dim)
        work.run(lambda span: documents.put(span, _without(bags(span) @ vectors, shared)), bands, "Documents")
        name = np.frombuffer(stemmer.encode(), np.uint8)
        return Prepared(name, hashes, shared, documents.codes.ravel(), documents.scales)

    @property
    def stemmer(self) -> str:
        return self.prepared.stemmer.tobytes().decode()

    def rank(self, words: Sequence[str], count: int) -> Found | None:
        """The best documents for a query's words, unless no document holds any of them."""
        hashes, rows = _stem_hashes(words, self.stemmer), self.part.words.find(Vocabulary.of(words))
        is_word = (rows >= 0) & (rows < self.words)
        hashes[is_word] = self.prepared.stems[rows[is_word]]
        places = np.flatnonzero(hashes)
        wanted, firsts, repeats = np.unique(hashes[places], return_index=True, return_counts=True)
        members = _members(self.prepared.stems, wanted)
        if not members.nnz:
            return None
        forms = np.sort(members.indices).astype(np.int64)
        matches = members[:, forms] @ self.method.matrix(self.part, forms, "near").astype(np.float32)
        holders, documents = np.diff(matches.indptr), matches.indices - self.words
        weights, embedded, vectors = self._terms(members, holders)
        values = self._saturated(matches.data, documents) * (weights * repeats).repeat(holders)
        bm25 = np.bincount(documents, values, len(self.rows)).astype(np.float32)
        query = _without((repeats[embedded, None] * vectors).sum(axis=0), self.prepared.shared)
        scores = self._scores(bm25, query)
        matches = csr_array((values, documents, matches.indptr), (len(wanted), len(self.rows)))
        return Found(best(scores, count), [words[i] for i in places[firsts]], matches)

    def _scores(self, bm25: Array, query: Array) -> Array:
        matched, is_match = MATCH_WEIGHT * _standardised(bm25), bm25 > 0
        first = matched + _standardised(self.documents.cosines(query)[0])
        leaders = best(np.where(is_match, first, -np.inf), FEEDBACK)
        pulls = np.exp((leaders.scores - leaders.scores[0]) / (FEEDBACK_FALL * max(leaders.scores[0], 1)))
        pull = np.average(self.documents.get(leaders.rows, len(query)), axis=0, weights=pulls)
        cosines, _ = self.documents.cosines(unit(query + FEEDBACK_WEIGHT * pull))
        return np.where(is_match | (cosines > _NOISE), matched + _standardised(cosines), -np.inf)


def _stem_hashes(words: Sequence[str], stemmer: str) -> Array:
    return Vocabulary.of(stems(words, stemmer)).hashes | np.uint64(1)


def _members(hashes: Array, wanted: Array) -> Any:
    """A row for each wanted hash, rising, with ones for the words that have it."""
    words = np.flatnonzero(np.isin(hashes, wanted))
    terms = np.searchsorted(wanted, hashes[words])
    return csr_array((np.ones(len(words), np.float32), (terms, words)), (len(wanted), len(hashes)))


def _without(vectors: Array, direction: Array) -> Array:
    """Vectors less their parts along a direction, at unit length. One that had no other part becomes zero."""
    rest = vectors - np.einsum("...d,d->...", vectors, direction)[..., None] * direction
    return unit(rest) * (lengths(rest) > _NOISE * lengths(vectors))[..., None]


def _standardised(scores: Array) -> Array:
    return (scores - scores.mean()) / max(scores.std(), _NOISE)
