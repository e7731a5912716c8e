"""Phrases, stop lists, and texts read as a model reads them."""

from collections import Counter

import pytest

import nearsay
from nearsay.base.keys import keys_of
from nearsay.base.workspace import Workspace
from nearsay.text.bags import bags, text_groups, token_lists
from nearsay.text.settings import TextSettings


def joined(text, tokenizer, *phrases):
    return " ".join(token_lists([text], TextSettings(tokenizer, phrases=phrases), Workspace(1))[0])


def test_a_phrase_crosses_punctuation_only_where_the_list_has_some():
    text, phrases = "New York, New, York; new-york St. Louis st louis St.\nLouis", ("New York", "St. Louis")
    assert joined(text, "terms", *phrases) == "new_york new york new_york st_louis st_louis st louis"
    assert joined(text, "words", *phrases) == "new_york new_york new_york st louis st_louis st louis"


def test_a_list_of_phrases_is_split_as_the_text_is():
    text = "L’homme qui rit aime C++ builder et 北京大学"
    expected = "l'_homme_qui_rit aime c++_builder et 北京_大学"
    assert joined(text, "terms", "l'homme qui rit", "C++ Builder", "北京大学") == expected


def test_marks_of_punctuation_never_reach_the_tally():
    text = ["one, two (three) four; five"]
    with pytest.warns(nearsay.NearsayWarning):
        listed = nearsay.train(text, min_count=1, phrases=["two three"])
    assert listed.part.ledger.hashes == nearsay.train(text, min_count=1).part.ledger.hashes


def test_a_stop_list_is_spelled_as_the_text_is():
    text, listed = ["The mice of İzmir, in New York"], ["THE", "İZMİR", "In,", "mice", "New York"]
    options = {"min_count": 1, "lemmatize": "en", "phrases": ["new york"]}
    model = nearsay.train(text, "ri", stop_words=listed, **options)
    assert {"the", "izmir", "in", "mouse", "new_york"} < set(model.settings.method.stop_words)


@pytest.mark.parametrize("name", ["phrases", "stop_words", "exclude"])
def test_entries_that_match_nothing_are_named(name):
    lists = {"phrases": ["New York"]} | {name: ["New York", "Old York"]}
    with pytest.warns(nearsay.NearsayWarning, match=f'{name} match nothing in the text: "Old York".$'):
        nearsay.train(["New York is big"], "ri", min_count=1, **lists)


def test_a_phrase_that_another_overlaps_draws_no_warning():
    model = nearsay.train(
        ["in new york city hall"], min_count=1, phrases=["new york city", "new york", "city hall"]
    )
    assert sorted(model.vectors) == ["hall", "in", "new_york_city"]


@pytest.mark.parametrize(
    "options",
    [{}, {"lemmatize": "en", "phrases": ["new york"]}, {"tokenizer": str.split, "phrases": ["New York"]}],
    ids=["plain", "lemmas", "custom"],
)
def test_bags_count_what_a_model_counts(options):
    texts = ["The mice of New York.\n\nC++ É", "", None, ["As", "Given", 7], [], "New York 0 x\n"]
    model = nearsay.train(texts, min_count=1, **options)
    words, counts = bags(texts, model.settings.text, Workspace(1), tokenizer=options.get("tokenizer"))
    found = Counter(dict(zip(keys_of(words.to_bytes().tobytes()), counts.sum(axis=0), strict=True)))
    assert +found == {key: model.vectors.get_vecattr(key, "count") for key in model.vectors}
    assert (counts.sum(axis=1) > 0).tolist() == [True, False, False, True, False, True]


def test_texts_are_read_a_group_at_a_time():
    texts = iter([f"text number {i}" for i in range(5000)])
    first = next(text_groups(texts, TextSettings(), Workspace(1, "1M")))
    assert next(texts) == f"text number {len(first.bounds) - 1}"
    assert first.counts().sum(axis=1).tolist() == [3] * (len(first.bounds) - 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_gives_a_lists_encoding(tmp_path, encoding):
    (tmp_path / "list.txt").write_text("café noir\r\n", encoding)
    assert TextSettings(phrases=tmp_path / "list.txt").phrases == ("café noir",)


def test_a_list_that_cannot_be_read_is_named(tmp_path):
    (tmp_path / "latin.txt").write_text("tea\ncafé noir\n", "cp1252")
    for name, message in (("latin.txt", "latin.txt, line 2.*UTF-8"), ("absent.txt", "absent.txt")):
        with pytest.raises(nearsay.InputError, match=message):
            TextSettings(phrases=tmp_path / name)


@pytest.mark.parametrize(
    "options",
    [{"exclude": ["\ud83d"]}, {"lemmatize": ["en"]}, {"encoding": 8}, {"encoding": "undefined"}],
    ids=ascii,
)
def test_a_setting_of_the_wrong_kind_is_named(options):
    with pytest.raises(nearsay.SettingError, match=f"{next(iter(options))} must be"):
        nearsay.train(["a b"], **options)


@pytest.mark.parametrize("tokenizer", ["terms", "spaces"])
def test_half_a_surrogate_pair_is_dropped_from_texts_and_queries_too(tokenizer):
    settings, text = TextSettings(tokenizer), "so\ud83dft tea\ud83d"
    assert token_lists([text], settings, Workspace(1))[0] == settings.read(text)[0] == ["soft", "tea"]
