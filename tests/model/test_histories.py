"""Whatever a model has been through, it equals one trained afresh on the text that it holds."""

import pickle
import tempfile
from pathlib import Path

import pytest
from helpers import METHODS, OF_ITEMS, WORDS, documents, same, source_of
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import nearsay

pytestmark = pytest.mark.filterwarnings("ignore:.*match nothing")

TEXTS = documents(12, seed=11)
some_texts = st.lists(st.sampled_from(TEXTS), min_size=1, max_size=4)
ALL = METHODS | OF_ITEMS


class History(RuleBasedStateMachine):
    @initialize(name=st.sampled_from(["spectral"] * 4 + list(ALL)))
    def start(self, name):
        self.folder = tempfile.TemporaryDirectory()
        self.settings, self.texts = ALL[name] | {"min_count": 1}, []
        self.model = self.afresh([])

    def teardown(self):
        if hasattr(self, "folder"):
            self.folder.cleanup()

    def afresh(self, texts):
        model = nearsay.Model(**self.settings)
        model.update(source_of(texts, self.settings))
        return model

    def take_some(self, data):
        texts = data.draw(st.permutations(self.texts))
        count = data.draw(st.integers(1, len(texts)))
        self.texts = texts[count:]
        return texts[:count]

    @rule(texts=some_texts)
    def update(self, texts):
        self.model.update(source_of(texts, self.settings))
        self.texts += texts

    @rule(texts=some_texts, in_place=st.booleans())
    def merge(self, texts, in_place):
        if in_place:
            self.model += self.afresh(texts)
        else:
            self.model = self.afresh(texts) + self.model
        self.texts += texts

    @precondition(lambda self: self.texts)
    @rule(data=st.data())
    def forget(self, data):
        self.model.forget(source_of(self.take_some(data), self.settings))

    @precondition(lambda self: self.texts)
    @rule(data=st.data())
    def subtract(self, data):
        self.model = self.model - self.afresh(self.take_some(data))

    @rule(text=st.sampled_from(TEXTS))
    def forget_too_much(self, text):
        with pytest.raises(nearsay.LedgerError):
            self.model.forget(source_of([*self.texts, text], self.settings))

    @rule(vectors=st.booleans())
    def save_and_load(self, vectors):
        self.model.save(path := Path(self.folder.name, "m"), vectors=vectors)
        self.model = nearsay.load(path)

    @rule()
    def pickle(self):
        self.model = pickle.loads(pickle.dumps(self.model))

    @precondition(lambda self: self.texts)
    @rule(
        max_words=st.sampled_from([None, 7]),
        exclude=st.sampled_from([[], ["the", WORDS[0][0]]]),
        dim=st.integers(2, 30),
    )
    def refresh(self, max_words, exclude, dim):
        changes = {"max_words": max_words, "exclude": exclude}
        if self.settings["method"] == "spectral":
            changes["dim"] = dim
        self.model.refresh(**changes)
        self.settings |= changes

    @rule()
    def compare_vectors(self):
        """A rule and not an invariant, so that other steps also meet a sum that is not yet settled."""
        same(self.model, self.afresh(self.texts))

    @invariant()
    def tokens_agree(self):
        assert self.model.tokens == self.afresh(self.texts).tokens


TestHistory = History.TestCase
TestHistory.settings = settings(
    max_examples=40,
    stateful_step_count=14,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
