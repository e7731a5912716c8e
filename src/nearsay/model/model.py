"""``Model``: a sum over text, which can be updated, merged and made to forget."""

import copy
import html
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from nearsay.base.errors import InputError, LedgerError, NearsayWarning, SettingError, StoreError
from nearsay.base.keys import keys_of
from nearsay.base.locks import Lock
from nearsay.base.output import PathLike
from nearsay.base.progress import Progress, silent
from nearsay.base.workspace import Workspace
from nearsay.corpus.looks import check_not_a_word_list
from nearsay.corpus.options import Reading
from nearsay.corpus.source import Corpus, Source
from nearsay.corpus.summary import Summary
from nearsay.model import files, tools
from nearsay.model.cluster import tally_on_cluster
from nearsay.model.live import LiveVectors
from nearsay.model.settings import Settings
from nearsay.model.state import State
from nearsay.model.training import Job
from nearsay.store import saving, targets
from nearsay.store.manifest import read_manifest
from nearsay.store.snapshot import Snapshot
from nearsay.tally.ledger import Ledger
from nearsay.tally.part import Part
from nearsay.tally.tally import Tally
from nearsay.text.custom import Tokenizer
from nearsay.vectors.keyed import Vectors

# Headings and other short lines recur in any text, so a few repeats draw no warning.
_REPEATS_TO_WARN = 0.02


@dataclass(frozen=True)
class Change:
    """How many ``tokens`` an update added, and how many of them were in ``repeated`` units of text."""

    tokens: int
    repeated: int


class Model:
    """A model with no text yet. ``nearsay.train`` makes one and updates it.

    Args:
        method: ``spectral``, which is the default, ``dvrs``, ``ri`` or ``beagle``.
        like: A model, or its path, that gives every setting not given here. The two can then be merged.
        threads: The default is every core.
        memory: The most that the process may use, such as ``"2G"``.
        progress: Called with a stage's name, the work done and the total.
        settings: The fields of the method, of ``TextSettings`` and of ``Selection``.
            ``tokenizer`` may also be a function from a paragraph to its tokens.
    """

    def __init__(
        self,
        method: str | None = None,
        *,
        like: "Model | PathLike | None" = None,
        threads: int | None = None,
        memory: int | str | None = None,
        progress: Progress = silent,
        **settings: Any,
    ) -> None:
        self.threads, self.memory, self.progress = threads, memory, progress
        self.workspace()
        pattern, tokenizer, used = _pattern(like)
        if callable(settings.get("tokenizer")):
            tokenizer, settings["tokenizer"] = settings["tokenizer"], "custom"
        elif "tokenizer" in settings:
            tokenizer = None
        chosen = Settings.chosen(settings if method is None else settings | {"method": method}, pattern)
        own = tools.of_tokenizer(tokenizer)
        tools.joined(used, own)
        self._state = State(chosen, Tally(chosen.method.layout), tokenizer, own)
        # Threads that update one model tally their text side by side, and then add it one at a time.
        self._changing = Lock()
        self._generations: frozenset[tuple[Path, str]] = frozenset()
        """The saves that this model descends from, and so may replace."""
        self._has_offspring = False
        self.last_read: Summary | None = None
        """What the latest training, update or forgetting in this process read and skipped."""

    @classmethod
    def load(cls, path: PathLike, *, tokenizer: Tokenizer | None = None, **options: Any) -> "Model":
        model = cls(
            **{name: options.pop(name) for name in ("threads", "memory", "progress") if name in options}
        )
        snapshot = Snapshot(path)
        model._state = state = files.state_of(snapshot)
        model._generations = frozenset([(snapshot.path.resolve(), snapshot.manifest.data)])
        if tokenizer is not None:
            if state.settings.text.tokenizer != "custom" or not callable(tokenizer):
                raise SettingError(
                    f"Only a model trained with your own function takes it as tokenizer: {path}"
                )
            tools.joined(state.tools, tools.of_tokenizer(tokenizer))
            state.tokenizer = tokenizer
        if options:
            model.refresh(**options)
        return model

    @classmethod
    @contextmanager
    def edit(cls, path: PathLike, *, vectors: bool = True, **options: Any) -> Iterator["Model"]:
        """Load a model, and save it if the block ends well. Other writers wait their turn."""
        read_manifest(Path(path))
        target = targets.check_target(path)
        with saving.telling_outcome(target), targets.turn(target):
            saving.sweep(target)  # Even if this edit fails, a killed one leaves nothing.
            model = cls.load(target, **options)
            loaded = model._state
            yield model
            if model._has_offspring and model._state is loaded:
                message = (
                    f"{path} is unchanged: +, - and read_out() make new models, which edit() does not save. "
                    "To change this one, use +=, -= and refresh()."
                )
                warnings.warn(message, NearsayWarning, stacklevel=3)
            model.save(target, vectors=vectors)

    def workspace(self) -> Workspace:
        return Workspace(self.threads, self.memory, self.progress)

    @property
    def state(self) -> State:
        """The model as it is at this moment."""
        return self._state

    @property
    def settings(self) -> Settings:
        return self._state.settings

    @property
    def vectors(self) -> Vectors:
        """The vectors. They follow the model, and are read out again when needed after a change."""
        return LiveVectors(lambda: self._state, self.workspace)

    wv = vectors  # Its name in gensim.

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
        return self._state.info(self.workspace()).fingerprint

    def info(self) -> dict[str, Any]:
        """``tokens``, ``words`` (with a vector), ``distinct`` (all words) and ``fingerprint``."""
        return asdict(self._state.info(self.workspace()))

    def _read(self, source: Source, cluster: Any, reading: dict[str, Any], check: bool) -> State:
        """Some text as a sum of its own."""
        state = self._state
        settings = state.settings
        if settings.text.tokenizer == "custom" and not state.tokenizer:
            raise SettingError(
                "This model splits text with your own function. In Python, pass it as tokenizer=."
            )
        used = tools.of_libraries(settings.text)
        if "tokenizer" not in state.tools:
            used |= tools.of_tokenizer(state.tokenizer)
        tools.joined(state.tools, used)
        tally, self.last_read = self._tally(state, source, cluster, Reading.of(reading), check)
        for version in tally.icu:
            used = tools.joined(used, {"ICU": version})
        return State(settings, tally, state.tokenizer, used)

    def _tally(
        self, state: State, source: Source, cluster: Any, how: Reading, check: bool
    ) -> tuple[Tally, Summary]:
        settings, kind, work = state.settings, state.settings.method.kind, self.workspace()
        corpus = Corpus.of(source, how, kind.intake, kind.boundary(bool(how.wrapped)))
        job = Job(settings, state.tokenizer, check)
        if cluster is None:
            tally = job.tally(corpus.blocks(work), work)
        else:
            tally = tally_on_cluster(corpus, job, cluster, work)
        if corpus.files and not tally.tokens:
            raise InputError(f"There are no words in {corpus.name}. {corpus.summary}")
        return tally, corpus.summary

    def update(self, source: Source, *, cluster: Any = None, **reading: Any) -> Change:
        """Add text. ``reading`` takes the fields of ``Reading``. On any error the model is unchanged."""
        text = self._read(source, cluster, reading, check=True)
        if not (tokens := text.tally.tokens):
            return Change(0, 0)
        ledger, kind = text.tally.ledger(), self.settings.method.kind
        if kind.is_text:
            check_not_a_word_list(int(ledger.counts[ledger.lengths == 1].sum()), tokens, kind.unit_name)
        with self._changing:
            repeated = self._repeats(ledger, tokens)
            self._state = self._plus(text, self.settings, changed=bool(self._state.tally.added))
        return Change(tokens, repeated)

    def forget(self, source: Source, *, cluster: Any = None, **reading: Any) -> int:
        """Take text out, and return its count of tokens. Text that is not in the model is refused."""
        text = self._read(source, cluster, reading, check=False)
        with self._changing:
            self._state = self._minus(text)
        return text.tally.tokens

    def _repeats(self, ledger: Ledger, tokens: int) -> int:
        """How many of the tokens about to be added are in repeats. Many draw a warning, unless damped."""
        method, is_new = self.settings.method, self._state.tally.times_seen(ledger.hashes) == 0
        repeated = tokens - int(ledger.lengths[is_new].sum())
        if method.kind.is_text and not method.damps_repeats and repeated > _REPEATS_TO_WARN * tokens:
            message = (
                f"{repeated:,} of these {tokens:,} tokens ({repeated / tokens:.0%}) repeat {method.kind.unit_name}s "
                "that are already in the model or earlier in the text. Each copy counts in full."
            )
            warnings.warn(message, NearsayWarning, stacklevel=3)
        return repeated

    def _plus(self, other: State, settings: Settings, changed: bool) -> State:
        state = self._state
        if other.saved_read_out != state.saved_read_out:
            other.announce_read_out()
        return state.followed_by(
            settings=settings,
            tools=tools.joined(state.tools, other.tools),
            tally=state.tally.plus(other.tally, self.workspace()),
            tokenizer=state.tokenizer or other.tokenizer,
            changed=changed,
        )

    def _minus(self, other: State) -> State:
        state = self._state
        if not other.tally.tokens:
            return state
        tools.joined(state.tools, other.tools)
        ledger, unit = other.tally.ledger(), state.settings.method.kind.unit_name
        if missing := np.maximum(ledger.counts - state.tally.times_seen(ledger.hashes), 0).sum():
            raise LedgerError(
                f"{missing:,} of these {ledger.counts.sum():,} {unit}s are not in the model: "
                "they were never added, were forgotten already, or were read with other options. "
                "Nothing was changed."
            )
        return state.followed_by(tally=state.tally.minus(other.tally, self.workspace()), changed=True)

    def _copy(self) -> Self:
        model = copy.copy(self)
        model._changing, model._has_offspring, self._has_offspring = Lock(), False, True
        return model

    def __iadd__(self, other: "Model") -> Self:
        if not isinstance(other, Model):
            return NotImplemented
        with self._changing:
            added, settings = other._state, self.settings.for_sum(other.settings)
            if tokens := added.tally.tokens:
                self._repeats(added.tally.ledger(), tokens)
            self._state = self._plus(added, settings, changed=True)
            self._generations |= other._generations
        return self

    def __isub__(self, other: "Model") -> Self:
        if not isinstance(other, Model):
            return NotImplemented
        self.settings.check_addable(other.settings)
        with self._changing:
            self._state = self._minus(other._state)
        return self

    def __add__(self, other: "Model") -> Self:
        return self._copy().__iadd__(other)

    def __radd__(self, other: int) -> Self:
        """Lets ``sum(models)`` work."""
        return self._copy() if other == 0 else NotImplemented

    def __sub__(self, other: "Model") -> Self:
        return self._copy().__isub__(other)

    def refresh(self, **changes: Any) -> None:
        """Read the vectors out again, perhaps under other read-out settings, such as ``min_count``."""
        with self._changing:
            state = self._state
            settings = state.settings.with_read_out(changes)
            following = state.followed_by(
                settings=settings, changed=settings != state.settings or state.changed
            )
            following.check_learned(self.workspace())
            following.check_lists(changes, self.workspace())
            self._state = following

    def read_out(self, **changes: Any) -> Self:
        """A new model with the same tally, and other read-out settings."""
        model = self._copy()
        model.refresh(**changes)
        return model

    def save(self, path: PathLike, *, vectors: bool = True, force: bool = False) -> None:
        """Write the model whole or not at all. ``vectors=False`` puts off the read-out.

        Only with ``force`` does it replace a model that holds changes which this one lacks.
        """
        state, work, target = self._state, self.workspace(), targets.check_target(path)

        def check() -> None:
            there = targets.manifest_at(target)
            if force or (there and (target, there.data) in self._generations):
                return
            if there and target in dict(self._generations):
                raise StoreError(
                    f"{target} has changed since this model was loaded, and saving would undo that. "
                    "Save it elsewhere, or load and change it inside: with nearsay.edit(path) as model"
                )
            targets.check_replaceable(target, lambda there: there.summary == state.info(work))

        with saving.telling_outcome(target):
            generation = saving.new_generation()
            contents = files.contents_of(state, vectors, lambda: self._derived_arrays(state, work), work)
            try:
                saving.write(target, generation, contents, check)
            finally:
                if (there := targets.manifest_at(target)) and there.data == generation:
                    self._generations |= {(target, generation)}

    def _derived_arrays(self, state: State, work: Workspace) -> saving.Arrays:
        """What is saved with the vectors, and worked out from them."""
        return {}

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
        facts = ", ".join(f"{name} {value}" for name, value in self._facts().items())
        return f"<nearsay.{type(self).__name__}: {facts}>"

    def _repr_html_(self) -> str:
        frequent = self.part.words.take(self._state.shown_rows(self.workspace())[:12]).to_bytes().tobytes()
        facts = self._facts() | {"most frequent": ", ".join(map(str, keys_of(frequent)))}
        rows = "".join(
            f"<tr><th>{name}</th><td>{html.escape(value)}</td></tr>" for name, value in facts.items()
        )
        return f"<table><caption>nearsay.{type(self).__name__}</caption>{rows}</table>"


def _pattern(like: Model | PathLike | None) -> tuple[dict[str, Any], Tokenizer | None, tools.Tools]:
    """The settings, the tokenizer and the tools of a model to imitate."""
    if like is None:
        return {}, None, {}
    if isinstance(like, Model):
        return like.settings.flat(), like.state.tokenizer, like.state.tools
    if not isinstance(like, str | os.PathLike):
        raise SettingError(f"like must be a model or its path, not {like!r:.60}.")
    manifest = read_manifest(Path(like))
    return manifest.settings, None, manifest.tools
