import random
import re
import unicodedata

import pytest

import nearsay
from nearsay.base.workspace import Workspace
from nearsay.corpus.block import Block
from nearsay.text.bags import token_lists
from nearsay.text.batch import whole
from nearsay.text.characters import fold_character
from nearsay.text.settings import TextSettings
from nearsay.text.stream import tokenize

WORDS = TextSettings("words")


def words(text, **settings):
    return token_lists([text], TextSettings(**{"tokenizer": "words"} | settings), Workspace())[0]


def marked(text, shape="file"):
    batch = whole([tokenize(Block(text.encode(), shape, ((0, "test"),)), WORDS)], WORDS, Workspace())
    names = batch.words.to_list()
    return " ".join(
        names[word] + ["", "|", "¶", "§"][end] for word, end in zip(batch.ids, batch.breaks, strict=True)
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don’t, DON'T! 'Quoted'", "don't don't quoted"),
        ("The king’s well-known B-52s", "the king 's well known b 52s"),
        ("हिन्दी भाषा। كَتَبَ الوَلَدُ", "हिन्दी भाषा كَتَبَ الوَلَدُ"),
        ("ΟΔΟΣ Straße ЁЖИК", "οδος straße ёжик"),
        ("ﬁne ＷＩＤＥ co\u00adop\ufeff Acme™ a\u00a0b", "fine wide coop acme a b"),
        ("_very_ user_id می\u200cخواهم", "very user_id می\u200cخواهم"),
        ("\x1b[1;31mError\x1b[0m: disk\x1b[K", "error disk"),
        ("☕️ 😀 ...", ""),
    ],
)
def test_words(text, expected):
    assert words(text) == expected.split()


def test_settings():
    assert words("Éa Ab", lowercase=False) == ["Éa", "Ab"]
    assert words("C++ A.b\tÉ", tokenizer="spaces") == ["C++", "A.b", "É"]
    assert words("我爱GPU和でんわ", tokenizer="characters") == ["我", "爱", "gpu", "和", "で", "ん", "わ"]
    assert words("The mice were running", lemmatize="en") == ["the", "mouse", "be", "run"]


def test_the_kernel_equals_a_regular_expression():
    def plain(text):
        folded = "".join(map(fold_character, text))
        kinds = "".join(
            "j" if c in "'_\u200c\u200d" else unicodedata.category(c)[0].replace("N", "L") for c in folded
        )
        found = [folded[slice(*match.span())] for match in re.finditer("L(?:[LM]|j(?=L))*", kinds)]
        parts = [part for each in found for part in re.split(r"(?<=.)(?='[sS]$)", each)]
        return [unicodedata.normalize("NFC", part).lower() for part in parts]

    rng, alphabet = random.Random(0), "aAsSZ9'’_ .\n-é\u0301ßİΣ我ｶﾞ½ﷺ\u200d\u00ad😀한ᄒ\u1161\0"
    samples = ["".join(rng.choices(alphabet, k=rng.randrange(30))) for _ in range(3000)]
    assert token_lists(samples, WORDS, Workspace()) == [plain(sample) for sample in samples]


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
def test_normal_forms_agree(form):
    text = "Crème brûlée ǆ 한국어 ｶﾞｷﾞ ạ̈ ≠ Å x² क़लम"
    assert words(unicodedata.normalize(form, text)) == words(text)


def test_boundaries():
    text = 'Dr J. Smith paid 3.50 "today." Why?\r\nNext line\n \nNew text。End'
    assert marked(text) == "dr j smith paid 3 50 today| why¶ next line§ new text| end§"
    assert marked("one\ntwo.\nthree\n\nfour", "wrapped") == "one two| three¶ four§"
    assert marked("one\n\ntwo", "records") == "one¶ two§"


def test_given_tokens_stay_as_given():
    tokens = ["New York", "C++", "É", "e\u0301", "a\nb", "7", 7]
    assert set(nearsay.train([tokens], min_count=1).vectors) == set(tokens)


def test_a_giant_line_loses_nothing_and_reads_alike_from_anywhere(tmp_path, spilled):
    line = " ".join(f"w{i % 997}é" + "." * (i % 13 == 0) for i in range(400_000))
    (tmp_path / "line.txt").write_text("start\n" + line, encoding="utf-8")
    from_file = nearsay.train(tmp_path / "line.txt", "ri")
    assert from_file.tokens == 400_001
    assert from_file.part.ledger.lengths.max() == 256
    assert from_file.fingerprint == nearsay.train([line, "start"], "ri").fingerprint


def test_a_token_past_the_limit_is_refused():
    with pytest.raises(nearsay.InputError, match="limit of 65,536 bytes"):
        nearsay.train(["some words " + "x" * 70_000])


@pytest.mark.parametrize(("base", "context"), [("a", "window"), ("東", "window"), ("a", "basket")])
def test_a_pile_of_marks_is_refused_without_being_sorted(base, context, monkeypatch):
    """Normalising a million marks would take ten minutes."""
    vectors, pile = nearsay.train(["a 東"], min_count=1, dim=2).vectors, base + "\u0301\u0323" * 17_000
    sizes, normalize = [0], unicodedata.normalize
    monkeypatch.setattr(
        unicodedata, "normalize", lambda form, text: sizes.append(len(text)) or normalize(form, text)
    )
    with pytest.raises(nearsay.InputError, match="limit of 65,536 bytes"):
        nearsay.train([["b", pile] if context == "basket" else pile], context=context)
    with pytest.raises(KeyError) as error:
        vectors.most_similar(pile)
    assert len(str(error.value)) < 500
    assert max(sizes) < 1000


def test_text_without_spaces_is_refused_until_told_how():
    text = ["今天天气很好我们去公园散步。明天可能会下雨所以要带伞。"] * 9
    with pytest.raises(nearsay.InputError, match="--tokenizer terms"):
        nearsay.train(text, tokenizer="words")
    assert "雨" in nearsay.train(text, tokenizer="characters").vectors
    assert "今天" in nearsay.train(text, tokenizer=lambda line: re.findall("..", line)).vectors
    assert "公园" in nearsay.train(["今天 天气 很 好 我们 去 公园 散步"] * 9, tokenizer="words").vectors


def test_a_custom_tokenizer_must_come_back(tmp_path):
    nearsay.train(["a b c"] * 5, tokenizer=str.split).save(tmp_path / "m")
    with pytest.raises(nearsay.SettingError, match="tokenizer="):
        nearsay.load(tmp_path / "m").update(["d e"])
    assert nearsay.load(tmp_path / "m", tokenizer=str.split).update(["d e"]).tokens == 2


def test_phrases_take_the_longest_match_inside_a_sentence():
    text = ["In New York City, new. York is new York's new yorker"]
    model = nearsay.train(text, phrases=["New York", "new york city"], min_count=1)
    assert sorted(model.vectors) == ["'s", "in", "is", "new", "new_york", "new_york_city", "york", "yorker"]
    assert "New York" in model.vectors


@pytest.mark.parametrize("tokenizer", ["terms", "words", "spaces"])
def test_where_blocks_end_changes_nothing(tokenizer, monkeypatch):
    rng = random.Random(1)
    parts = ["<a/b-c>", "/m/x", " ", " ", " ", " ", "\n", "\r\n", "\n\n", ".", "it's", ")", "é", "! "]
    text = "".join(rng.choice(parts) + " " * (i % 3 == 0) for i in range(5000))
    expected = nearsay.train([text], tokenizer=tokenizer).fingerprint
    monkeypatch.setattr("nearsay.corpus.pieces._STEP", 60)
    monkeypatch.setattr("nearsay.corpus.source.BLOCK_BYTES", 1)
    assert nearsay.train([text], tokenizer=tokenizer).fingerprint == expected


def test_a_phrase_may_hold_a_possessive():
    text = [f"w{i} Alzheimer’s disease x{i}" for i in range(20)]
    [phrase] = nearsay.find_phrases(text)
    assert phrase.text == "alzheimer's disease"
    assert "Alzheimer's disease" in nearsay.train(text, phrases=[phrase.text]).vectors


def test_a_query_is_read_as_the_text_is_but_never_loses_its_outer_signs():
    queries = {
        "King": "king",
        "Ｃafe\u0301": "café",
        "Alzheimer’s disease": "alzheimer_'s_disease",
        "C++": "C++",
    }
    assert {query: WORDS.normalize(query) for query in queries} == queries
