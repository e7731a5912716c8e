import numpy as np
import pytest

import nearsay
from nearsay.evaluate import theory


@pytest.fixture(scope="module")
def both():
    """Vectors in which w(2i) is to w(2i+1) alike for each i, with noise, and with some cased twins."""
    gensim = pytest.importorskip("gensim")
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(150, 20)).repeat(2, axis=0) + rng.normal(size=(300, 20)) * 0.6
    matrix[1::2] += rng.normal(size=20)
    keys = [f"w{i}" for i in range(280)] + [f"W{i}" for i in range(20)]
    theirs = gensim.models.KeyedVectors(20)
    theirs.add_vectors(keys, matrix.astype(np.float32))
    return nearsay.Vectors(keys, matrix), theirs


def test_analogies_equal_gensims(both, tmp_path):
    pairs = np.random.default_rng(1).choice(150, (600, 2)).tolist()
    lines = [f"W{2 * i} w{2 * i + 1} w{2 * j} w{2 * j + 1}\n" for i, j in pairs if i != j]
    (tmp_path / "q").write_text("".join([": capitals\n", *lines[:200], ": gram1\n", *lines[200:]]))
    ours = nearsay.evaluate_analogies(both[0], tmp_path / "q")
    accuracy, sections = both[1].evaluate_word_analogies(str(tmp_path / "q"))
    assert 0.2 < ours["accuracy"] == accuracy < 0.9
    for name, section in zip(("semantic", "syntactic"), sections, strict=False):
        assert ours[name] == ours["sections"][section["section"]]
        assert (ours[name]["correct"], ours[name]["asked"]) == (
            len(section["correct"]),
            len(section["correct"] + section["incorrect"]),
        )
    assert ours["coverage"] == ours["asked"] / len(lines) < 1


def test_pairs_equal_gensims(both, tmp_path):
    rows = np.random.default_rng(2).integers(300, size=(200, 3)).tolist()
    (tmp_path / "p").write_text("".join(f"w{a}\tW{b}\t{score % 10}.5\n" for a, b, score in rows))
    ours = nearsay.evaluate_pairs(both[0], tmp_path / "p")
    pearson, spearman, unknown = both[1].evaluate_word_pairs(str(tmp_path / "p"))
    assert [ours["pearson"], ours["spearman"], ours["coverage"]] == pytest.approx(
        [pearson[0], spearman[0], 1 - unknown / 100], abs=1e-4
    )
    for text in ("\ufeffWord 1;Word 2;Score\r\n" + "".join(f"w{a};w{b};{s % 10},5\r\n" for a, b, s in rows),
                 "# note\n" + "".join(f"w{a} w{b}  {s % 10}.5\n" for a, b, s in rows)):  # fmt: skip
        (tmp_path / "p").write_bytes(text.encode())
        assert nearsay.evaluate_pairs(both[0], tmp_path / "p") == ours


def test_choices(tmp_path):
    vectors = nearsay.Vectors(
        ["big", "large", "man", "king", "queen"], [[1, 0, 0], [1, 0.1, 0], [0, 1, 0], [0, 1, 1], [1, -0.3, 1]]
    )
    lines = [
        "big | man large king | large",
        "big | man, large | a",
        "man:king::big | large queen | B",
        "big | absent large | large",
    ]
    (tmp_path / "c").write_text("\n".join(lines))
    assert nearsay.evaluate_choices(vectors, tmp_path / "c") == {
        "accuracy": 2 / 3,
        "coverage": 0.75,
        "correct": 2,
        "asked": 3,
        "total": 4,
    }


@pytest.mark.parametrize(
    "evaluate", [nearsay.evaluate_analogies, nearsay.evaluate_pairs, nearsay.evaluate_choices]
)
def test_a_malformed_line_is_named(evaluate, model, tmp_path):
    (tmp_path / "t").write_text("\nonly two\n")
    with pytest.raises(nearsay.InputError, match="line 2"):
        evaluate(model.vectors, tmp_path / "t")


def test_no_coverage_gives_no_score(model, tmp_path):
    (tmp_path / "t").write_text("a b c d\n")
    assert nearsay.evaluate_analogies(model.vectors, tmp_path / "t")["accuracy"] is None


def test_theory_matches_measurement():
    assert theory.largest_cosine(5000, 400) == pytest.approx(0.29, abs=0.005)
    assert theory.dimension_needed(5000, theory.largest_cosine(5000, 400) + 1e-9) == 400
    measured = theory.measure(5000, 400)
    assert 0.24 < measured["largest_cosine"] < 0.31
    assert measured["cosine_variance"] == pytest.approx(1 / 400, rel=0.01)
    assert measured["bound_variance"] < 2 / 400
    assert theory.noise_bound(np.ones(100), 0.1) == pytest.approx(1)
