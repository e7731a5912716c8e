"""``Model``: a sum over text, which can be updated, merged and made to forget."""

import copy
import html
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nearsay.base.errors import InputError, LedgerError, NearsayWarning, SettingError
from nearsay.base.keys import keys_of
from nearsay.base.output import PathLike
from nearsay.base.progress import Progress, silent
from nearsay.base.workspace import Workspace
from nearsay.corpus.options import Reading
from nearsay.corpus.source import Corpus, Source
from nearsay.model import store
from nearsay.model.cluster import tally_on_cluster
from nearsay.model.live import LiveVectors, State
from nearsay.model.settings import Settings
from nearsay.model.snapshot import TALLY_ARRAYS, Snapshot, damaged
from nearsay.model.training import Job
from nearsay.tally.ledger import Ledger
from nearsay.tally.part import Part
from nearsay.tally.tally import Tally
from nearsay.text.custom import Tokenizer
from nearsay.vectors.keyed import Vectors

# Threads that update one model tally their text side by side, and then add it one at a time.
_CHANGING = threading.Lock()
# Headings and other short lines recur in any text, so a few repeats draw no warning.
_REPEATS_TO_WARN = 0.02


@dataclass(frozen=True)
class Change:
    """How many ``tokens`` an update added, and how many of them were in text already ``repeated``."""

    tokens: int
    repeated: int


class Model:
    """A model with no text yet. ``nearsay.train`` makes one and updates it.

    Args:
        method: ``spectral``, ``dvrs``, ``ri`` or ``beagle``.
        threads: The default is every core.
        memory: A limit such as ``"2G"``, past which work spills to disk.
        progress: Called with a stage's name, the work done and the total.
        settings: ``min_count``, and the fields of the method and of ``TextSettings``.
            ``tokenizer`` may also be a function from a paragraph to its tokens.
    """

    def __init__(
        self,
        method: str = "spectral",
        *,
        threads: int | None = None,
        memory: int | str | None = None,
        progress: Progress = silent,
        **settings: Any,
    ) -> None:
        self.threads, self.memory, self.progress = threads, memory, progress
        self.tokenizer: Tokenizer | None = None
        if callable(settings.get("tokenizer")):
            self.tokenizer, settings["tokenizer"] = settings["tokenizer"], "custom"
        self.workspace()
        chosen = Settings.of(settings | {"method": method})
        self._state = State(chosen, Tally(chosen.method.layout))
        self._generations: dict[Path, str] = {}

    @classmethod
    def load(cls, path: PathLike, *, tokenizer: Tokenizer | None = None, **resources: Any) -> "Model":
        snapshot = Snapshot(path)
        snapshot.verify()
        model = cls(**resources)
        try:
            settings = Settings.of(snapshot.settings)
            part = Part.from_arrays({name: snapshot.array(name) for name in TALLY_ARRAYS})
        except ValueError as error:
            raise damaged(snapshot.path, str(error).rstrip(".")) from None
        if tokenizer and settings.text.tokenizer != "custom":
            raise SettingError(f"{path} was not trained with a tokenizer of your own, so it takes none.")
        table = snapshot.table() if snapshot.has_vectors else None
        model._state, model.tokenizer = (
            State(settings, Tally(settings.method.layout, (part,), (), snapshot.ready_made), table),
            tokenizer,
        )
        if model.fingerprint != snapshot.summary.get("fingerprint"):
            raise damaged(snapshot.path, "its settings and tally do not give its fingerprint")
        model._generations[snapshot.path.resolve()] = snapshot.generation
        return model

    @classmethod
    @contextmanager
    def edit(cls, path: PathLike, *, vectors: bool = True, **options: Any) -> Iterator["Model"]:
        """Load a model, and save it if the block ends well. Other writers wait their turn."""
        Snapshot(path)
        with store.turn(Path(path).resolve()):
            store.sweep(Path(path).resolve())  # Even if this edit fails, a killed one leaves nothing.
            model = cls.load(path, **options)
            yield model
            model.save(path, vectors=vectors)

    def workspace(self) -> Workspace:
        return Workspace(self.threads, self.memory, self.progress)

    @property
    def settings(self) -> Settings:
        return self._state.settings

    @property
    def vectors(self) -> Vectors:
        """The vectors. They follow the model, and are read out again when needed after a change."""
        return LiveVectors(lambda: self._state, self.workspace)

    @property
    def part(self) -> Part:
        """The whole tally."""
        return self._state.part(self.workspace())

    @property
    def tokens(self) -> int:
        return self._state.tally.tokens

    @property
    def fingerprint(self) -> str:
        """A hash of the tally and the settings, equal exactly when they are."""
        return self.info()["fingerprint"]

    def info(self) -> dict[str, Any]:
        """``tokens``, ``words`` (with a vector), ``distinct`` (all words) and ``fingerprint``."""
        return self._state.summary(self.workspace())

    def _tally(self, source: Source, cluster: Any, reading: dict[str, Any], check: bool) -> Tally:
        settings, work = self.settings, self.workspace()
        if settings.text.tokenizer == "custom" and not self.tokenizer:
            raise SettingError(
                "This model splits text with your own function. In Python, pass it as tokenizer=."
            )
        corpus = Corpus.of(source, Reading(**reading), settings.method.kind.intake)
        job = Job(settings, self.tokenizer, check)
        if cluster is None:
            tally = job.tally(corpus.blocks(work.progress), work)
        else:
            tally = tally_on_cluster(corpus, job, cluster, work)
        if corpus.files and not tally.tokens:
            raise InputError(f"There are no words in {corpus.name}.")
        return tally

    def update(self, source: Source, *, cluster: Any = None, **reading: Any) -> Change:
        """Add text. ``reading`` takes the fields of ``Reading``. On any error the model is unchanged."""
        tally = self._tally(source, cluster, reading, check=True)
        if not tally.tokens:
            return Change(0, 0)
        ledger, is_text = _ledger(tally), self.settings.method.kind.is_text
        with _CHANGING:
            old = self._state.tally
            repeated = int((ledger.counts * ledger.lengths)[old.times_seen(ledger.hashes) > 0].sum())
            if is_text and repeated > _REPEATS_TO_WARN * tally.tokens:
                message = (
                    f"{repeated:,} of these {tally.tokens:,} tokens ({repeated / tally.tokens:.0%}) repeat "
                    f"{self.settings.method.kind.unit_name}s that are already in the model. They now count again."
                )
                warnings.warn(message, NearsayWarning, stacklevel=2)
            self._state = State(self.settings, old.plus(tally, self.workspace()))
        return Change(tally.tokens, repeated)

    def forget(self, source: Source, *, cluster: Any = None, **reading: Any) -> int:
        """Take text out, and return its count of tokens. Text that is not in the model is refused."""
        tally = self._tally(source, cluster, reading, check=False)
        with _CHANGING:
            self._state = self._without(tally)
        return tally.tokens

    def _without(self, tally: Tally) -> State:
        if not tally.tokens:
            return self._state
        ledger = _ledger(tally)
        unit = self.settings.method.kind.unit_name
        if missing := np.maximum(ledger.counts - self._state.tally.times_seen(ledger.hashes), 0).sum():
            raise LedgerError(
                f"{missing:,} of these {ledger.counts.sum():,} {unit}s are not in the model: "
                "they were never added, were forgotten already, or were read with other options. "
                "Nothing was changed."
            )
        return State(self.settings, self._state.tally.minus(tally, self.workspace()))

    def _like(self, state: State) -> "Model":
        model = copy.copy(self)
        model._state, model._generations = state, dict(self._generations)
        return model

    def __add__(self, other: "Model") -> "Model":
        if not isinstance(other, Model):
            return NotImplemented
        self.settings.check_equal(other.settings)
        model = self._like(State(self.settings, self._state.tally.plus(other._state.tally, self.workspace())))
        model._generations = other._generations | self._generations
        return model

    def __radd__(self, other: int) -> "Model":
        """Lets ``sum(models)`` work."""
        return self._like(self._state) if other == 0 else NotImplemented

    def __sub__(self, other: "Model") -> "Model":
        if not isinstance(other, Model):
            return NotImplemented
        self.settings.check_equal(other.settings)
        return self._like(self._without(other._state.tally))

    def read_out(self, **changes: Any) -> "Model":
        """The same tally under another ``min_count`` or, for ``spectral``, ``dim``, ``seed`` or ``ngrams``."""
        allowed = ("min_count", *self.settings.method.read_out_settings)
        if fixed := [name for name in changes if name not in allowed]:
            raise SettingError(
                f"A {self.settings.method.name} model can change only {', '.join(allowed)} without its text. "
                f"For another {fixed[0]}, train again."
            )
        model = self._like(State(self.settings.changed(**changes), self._state.tally))
        model.check_learned()
        return model

    def check_learned(self) -> None:
        """Refuse a model that would have no vectors, or only zeros."""
        part, min_count = self.part, self.settings.min_count
        if not part.tokens:
            raise InputError("There are no words in the input.")
        if not part.reaching(min_count):
            raise InputError(
                f"No word reaches min_count={min_count}: the most frequent occurs {part.counts[0]} "
                f"time{'s' * int(part.counts[0] > 1)}. Lower --min-count, or add text."
            )
        if not self.settings.method.kind.labelled and part.ledger.lengths.max() < 2:
            raise InputError(
                f"Every {self.settings.method.kind.unit_name} holds one token, so no word has a context. "
                "Put the words that belong together on one line, or in one list."
            )

    def save(self, path: PathLike, *, vectors: bool = True) -> None:
        """Write the model whole or not at all. ``vectors=False`` puts off the read-out."""
        state, work, target = self._state, self.workspace(), store.check_target(path)

        def vector_arrays() -> store.Arrays:
            if not vectors and state.known_table is None:
                return {}
            table = state.table(lambda: work)
            keys = state.part(work).words.to_bytes(len(table.keys))
            return {"keys": [keys], "vectors": [table.matrix], "norms": [table.norms]}

        header: dict[str, Any] = {"settings": state.settings.flat(), "summary": state.summary(work)}
        header |= {"ready_made": state.tally.ready_made, "ngrams": state.origin.ngrams}
        self._generations[target] = store.write(
            target, header, state.part(work).arrays(), vector_arrays, self._generations.get(target)
        )

    def _facts(self) -> dict[str, str]:
        settings, info = self.settings, self.info()
        return {
            "method": settings.method.name,
            "dim": str(settings.method.dim),
            "tokens": f"{info['tokens']:,}",
            "words": f"{info['words']:,}",
            "min_count": str(settings.min_count),
            "fingerprint": info["fingerprint"],
        }

    def __repr__(self) -> str:
        return f"<nearsay.Model: {', '.join(f'{name} {value}' for name, value in self._facts().items())}>"

    def _repr_html_(self) -> str:
        frequent = self.part.words.to_bytes(min(self.info()["words"], 12)).tobytes()
        facts = self._facts() | {"most frequent": ", ".join(map(str, keys_of(frequent)))}
        rows = "".join(
            f"<tr><th>{name}</th><td>{html.escape(value)}</td></tr>" for name, value in facts.items()
        )
        return f"<table><caption>nearsay.Model</caption>{rows}</table>"


def _ledger(tally: Tally) -> Ledger:
    return Ledger.sum([(sign, part.ledger) for sign, part in tally.terms])
