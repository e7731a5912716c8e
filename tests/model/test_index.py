import json
import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import TOPIC_OF, WORDS

import nearsay
from nearsay.model import ranking
from nearsay.text import bags

PETS = {
    "cats": "The cats were sleeping on a warm roof.",
    "dogs": "A dog barked at the postman.",
    "fish": "Goldfish swim in the bowl.",
}


@pytest.fixture(scope="module")
def library(texts):
    return {f"doc-{i}": text for i, text in enumerate(texts[:300])}


@pytest.fixture(scope="module")
def index(library):
    """Shared, so no test may change it."""
    return nearsay.index(library, dim=8)


def words_of(text):
    return text.lower().replace(".", " ").split()


def part_of(library, start, stop):
    return dict(list(library.items())[start:stop])


def test_scores_follow_the_maths(library, monkeypatch):
    monkeypatch.setattr(ranking, "_BYTES_AT_ONCE", 2000)
    index = nearsay.index(library, dim=16, stemmer="none")
    query = [WORDS[2][5], WORDS[2][5], WORDS[4][30], "the"]
    words = sorted({word for text in library.values() for word in words_of(text)})
    tf = np.array([[own.count(word) for word in words] for own in map(words_of, library.values())])
    df, cf, sizes = (tf > 0).sum(axis=0), tf.sum(axis=0), tf.sum(axis=1, keepdims=True)
    bursts = np.minimum((cf + 1.5) / (df + 1), 4)
    weights = np.log(1 + (len(tf) - df + 0.5) / (df + 0.5)) * bursts**0.5
    saturated = tf * 2.5 / (tf + 1.5 * (0.25 + 0.75 * sizes / sizes.mean()))
    asked = np.array([query.count(word) for word in words])
    bm25 = saturated @ (weights * asked)

    def unit(x):
        return x / np.linalg.norm(x, axis=-1, keepdims=True)

    def standard(x):
        return (x - x.mean()) / x.std()

    vectors = np.array([unit(index.vectors[w]) if w in index.vectors else np.zeros(16) for w in words])
    vectors *= (weights * bursts * (cf / (cf + 30)) ** 0.25)[:, None]
    shared = unit((saturated @ vectors).mean(axis=0))
    vectors -= np.outer(vectors @ shared, shared)
    documents, point = unit(saturated @ vectors), unit(asked @ vectors)
    first = np.where(bm25 > 0, 1.2 * standard(bm25) + standard(documents @ point), -np.inf)
    leaders = np.argsort(-first)[:10]
    pulls = np.exp((first[leaders] / first.max() - 1) / 0.1)
    final = 1.2 * standard(bm25) + standard(
        documents @ (point + 4 * pulls / pulls.sum() @ documents[leaders])
    )
    expected, found = dict(zip(library, final, strict=True)), dict(index.search(" ".join(query), 20))
    assert found == pytest.approx({id: expected[id] for id in found}, abs=0.02)
    assert min(found.values()) == pytest.approx(np.sort(final)[-20], abs=0.02)


def test_it_finds_documents_of_the_same_topic_that_lack_the_word(index, library):
    hits = index.hits(WORDS[3][40], 20)
    assert hits[0].terms == [WORDS[3][40]] and hits[-1].terms == []
    assert {TOPIC_OF.get(word, 3) for hit in hits for word in words_of(library[hit.id])} == {3}
    assert [(hit.id, hit.score) for hit in hits[:5]] == index.search(WORDS[3][40], 5)


def test_a_tiny_index_matches_forms_and_shows_titles():
    index = nearsay.index(PETS)
    hit = index.hits("the SLEEPY cat sleeps")[0]
    assert (hit.id, hit.title, set(hit.terms[:2]), hit.terms[2]) == (
        "cats",
        PETS["cats"],
        {"cat", "sleeps"},
        "the",
    )
    assert [id for id, _ in nearsay.index({7: "Some text."}).search("texts")] == ["7"]
    assert nearsay.index(pd.Series(PETS)).fingerprint == index.fingerprint
    records = [{"_id": "a", "title": "A\ttitle", "text": "Body."}, {"_id": "b", "text": "Body " * 50}]
    titles = {hit.id: hit.title for hit in nearsay.index(records).hits("body")}
    assert titles == {"a": "A title", "b": "Body " * 20 + "…"}


def test_the_stemmer_is_that_of_the_documents_language():
    nouns = "Kind Bild Feld Lied Licht Geist Schild Brett Kleid Rind".split()
    german = {noun: f"{noun} {noun}er {noun}ern" for noun in nouns} | {"house": "Die Häuser."}
    index = nearsay.index(german)
    assert (index.stemmer, index.search("Haus")[0][0]) == ("german", "house")
    assert (
        nearsay.index({"a": "학교에서 공부한다", "b": "바다"}, stemmer="korean").search("학교는")[0][0] == "a"
    )
    with pytest.warns(nearsay.NearsayWarning, match='No document holds any word of "Haus"'):
        assert index.read_out(stemmer="none").search("Haus") == []


def test_adding_forgetting_and_merging_are_exact(index, library, monkeypatch):
    monkeypatch.setattr(bags, "_GROUP_BYTES", 20_000)
    first, second = part_of(library, 0, 100), part_of(library, 100, 300)
    grown = nearsay.index(second | PETS, dim=8, threads=1)
    grown.search("cats")
    grown.forget({"cats": PETS["cats"]})
    grown.update({"cats": "Another text."} | first)
    grown.forget_ids(["cats", "dogs", "fish"])
    merged = nearsay.index(second, dim=8) + nearsay.index(first, like=index)
    for other in (grown, pickle.loads(pickle.dumps(merged))):
        assert other.fingerprint == index.fingerprint and other.ids == sorted(library)
        assert other.hits(WORDS[0][3]) == index.hits(WORDS[0][3])
    assert (merged - nearsay.index(first, dim=8)).fingerprint == nearsay.index(second, dim=8).fingerprint
    merged.forget_ids(merged.ids)
    with pytest.warns(nearsay.NearsayWarning, match="No document"):
        assert merged.search("the") == []


def test_repeated_and_missing_ids_change_nothing():
    index = nearsay.index(PETS)
    before = index.fingerprint
    for change, message in (
        (lambda: index.update([{"id": 1, "text": "One."}, {"id": "1", "text": "Two."}]), '"1" is on two'),
        (
            lambda: index.update({"new": "New.", "dogs": "Other text."}),
            'already has 1 of these ids, such as "dogs"',
        ),
        (lambda: index + nearsay.index({"fish": "Other text."}), "already has"),
        (lambda: index.forget({"dogs": PETS["dogs"] + " Edited."}), "forget_ids"),
        (lambda: index.forget({"birds": PETS["dogs"]}), "not in the model"),
        (lambda: index.forget_ids(["dogs", "birds"]), 'such as "birds"'),
        (lambda: index.update([("new", "Some text.")]), r"dict\(pairs\)"),
        (lambda: index + nearsay.Model(), "adds only to another"),
        (lambda: nearsay.train(["Some text."], method="index"), "nearsay index"),
    ):
        with pytest.raises(nearsay.NearsayError, match=message):
            change()
    assert index.fingerprint == before


def test_empty_documents_are_skipped_and_twins_are_both_kept():
    documents = {"a": "Same text.", "none": "", "b": "Same text.", "marks": "?!"}
    with pytest.warns(nearsay.NearsayWarning, match="2 went unindexed"):
        index = nearsay.index(documents)
    assert sorted(id for id, _ in index.search("text")) == index.ids == ["a", "b"]
    index.forget(documents)
    assert index.ids == []


def test_an_excluded_word_is_neither_matched_nor_shown():
    index = nearsay.index(PETS, exclude=["Postman"], min_count=1)
    hit = index.hits("postman dog")[0]
    assert (hit.title, hit.terms) == ("A dog barked at the …", ["dog"])


def test_commands(cli, index, library, tmp_path, monkeypatch):
    def jsonl(name, documents, key="key"):
        lines = (json.dumps({key: id, "text": text}) + "\n" for id, text in documents.items())
        (tmp_path / name).write_text("".join(lines))
        return name

    monkeypatch.chdir(tmp_path)
    secret = {"secret-id": "Secrettitle of the report."}
    cli("index", jsonl("a.jsonl", part_of(library, 0, 100) | PETS), "-o", "a", "--id", "key", "--dim", 8)
    cli(
        "index", jsonl("b.jsonl", part_of(library, 100, 200), "_id"), "-o", "b", "--like", "a", "--no-vectors"
    )
    cli("update", "b", jsonl("c.jsonl", part_of(library, 200, 300) | secret), "--id", "key")
    cli("merge", "a", "b", "-o", "a")
    assert cli("search", "a", "secrettitle").splitlines()[1].split()[::2][:2] == ["secret-id", "Secrettitle"]
    cli("forget", "a", jsonl("d.jsonl", secret), "--id", "key")
    cli("forget", "a", "--by-id", *PETS)
    assert not any(b"secret" in file.read_bytes().lower() for file in tmp_path.glob("a/**/*.*"))
    info = cli("info", "a", "--json")
    assert (info["fingerprint"], info["documents"]) == (index.fingerprint, 300)

    hits = [vars(hit) for hit in index.hits(f"{WORDS[1][2]} of", 3)]
    monkeypatch.delattr(ranking.Ranker, "_prepare")  # What was saved is enough.
    assert cli("search", "a", WORDS[1][2], "of", "--top", 3, "--json") == hits
    with pytest.warns(nearsay.NearsayWarning, match="unheard"):
        assert index.search("unheard") == []
    for _ in range(2):
        cli(
            "search",
            "a",
            "--queries",
            jsonl("q.jsonl", {"q1": f"{WORDS[1][2]} of"}, "_id"),
            "--top",
            3,
            "-o",
            "run",
        )
    assert (tmp_path / "run").read_text().splitlines() == [
        f"q1 Q0 {hit['id']} {rank} {hit['score']:.6f} nearsay" for rank, hit in enumerate(hits, 1)
    ]
    assert "something else" in cli("search", "a", "--queries", "q.jsonl", "-o", "a.jsonl", fails=True)
    assert "spaces" in cli(
        "search", "a", "--queries", jsonl("q.jsonl", {"q 1": "of"}, "id"), "-o", "run", fails=True
    )
    monkeypatch.undo()
    monkeypatch.chdir(tmp_path)
    cli("forget", "a", "--by-id", *library)
    assert cli("info", "a", "--json")["documents"] == 0
    assert "either" in cli("search", "a", fails=True)


def test_a_model_of_words_is_not_an_index(cli, saved, corpus):
    assert "nearsay index" in cli("search", saved, "the", fails=True)
    assert "not an index" in cli("forget", saved, "--by-id", "1", fails=True)
    assert "nearsay index" in cli("update", saved, corpus, "--id", "key", fails=True)


def test_an_id_in_both_indexes_is_refused_with_no_warning_of_repeats(recwarn):
    with pytest.raises(nearsay.InputError, match="already has"):
        nearsay.index(PETS) + nearsay.index(PETS)
    assert not recwarn


def test_it_shows_its_count_of_documents():
    assert f"documents {len(PETS)}," in repr(nearsay.index(PETS))
