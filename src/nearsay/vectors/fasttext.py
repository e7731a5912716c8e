"""Read the word vectors of a fastText ``.bin`` model.

As Bojanowski et al. define it in "Enriching Word Vectors with Subword Information", a word's vector
joins its own row with the rows that its character n-grams hash to. fastText takes their mean.
"""

import re
import struct
from io import BufferedReader
from typing import Any, NamedTuple

import numpy as np

from nearsay.base.arrays import Array, offsets_of, spans
from nearsay.base.errors import InputError
from nearsay.corpus.block import MAX_TOKEN_BYTES
from nearsay.vectors.budget import Budget
from nearsay.vectors.word2vec import MAX_DIM

_MAGIC = struct.pack("<i", 793712314)
# The first releases wrote no magic number: six settings, then the loss and the kind of model.
START = re.compile(rb"%b|(?:..\0\0){3}.{12}[\1-\4]\0\0\0[\1-\3]\0\0\0" % re.escape(_MAGIC), re.DOTALL)

_SUPERVISED = 3
_END_OF_LINE = b"</s>"
_LONGEST_NGRAM = 64
_MOST_BUCKETS = 1 << 27  # fastText's default is 2,000,000.
_FNV_BASIS, _FNV_PRIME = np.uint32(2166136261), np.uint32(16777619)
_WORDS_AT_ONCE = 4096


class _Settings(NamedTuple):
    dim: int
    model: int
    buckets: int
    shortest: int
    longest: int


class _Reader:
    def __init__(self, stream: BufferedReader, name: str) -> None:
        self.stream, self.name = stream, name

    def check(self, is_sound: bool, problem: str) -> None:
        if not is_sound:
            raise InputError(f"The fastText model {self.name} is damaged or cut off: {problem}.")

    def take(self, size: int) -> bytes:
        self.check(len(data := self.stream.read(size)) == size, "it ends too soon")
        return data

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def word(self) -> bytes:
        word = bytearray()
        while (byte := self.stream.read(1)) not in (b"\0", b"") and len(word) <= MAX_TOKEN_BYTES:
            word += byte
        self.check(byte == b"\0", "a word has no end")
        return bytes(word)

    def rows(self, count: int, dim: int, wanted: Array) -> Array:
        """Pass over ``count`` rows, and keep those whose rising numbers are ``wanted``."""
        kept, step = np.empty((len(wanted), dim), np.float32), max((1 << 18) // dim, 1)
        for start in range(0, count, step):
            block = np.frombuffer(self.take(4 * dim * min(step, count - start)), "<f4").reshape(-1, dim)
            first, last = np.searchsorted(wanted, [start, start + step])
            kept[first:last] = block[wanted[first:last] - start]
        return kept


def _ngrams(words: list[bytes], settings: _Settings) -> tuple[Array, Array]:
    """For each n-gram of each word, the word's place in the list and the n-gram's bucket."""
    spelled = [b"" if word == _END_OF_LINE else b"<%b>" % word for word in words]
    data = np.frombuffer(b"".join(spelled) + b"\0", np.int8)  # The hash takes bytes as signed.
    edges = offsets_of(np.array([len(word) for word in spelled]))
    continues = data < -64  # As all bytes of a UTF-8 character do but its first.
    starts = np.flatnonzero(~continues[:-1])
    owners = np.searchsorted(edges, starts, side="right") - 1
    at, hashes = starts.copy(), np.full(len(starts), _FNV_BASIS)
    found = [(owners[:0], hashes[:0])]
    for size in range(1, settings.longest + 1):
        going = growing = np.flatnonzero(at < edges[owners + 1])
        while len(going):
            hashes[going] = (hashes[going] ^ data[at[going]].astype(np.uint32)) * _FNV_PRIME
            at[going] += 1
            going = going[continues[at[going]]]
        if size == 1:  # A bracket alone is no n-gram.
            growing = growing[(starts != edges[owners]) & (at != edges[owners + 1])]
        if size >= settings.shortest:
            found.append((owners[growing], hashes[growing] % np.uint32(settings.buckets)))
    places, buckets = zip(*found, strict=True)
    return np.concatenate(places), np.concatenate(buckets)


def _add_ngrams(
    reader: _Reader,
    words: list[bytes],
    matrix: Array,
    settings: _Settings,
    budget: Budget,
) -> None:
    """Turn each word's own row into the mean of it and its n-grams' rows, which the reader is at."""
    from scipy.sparse import csr_array

    groups, is_used = spans(len(words), _WORDS_AT_ONCE), np.zeros(settings.buckets, bool)
    for span in groups:
        is_used[_ngrams(words[span], settings)[1]] = True
    used = np.flatnonzero(is_used)
    budget.reserve(
        0, settings.dim, 4 * settings.dim * len(used) + _WORDS_AT_ONCE * (16 * settings.dim + 4096)
    )
    rows = reader.rows(settings.buckets, settings.dim, used)
    for span in groups:
        places, buckets = _ngrams(words[span], settings)
        size, columns = span.stop - span.start, np.searchsorted(used, buckets)
        uses = csr_array((np.ones(len(places), np.float32), (places, columns)), shape=(size, len(used)))
        with np.errstate(all="ignore"):  # A vector that is not finite is refused afterwards.
            matrix[span] = (matrix[span] + uses @ rows) / (1 + np.bincount(places, minlength=size))[:, None]


def read(
    stream: BufferedReader, name: str, limit: int | None, budget: Budget
) -> tuple[list[bytes], Array, Array]:
    """The first ``limit`` words, with their vectors and counts."""
    reader = _Reader(stream, name)
    version = reader.unpack("<4xi")[0] if stream.peek().startswith(_MAGIC) else 0
    settings = _Settings(*reader.unpack("<i24x4i12x"))
    entries, size = reader.unpack("<2i12x")
    pruned = reader.unpack("<q")[0] if version else -1
    reader.check(0 < settings.dim <= MAX_DIM and 0 < size <= entries, "its sizes make no sense")
    reader.check(
        0 <= settings.buckets <= _MOST_BUCKETS and settings.longest <= _LONGEST_NGRAM,
        f"it claims over {_MOST_BUCKETS:,} buckets, or n-grams longer than {_LONGEST_NGRAM}",
    )
    words, counts = [], []
    for entry in range(entries):
        word, [count] = reader.word(), reader.unpack("<qx")
        if entry < min(size, limit or size):  # A classifier's labels follow its words.
            words.append(word)
            counts.append(count)
    if pruned >= 0 or (version and reader.unpack("<?")[0]):
        raise InputError(
            f"{name} is a quantised fastText model. Use the .bin or .vec file that it was made from."
        )
    height, width = reader.unpack("<2q")
    reader.check(
        (height, width) == (size + settings.buckets, settings.dim), "its matrix does not fit its words"
    )
    budget.reserve(len(words), settings.dim)
    matrix = reader.rows(size, settings.dim, np.arange(len(words)))
    if settings.buckets and not (version == 11 and settings.model == _SUPERVISED):
        _add_ngrams(reader, words, matrix, settings, budget)
    return words, matrix, np.array(counts, np.int64)
