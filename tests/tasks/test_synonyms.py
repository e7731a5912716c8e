import csv

import numpy as np
import pytest
from helpers import WORDS

import nearsay
from nearsay.tasks import synonyms

ALL_WORDS = [word for topic in WORDS for word in topic]
SYNONYMS = list(zip(ALL_WORDS[:6], ALL_WORDS[6:12], strict=True))
OPPOSITES = list(zip(ALL_WORDS[12:18], ALL_WORDS[18:24], strict=True))
FORMS = [(word, f"{word}s") for word in ALL_WORDS[24:64]]
LEFT_OUT = [("seven", "eight"), ("1980s", "1990s"), ("17", "18"), ("isn't", "aren't")]


@pytest.fixture(scope="module")
def planted():
    """Each pair has contexts of its own. Only opposites ever stand in one sentence."""
    rng, lines = np.random.default_rng(0), []
    for i, pair in enumerate(SYNONYMS + OPPOSITES + FORMS + LEFT_OUT):
        for _ in range(160 if pair in OPPOSITES else 80):
            middle = rng.permutation(pair)[: 2 if pair in OPPOSITES and rng.random() < 0.3 else 1]
            around = rng.choice(ALL_WORDS[64 + 7 * i :][:7], 4, replace=False)
            lines.append(" ".join([*around[:2], " or ".join(middle), *around[2:]]))
    return nearsay.train(lines, dim=128)


@pytest.fixture(scope="module")
def path(planted, tmp_path_factory):
    planted.save(path := tmp_path_factory.mktemp("synonyms") / "model.nearsay")
    return path


def unordered(pairs):
    return {frozenset(pair[:2]) for pair in pairs}


def test_synonyms_come_before_opposites_and_numbers_never(planted):
    pairs = nearsay.synonyms(planted)
    assert unordered(pairs[:6]) == unordered(SYNONYMS)
    assert unordered(OPPOSITES) < unordered(pairs)
    assert not unordered(pairs) & unordered(FORMS + LEFT_OUT)
    assert len(unordered(pairs)) == len(pairs)
    assert pairs == nearsay.synonyms(planted.vectors, threads=1)
    word, synonym, _ = pairs[0]
    assert pairs[0].counts == tuple(planted.vectors.get_vecattr(key, "count") for key in (word, synonym))
    assert pairs[0].cosine == pytest.approx(planted.vectors.similarity(word, synonym))


def test_the_score_equals_its_maths(planted, monkeypatch):
    monkeypatch.setattr(synonyms, "_TOKENS_AT_ONCE", 500)
    vectors = planted.vectors
    for pair in nearsay.synonyms(planted)[::40]:
        density = np.mean([cosine for word in pair[:2] for _, cosine in vectors.most_similar(word)])
        together = nearsay.cooccurrence(planted, *pair[:2]).value
        expected = 13 * (pair.cosine - density) + np.log(pair.counts).mean() - 1.45 * np.log(1 + together)
        assert pair.score == pytest.approx(expected, abs=1e-3)


def test_forms_are_kept_apart(planted):
    others, forms, both = (nearsay.synonyms(planted, kind=kind) for kind in ("synonyms", "forms", "all"))
    assert unordered(forms) == unordered(FORMS)
    assert sorted(both) == sorted(others + forms)
    assert {pair.kind for pair in forms} == {"forms"}


def test_an_excluded_word_is_in_no_pair_and_shifts_no_count(planted):
    hidden = [SYNONYMS[0][0], planted.vectors.index_to_key[0]]
    pairs = nearsay.synonyms(planted.read_out(exclude=hidden))
    assert not set(hidden) & {word for pair in pairs for word in pair[:2]}
    assert unordered(pairs[:5]) == unordered(SYNONYMS[1:])
    assert min(pair.score for pair in pairs[:5]) > 1 + max(
        pair.score for pair in pairs if frozenset(pair[:2]) in unordered(OPPOSITES)
    )


def test_seeds(cli, path, tmp_path):
    (a, x), (b, y), (c, z) = SYNONYMS[:3]
    (tmp_path / "queries").write_text(f"\ufeffthe {y} {c}\t120\r\n\r\nqqqq\t7\r\n", encoding="utf-8")
    with pytest.warns(nearsay.NearsayWarning, match="qqqq"):
        pairs = nearsay.synonyms(nearsay.load(path), tmp_path / "queries", topn=2)
    assert {pair[:2] for pair in pairs[:2]} == {(y, b), (c, z)}
    (tmp_path / "queries").write_text(f"{y}\n{b}\n", encoding="utf-8")
    found = cli("synonyms", path, a.upper(), "--seeds", tmp_path / "queries", "--top", 1, "--json")
    assert len(found) == 2
    assert unordered([each["word"], each["synonym"]] for each in found) == unordered([(a, x), (b, y)])
    assert "never seen" in cli("synonyms", path, "qqqq", fails=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_reviewed_file_becomes_the_solr_file(cli, path, tmp_path, encoding):
    cli("synonyms", path, "-o", tmp_path / "review.tsv", "--threads", 1, "--memory", "8G")
    header, *rows = csv.reader((tmp_path / "review.tsv").read_text("utf-8").splitlines(), delimiter="\t")
    assert header == ["word", "synonym", "score", "cosine", "word_count", "synonym_count", "kind"]
    assert unordered(rows[:6]) == unordered(SYNONYMS)
    with (tmp_path / "edited.txt").open("w", encoding=encoding, newline="") as file:
        edited = [header, rows[2], [""] * 7, ["big apple", "new york"], ["'=a", "b,c"]]
        csv.writer(file, delimiter="\t", quoting=csv.QUOTE_ALL).writerows(edited)
    cli("synonyms", tmp_path / "edited.txt", "--format", "solr", "-o", tmp_path / "solr.txt")
    assert (tmp_path / "solr.txt").read_text("utf-8").splitlines()[1:] == [
        ", ".join(rows[2][:2]),
        "big apple, new york",
        r"\=a, b\,c",
    ]


def test_mistakes_with_a_review_file(cli, tmp_path):
    (review := tmp_path / "review.tsv").write_text("word\tsynonym\nsofa\tcouch\nsofa,settee\n")
    assert "line 3" in cli("synonyms", review, fails=True)
    assert "give a model" in cli("synonyms", review, "--top", 3, fails=True)
    assert "--force" in cli("synonyms", review, "-o", review, fails=True)


def test_bare_vectors_give_mutual_pairs_that_stay_text(cli, tmp_path):
    angles = {"=cmd": 0, "a,b=>c": 0.1, "lonely": 0.5, "new_york": 2, "nyc": 2.2, "the": 4, "of": 4.01}
    vectors = nearsay.Vectors(angles, [[np.cos(angle), np.sin(angle)] for angle in angles.values()])
    pairs = sorted(nearsay.synonyms(vectors, topn=1))
    nearsay.write_synonyms(pairs, tmp_path / "s.tsv")
    nearsay.write_synonyms(pairs, tmp_path / "s.txt", "solr", phrases=True)
    rows = [line.split("\t") for line in (tmp_path / "s.tsv").read_text().splitlines()[1:]]
    assert [(*row[:2], row[3]) for row in rows] == [
        ("'=cmd", "a,b=>c", "0.9950"),
        ("new_york", "nyc", "0.9801"),
    ]
    assert (tmp_path / "s.txt").read_text().splitlines()[1:] == [r"\=cmd, a\,b\=\>c", "new york, nyc"]
    vectors.export(tmp_path / "v.vec")
    assert "new_york, nyc\n" in cli("synonyms", tmp_path / "v.vec", "--format", "solr")


def test_ids_are_not_left_out_as_numbers():
    vectors = nearsay.Vectors([17, 18, 19], [[1, 0], [1, 0.1], [0, 1]])
    assert [pair[:2] for pair in nearsay.synonyms(vectors)] == [(17, 18)]
    assert nearsay.synonyms(nearsay.Vectors(["one"], [[1.0]])) == []
