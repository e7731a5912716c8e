"""The model2vec export, against the package itself."""

import numpy as np
import pytest
from helpers import unit

import nearsay

model2vec = pytest.importorskip("model2vec")

TEXT = """The King's men didn’t say “ＨＥＬＬＯ”, café, soft\u00adware, snake_case or ΟΔΟΣ; they're in New York's parks.
C++ and C# in the U.S. cost $3.50, e.g. on node.js; AT&T sent an e-mail on COVID-19 to a well-known l'homme.It ended.
See https://example.org/a?b=1 or ann@example.org, R&amp;D &quot;now&quot; 👍🏽 Москва 서울"""


def exported(model, tmp_path, **options):
    model.vectors.export(tmp_path / "static", "model2vec", **options)
    return model2vec.StaticModel.from_pretrained(tmp_path / "static")


@pytest.mark.parametrize("dtype", ["float32", "float16", "int8"])
def test_it_encodes_as_text_vectors_does(tmp_path, model, texts, dtype):
    exported(model, tmp_path, top=10)
    static, texts = exported(model, tmp_path, dtype=dtype), [*texts[:20], "Unheard " * 600 + texts[0]]
    assert static.embedding.dtype == dtype
    found = static.encode(texts).astype(np.float32)
    for ours, theirs in zip(model.vectors.text_vectors(texts), found, strict=True):
        assert ours @ unit(theirs) > 0.95
    assert not static.encode("unheard").any()


@pytest.mark.parametrize(
    "settings",
    [
        {"tokenizer": "terms"},
        {"tokenizer": "terms", "lowercase": False},
        {"tokenizer": "terms", "phrases": ["New York", "King's men"]},
        {"tokenizer": "words"},
        {"tokenizer": "characters"},
        {"tokenizer": "spaces"},
        {"lemmatize": "en"},
    ],
)
def test_it_splits_text_as_the_model_does(tmp_path, settings):
    text = TEXT + " 北京 大学 x线"
    if "lemmatize" in settings:
        pytest.importorskip("simplemma")
        text = "The kings were drinking teas."
    model = nearsay.train([text], min_count=1, dim=8, **settings)
    static, vectors = exported(model, tmp_path), model.vectors
    [ids] = static.tokenize([text])
    rows = [vectors.get_index(static.tokens[at]) for at in ids]
    assert np.bincount(rows).tolist() == [vectors.get_vecattr(key, "count") for key in vectors]
    last = vectors.text_vectors([static.tokens[ids[1]]])[0]
    np.testing.assert_allclose(static.encode(static.tokens[ids[1]]), last, atol=1e-5)


def test_no_file_holds_an_excluded_word(tmp_path):
    model = nearsay.train(
        ["ann quokka went to new york"] * 9, phrases=["ann quokka", "new york"], exclude=["ann quokka"]
    )
    assert len(exported(model, tmp_path).tokenize(["Ann Quokka in New York"])[0]) == 1
    assert not any(b"quokka" in file.read_bytes() for file in (tmp_path / "static").iterdir())


def test_a_custom_tokenizer_draws_a_warning_and_other_folders_are_spared(tmp_path, texts):
    model = nearsay.train(texts[:50], tokenizer=str.split, dim=8)
    with pytest.warns(nearsay.NearsayWarning, match="white space"):
        assert exported(model, tmp_path).encode("the").any()
    (tmp_path / "static" / "config.json").write_text('{"model_type": "model2vec"}')
    with pytest.raises(nearsay.StoreError, match="--force"):
        exported(model, tmp_path)
