import random
import re
import unicodedata

import pytest
from helpers import METHODS, python

import nearsay
from nearsay.base.workspace import Workspace
from nearsay.text.bags import token_lists
from nearsay.text.characters import COMPOSES, fold_character, traits_of
from nearsay.text.query import written
from nearsay.text.settings import TextSettings
from nearsay.text.terms import ATTACHED, ELIDED

TERMS = TextSettings()


def terms(*texts, **settings):
    return token_lists(texts, TextSettings(**settings), Workspace(1))


SAMPLES = {
    "C++, C# and C; c/c++ g++11 a+b Na+ issue#3": "c++ c# and c c c++ g++ 11 a b na+ issue 3",
    "AT&T's R&D & more": "at&t 's r&d more",
    "The U.S. Ph.D., e.g. v1.2.3, 3.1. Node.js ASP.NET": "the u.s. ph.d. e.g. v1.2.3 3.1 node.js asp.net",
    "It ended.Then J.Smith left.I see fig.3": "it ended then j smith left i see fig 3",
    "COVID‑19 e-mail B-52s α-helix": "covid-19 e-mail b-52s α-helix",
    "well-known mid-1990s 8-bit once-in-a-while A-Z": "well known mid 1990s 8 bit once in a while a z",
    "don’t o'clock I'm ma'am c'mon Dell's C++'s 'quoted'": "don't o'clock i'm ma'am c'mon dell 's c++ 's quoted",
    "👨‍👩‍👧👍🏽🇩🇪🇫🇷 good❤️❤day ©": "👨‍👩‍👧 👍🏽 🇩🇪 🇫🇷 good ❤ ❤ day",
    "caf&eacute;&nbsp;AT&amp;T &amp;quot;hi&#x21; &#128512; cut&copy &bogus;": "café at&t hi 😀 cut&copy bogus",
    "@bob me@home awww.so http the www": "bob me home awww.so http the www",
    "Aujourd'hui, jusqu’à l'Été, qu'a-t-il ?": "aujourd'hui jusqu' à l' été qu' a t il",
    "Dell'Italia un'amica c'è nell'800 l'FBI": "dell' italia un' amica c' è nell' 800 l' fbi",
    "L'home d'aquí porta'l anar-se'n coŀlecció": "l' home d' aquí porta 'l anar se 'n col·lecció",
    "Straße, z.B. am 3.10.1990 E-Mails": "straße z.b. am 3.10.1990 e-mails",
    "İstanbul ISTANBUL I\u0307stanbul'da ılık": "istanbul istanbul istanbul'da ılık",
    "ΟΔΟΣ ЁЖИК, т.е. हिन्दी भाषा।": "οδος ёжик т.е. हिन्दी भाषा",
    "الْعَرَبِيَّةُ العربيـــة أَحْمَد": "العربية العربية أحمد",
    'שָׁלוֹם צה״ל בֵּית־סֵפֶר ה"ארץ"': 'שלום צה"ל בית ספר ה ארץ',
    "서울(首都)은 9.7백만 명이다.인구": "서울 首都 은 9.7백만 명이다 인구",
    "学生在北京用Python学习，中文。": "学生 在 北京 用 python 学习 中文",
    "ｺｰﾋｰは人々に人気です！": "コーヒー は 人々 に 人気 です",
    "ฉันดื่มน้ำทุกวัน": "ฉัน ดื่ม น้ำ ทุก วัน",
    "\x1b[1;31mError\x1b[0m: user_id _very_": "error user_id very",
}


@pytest.mark.parametrize("text", SAMPLES)
def test_samples_in_each_normal_form_and_as_queries(text):
    expected = SAMPLES[text].split()
    forms = [unicodedata.normalize(form, text) for form in ("NFC", "NFD", "NFKC", "NFKD")]
    assert terms(text, *forms) == [expected] * 5
    assert TERMS.normalize(text) == "_".join(expected)


# The rules of docs/tokens.md, for texts in the letters of PARTS.
SMALL, CAPITAL = "[a-zéßж]", "[A-ZÉЖİΣ]"
CASED, LETTER = f"(?:{SMALL}|{CAPITAL})", r"[^\W_]"
ENDING = rf"(?i:'s|(?<=[ae])'(?:{'|'.join(ATTACHED)}))(?!{LETTER})"
ARTICLE = rf"(?ai:{'|'.join(ELIDED)})(?!{ENDING})(?:'(?=[\daeiouyhAEIOUYHéÉİ])|(?<=[lL])'(?={LETTER}))"
JOINT = "|".join(
    [
        rf"(?!{ENDING})['_](?={LETTER})",
        rf"(?<={CASED})&(?={CASED})",
        r"(?<=[lL])·(?=[lL])",
        r"(?<=\d)\.(?=\d)",
        rf"(?<={CASED}|\d)\.(?={SMALL})",
        rf"(?<={CASED}|\d)(?<!{LETTER}{LETTER}{SMALL})\.(?={CAPITAL}(?!{SMALL}))",
        rf"(?<={CASED})-(?=\d{{1,3}}(?!\d))",
    ]
)
WORD = rf"(?:(?<!-){CASED}-(?={CASED}{CASED}))?{LETTER}+(?:(?:{JOINT}){LETTER}+)*"
EMOJI = "[😀👍]🏽*(?:\u200d[😀👍]🏽*)*|[🇩🇪]{1,2}"
TOKEN = re.compile(f"{ARTICLE}|(?P<word>{WORD})|{ENDING}|{EMOJI}")
PARTS = [
    *"aaellSstdUAéÉßжЖİΣ한77 '''’...--_&+#·,😀👍🏽🇩🇪\u00ad",
    "qu",
    "dell",
    "ns",
    "1990",
    "++",
    "😀\u200d👍",
]


def plain(text):
    text, found, at = "".join(fold_character(each, terms=True) for each in text), [], 0
    while match := TOKEN.search(text, at):
        token, rest = match[0], text[match.end() :]
        if match["word"] and re.search(f"{CASED}$", token):
            suffixes = [r"\+\+(?!\+)", rf"\+(?!\+|{LETTER})"]
            if len(token) == 1:
                suffixes.append(f"#(?!#|{LETTER})")
            if re.fullmatch(rf"(?:{LETTER}?{CASED}\.)+{CASED}", token):
                suffixes.append(r"\.")
            if suffix := re.match("|".join(suffixes), rest):
                token += suffix[0]
        found.append(token.lower().replace("i\u0307", "i"))
        at = match.start() + len(token)
    return found


def samples(parts, count, seed):
    rng = random.Random(seed)
    return ["".join(rng.choices(parts, k=rng.randrange(16))) for _ in range(count)]


def test_the_kernel_equals_a_plain_statement_of_the_rules():
    texts = samples(PARTS, 20_000, 0)
    texts += [" ".join(texts[at : at + 50]) for at in range(0, 5000, 50)]
    for text, found in zip(texts, terms(*texts), strict=True):
        assert found == plain(text), text


def test_neither_the_normal_form_nor_the_way_in_changes_a_token():
    parts = [*PARTS, *"\u0301\u0323\u0307\u064e我ｶﾞ\u0e33ก\0@/ﷺ", "www.", "://", ".com", "&eacute;"]
    texts = [unicodedata.normalize("NFC", text) for text in samples(parts, 4000, 1)]
    found = terms(*texts)
    assert terms(*(unicodedata.normalize("NFD", text) for text in texts)) == found
    assert [TERMS.read(text)[0] for text in texts] == found


def test_a_link_or_an_address_is_read_as_a_punctuation_mark():
    links = [
        "https://example.org/a?b=1&amp;c=2,3#d", "HTTP://x.io/wiki/Café_(é)", "git+ssh://me@host:22/x.git",
        "www.my-site.co.uk/a", "docs.github.com/a/b", "ana@example.org", "mailto:josé.o-k+x@mail.ex-ample.de",
    ]  # fmt: skip
    rng, texts, expected = random.Random(2), [], []
    for before, after in zip(samples(PARTS, 2000, 3), samples(PARTS, 2000, 4), strict=True):
        opening, closing = rng.choice(
            [(" ", " "), ("(", ")"), ("<", ">"), (" ", ". "), ('"', '"'), ("见", "，我")]
        )
        texts.append(before + opening + rng.choice(links) + closing + after)
        expected.append(before + opening + "|" + closing + after)
    assert terms(*texts) == terms(*expected)


def test_sentences_end_after_a_link_and_without_spaces_but_not_after_an_abbreviation():
    words, breaks = TERMS.read("U.S. army. See http://a.b/c. 北京！学生，中文")
    assert [word for word, end in zip(words, breaks, strict=True) if end & 3] == ["army", "see", "北京"]


def test_the_kernels_finish_each_letter_as_python_does():
    letters = [chr(code) for code in range(0x2200) if chr(code).isalpha()]
    texts = [f"é{letter}{after}" for letter in letters for after in ("", "\u0301")]
    for settings in (TERMS, TextSettings("words"), TextSettings(lowercase=False)):
        text = " ".join(texts)
        assert token_lists([text], settings, Workspace(1)) == [settings.read(text)[0]]


def test_every_character_that_composes_with_the_one_before_is_known():
    pairs = (unicodedata.decomposition(chr(code)).split() for code in range(0x20000))
    seconds = {chr(int(pair[1], 16)) for pair in pairs if len(pair) == 2 and pair[0][0] != "<"}
    assert {traits_of(character) for character in seconds | {"\u1161", "\u11a8"}} == {COMPOSES}


def test_icu_is_loaded_only_for_text_that_needs_it_and_splits_alike_from_the_start():
    code = "import sys; from nearsay.text.settings import TextSettings; read = TextSettings().read; "
    code += "read('한국어 é'); print('icu4py' in sys.modules, ascii(read('ーーあの ーン')[0]))"
    assert python(code).stdout == f"False {TERMS.read('ーーあの ーン')[0]!a}\n"


def test_a_model_refuses_another_icu_only_if_icu_split_both_texts(tmp_path, monkeypatch):
    nearsay.train(["学生在北京学习"], min_count=1).save(tmp_path / "m")
    others = [nearsay.train([text], min_count=1) for text in ("plain words", ["学生", "北京"])]
    monkeypatch.setattr("nearsay.text.stream.icu_version", lambda: "1.0")
    model = nearsay.load(tmp_path / "m")
    with pytest.raises(nearsay.SettingError, match=r"ICU \d+.*ICU 1\.0"):
        model.update(["学习中文"])
    assert model.update(["more words"]).tokens == 2
    assert [each.update(["学习中文"]).tokens for each in others] == [2, 2]


def test_queries_find_terms():
    vectors = nearsay.train(["C++ and C# in the U.S. İzmir café 🙂 שלום"], min_count=1).vectors
    keys = [
        vectors.index_to_key[vectors.get_index(key)]
        for key in ("C++", "(U.S.)", "İZMİR", "caf&eacute;", "שָׁלוֹם")
    ]
    assert keys == ["c++", "u.s.", "izmir", "café", "שלום"]
    assert not any(key in vectors for key in ("c", "...", "", "a@b.org", "\ud800"))


def test_written_words_are_read_back():
    words = ["l'", "homme", "u.s.", "'s", "c++", "porta", "'l"]
    assert TERMS.read(written(words))[0] == words


GOLDEN = {"ri-position": "f443032cd23a30595d4ea45916a9f1ae", "dvrs": "676330d738a9ed9444998d687436e2d5"}


@pytest.mark.parametrize("name", GOLDEN)
def test_golden_fingerprints(name):
    """A change to one of these breaks updates of saved models. ICU's words may change, so it has no part."""
    text = [sample for sample in SAMPLES if not re.search("[\u0e00-\u0eff\u3040-\u9fff]", sample)]
    assert nearsay.train(text, min_count=1, **METHODS[name]).fingerprint == GOLDEN[name]
