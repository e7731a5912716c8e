import importlib

import numpy as np
import pytest

import nearsay

module = importlib.import_module("nearsay.tasks.recommend")


@pytest.fixture(scope="module")
def baskets():
    """Items 0 to 59 in aisles of ten, and the item 99 in most baskets."""
    rng = np.random.default_rng(0)
    return [
        (10 * aisle + rng.choice(10, 3, replace=False)).tolist() + [99] * int(rng.random() < 0.6)
        for aisle in rng.integers(6, size=900)
    ]


@pytest.fixture
def shop(baskets):
    return nearsay.train(baskets, context="basket")


def ease(baskets, items, given):
    x = np.array([[basket.count(item) for item in items] for basket in baskets], float)
    counts, gram = x.sum(axis=0), x.T @ x
    cosines = gram / np.sqrt(np.outer(gram.diagonal(), gram.diagonal()))
    p = np.linalg.inv(gram * (0.7 + 0.3 * cosines) + np.diag(20 + 0.02 * gram.diagonal()))
    scores = -p[[items.index(item) for item in given]].sum(axis=0) / p.diagonal()
    scores *= (counts / counts.max()) ** -0.1
    return {item: score for item, score in zip(items, scores, strict=True) if item not in given}


def test_scores_are_the_closed_form(shop, baskets):
    found = nearsay.recommend(shop, [11, 12, 11], topn=1000)
    assert dict(found) == pytest.approx(ease(baskets, [*range(60), 99], [11, 12]), abs=1e-5)
    assert [score for _, score in found] == sorted(dict(found).values(), reverse=True)


def test_a_large_catalogue_is_solved_around_the_basket(shop, baskets, monkeypatch):
    monkeypatch.setattr(module, "WHOLE_CATALOGUE", 20)
    monkeypatch.setattr(module, "NEIGHBOURHOOD", 9)
    monkeypatch.setattr(module, "_BYTES_AT_ONCE", 50)
    found = dict(nearsay.recommend(shop, [11, 12], topn=1000))
    expected = dict.fromkeys([*range(10), *range(20, 60)], 0) | ease(baskets, [*range(10, 20), 99], [11, 12])
    assert found == pytest.approx(expected, abs=1e-5)


def test_ids_are_integers_or_strings_as_given(shop):
    numbers = nearsay.recommend(shop, np.array([17]))
    assert nearsay.recommend(shop, 17) == numbers
    assert [(int(item), score) for item, score in nearsay.recommend(shop, "17")] == numbers


@pytest.mark.parametrize("whole", [5000, 0])
def test_rare_items_count_but_neither_they_nor_excluded_ones_are_offered(baskets, whole, monkeypatch):
    monkeypatch.setattr(module, "WHOLE_CATALOGUE", whole)
    named = [[f"i{item}" for item in basket] for basket in baskets] + [["new", "i31", "i32"]] * 4
    model = nearsay.train(named, context="basket", exclude=["i32"])
    assert nearsay.recommend(model, "new")[0][0] == "i31"
    assert {item for item, _ in nearsay.recommend(model, "i31", 1000)} == set(model.vectors) - {"i31"}
    with pytest.raises(nearsay.UnknownWordError):
        nearsay.recommend(model, "i32")


def test_it_follows_the_model(shop):
    before = nearsay.recommend(shop, [5])
    shop.update([[5, 55]] * 200)
    assert nearsay.recommend(shop, [5])[0][0] == 55
    shop.forget([[5, 55]] * 200)
    assert nearsay.recommend(shop, [5]) == before


def test_bad_questions(shop, model):
    with pytest.warns(nearsay.NearsayWarning, match='no item "404"'):
        assert nearsay.recommend(shop, [5, 404]) == nearsay.recommend(shop, [5])
    with pytest.raises(nearsay.UnknownWordError, match='no item "tea", "404"'):
        nearsay.recommend(shop, ["tea", 404])
    with pytest.raises(nearsay.InputError, match="at least one item"):
        nearsay.recommend(shop, [])
    with pytest.raises(nearsay.SettingError, match="--context basket"):
        nearsay.recommend(model, ["the"])


def test_command(shop, cli, tmp_path):
    shop.save(tmp_path / "shop", vectors=False)
    found = cli("recommend", tmp_path / "shop", 11, 12, "--top", 3, "--threads", 1, "--json")
    assert [(int(each["item"]), each["score"]) for each in found] == nearsay.recommend(shop, [11, 12], 3)
    assert cli("recommend", tmp_path / "shop", 11, 12).split()[0] == str(found[0]["item"])


def test_an_item_that_differs_only_in_case_or_spaces_is_suggested():
    model = nearsay.train([["RED  MUG", "Tea", "Secret"]] * 5, context="basket", exclude=["Secret"])
    with pytest.raises(nearsay.UnknownWordError, match='Did you mean "RED  MUG"'):
        nearsay.recommend(model, "red mug")
    with pytest.warns(nearsay.NearsayWarning, match='Did you mean "Tea"'):
        nearsay.recommend(model, ["RED  MUG", "tea"])
    with pytest.raises(nearsay.UnknownWordError, match=r"in a basket\.$"):
        nearsay.recommend(model, "secret")


def test_training_reports_items(cli, tmp_path):
    (tmp_path / "baskets.txt").write_text("tea honey\n" * 5)
    cli("train", tmp_path / "baskets.txt", "-o", tmp_path / "shop", "--context", "basket")
    assert "10 tokens, 2 items" in cli.stderr
