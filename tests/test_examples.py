"""The examples, and the Python and the ``nearsay`` commands in the README and the docs, run as written."""

import bz2
import json
import re
import runpy
import shlex
import shutil
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from helpers import TOPIC_OF, WORDS, documents, write

import nearsay

ROOT = Path(__file__).parent.parent
PAGES = {page: page.read_text("utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
pytestmark = pytest.mark.filterwarnings("ignore:.*repeat .* already in the model")


def records(texts, first=0):
    return "".join(
        json.dumps({"id": f"id-{id}", "title": text[:20], "text": text, "body": text}) + "\n"
        for id, text in enumerate(texts, first)
    )


def orders(baskets):
    rows = (f"{order},{item},A {item},1\n" for order, basket in enumerate(baskets) for item in basket)
    return "InvoiceNo,StockCode,Description,Quantity\n" + "".join(rows)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name))
        return capsys.readouterr().out

    return run


def test_from_gensim(run, corpus):
    assert "(100,) True" in run("from_gensim.py", corpus, WORDS[0][0])


def test_search_synonyms(run, texts, tmp_path):
    (tmp_path / "news.jsonl").write_text(records(texts))
    assert "afresh: True" in run("search_synonyms.py", "news.jsonl")
    assert ", " in (tmp_path / "synonyms.txt").read_text("utf-8")


def test_compare_corpora(run, corpus, tmp_path):
    moved = [
        text.replace(WORDS[0][1], "").replace(WORDS[1][1], WORDS[0][1])
        for text in map(str.lower, documents(600, 1))
    ]
    assert run("compare_corpora.py", corpus, write(tmp_path / "new.txt", moved)).startswith(WORDS[0][1])
    assert (tmp_path / "drift.html").exists()


def test_baskets(run, texts, tmp_path):
    baskets = ([word for word in re.findall(r"\w+", text) if word in TOPIC_OF] for text in texts)
    notes = "".join(f"0,{word},damaged,-1\n" for word in WORDS[2])
    (tmp_path / "shop.csv").write_text(orders(baskets) + notes, "utf-8")
    shown = run("baskets.py", "shop.csv", *WORDS[2][:2])
    assert [TOPIC_OF[item] for item in re.findall(r"(?m)^ .* A (\w+)$", shown)] == [2] * 5


def blocks(text):
    """Each fenced block's language and code."""
    return re.findall(r"(?ms)^ *```(\w*)\n(.*?)^ *```", text)


def commands(text):
    """The arguments of each ``nearsay`` command. Other lines are output, or install and start other programs."""
    code = "".join(code for language, code in blocks(text) if language != "python")
    found = re.findall(r"(?m)(?:^ *(?:\$ )?|&& )(?:\S+/)?nearsay ([a-z-].*)", code.replace("\\\n", " "))
    return [shlex.split(re.split(r" (?:&&|[|>]) ", line)[0], comments=True) for line in found]


@pytest.fixture(scope="module")
def desk(tmp_path_factory, texts):
    """A folder with the files that the pages take their reader to have. Its text has every word that they ask for."""
    folder = tmp_path_factory.mktemp("desk")
    typed = [each for text in PAGES.values() for each in commands(text)]
    asked = [each for command in typed for each in command[1:] if re.fullmatch(r"\w[\w ]*", each)]
    story = [
        "The king and the queen met a man and a woman in New York.",
        "Martin Luther King drank coffee and tea.",
        " ".join(dict.fromkeys(asked)),
    ]
    early, late = (
        some + [f"{line} {i}" for i in range(12) for line in story] for some in (texts[:200], texts[200:400])
    )
    dump = "".join(f"<page><ns>0</ns><revision><text>{text}</text></revision></page>" for text in early)
    files = {
        "names.txt": "Luther\n",
        "top-queries.txt": "coffee\nking queen\n",
        "questions-words.txt": ": family\nman king woman queen\n",
        "men.txt": "king queen 9\nking tea 2\n",
        "toefl.txt": "tea | coffee king | coffee\n",
        "europarl.de": "das Haus\ndas Buch\nein Buch\n" * 5,
        "europarl.en": "the house\nthe book\na book\n" * 5,
        "orders.csv": orders([["22423", "22699", "22697"], ["22423", "85123A"]] * 5),
        "new-orders.csv": orders([["22699", "85123A"]]),
        "articles.jsonl": records(early),
        "posts.jsonl": records(early),
        "queries.jsonl": records(story),
        "old.jsonl": records(early[20:30], 20),
        "new.jsonl": records(late[:10], 1000),
    }
    for name, content in files.items():
        (folder / name).write_text(content, "utf-8")
    (folder / "enwiki-latest-pages-articles.xml.bz2").write_bytes(
        bz2.compress(f"<mediawiki>{dump}</mediawiki>".encode())
    )
    for name, some in {"corpus.txt": early, "more.txt": late, "withdrawn.txt": early[:3]}.items():
        write(folder / name, some)
    nearsay.train(early, dim=32).save(folder / "corpus.nearsay")
    nearsay.index({f"more-{id}": text for id, text in enumerate(late)}).save(folder / "more-articles")
    return folder


@pytest.fixture
def local_cluster():
    distributed = pytest.importorskip("distributed")
    place = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp", **place) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def at_desk(desk, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(desk, tmp_path / "desk"))


def supply(name, is_output=False):
    """Any other text, folder of text or model that an example reads."""
    assert not re.match(r"[/~]|\.\.|.*://", name), "An example must stay in its folder."
    if is_output or Path(name).exists():
        return
    if name.endswith(".nearsay"):
        shutil.copytree("corpus.nearsay", name)
    elif name.endswith("/"):
        Path(name).mkdir()
        shutil.copy("more.txt", name)
    elif name.endswith((".txt", ".jsonl")):
        shutil.copy("corpus.txt" if name.endswith(".txt") else "articles.jsonl", name)


@each_page
@pytest.mark.usefixtures("at_desk")
def test_the_python_of_a_page_runs_in_order(page):
    code = "\n".join(code for language, code in blocks(PAGES[page]) if language == "python")
    for name in re.findall(r'\b(?:train|index|update|load|load_vectors|edit)\("([^"]+)"', code):
        supply(name)
    exec(code, {})


@each_page
@pytest.mark.usefixtures("at_desk")
def test_the_commands_of_a_page_run_in_order(page, cli, request):
    for command in commands(PAGES[page]):
        for place, (before, name) in enumerate(pairwise(command), 1):
            if before == "--cluster":
                command[place] = request.getfixturevalue("local_cluster")
            else:
                supply(name, is_output=before == "-o" or (command[0], place) == ("export", 2))
        cli(*command)


def test_commands_are_found_however_they_are_shown():
    code = "$ nearsay info a  # Why.\nnearsay 0.1\ncd . && bin/nearsay demo\nnearsay fill \\\n a 'b ?' | head"
    assert commands(f"```\n{code}\n```") == [["info", "a"], ["demo"], ["fill", "a", "b ?"]]


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                path
            )
