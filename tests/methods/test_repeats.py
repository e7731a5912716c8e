"""Repeated text is damped, and the tally stays a sum of true counts."""

import numpy as np
import planted
import pytest
from helpers import documents, paragraphs, write

import nearsay
from nearsay.base.workspace import Workspace
from nearsay.methods.spectral.roots import Limits, Roots
from nearsay.text.vocabulary import Vocabulary

TEXTS = documents(80, seed=5)
TEXTS += TEXTS[:3] * 30


def mix(value):
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        value = (value ^ value >> shift) * factor % 2**64
    return value ^ value >> 31


def half_of(words):
    hashes = Vocabulary.of(words).hashes.tolist()
    runs = [hashes[start : start + 5] for start in range(max(len(words) - 4, 1))]
    return mix(min(sum(each << 13 * i for i, each in enumerate(run[::-1])) % 2**64 for run in runs)) & 1


def dense(model, position, keys):
    matrix, rows, _ = nearsay.context_matrix(model, position)
    out, places = np.zeros((len(keys), len(keys))), [keys.index(key) for key in rows]
    out[np.ix_(places, places)] = matrix.toarray()
    return out


def test_the_cells_equal_their_maths():
    model, lines = nearsay.train(TEXTS, min_count=1), [line for text in TEXTS for line in text.split("\n")]
    signs = [half_of([word for sentence in each for word in sentence]) for each in paragraphs(TEXTS)]
    halves = [
        nearsay.train(
            [line for line, sign in zip(lines, signs, strict=True) if sign == half], repeats="count"
        )
        for half in (0, 1)
    ]
    keys = model.part.words.to_list()
    roots = Roots(
        model.part, len(keys), model.settings.method.planes, [Limits(9, len(keys))] * 3, Workspace()
    )
    plain, kept = 1, 1
    for plane, (position, step) in enumerate((("near", 6), ("-1", 1), ("+1", 1))):
        first, second = (dense(half, position, keys) for half in halves)
        np.testing.assert_array_equal(dense(model, position, keys), first + second)
        apart = np.abs(first - second)
        shared = first + second - apart
        expected = shared + np.minimum(apart, 3 * step * np.sqrt(shared / step + 1))
        assert (expected < (first + second) / 3).any()
        sparse, found = roots.whole(plane), np.zeros_like(expected)
        for strip in sparse.strips:
            for row, (start, stop) in enumerate(zip(strip.starts, strip.stops, strict=True), strip.first):
                cells, mask = strip.cells[start:stop], np.uint32(sparse.column_mask)
                found[row, cells & mask] = (((cells & ~mask) >> 4) + 0x3F800000).view(np.float32)
        np.testing.assert_allclose(found, np.sqrt(expected), rtol=1e-4)
        if plane:
            plain, kept = plain + (first + second).sum(axis=1), kept + expected.sum(axis=1)
    np.testing.assert_allclose(roots.counts, model.part.counts * kept / plain, rtol=1e-4)


def test_reading_back_gives_true_counts():
    model = nearsay.train(TEXTS + ["Terms and conditions apply."] * 500)
    assert nearsay.cooccurrence(model, "conditions", "apply", offset=1).value == 500
    assert max(each.first for each in nearsay.explain(model, "terms", "conditions").contexts) >= 375


@pytest.mark.parametrize("ending", ["", " sent {}"])
def test_copies_and_near_copies_do_little_harm(ending):
    rng, clean = np.random.default_rng(0), planted.text(8000)
    footers = [" ".join(words) for words in rng.choice(sorted(planted.LEXICON), (40, 40))]
    text = clean + [footers[i % 40] + ending.format(i) for i in range(4000)]
    damped, counted = (
        planted.scores(nearsay.train(text, dim=48, ngrams=False, repeats=repeats).vectors)["topic"]
        for repeats in ("damp", "count")
    )
    assert damped > 0.7 > 0.5 > counted


def test_only_a_window_of_spectral_damps():
    assert nearsay.Model().settings.method.repeats == "damp"
    for context in ("document", "basket", "observations"):
        assert nearsay.Model(context=context).settings.method.repeats == "count"
        with pytest.raises(nearsay.SettingError, match="repeats for context"):
            nearsay.Model(context=context, repeats="damp")


@pytest.mark.filterwarnings("always::nearsay.NearsayWarning")
@pytest.mark.parametrize("repeats", ["damp", "count"])
def test_train_update_and_merge_report_repeats_alike(repeats, cli, tmp_path):
    first, second = (
        write(tmp_path / "1.txt", ["one two three\nfour five"]),
        write(tmp_path / "2.txt", ["One, two, three\nsix seven"]),
    )
    a, b, flags = tmp_path / "a", tmp_path / "b", ("--min-count", 1, "--repeats", repeats)
    cli("train", first, "-o", a, *flags), cli("train", second, "-o", b, *flags)
    for command in (
        ("train", first, second, "-o", tmp_path / "c", *flags),
        ("merge", a, b, "-o", tmp_path / "d"),
        ("update", a, second),
    ):
        assert cli(*command, "--json")["repeated"] == 3
        assert ("warning: 3 of these" in cli.stderr) == (repeats == "count")
