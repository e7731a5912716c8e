import random
from threading import Barrier

import numpy as np
import pytest

import nearsay
from nearsay.base.workspace import Workspace
from nearsay.corpus.block import END_DOCUMENT, Block
from nearsay.corpus.cuts import last_cut
from nearsay.text import characters
from nearsay.text.batch import MAX_PARAGRAPH, batches, whole
from nearsay.text.custom import apply_tokenizer, whole_paragraphs
from nearsay.text.settings import TOKENIZERS, TextSettings
from nearsay.text.stream import token_stream
from nearsay.text.tokens import DOCUMENT, PARAGRAPH

WORK = Workspace(1)
SPACES = [" ", " ", "\t", "\n", "\n", "\r\n", "\n\n"]
SOLID = [
    *"ab7é.,;!?|()'-+\r\u200b\u00ad\u064e™\u00a0😀\u200d。，", "it's", "U.S.", "l'a", "C++", "北京大学", "\x1b[1;3m",
]  # fmt: skip
MARKUP = ["&nbsp;", "&amp;lt;", "&#10;", "http://a.b/c,d", "www.a.b", "a@b.c"]


def blocks(datas, shape="file"):
    return [Block(data, shape, ((0, "test"),)) for data in datas]


def listed(batch):
    words = batch.words.to_list()
    return [(words[word], end) for word, end in zip(batch.ids.tolist(), batch.breaks.tolist(), strict=True)]


def read(some, settings, **options):
    return listed(whole(token_stream(some, settings, WORK, False, **options), settings, WORK))


def cut_up(parts, seed):
    """A text in pieces, cut wherever ``last_cut`` allows after each few parts."""
    rng, datas, held = random.Random(seed), [], b""
    for _ in range(1000):
        held += "".join(rng.choices(parts, k=rng.randrange(1, 5))).encode()
        if end := last_cut(held):
            datas.append(held[:end])
            held = held[end:]
    return [*datas, held + END_DOCUMENT]


@pytest.mark.parametrize("shape", ["file", "records", "wrapped"])
@pytest.mark.parametrize("tokenizer", TOKENIZERS)
def test_tokens_and_breaks_are_the_same_after_any_white_space(tokenizer, shape):
    rng, settings = random.Random(0), TextSettings(tokenizer)
    datas = [
        ("".join(rng.choices(SOLID + MARKUP, k=rng.choice([0, 1, 1, 4]))) + rng.choice(SPACES)).encode()
        for _ in range(700)
    ]
    for punctuation in (False, True):
        expected = read(blocks([b"".join(datas)], shape), settings, punctuation=punctuation)
        assert read(blocks(datas, shape), settings, punctuation=punctuation) == expected


@pytest.mark.parametrize(
    "parts", [SOLID, SOLID + MARKUP, SOLID + MARKUP + SPACES], ids=["solid", "markup", "all"]
)
@pytest.mark.parametrize("tokenizer", ["terms", "words", "characters"])
def test_tokens_and_breaks_are_the_same_after_any_cut(tokenizer, parts):
    datas, settings = cut_up(parts, 1), TextSettings(tokenizer)
    assert len(datas) > 10
    assert read(blocks(datas), settings) == read(blocks([b"".join(datas)]), settings)


@pytest.mark.parametrize("shape", ["file", "records", "wrapped"])
def test_a_custom_tokenizer_sees_the_same_paragraphs_after_any_cut(shape):
    def paragraphs(datas):
        applied = [
            apply_tokenizer(block, lambda text: [text.strip()])
            for block in whole_paragraphs(blocks(datas, shape))
        ]
        return read(applied, TextSettings("custom"))

    datas = cut_up(SOLID + SPACES * 3, 2)
    assert paragraphs(datas) == paragraphs([b"".join(datas)])


def test_a_line_of_invisible_characters_ends_a_document_at_a_blocks_edge():
    assert read(blocks([b"a\n", "\u200b\nb".encode()]), TextSettings("words")) == [
        ("a", DOCUMENT),
        ("b", DOCUMENT),
    ]


def test_punctuation_is_marked_only_on_request():
    some, settings = blocks([b'a, b "c" well-known J. Doe: d http://x.y e ', b"(f"]), TextSettings()
    assert [word for word, end in read(some, settings, punctuation=True) if end] == [
        "a",
        "b",
        "c",
        "doe",
        "d",
        "e",
        "f",
    ]
    assert [word for word, end in read(some, settings) if end] == ["f"]


@pytest.mark.parametrize(("threads", "memory"), [(1, "1G"), (3, "1G"), (20, "1G"), (3, "1M")])
def test_batches_equal_a_plain_reading(threads, memory):
    rng = random.Random(3)
    # Long words that share their heads, and words that only Python can finish.
    stems = ["w", "Ж", "E\u0301", "É", "ΟΣ", "sixteenbyteslong", "x" * 40]
    lines = [
        [f"{rng.choice(stems)}{rng.randrange(999) or ''}" for _ in range(rng.choice([3, 40, 600]))]
        for _ in range(150)
    ]
    text = "".join(" ".join(line) + " \n" for line in lines).encode().split(b" ")
    some = blocks(b" ".join(text[at : at + 500]) + b" " for at in range(0, len(text), 500))
    settings, work = TextSettings(), Workspace(threads, memory)
    found = list(batches(token_stream(some, settings, work, False), settings, PARAGRAPH, (40, 40), work))
    assert (len(found) > 1) == (memory == "1M")
    assert all(len(set(batch.words.to_list())) == len(batch.words) for batch in found)
    assert all(
        np.array_equal(batch.words.hashes, batch.words.of(batch.words.to_list()).hashes) for batch in found
    )
    assert [(word, end >= PARAGRAPH) for batch in found for word, end in listed(batch)] == [
        (word, place == len(line) or place % MAX_PARAGRAPH == 0)
        for line in lines
        for place, word in enumerate(settings.finish(line), 1)
    ]


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
def test_the_densest_text_loses_nothing(tokenizer):
    assert len(read(blocks([b"a " * 3000]), TextSettings(tokenizer))) == 3000
    assert len(read(blocks([b"a's " * 3000]), TextSettings(tokenizer))) == (
        3000 if tokenizer == "spaces" else 6000
    )


def test_threads_that_start_together_share_one_alphabet(monkeypatch):
    together, make = Barrier(2, timeout=60), characters._new_alphabet
    monkeypatch.setattr(characters, "_alphabets", {})
    monkeypatch.setattr(characters, "_new_alphabet", lambda name: (together.wait(), make(name))[1])
    first, second = Workspace(2).run(characters.alphabet, ["terms", "terms"])
    assert first is second


@pytest.mark.parametrize("sign", [",", "/", "\u3000"])
def test_a_giant_line_with_no_spaces_loses_nothing(sign):
    line = sign.join(f"w{i:099}" for i in range(500)) + sign
    assert nearsay.train([line * 100], "ri", dim=32).tokens == 50_000
