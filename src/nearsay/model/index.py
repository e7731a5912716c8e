"""``Index``: a model of documents that have ids, which can be searched."""

import re
import warnings
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from nearsay.base.arrays import spans
from nearsay.base.errors import InputError, LedgerError, NearsayWarning, SettingError, check_range
from nearsay.base.keys import Key
from nearsay.base.workspace import Workspace
from nearsay.corpus.documents import Document, read_documents
from nearsay.corpus.options import Reading
from nearsay.corpus.summary import Summary
from nearsay.methods.contexts import observations_of
from nearsay.methods.index import Indexing, Label, label_rows, labels
from nearsay.model.model import Change, Model
from nearsay.model.ranking import Found, Ranker
from nearsay.model.settings import Settings
from nearsay.model.state import State
from nearsay.store.saving import Arrays
from nearsay.tally.ledger import Ledger
from nearsay.tally.part import Part
from nearsay.tally.tally import Tally
from nearsay.text.bags import text_groups
from nearsay.text.batch import Batch
from nearsay.text.vocabulary import Vocabulary

MIN_COUNT = 3
"""Rarer words are still matched, but have no vector."""
TITLE_LENGTH = 100
"""How many characters of a document's first field are kept. Saved indexes depend on this."""

_EMPTY = "documents with no words"
_ROWS: WeakKeyDictionary[Vocabulary, dict[str, int]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Hit:
    """A document found. ``terms`` are the query's words that it holds in some form, the weightiest first."""

    id: str
    score: float
    title: str
    terms: list[str]


class Index(Model):
    """An index with no documents yet. ``nearsay.index`` makes one and updates it.

    It takes the arguments of ``Model`` but ``method``, and also ``stemmer``. Documents come from files
    as for ``train``, a mapping from ids to texts, a data frame, or an iterable of texts or of records.
    """

    def __init__(self, **options: Any) -> None:
        if options.get("like") is None:
            options.setdefault("min_count", MIN_COUNT)
        if "method" in options:
            raise SettingError("An index has a method of its own. Leave method out.")
        super().__init__(Indexing.name, **options)

    @property
    def ids(self) -> list[str]:
        """The id of every document, sorted."""
        return sorted(_rows_by_id(self.part))

    @property
    def stemmer(self) -> str:
        """The language whose stems are in use."""
        return _ranker(self._state, self.workspace()).stemmer

    def info(self) -> dict[str, Any]:
        """As for a model, with the count of ``documents``."""
        return {"documents": len(label_rows(self.part))} | super().info()

    def _facts(self) -> dict[str, str]:
        return {"documents": f"{self.info()['documents']:,}"} | super()._facts()

    def _repeats(self, ledger: Ledger, tokens: int) -> int:
        """None, since a repeated id is refused."""
        return 0

    def _tally(
        self, state: State, source: Any, cluster: Any, how: Reading, check: bool
    ) -> tuple[Tally, Summary]:
        if cluster is not None:
            raise SettingError("An index takes no cluster. Index a share on each machine, and merge them.")
        summary, work, icu = Summary(), self.workspace(), set[str]()
        waiting, seen = deque[Label](), set[str]()

        def texts() -> Iterator[str]:
            for document in read_documents(source, how, summary, work):
                if document.id in seen:
                    raise InputError(
                        f'The id "{document.id}" is on two documents. Give each its own, or choose another '
                        "field with --id."
                    )
                seen.add(document.id)
                waiting.append(Label(document.id, _title(document)))
                yield document.text

        def batches() -> Iterator[Batch]:
            reading = {"tokenizer": state.tokenizer, "wrapped": bool(how.wrapped), "check": check}
            for group in text_groups(texts(), state.settings.text, work, **reading):  # type: ignore[arg-type]
                icu.update(group.icu)
                counts = group.counts()
                own = [waiting.popleft() for _ in range(counts.shape[0])]
                for i in np.flatnonzero(np.diff(counts.indptr) == 0):
                    summary.skip(_EMPTY, f'"{own[i].id}"')
                if counts.nnz:
                    yield _observations(group.words, counts, own)

        tally = state.settings.method.tally(batches(), work)
        if not tally.tokens and summary.files:
            raise InputError(f"There are no words in the input. {summary}")
        return replace(tally, icu=frozenset(icu)), summary

    def update(self, source: Any, *, cluster: Any = None, **reading: Any) -> Change:
        """Add documents. An id that the index already has is refused, and a document with no words skipped."""
        text = self._read(source, cluster, reading, check=True)
        if self.last_read and (count := self.last_read.skipped.get(_EMPTY)):
            message = (
                f"No search can find a document with no words, so {count:,} went unindexed, "
                f"such as {self.last_read.examples[_EMPTY]}."
            )
            warnings.warn(message, NearsayWarning, stacklevel=2)
        with self._changing:
            self._state = self._plus(text, self.settings, changed=bool(self._state.tally.added))
        return Change(text.tally.tokens, 0)

    def _plus(self, other: State, settings: Settings, changed: bool) -> State:
        new = {id for part in other.tally.added for id in _rows_by_id(part)}
        if shared := sorted(_held(other.tally, _held(self._state.tally, new))):
            raise InputError(
                f'The index already has {len(shared):,} of these ids, such as "{shared[0]}". Nothing was '
                "changed. To replace a document, first forget it: nearsay forget --by-id, or forget_ids()."
            )
        return super()._plus(other, settings, changed)

    def _minus(self, other: State) -> State:
        try:
            return super()._minus(other)
        except LedgerError as error:
            raise LedgerError(
                f"{error} Both id and text must be as they were added. To go by the id alone, "
                "use --by-id, or forget_ids()."
            ) from None

    def forget_ids(self, ids: Key | Iterable[Key]) -> int:
        """Take documents out, with no need of their text, and return their count of tokens."""
        wanted = {
            str(id) for id in (ids if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids])
        }
        with self._changing:
            state, work = self._state, self.workspace()
            part, method = state.part(work), state.settings.method
            assert isinstance(method, Indexing)
            known = _rows_by_id(part)
            if missing := sorted(wanted - known.keys()):
                raise LedgerError(
                    f'{len(missing):,} of these {len(wanted):,} ids are not in the index, such as "{missing[0]}". '
                    "Nothing was changed."
                )
            rows = np.array(sorted(known[id] for id in wanted), np.int64)
            batches = (
                _observations(part.words, method.matrix(part, some, "label of"), labels(part, some))
                for some in (rows[span] for span in spans(len(rows), 20_000))
            )
            gone = state.followed_by(tally=method.tally(batches, work))
            self._state = self._minus(gone)
        return gone.tally.tokens

    def _derived_arrays(self, state: State, work: Workspace) -> Arrays:
        return {name: [array] for name, array in _ranker(state, work).prepared._asdict().items()}

    def _find(self, state: State, query: str, topn: int) -> tuple[list[Label], Found | None]:
        check_range("topn", topn, 1, 2**31)
        if not isinstance(query, str):
            raise InputError(f"A query must be a string, not {query!r:.60}.")
        work = self.workspace()
        [text] = text_groups([query], state.settings.text, work, tokenizer=state.tokenizer)
        ranker = _ranker(state, work)
        if found := ranker.rank(text.words.take(text.ids).to_list(), topn):
            return labels(ranker.part, ranker.rows[found.ranking.rows]), found
        warnings.warn(f'No document holds any word of "{query[:100]}".', NearsayWarning, stacklevel=3)
        return [], None

    def search(self, query: str, topn: int = 10) -> list[tuple[str, float]]:
        """The ids of the best documents, with their scores. A query with no known word gets none, and a warning."""
        documents, found = self._find(self._state, query, topn)
        scores = found.ranking.scores.tolist() if found else []
        return [(label.id, score) for label, score in zip(documents, scores, strict=True)]

    def hits(self, query: str, topn: int = 10) -> list[Hit]:
        """``search``, with each document's title and the terms that matched."""
        documents, found = self._find(state := self._state, query, topn)
        if not found:
            return []
        weights, hits = found.matches[:, found.ranking.rows].toarray().T, []
        for label, score, own in zip(documents, found.ranking.scores.tolist(), weights, strict=True):
            terms = [found.terms[i] for i in np.argsort(-own, kind="stable") if own[i]]
            hits.append(Hit(label.id, score, _shown(label.title, state), terms))
        return hits


def _ranker(state: State, work: Workspace) -> Ranker:
    if "ranker" not in state.derived:
        state.derived["ranker"] = Ranker(state, work)
    return state.derived["ranker"]


def _observations(words: Vocabulary, counts: Any, documents: list[Label]) -> Batch:
    """``counts`` has a row for each document, and a column for each word."""
    owners = np.arange(len(documents)).repeat(np.diff(counts.indptr))
    spelled = [label.spelled() for label in documents]
    return observations_of(words, counts.indices, spelled, owners, counts.data.astype(np.int64))


def _title(document: Document) -> str:
    first = next((text for text in document.texts if text and not text.isspace()), "")
    title = " ".join(first.split(maxsplit=TITLE_LENGTH)[:TITLE_LENGTH])
    return title if len(title) <= TITLE_LENGTH else title[:TITLE_LENGTH].rsplit(" ", 1)[0] + " …"


def _shown(title: str, state: State) -> str:
    """A title, with a mark in place of each stretch that holds an excluded word."""
    if not state.excluded:
        return title
    hidden = {part for key in state.excluded for part in (str(key), *str(key).split("_"))}

    def masked(stretch: re.Match[str]) -> str:
        return stretch[0] if hidden.isdisjoint(state.settings.text.read(stretch[0])[0]) else "…"

    return re.sub(r"\S+", masked, title)


def _rows_by_id(part: Part) -> dict[str, int]:
    if part.words not in _ROWS:
        rows = label_rows(part)
        _ROWS[part.words] = {
            label.id: row for label, row in zip(labels(part, rows), rows.tolist(), strict=True)
        }
    return _ROWS[part.words]


def _held(tally: Tally, ids: set[str]) -> set[str]:
    """Those of some ids that a tally holds, without summing its parts."""
    times: Counter[str] = Counter()
    for sign, part in tally.terms:
        times.update(dict.fromkeys(_rows_by_id(part).keys() & ids, sign))
    return set(+times)
