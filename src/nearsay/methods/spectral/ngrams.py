"""Let spelling inform the vectors.

Each character n-gram that two or more words share gets the mean vector of those words. A word then
moves toward the sum of its n-grams, the further the rarer it is. Its own vector always weighs more
than its spelling, so a rare name keeps the neighbours that the text gave it.
"""

import numpy as np

from nearsay.base.arrays import Array, aligned_zeros, offsets_of, padded, unit
from nearsay.base.keys import RESERVED
from nearsay.base.workspace import Workspace
from nearsay.methods.spectral.product import PANEL, Sparse, multiply, new_panel, pack
from nearsay.methods.spectral.svd import chunks
from nearsay.text.vocabulary import hash_spans
from nearsay.vectors.spelling import LONGEST, MAX_LETTERS, PRIOR, SHORTEST

# Tuned with the constants of the read-out.
WEIGHT, RARE_WEIGHT, RARE_COUNT = 0.5, 0.35, 40


def _pairs(words: list[str], work: Workspace) -> tuple[Array, Array]:
    """Which words hold which n-grams: n-grams' numbers, rising, and beside each a word's."""
    text = "".join(f"<{word}>" if len(word) <= MAX_LETTERS and word[0] != RESERVED else "<" for word in words)
    data = padded(text.encode())
    sizes = np.array(
        [len(word) + 2 if len(word) <= MAX_LETTERS and word[0] != RESERVED else 1 for word in words]
    )
    places = np.flatnonzero(data & 0xC0 != 0x80)  # Where each character starts.
    owners = np.arange(len(words), dtype=np.uint64).repeat(sizes)
    word_bits = np.uint64(len(words).bit_length())

    def of_size(size: int) -> Array:
        """Each pair as one number: an n-gram's hash, with a word in the low bits."""
        starts = np.flatnonzero(owners[: max(len(owners) - size + 1, 0)] == owners[size - 1 :])
        pairs = np.sort(hash_spans(data, places[starts], places[starts + size]) << word_bits | owners[starts])
        pairs = pairs[np.diff(pairs, prepend=~pairs[:1]) != 0]
        same = np.diff(pairs >> word_bits) == 0
        return pairs[np.append(same, False) | np.append(False, same)] if len(pairs) else pairs

    pairs = np.concatenate(work.run(of_size, range(SHORTEST, LONGEST + 1)))
    hashes = pairs >> word_bits
    return np.cumsum(np.diff(hashes, prepend=hashes[:1]) != 0), (pairs - (hashes << word_bits)).astype(
        np.int64
    )


def add_spelling(vectors: Array, words: list[str], counts: Array, work: Workspace) -> None:
    """Change unit ``vectors`` in place."""
    ngrams, holders = _pairs(words, work)
    if not len(ngrams):
        return
    (size, dim), count = vectors.shape, int(ngrams[-1]) + 1
    weights = np.log1p(counts, dtype=np.float32)
    words_of = Sparse.of_ones(holders, offsets_of(np.bincount(ngrams)), size)
    by_word = np.sort(holders << 32 | ngrams) & 0xFFFFFFFF
    ngrams_of = Sparse.of_ones(by_word, offsets_of(np.bincount(holders, minlength=size)), count)
    shares = (1 / (np.bincount(ngrams, weights[holders]) + PRIOR)).astype(np.float32)
    sums, weighted, means = (
        aligned_zeros((size, -(-dim // PANEL) * PANEL), np.float32),
        new_panel(size),
        new_panel(count),
    )
    for start in range(0, dim, PANEL):

        def fill(span: slice, start: int = start) -> None:
            columns = np.zeros((span.stop - span.start, PANEL), np.float32)
            columns[:, : dim - start] = vectors[span, start : start + PANEL]
            pack(columns, weights[span], weighted[span])

        work.run(fill, chunks(size))
        multiply(words_of, weighted, shares, means, work)
        multiply(ngrams_of, means, np.ones(size, np.float32), sums, work, start)
    pull = (WEIGHT + RARE_WEIGHT * RARE_COUNT / (counts + RARE_COUNT)).astype(np.float32)

    def move(span: slice) -> None:
        vectors[span] = unit(vectors[span] + pull[span, None] * unit(sums[span, :dim]))

    work.run(move, chunks(size))
