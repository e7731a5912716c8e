import numpy as np
import pytest

import nearsay
from nearsay.base.arrays import offsets_of
from nearsay.base.workspace import Workspace
from nearsay.tally import occurrences
from nearsay.tally.addition import SignedRows, add_rows
from nearsay.tally.part import canonical_order
from nearsay.tally.rows import Layout, Rows
from nearsay.text.vocabulary import Interner, Vocabulary


def pack(row, dense):
    """The format, as its description gives it."""
    if dense:
        width = next(
            n
            for n in (1, 2, 4, 8)
            if all(-(1 << 8 * n - 1) <= value < 1 << 8 * n - 1 for value in row.tolist())
        )
        return bytes([width]) + row.astype(f"<i{width}").tobytes()
    out, following = b"", 0
    for column in np.flatnonzero(row).tolist():
        skipped, value, following = column - following, int(row[column]), column + 1
        size = sum(skipped >= 1 << bits for bits in (2, 10, 18))
        more = (
            0
            if 1 <= value <= 13
            else next(n for n in (1, 3, 8) if -(1 << 8 * n - 1) <= value < 1 << 8 * n - 1)
        )
        code = {0: value - 1, 1: 13, 3: 14, 8: 15}[more]
        out += (size | code << 2 | skipped << 6).to_bytes((1, 2, 3, 6)[size], "little")
        out += value.to_bytes(more, "little", signed=True) if more else b""
    return out


@pytest.mark.parametrize("layout", [Layout(width=600_000), Layout(width=77, dense=True)])
def test_rows_add_and_pack_as_described(layout):
    rng = np.random.default_rng(0)
    matrix = np.zeros((16, layout.width), np.int64)
    for bits, row in zip(range(1, 62, 4), matrix, strict=True):
        columns = np.minimum(
            rng.integers(2, size=60) * 400_000 + 2 ** rng.uniform(0, 13, 60), layout.width - 1
        ).astype(int)
        row[columns] = rng.integers(-(2**bits), 2**bits, 60)
    packed = [pack(row, layout.dense) for row in matrix]
    rows = Rows.of(np.frombuffer(b"".join(packed), np.uint8), offsets_of(np.array(list(map(len, packed)))))
    unpacked = np.zeros_like(matrix)
    rows.add_to(unpacked, np.arange(16), np.arange(16), 1, layout)
    np.testing.assert_array_equal(unpacked, matrix)
    term = SignedRows(1, rows, np.arange(16) // 2, np.zeros(0, np.int32))
    [data] = add_rows([term], np.zeros(8, np.int64), layout, 0, Workspace()).bands
    assert data.tobytes() == b"".join(pack(row, layout.dense) for row in matrix[::2] + matrix[1::2])


def test_the_interner_grows_and_tells_long_words_apart():
    words = [f"{'long prefix ' * (i % 4)}{i}" for i in range(5000)]
    interner = Interner(1)
    assert interner.add(Vocabulary.of(words + words)).tolist() == [*range(5000)] * 2
    assert interner.words.to_list() == words
    assert interner.words.find(Vocabulary.of(["long prefix 1", "absent"])).tolist() == [1, -1]


def test_canonical_order():
    rng, words = np.random.default_rng(0), Vocabulary.of([str(i) for i in range(500)])
    counts = rng.choice([0, 1, 2, 65_535, 70_000, 10**9], 500)
    uses = counts + rng.choice([0, 1, 10**6], 500)
    expected = sorted(np.flatnonzero(uses), key=lambda i: (-counts[i], -uses[i], words.hashes[i]))
    assert canonical_order(words, counts, uses).tolist() == expected


@pytest.mark.parametrize("method", ["spectral", "dvrs", "ri"])
def test_a_frequent_word_may_be_summed_in_pieces(method, texts, monkeypatch):
    whole = nearsay.train(texts, method).fingerprint
    monkeypatch.setattr(occurrences, "_BAND_TOKENS", 100)
    assert nearsay.train(texts, method, threads=32).fingerprint == whole


def test_sums_pass_32_bits_and_stop_before_64():
    model = nearsay.train([("a", "b", 2**40)] * 3, context="observations")
    assert nearsay.cooccurrence(model, "a", "b").value == 3 * 2**40
    with pytest.raises(nearsay.InputError, match="limit"):
        model.update([("a", "b", 2**40)] * 14)
    assert model.tokens == 3 * 2**40
