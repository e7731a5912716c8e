"""``TextVectorizer`` and ``BagOfConcepts``: scikit-learn transformers from raw texts to dense vectors.

This module needs the ``sklearn`` extra.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from nearsay.base.arrays import Array, lengths, spans, unit
from nearsay.base.errors import InputError, check_range
from nearsay.base.workspace import Workspace
from nearsay.methods.contexts import Observations, hash_labels, observations_of
from nearsay.methods.ri import RandomIndexing
from nearsay.model.model import Model
from nearsay.tally.tally import Tally
from nearsay.text.bags import bags
from nearsay.text.custom import Tokenizer
from nearsay.text.settings import DEFAULT_TOKENIZER, TextSettings
from nearsay.text.vocabulary import Vocabulary
from nearsay.vectors.texts import check_texts

_STEPS = 1024  # A document's weights are rounded to this many steps, so that sums are exact.


class _OfTexts(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags


@dataclass(repr=False, eq=False)
class TextVectorizer(_OfTexts):
    """Learns word vectors from the texts by the default method, and gives each text its ``text_vectors`` row.

    A text is a string or a list of tokens. ``partial_fit`` in any batches and order equals ``fit`` on all.

    Args:
        n_components: The dimension of the vectors.
        context: ``document`` suits classifying by topic. ``window`` gives the vectors of ``nearsay.train``.
        min_count, lowercase, tokenizer, lemmatize, threads, memory: As for ``nearsay.train``.
        random_state: The seed, an integer.

    Attributes:
        model_: The ``nearsay.Model``, which can be saved, or made to forget.
    """

    n_components: int = 300
    _: KW_ONLY
    context: str = "document"
    min_count: int = 5
    lowercase: bool = True
    tokenizer: str | Tokenizer = DEFAULT_TOKENIZER
    lemmatize: str | None = None
    random_state: int = 0
    threads: int | None = None
    memory: int | str | None = None

    @property
    def _n_features_out(self) -> int:
        return self.model_.settings.method.dim

    def _updated(self, model: Model | None, X: Iterable[Any]) -> Model:
        check_texts(X)
        if model is None:
            settings = self.get_params()
            model = Model(dim=settings.pop("n_components"), seed=settings.pop("random_state"), **settings)
        model.update(X)
        return model

    def fit(self, X: Iterable[Any], y: object = None) -> Self:
        model = self._updated(None, X)
        model.state.check_learned(model.workspace())
        self.model_: Model = model
        return self

    def partial_fit(self, X: Iterable[Any], y: object = None) -> Self:
        self.model_ = self._updated(getattr(self, "model_", None), X)
        return self

    def fit_transform(self, X: Iterable[Any], y: object = None) -> Array:
        texts = list(X) if isinstance(X, Iterator) else X
        return self.fit(texts).transform(texts)

    def transform(self, X: Iterable[Any]) -> Array:
        check_is_fitted(self)
        return self.model_.vectors.text_vectors(X)


@dataclass(repr=False, eq=False)
class BagOfConcepts(_OfTexts):
    """A text's vector is the tf-idf weighted sum of its words' context vectors, at unit length.

    The context vectors come from Random Indexing with documents as contexts, as in Sahlgren's
    paper. Each document weighs the same whatever its length, and the direction that all words
    share is removed. ``partial_fit`` in any batches and order equals ``fit`` on all the texts.

    Args:
        n_components: The dimension of the vectors.
        nonzeros: How many elements of a document's index vector are set.
        min_df: A word needs this many documents to get a vector.
        lowercase, tokenizer, lemmatize: As for ``nearsay.train``, but not a function.
        random_state: The seed of the index vectors, an integer.
        threads, memory: As for ``nearsay.train``.

    Attributes:
        vocabulary_: Each word that has a vector, and its row of ``concepts_``.
        concepts_: The words' unit context vectors, times their inverse document frequencies.
    """

    n_components: int = 2048
    _: KW_ONLY
    nonzeros: int = 8
    min_df: int = 2
    lowercase: bool = True
    tokenizer: str = DEFAULT_TOKENIZER
    lemmatize: str | None = None
    random_state: int = 0
    threads: int | None = None
    memory: int | str | None = None

    def _work(self) -> Workspace:
        return Workspace(self.threads, self.memory)

    def _bags(self, X: Iterable[str], check: bool) -> tuple[Vocabulary, Any]:
        """Sublinear term frequencies."""
        check_texts(X)
        settings = TextSettings(self.tokenizer, self.lowercase, self.lemmatize)
        words, counts = bags(X, settings, self._work(), check=check)
        counts.data = 1 + np.log(counts.data)
        return words, counts

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        return self._fit(*self._bags(X, check=True), afresh=True)

    def partial_fit(self, X: Iterable[str], y: object = None) -> Self:
        return self._fit(*self._bags(X, check=True), afresh=not hasattr(self, "concepts_"), partial=True)

    def fit_transform(self, X: Iterable[str], y: object = None) -> Array:
        words, frequencies = self._bags(X, check=True)
        return self._fit(words, frequencies, afresh=True)._transform(words, frequencies)

    def transform(self, X: Iterable[str]) -> Array:
        check_is_fitted(self)
        return self._transform(*self._bags(X, check=False))

    def _fit(self, words: Vocabulary, frequencies: Any, afresh: bool, partial: bool = False) -> Self:
        method = RandomIndexing(self.n_components, self.random_state, Observations.name, self.nonzeros)
        check_range("min_df", self.min_df, 1, 2**62)
        if afresh:
            self._tally, self._documents = Tally(method.layout), 0
            self._df: Counter[str] = Counter()
        documents, work = np.arange(frequencies.shape[0]).repeat(np.diff(frequencies.indptr)), self._work()
        norms = np.sqrt((frequencies.astype(np.float64) ** 2).sum(axis=1))
        steps = np.ceil(frequencies.data * _STEPS / norms[documents] - 1e-6).astype(np.int64)
        # A document's index vector depends on its words alone, and not on when it came.
        weights = csr_array(
            (steps.astype(np.uint64), frequencies.indices, frequencies.indptr), frequencies.shape
        )
        if len(steps):
            batch = observations_of(
                words, frequencies.indices, hash_labels(weights @ words.hashes), documents, steps
            )
            self._tally = self._tally.plus(method.tally([batch], work), work).settled(work)
        self._documents += frequencies.shape[0]
        holders = np.bincount(frequencies.indices, minlength=len(words)).tolist()
        self._df.update(dict(zip(words.to_list(), holders, strict=True)))
        if not partial and max(self._df.values(), default=0) < self.min_df:
            raise InputError(f"No word occurs in min_df={self.min_df} documents. Lower min_df, or add texts.")
        self._read_out(method)
        return self

    def _read_out(self, method: RandomIndexing) -> None:
        kept = sorted(word for word, df in self._df.items() if df >= self.min_df)
        words, df = Vocabulary.of(kept), np.array([self._df[word] for word in kept], np.int64)
        idf = (1 + np.log((1 + self._documents) / (1 + df))).astype(np.float32)
        concepts = np.empty((len(kept), self.n_components), np.float32)

        def read(span: slice) -> None:
            _, sums = self._tally.look_up(words.take(np.arange(span.start, span.stop)), with_rows=True)
            concepts[span] = method.vectors(sums)

        self._work().run(read, spans(len(kept), 256))
        shared = unit((df * idf / np.maximum(lengths(concepts), 1)).astype(np.float32) @ concepts)

        def finish(span: slice) -> None:
            concepts[span] = (
                unit(concepts[span] - np.outer(concepts[span] @ shared, shared)) * idf[span, None]
            )

        self._work().run(finish, spans(len(kept), 256))
        self.vocabulary_, self.concepts_ = dict(zip(kept, range(len(kept)), strict=True)), concepts
        self._n_features_out = self.n_components

    def _transform(self, words: Vocabulary, frequencies: Any) -> Array:
        rows = np.array([self.vocabulary_.get(word, -1) for word in words.to_list()], np.int64)
        known = frequencies[:, rows >= 0]
        weights = csr_array(
            (known.data, rows[rows >= 0][known.indices], known.indptr), (known.shape[0], len(self.concepts_))
        )
        vectors = np.empty((known.shape[0], self.concepts_.shape[1]), np.float32)

        def fill(span: slice) -> None:
            vectors[span] = unit(weights[span] @ self.concepts_)

        self._work().run(fill, spans(len(vectors), 256))
        return vectors
