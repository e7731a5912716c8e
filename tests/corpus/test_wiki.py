"""The prose of a MediaWiki dump, and nothing of its markup."""

import random
from xml.sax.saxutils import escape

import pytest

import nearsay
from nearsay.corpus.documents import read_documents
from nearsay.corpus.options import Reading
from nearsay.corpus.summary import Summary
from nearsay.corpus.wikitext import Wiki

WIKI = Wiki(["Datei", "Kategorie", "Категория"])


@pytest.mark.parametrize(
    ("markup", "prose"),
    [
        ("'''Rome''' is a [[city|''town'']] of [[hill]]s, l'une.", "Rome is a town of hills, l'une."),
        ("a{{x|{{y|[[z]]}}|\n{|\n|w\n|}\n|}} b", "a b"),
        ("a<ref name=x/> b<REF>{{c</ref> d<math>}} x<y</math><!-- [[e -- --> f", "a b d f"),
        ("a<ref>never closed<ref>note</ref> b", "anever closed b"),
        ("H<sub>2</sub>O<br />if x<y and y>z", "H2O if x<y and y>z"),
        ("a [[Bild:R.JPG|mini|A [[b|c]] [http://d.org e]]] f [[datei:Old]]g", "a  f g"),
        ("a\n[[категория:Рим]] [[Kategorie: Rom|R]]\n[[分类:城市]]\n[[de:Rom]] [[zh-min-nan:Roma]]", "a"),
        (
            "[[Star Trek: Voyager]]\n[[wikt:word]] [[:fr:Paris|Paris]] [[w:Rome|R]].",
            "Star Trek: Voyager\nword Paris R.",
        ),
        ("__NOTOC__a __БЕЗ_ОГЛАВЛЕНИЯ__ snake_case", "a  snake_case"),
        ("a\n:{| class=x\n| colspan=2 | b\nmore\n{|\n|c\n|}\nstill\n|}\nd", "a\nd"),
        ("{{table start}}\n|-\n! colspan=2 | b\n{{end}}\nc\n{|\n|x\n== Next ==\nd", "c\nNext\nd"),
        ("== History ==\n* one\n#: two\n\n\n; three", "History\none\ntwo\nthree"),
        (
            "See [https://a.org/b?c=d the site], [//e.org f] or http://g.org/h now.",
            "See  the site,  f or  now.",
        ),
        ("[http://a.org talk at [[b|c]]] d", "talk at c d"),
        ("caf&eacute; &amp;&#x20;x&nbsp;y R&D", "café & x\xa0y R&D"),
        ("-{zh-cn:计算机;zh-tw:電腦}-和-{乾}--{H|zh-cn:a}-", "计算机和乾"),
        ("a {{ b [[ c\nd [[e]]", "a {{ b [[ c\nd e"),
    ],
)
def test_markup(markup, prose):
    assert WIKI.prose(markup).strip() == prose


def test_any_markup_gives_whole_characters_and_never_grows():
    marks = "{{ }} [[ ]] [ ] | : :// -{ }- <ref> </ref> < > <!-- --> __ '' {| |} = é 語 a .jpg ; <br>".split()
    chance = random.Random(0)
    for _ in range(3000):
        markup = "".join(chance.choices([*marks, "\n", " "], k=chance.randrange(40)))
        assert len(WIKI.prose(markup)) <= len(markup) + 1


def dump(pages):
    return (
        '<mediawiki xmlns="urn:x"><siteinfo><namespaces><namespace>Talk</namespace></namespaces></siteinfo>'
        + "".join(
            f"<page><title>{title}</title><id>{i}</id><revision><id>9</id><text>old</text></revision>"
            f"<revision><text>{escape(text)}</text></revision></page>"
            for i, (title, text) in enumerate(pages, 1)
        )
    )


def test_a_dump_cut_off_mid_page(tmp_path):
    pages = [
        ("Rome", "A [[city|town]]<ref>x</ref>."),
        ("Talk:Rome", "chatter"),
        ("Roma", "#REDIRECT [[Rome]]"),
    ]
    (tmp_path / "enwik8").write_text(dump([*pages, ("Lost", "never closed")])[:-30])
    with pytest.warns(nearsay.NearsayWarning, match="cut off"):
        model = nearsay.train(tmp_path / "enwik8", min_count=1)
        found = list(read_documents(tmp_path / "enwik8", Reading(), summary=(summary := Summary())))
    assert model.fingerprint == nearsay.train(["Rome\nA town."], min_count=1).fingerprint
    assert [(each.id, each.text) for each in found] == [("1", "Rome\nA town.\n")]
    assert summary.skipped == {"pages other than an article": 1, "redirects": 1, "pages cut off": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (dump([("A", "b")]) + "</page>", "not well-formed"),
        ('<!DOCTYPE m [<!ENTITY a "b">]><mediawiki/>', "entities"),
    ],
)
def test_broken_dumps(tmp_path, content, message):
    (tmp_path / "a.xml").write_text(content)
    with pytest.raises(nearsay.InputError, match=message):
        nearsay.train(tmp_path / "a.xml", format="mediawiki")
