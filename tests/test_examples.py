"""The examples, and the Python in the README and the docs, run as written."""

import json
import re
import runpy
import sys
from pathlib import Path

import pytest
from helpers import TOPIC_OF, WORDS, documents, write

ROOT = Path(__file__).parent.parent
pytestmark = pytest.mark.filterwarnings("ignore:.*repeat .* already in the model")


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
    (tmp_path / "news.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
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
    lines = [
        f"{order},{word},A {word},1\n"
        for order, text in enumerate(texts)
        for word in re.findall(r"\w+", text)
        if word in TOPIC_OF
    ]
    (tmp_path / "shop.csv").write_text("InvoiceNo,StockCode,Description,Quantity\n" + "".join(lines), "utf-8")
    shown = run("baskets.py", "shop.csv", *WORDS[2][:2])
    assert [TOPIC_OF[item] for item in re.findall(r"(?m)^ .* A (\w+)$", shown)] == [2] * 5


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_pages_run_and_their_links_lead_somewhere(page, texts, tmp_path, monkeypatch):
    story = [
        "The king and the queen met a man and a woman in New York.",
        "Martin Luther King drank coffee and tea.",
    ]
    for name, some in (("corpus.txt", texts[:300]), ("more.txt", texts[300:])):
        write(tmp_path / name, some + story * 12)
    monkeypatch.chdir(tmp_path)
    text = page.read_text("utf-8")
    exec("\n".join(re.findall(r"(?s)```python\n(.*?)```", text)), {})
    assert all((page.parent / link).exists() for link in re.findall(r"\]\((?!http|#)([^)#]+)", text))
