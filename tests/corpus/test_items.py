"""Baskets and observations, as shops and spreadsheets export them."""

import json
import random

import numpy as np
import pandas as pd
import pytest

import nearsay
from nearsay.corpus import grouping
from nearsay.corpus.fields import is_number

_chance = random.Random(1)
BASKETS = [
    _chance.sample(["oat milk", "tea", "jam", "rye", "007", "nuts, salted"], 2 + i % 3) for i in range(12)
]
ROWS = [(f"order {i}", item, 1) for i, basket in enumerate(BASKETS) for item in basket]
_chance.shuffle(ROWS)
LONG = pd.DataFrame(ROWS, columns=["Order", "Product", "Quantity"])
WIDE = pd.DataFrame([(*each, None, None)[:4] for each in BASKETS], columns=[f"Item {i}" for i in range(1, 5)])
BY_ORDER = {"basket": "order", "field": "product"}


def fingerprint(source, context="basket", **options):
    return nearsay.train(source, context=context, min_count=1, dim=4, **options).fingerprint


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", WIDE.to_csv(index=False, header=False), {}),
        ("a.csv", "".join("; ".join(basket) + "\r\n" for basket in BASKETS), {}),
        ("a.csv", WIDE.to_csv(index=False), {"header": True}),
        ("a.csv", WIDE.to_csv(), {"field": list(WIDE)}),
        ("a.jsonl", "".join(json.dumps({"items": basket}) + "\n" for basket in BASKETS), {"field": "items"}),
        ("a.csv", LONG.to_csv(index=False) + "NULL,tea,1\norder 1,,1\n", BY_ORDER),
        ("a.jsonl", LONG.to_json(orient="records", lines=True), BY_ORDER),
    ],
    ids=lambda value: str(value)[:12],
)
def test_baskets_in_every_form(tmp_path, name, content, options):
    (tmp_path / name).write_text(content)
    assert fingerprint(tmp_path / name, **options) == fingerprint(BASKETS)


def test_a_basket_may_span_files_and_can_be_forgotten(tmp_path):
    LONG[::2].to_csv(tmp_path / "a.csv")
    LONG[1::2].to_parquet(tmp_path / "b.parquet")
    assert fingerprint(tmp_path, **BY_ORDER) == fingerprint(LONG, **BY_ORDER) == fingerprint(BASKETS)
    model = nearsay.train(BASKETS[:3], context="basket", min_count=1, dim=4)
    model.update(tmp_path, **BY_ORDER)
    assert model.fingerprint == fingerprint(BASKETS[:3] + BASKETS)
    model.forget(LONG[::-1], **BY_ORDER)
    assert model.fingerprint == fingerprint(BASKETS[:3])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", LONG.to_csv(index=False), '"Order", "Product".*--basket'),
        ("a.csv", LONG[["Order", "Product"]].to_csv(index=False, header=False), "--basket"),
        ("a.csv", "Sales,,\nSpring\n\n" + LONG.to_csv(index=False) + "Total\n", "--basket"),
        ("a.csv", WIDE.to_csv(index=False), "--header"),
        ("a.csv", "milk, whole;tea\njam;nuts, salted\n", "sep=;"),
        ("a.txt", "oat milk,tea\nrye bread,jam\n", "--format csv"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_files_that_would_be_misread_as_baskets(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(nearsay.InputError, match=message):
        fingerprint(tmp_path / name)


def test_a_doubted_table_can_be_confirmed(tmp_path):
    LONG.to_csv(tmp_path / "a.csv", index=False, header=False)
    assert fingerprint(tmp_path / "a.csv", header=False) == fingerprint([list(map(str, row)) for row in ROWS])


def test_a_basket_past_the_limit_is_named(monkeypatch):
    monkeypatch.setattr(grouping, "MAX_BASKET", 3)
    with pytest.raises(nearsay.InputError, match=r'basket "order \d+" holds more'):
        fingerprint(LONG, **BY_ORDER)


def test_an_id_is_one_item_wherever_it_comes_from(tmp_path):
    (tmp_path / "a.txt").write_text("17 007 -3\n17 7\n")
    (tmp_path / "a.jsonl").write_text('{"text": [17, "007", -3]}\n{"text": ["17", 7]}\n')
    given = [[17, "007", np.int32(-3)], [17, 7]]
    assert fingerprint(tmp_path / "a.txt") == fingerprint(tmp_path / "a.jsonl") == fingerprint(given)
    model = nearsay.train(tmp_path / "a.txt", context="basket", min_count=1, dim=4)
    model.update(given)
    counts = {key: model.vectors.get_vecattr(key, "count") for key in model.vectors}
    assert counts == {"17": 4, "007": 2, "7": 2, "-3": 2}
    assert (model.vectors[17] == model.vectors["17"]).all()
    assert fingerprint([(17, 5, 2)], "observations") == fingerprint([("17", "5")] * 2, "observations")
    odd = [["Cafe\u0301\xa0noir", "tea"]]
    assert fingerprint(odd) == fingerprint([["Café noir", "tea"]])
    assert odd[0][0] in nearsay.train(odd, context="basket", min_count=1, dim=4).vectors
    apart = nearsay.train([[17, "17"]], context="basket", items="exact", min_count=1, dim=4)
    assert set(apart.vectors) == {17, "17"}


OBSERVED = [("cat", "purrs", 1234000), ("dog", "barks", 3)]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("item,context,count\ncat,purrs,1234000\ndog,barks,3.0\n,barks,1\nfox,barks,0\n", {}),
        ("Item; Context; Count\ncat; purrs; 1.234.000\ndog; barks; 3,00\n", {}),
        ("item,context,freq\ncat,purrs,1 234 000\ndog,barks,3\n", {"field": "freq"}),
        ("n,who,what\n1.234E+06,cat,purrs\n3,dog,barks\n", {"field": ["who", "what", "n"]}),
    ],
)
def test_observations_in_every_form(tmp_path, content, options):
    (tmp_path / "a.csv").write_text(content)
    assert fingerprint(tmp_path / "a.csv", "observations", **options) == fingerprint(OBSERVED, "observations")


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_count_under_another_name(tmp_path, suffix):
    frame, path = (
        pd.DataFrame(OBSERVED, columns=["item", "context", "freq"], index=[7, 3]),
        tmp_path / f"a.{suffix}",
    )
    save = {"csv": lambda frame: frame.to_csv(path), "parquet": lambda frame: frame.to_parquet(path)}.get(
        suffix, lambda frame: frame.to_json(path, orient="records", lines=True)
    )
    save(frame)
    with pytest.raises(nearsay.InputError, match="--field freq"):
        fingerprint(path, "observations")
    once = fingerprint([row[:2] for row in OBSERVED], "observations")
    assert fingerprint(path, "observations", field=["item", "context"]) == once
    save(frame.assign(freq="often"))
    assert fingerprint(path, "observations") == once


@pytest.mark.parametrize("count", ["12.000", "12,000", "1.5", "-1", "many", "inf"])
def test_counts_that_are_not_plainly_whole(tmp_path, count):
    (tmp_path / "a.csv").write_text(f"item;context;count\ncat;purrs;{count}\n")
    with pytest.raises(nearsay.InputError, match=f"Observation 1 of .*{count}"):
        fingerprint(tmp_path / "a.csv", "observations")


@pytest.mark.parametrize("nothing", ["", "\ud83d", "\uffff"])
def test_an_observation_that_loses_a_side_cannot_shift_the_others(nothing):
    with pytest.raises(nearsay.InputError, match="Observation 2 of"):
        fingerprint([("a", "b"), ("c", nothing), ("d", "e"), (nothing, "f")], "observations")


@pytest.mark.parametrize(
    ("context", "options"), [("basket", {"basket": "context", "field": "item"}), ("observations", {})]
)
def test_a_skipped_row_is_named(tmp_path, context, options):
    (path := tmp_path / "rows.csv").write_text("item,context\ntea,1\njam,1\n,2\ntea,2\n")
    assert f"(record 3 of {path})" in str(
        nearsay.train(path, context=context, min_count=1, **options).last_read
    )


def test_a_long_cell_is_judged_at_once():
    assert is_number(" 1 200 ")
    assert not is_number("1" + " " * 1_000_000 + "x")


def test_any_token_has_a_key():
    tokens = ["a", 2**512, -7, "\uffff" + "9" * 5000]
    assert set(nearsay.train([tokens], min_count=1, dim=4).vectors) == {*tokens[:3], "9" * 5000}
