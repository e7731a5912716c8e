"""Texts that each keep their own tokens, read exactly as a model reads its corpus."""

import sys
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nearsay.base.arrays import Array
from nearsay.base.errors import InputError, SettingError
from nearsay.base.workspace import Workspace
from nearsay.corpus.block import BLOCK_BYTES, END_DOCUMENT, END_PARAGRAPH, Block, Shape
from nearsay.corpus.pieces import Piece, join_tokens, token_list
from nearsay.text.batch import whole
from nearsay.text.custom import Tokenizer, custom_tokens
from nearsay.text.phrases import join_phrases
from nearsay.text.settings import TextSettings
from nearsay.text.stream import noting_icu, token_stream
from nearsay.text.tokens import DOCUMENT
from nearsay.text.vocabulary import Vocabulary

# Each text ends with one extra token, so that an empty one still makes a document.
_LAST_WORD, _LAST_TOKEN = b"\n\n0" + END_DOCUMENT, END_PARAGRAPH + b"0" + END_DOCUMENT
_GROUP_BYTES = 8 * BLOCK_BYTES
_MEMORY_A_BYTE = 48  # A generous bound on what a group needs while it is tokenised and counted.


class Texts(NamedTuple):
    """Text ``i`` has the words ``ids[bounds[i] : bounds[i + 1]]``. Some ``words`` may be in no text."""

    words: Vocabulary
    ids: Array
    bounds: Array
    icu: frozenset[str]
    """The version of ICU, if its dictionaries split any of the text."""

    def counts(self) -> Any:
        """A sparse matrix with a row for each text, even an empty one, and a column for each word."""
        shape = (len(self.bounds) - 1, len(self.words))
        counts = csr_array((np.ones(len(self.ids), np.float32), self.ids, self.bounds), shape)
        counts = counts.tocsc()  # Turning the matrix sorts it, so repeats of a word come together.
        counts.sum_duplicates()
        return counts.tocsr()


def text_groups(
    texts: Iterable[Any],
    settings: TextSettings,
    work: Workspace,
    *,
    tokenizer: Tokenizer | None = None,
    wrapped: bool = False,
    name: str = "the input",
    check: bool = False,
) -> Iterator[Texts]:
    """The texts in order, in groups that fit in memory, each with a vocabulary of its own.

    A text is a string, a list of tokens or a missing value. ``tokenizer`` is the function of a model
    whose tokeniser is ``custom``, and ``check`` is as for ``token_stream``.
    """
    group: list[Piece] = []
    size, most = 0, min(_GROUP_BYTES, max(work.room(), work.memory // 16) // _MEMORY_A_BYTE)
    for piece in _pieces(texts, settings, tokenizer, "wrapped" if wrapped else "records", name):
        group.append(piece)
        if (size := size + len(piece.data) + sys.getsizeof(piece)) >= most:
            yield _read(group, settings, work, name, check)
            group, size = [], 0
    if group:
        yield _read(group, settings, work, name, check)


def bags(
    texts: Iterable[Any],
    settings: TextSettings,
    work: Workspace,
    *,
    tokenizer: Tokenizer | None = None,
    name: str = "the input",
    check: bool = False,
) -> tuple[Vocabulary, Any]:
    """Some words, and the ``Texts.counts`` of all the texts at once."""
    found = _read(_pieces(texts, settings, tokenizer, "records", name), settings, work, name, check)
    return found.words, found.counts()


def token_lists(texts: Iterable[Any], settings: TextSettings, work: Workspace) -> list[list[str]]:
    lists = []
    for group in text_groups(texts, settings, work):
        words = group.words.to_list()
        tokens = [words[i] for i in group.ids.tolist()]
        lists += [tokens[start:stop] for start, stop in pairwise(group.bounds.tolist())]
    return lists


def _pieces(
    texts: Iterable[Any], settings: TextSettings, tokenizer: Tokenizer | None, shape: Shape, name: str
) -> Iterator[Piece]:
    for number, text in enumerate(texts, 1):
        try:
            if not isinstance(text, str):
                yield Piece(join_tokens(token_list(text)) + _LAST_TOKEN, "tokens")
            elif settings.tokenizer != "custom":
                yield Piece(text.encode(errors="ignore") + _LAST_WORD, shape)
            elif tokenizer:
                yield Piece(custom_tokens(text, shape, tokenizer) + _LAST_TOKEN, "tokens")
            else:
                raise SettingError(
                    "This model was trained with your own tokenizer. Pass it to load as tokenizer=, "
                    "or pass lists of tokens."
                )
        except (InputError, UnicodeError) as error:
            raise InputError(f"Text {number} of {name} cannot be read. {error}") from None


def _read(pieces: Iterable[Piece], settings: TextSettings, work: Workspace, name: str, check: bool) -> Texts:
    def blocks() -> Iterator[Block]:
        for shape, alike in groupby(pieces, lambda piece: piece.shape):
            datas, size = [], 0
            for piece in alike:
                datas.append(piece.data)
                if (size := size + len(piece.data)) >= BLOCK_BYTES // 2:
                    yield Block(b"".join(datas), shape, ((sys.maxsize, name),))
                    datas, size = [], 0
            yield Block(b"".join(datas), shape, ((sys.maxsize, name),))

    icu: set[str] = set()
    stream = noting_icu(token_stream(blocks(), settings, work, check), icu)
    batch = join_phrases(whole(stream, settings, work), settings)
    bounds = batch.bounds(DOCUMENT)
    return Texts(
        batch.words, batch.ids[batch.breaks < DOCUMENT], bounds - np.arange(len(bounds)), frozenset(icu)
    )
