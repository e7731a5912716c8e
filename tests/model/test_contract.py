"""Every method through train, update, forget, merge, save and load."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from helpers import METHODS, OF_ITEMS, TOPIC_OF, WORDS, documents, paragraphs, same, source_of

import nearsay
from nearsay.corpus import pieces, source

TEXTS = documents(240, seed=2)


@pytest.fixture(params=METHODS | OF_ITEMS)
def settings(request):
    return (METHODS | OF_ITEMS)[request.param] | {"min_count": 2}


@pytest.fixture
def fed(settings):
    """Turns documents into the kind of input that the settings call for."""
    return partial(source_of, settings=settings)


def test_neighbours_share_a_topic(settings, fed):
    vectors = nearsay.train(fed(TEXTS), **settings).vectors
    assert vectors.vectors.shape == (len(vectors), settings["dim"])
    found = vectors.neighbours([words[rank] for words in WORDS for rank in (0, 1)], 2)
    assert np.mean([TOPIC_OF.get(key) == i // 2 for i, near in enumerate(found) for key, _ in near]) > 0.85


@pytest.mark.parametrize("seed", range(2))
def test_any_split_order_and_thread_count_gives_one_model(settings, fed, seed):
    rng = random.Random(seed)
    shuffled = rng.sample(TEXTS, len(TEXTS))
    cuts = [0, *sorted(rng.sample(range(10, 230), 2)), len(TEXTS)]
    a, b, c = (shuffled[start:stop] for start, stop in pairwise(cuts))

    def train(texts):
        return nearsay.train(fed(texts), threads=rng.randint(1, 5), **settings)

    everything, updated = train(TEXTS), train(a)
    updated.update(fed(b))
    updated.update(iter(fed(c)))
    same(updated, everything)
    same(train(c) + (train(a) + train(b)), everything)
    same(sum(map(train, (a, b, c))), everything)
    same(everything - train(b), train(a + c))
    updated.forget(fed(c + a))
    same(updated, train(b))


def test_batches_and_spilling_change_nothing(settings, fed, monkeypatch, request):
    expected = nearsay.train(fed(TEXTS), **settings)
    assert len(expected.vectors)
    spilled = request.getfixturevalue("spilled")
    monkeypatch.setattr(source, "BLOCK_BYTES", 2000)
    monkeypatch.setattr(pieces, "_STEP", 300)
    model = nearsay.train(fed(TEXTS * 8), threads=3, **settings)
    assert len(spilled) > 1
    model.forget(fed(TEXTS * 7))
    same(model, expected)


def test_many_small_changes(settings, fed):
    model = nearsay.Model(**settings)
    for i, text in enumerate(TEXTS[:60]):
        model.update(fed([text]))
        if i % 3 == 2:
            model.forget(fed([TEXTS[i - 1]]))
    same(model, nearsay.train(fed([text for i, text in enumerate(TEXTS[:60]) if i % 3 != 1]), **settings))


def test_save_and_load(settings, fed, tmp_path):
    model = nearsay.train(fed(TEXTS[:100]), **settings)
    model.save(tmp_path / "m")
    loaded = nearsay.load(tmp_path / "m")
    same(loaded, model)
    np.testing.assert_array_equal(nearsay.load_vectors(tmp_path / "m").vectors, model.vectors.vectors)
    loaded.update(fed(TEXTS[100:]))
    loaded.save(tmp_path / "m", vectors=False)
    same(nearsay.load(tmp_path / "m"), nearsay.train(fed(TEXTS), **settings))
    same(pickle.loads(pickle.dumps(loaded)), loaded)


def test_forgotten_words_are_in_no_file(settings, fed, tmp_path):
    secret = [f"Zanzibarite {WORDS[0][0]} zanzibarite qüokka zanzibarite."]
    nearsay.train(fed(TEXTS + secret), **settings).save(tmp_path / "m")

    def holds(word):
        return any(word.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())

    assert holds("zanzibarite")
    with nearsay.edit(tmp_path / "m") as model:
        model.forget(fed(secret))
    assert not holds("zanzibarite")
    assert not holds("qüokka")


def test_vectors_are_never_stale_and_min_count_follows_the_totals(settings, fed):
    model = nearsay.train(fed(TEXTS), **settings)
    vectors, word = model.vectors, WORDS[0][0]
    before = vectors[word].copy()
    model.update(fed([f"Newcomer {word}."]))
    with pytest.raises(KeyError, match="occurs 1 time, below min_count=2"):
        vectors["newcomer"]
    model.update(fed([f"{word} newcomer {WORDS[0][1]}."]))
    live = vectors["newcomer"]
    assert not np.array_equal(vectors[word], before)
    np.testing.assert_allclose(live, vectors.vectors[vectors.key_to_index["newcomer"]], atol=1e-5)


def test_forgetting_what_is_not_there_changes_nothing(settings, fed):
    model = nearsay.train(fed(TEXTS[:50]), **settings)
    model.forget(fed(TEXTS[:5]))
    fingerprint = model.fingerprint
    for texts in (TEXTS[:5], TEXTS[45:55], TEXTS[5:6] * 2):
        with pytest.raises(nearsay.LedgerError, match="Nothing was changed"):
            model.forget(fed(texts))
    with pytest.raises(nearsay.LedgerError):
        model - nearsay.train(fed(TEXTS[40:60]), **settings)
    assert model.fingerprint == fingerprint


def test_forgetting_everything_leaves_an_empty_model(settings, fed, tmp_path):
    model = nearsay.train(fed(TEXTS[:20]), **settings)
    model.forget(fed(TEXTS[:20]))
    model.save(tmp_path / "m")
    model = nearsay.load(tmp_path / "m")
    assert (model.tokens, len(model.vectors)) == (0, 0)
    model.update(fed(TEXTS[20:40]))
    same(model, nearsay.train(fed(TEXTS[20:40]), **settings))


GOLDEN = {
    "spectral": "e78d01e0976899f227533bddd87688e4",
    "spectral-document": "371999426cba3840075d534b7f429c1d",
    "dvrs": "9f52d12a031535243b461b582a5157a8",
    "dvrs-convolution": "b6a88e9354d8cdd813359c695eb6b863",
    "ri": "5401aa740bda6aab256a4738f06f3b6d",
    "ri-position": "dc7bd624589169df6eebcf54cd461bf1",
    "ri-document": "1d41e360a84737bb1e13e4abe4411378",
    "beagle": "2cb2af85a3dfc579474aa44c3e0f5d24",
}


@pytest.mark.parametrize("name", METHODS)
def test_golden_fingerprints(name):
    """A change to one of these breaks updates of saved models, and so needs a new format version."""
    text = [
        "The café’s naïve Straße. Ёжик в тумане, हिन्दी भाषा!\nThe internationalisation of 東京 café.",
        "Straße of the café",
    ]
    settings = METHODS[name] | {"min_count": 1, "tokenizer": "words"}
    if name == "spectral":
        assert nearsay.train(text, **settings).fingerprint == "69b5218d57829dea58c3fc50f616a7bf"
        settings["repeats"] = "count"
    assert nearsay.train(text, **settings).fingerprint == GOLDEN[name]


def test_a_failed_update_leaves_the_model_as_it_was(spilled):
    def failing():
        yield from TEXTS * 40
        raise KeyboardInterrupt

    model = nearsay.train(TEXTS[:20])
    fingerprint = model.fingerprint
    with pytest.raises(KeyboardInterrupt):
        model.update(failing())
    with pytest.raises(nearsay.InputError, match="Document 2 "):
        model.update(["fine", 3.5])
    assert model.fingerprint == fingerprint


def test_threads_may_update_one_model():
    model = nearsay.Model("ri")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda text: model.update([text]), TEXTS))
    assert model.fingerprint == nearsay.train(TEXTS, "ri").fingerprint


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"window": 3}, "window is 20 in the first and 3 in the second. Train the second with --window 20,"),
        ({"method": "ri"}, "method is spectral.*with --method spectral,"),
        ({"lowercase": False, "lemmatize": "en"}, "with --lowercase and without --lemmatize,"),
    ],
)
def test_merging_names_the_difference(other, message):
    with pytest.raises(nearsay.SettingError, match=message):
        nearsay.train(TEXTS) + nearsay.train(TEXTS, **other)


def test_another_read_out_equals_training_that_way():
    same(nearsay.train(TEXTS).read_out(dim=16, min_count=9), nearsay.train(TEXTS, dim=16, min_count=9))
    with pytest.raises(nearsay.SettingError, match="train again"):
        nearsay.train(TEXTS, "dvrs").read_out(dim=64)


@pytest.mark.parametrize(
    "bad",
    [
        {"dim": 0},
        {"dim": 2.5},
        {"min_count": 0},
        {"threads": 0},
        {"method": "glove"},
        {"windw": 3},
        {"seed": -1},
        {"encoding": "nope"},
        {"method": "ri", "nonzeros": 3},
        {"method": "dvrs", "context": "basket"},
        {"method": "dvrs", "stop_words": "the"},
        {"method": "dvrs", "context_weight": 0, "order_weight": 0},
        {"lemmatize": "klingon"},
    ],
)
def test_bad_settings_are_refused_before_reading(bad):
    with pytest.raises(nearsay.SettingError):
        nearsay.train(iter(pytest.fail, None), **bad)


def test_a_notebook_summary_keeps_words_as_text():
    page = nearsay.train([["<b>", "x"]] * 5)._repr_html_()
    assert "&lt;b&gt;" in page
    assert "<td>10</td>" in page


def test_the_container_of_a_text_plays_no_part():
    lists = [[word for sentence in paragraph for word in sentence] for paragraph in paragraphs(TEXTS)]
    texts = [" ".join(tokens) for tokens in lists]
    model = nearsay.train(lists[:50] + texts[50:])
    same(model, nearsay.train(lists))
    model.forget(lists[100:])
    same(model, nearsay.train(texts[:100]))


def test_a_pickle_holds_nothing_forgotten():
    model = nearsay.train([*TEXTS, "zanzibarite quokka"])
    model.forget(["zanzibarite quokka"])
    assert b"zanzibarite" not in pickle.dumps(model)


def test_stop_words_are_spelled_as_the_text_is():
    model = nearsay.train(["Don't go", "the end"], "ri", stop_words=["DON’T"], min_count=1)
    assert not model.vectors["go"].any()
    assert model.vectors["end"].any()
