"""Synonym lists, phrases, drift and the map: their quality, and their memory."""

import json
import lzma
import random
import re
import shutil
import subprocess

import numpy as np
from common import NEARSAY, Bench, header, mib, row
from measure import measure
from wordnet import OPTION, WordNet

import nearsay
from nearsay.base.workspace import Workspace
from nearsay.text.bags import token_lists
from nearsay.text.settings import TextSettings

NO_NETWORK = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


def percent(flags):
    return 100 * float(np.mean(list(flags)))


def newsgroups(bench):
    return bench.made(
        "posts.jsonl", lambda: [lzma.decompress((bench.data / "newsgroups/posts.jsonl.xz").read_bytes())]
    )


def synonyms(bench):
    """The share of the first 200 and the first 1,000 pairs that WordNet calls synonyms, or opposites, in %."""
    wordnet = WordNet(bench.args.wordnet)
    wiki = bench.model("wiki-1")
    header("from", "synonyms", "without inflections", "opposites")
    for name, source in {
        "wiki-1": nearsay.load(wiki),
        "wiki-2": nearsay.load(bench.model("wiki-2")),
        "wiki-1, vectors alone": nearsay.load_vectors(wiki),
        "newsgroups": nearsay.train(newsgroups(bench), wrapped=True),
    }.items():
        pairs = [pair[:2] for pair in nearsay.synonyms(source)[:1000]]
        tests = (
            wordnet.are_synonyms,
            lambda *pair: wordnet.are_synonyms(*pair, inflected=False),
            wordnet.are_opposites,
        )
        flags = [[test(*pair) for pair in pairs] for test in tests]
        row(name, *(f"{percent(each[:200]):.1f} and {percent(each):.1f}" for each in flags))


def gensim_phrases(texts):
    """gensim's lists, from the same tokens, with its English connector words and our ``min_count``."""
    from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases

    lines = token_lists(texts, TextSettings(), Workspace())
    model = Phrases(lines, min_count=10, delimiter=" ", connector_words=ENGLISH_CONNECTOR_WORDS)
    npmi = Phrases(
        min_count=10, delimiter=" ", connector_words=ENGLISH_CONNECTOR_WORDS, scoring="npmi", threshold=0.5
    )
    npmi.vocab, npmi.corpus_word_count = model.vocab, model.corpus_word_count
    for scores in (model.export_phrases(), npmi.export_phrases()):
        yield sorted(scores, key=scores.get, reverse=True)
        yield sorted(scores, key=model.vocab.get, reverse=True)


def phrases(bench):
    """The share of the first 1,000 phrases that WordNet lists, in %."""
    wordnet = WordNet(bench.args.wordnet)
    posts = [json.loads(line)["text"] for line in newsgroups(bench).open()]
    header("text", "nearsay", "gensim, by score", "by count", "gensim's NPMI, by score", "by count")
    for name, found, texts in (
        ("wiki-1", nearsay.find_phrases(bench.corpus("wiki-1")), bench.corpus("wiki-1").open()),
        ("wiki-2", nearsay.find_phrases(bench.corpus("wiki-2")), bench.corpus("wiki-2").open()),
        ("newsgroups", nearsay.find_phrases(posts, wrapped=True), "\n\n".join(posts).split("\n\n")),
    ):
        lists = [[phrase.text for phrase in found], *gensim_phrases(texts)]
        row(name, *(sum(map(wordnet.lists, each[:1000])) / 10 for each in lists))


def drift(bench):
    """Random halves of wiki-3, before and after swapping in pairs 50 words that occur 50 times or more."""
    header(
        "halves of",
        "words",
        "drift over 0.1",
        "largest drift",
        "swapped in the top 100",
        "their median drift",
    )
    for name, separator in (("articles", "\n\n"), ("paragraphs", "\n")):
        texts = bench.corpus("wiki-3").read_text().lower().split(separator)
        random.Random(0).shuffle(texts)
        old, same = nearsay.train(texts[::2]), nearsay.train(texts[1::2])
        frequent = [
            {word for word, count in zip(each.vectors, each.part.counts, strict=False) if count >= 50}
            for each in (old, same)
        ]
        shared, words = (
            set(old.vectors) & set(same.vectors),
            random.Random(0).sample(sorted(frequent[0] & frequent[1]), 50),
        )
        swaps = dict(zip(words, words[25:] + words[:25], strict=True))
        new = nearsay.train(
            re.sub(r"\w+", lambda match, to=swaps: to.get(match[0], match[0]), text) for text in texts[1::2]
        )
        chance = [shift.drift for shift in nearsay.drift(old, same, topn=2000)]
        found = [shift.drift for shift in nearsay.drift(old, new, topn=100) if shift.word in swaps]
        row(
            name,
            f"{len(shared):,}",
            sum(each > 0.1 for each in chance),
            max(chance),
            len(found),
            float(np.median(found)),
        )


def page(bench):
    """A map of 5,000 words in headless Chromium with no GPU: milliseconds between frames, over 120 frames."""
    from playwright.sync_api import sync_playwright

    nearsay.plot(nearsay.load_vectors(bench.model("wiki-1")), path := bench.work / "map.html", top=5000)
    frames = """async step => {
        const move = eval(step), times = [];
        for (let i = 0; i <= 120; i++) { move(i); times.push(await new Promise(requestAnimationFrame)); }
        return times;
    }"""
    steps = {
        "zooming": "i => zoomBy(i < 80 ? 1.02 : 1 / 1.02)",
        "dragging": "i => moveTo(view.zoom, view.x + (i < 60 ? 5 : -5), view.y)",
    }
    header("window", "while", "median", "95th percentile")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", *NO_NETWORK]
        )
        for width, height in ((1366, 768), (390, 750)):
            tab = browser.new_page(viewport={"width": width, "height": height})
            tab.goto(path.resolve().as_uri())
            for name, step in steps.items():
                row(
                    f"{width} × {height}",
                    name,
                    *np.percentile(np.diff(tab.evaluate(frames, step)), [50, 95]).tolist(),
                )


def limits(bench):
    """Peak MiB of whole commands on two threads, and under the ``--memory`` that each asks for when refused."""
    europarl = [bench.data / f"parallel/europarl.{language}.xz" for language in ("de", "en")]
    header("command", "peak with no limit", "limit", "peak under it")
    for name, inputs in {
        "phrases wiki-1": [bench.corpus("wiki-1")],
        "phrases wiki-all": [bench.corpus("wiki-all")],
        "synonyms wiki-1": [bench.model("wiki-1")],
        "drift wiki-1 wiki-2": [bench.model("wiki-1"), bench.model("wiki-2")],
        "lexicon europarl": europarl,
    }.items():
        command, limit = [NEARSAY, name.split()[0], *inputs, "--threads", "2"], 100
        while stderr := subprocess.run(
            [*command, "--memory", f"{limit}M"], capture_output=True, text=True
        ).stderr:
            if not (needed := re.search(r"needs (\d+)M", stderr)):
                break
            limit = int(needed[1])
        free, held = (mib(measure(*command, *more)) for more in ([], ["--memory", f"{limit}M"]))
        row(f"`{name}`", free, limit, held)


if __name__ == "__main__":
    Bench(__doc__, [synonyms, phrases, drift, page, limits], wordnet=OPTION).run()
