"""Search: quality and time beside bm25s and all-MiniLM-L6-v2, and the cost of 100,000 documents."""

import json
import lzma
import statistics
import time
import warnings
from collections import defaultdict
from itertools import islice

import bm25s
import numpy as np
import Stemmer
from common import NEARSAY, Bench, header, mib, row, seconds
from measure import measure

import nearsay

COLLECTIONS = ("cranfield", "cisi", "scifact")


def collection(bench, name):
    """The documents and the judged queries, each by id, and the judgements."""
    folder, judged = bench.data / "retrieval" / name, defaultdict(dict)
    for line in (folder / "qrels.tsv").read_text().splitlines()[1:]:
        query, document, grade = line.split()
        if int(grade) > 0:
            judged[query][document] = int(grade)
    with lzma.open(folder / "corpus.jsonl.xz") as file:
        documents = {each["_id"]: f"{each['title']}\n{each['text']}" for each in map(json.loads, file)}
    queries = map(json.loads, (folder / "queries.jsonl").read_text().splitlines())
    return documents, {each["_id"]: each["text"] for each in queries if each["_id"] in judged}, judged


def ndcg(found, grades):
    def gain(values):
        return sum(value / np.log2(rank + 2) for rank, value in enumerate(values[:10]))

    return gain([grades.get(id, 0) for id in found]) / gain(sorted(grades.values(), reverse=True))


def with_nearsay(documents):
    index = nearsay.index(documents)
    index.search("the")  # The vectors are read out at the first search.
    return lambda query: [id for id, _ in index.search(query)]


def with_bm25s(documents):
    ids, ranker, stemmer = list(documents), bm25s.BM25(), Stemmer.Stemmer("english")

    def tokens(texts):
        return bm25s.tokenize(texts, stopwords="en", stemmer=stemmer, show_progress=False)

    ranker.index(tokens(list(documents.values())), show_progress=False)
    return lambda query: [ids[i] for i in ranker.retrieve(tokens([query]), show_progress=False)[0][0]]


def with_minilm(documents, folder):
    from minilm import MiniLM

    ids, model = list(documents), MiniLM()
    matrix = model.cached(list(documents.values()), folder)
    return lambda query: [ids[i] for i in np.argsort(-(matrix @ model.embed([query])[0]))[:10]]


def quality(bench):
    """nDCG@10."""
    header("", *COLLECTIONS, "mean")
    makers = {"nearsay": with_nearsay, "bm25s": with_bm25s, "MiniLM": lambda d: with_minilm(d, bench.work)}
    for name in bench.args.systems:
        scores = []
        for documents, queries, judged in (collection(bench, each) for each in COLLECTIONS):
            search = makers[name](documents)
            scores.append(np.mean([ndcg(search(text), judged[id]) for id, text in queries.items()]))
        row(name, *(f"{score:.3f}" for score in (*scores, np.mean(scores))))


def median_ms(search, queries):
    return 1000 * statistics.median(seconds(lambda query=query: search(query)) for query in queries)


def speed(bench):
    """Seconds to index, and ms a query. MiniLM's seconds are scaled up from 100 of the documents."""
    from minilm import MiniLM

    header(
        "", "command", "nearsay", "bm25s", "MiniLM", "MiniLM / nearsay", "query: nearsay", "bm25s", "MiniLM"
    )
    model = MiniLM()
    for name in COLLECTIONS:
        documents, queries, _ = collection(bench, name)
        source = bench.data / "retrieval" / name / "corpus.jsonl.xz"
        command = measure(NEARSAY, "index", source, "-o", bench.work / f"{name}.index", repeat=3)["seconds"]
        searches = [with_nearsay(documents), with_bm25s(documents), with_minilm(documents, bench.work)]
        ours, theirs = (
            seconds(lambda make=make, d=documents: make(d), 3) for make in (with_nearsay, with_bm25s)
        )
        sample = list(documents.values())[:: len(documents) // 100]
        neural = seconds(lambda sample=sample: model.embed(sample)) * len(documents) / len(sample)
        times = [median_ms(search, list(queries.values())[:50]) for search in searches]
        row(name, command, ours, theirs, neural, neural / ours, *times)


def scale(bench):
    """100,000 paragraphs of Wikipedia, each of at least 300 characters. Queries are ten words from one."""

    def records():
        with bench.corpus("wiki-1").open(encoding="utf-8") as file:
            for id, text in enumerate(islice((line for line in file if len(line) >= 300), 100_000)):
                yield json.dumps({"id": id, "text": text}) + "\n"

    source, path = bench.made("paragraphs.jsonl", records), bench.work / "paragraphs.index"
    texts = [json.loads(line)["text"] for line in source.read_text().splitlines()]
    queries = [" ".join(text.split()[20:30]) for text in texts[::500]]
    made = measure(NEARSAY, "index", source, "-o", path)
    asked = measure(NEARSAY, "search", path, queries[0], repeat=3)
    index, times = nearsay.load(path), []
    for query in queries[:1] + queries:
        start = time.perf_counter()
        index.hits(query)
        times.append(1000 * (time.perf_counter() - start))
    disk = sum(file.stat().st_size for file in path.rglob("*")) / 1e6
    header(
        "Documents", "Text MB", "Index, s", "Peak MiB", "Disk MB", "Search, s", "Query, ms", "95% under, ms"
    )
    sizes = f"{len(texts):,}", source.stat().st_size / 1e6
    row(*sizes, made["seconds"], mib(made), disk, asked["seconds"], *np.percentile(times[1:], [50, 95]))


if __name__ == "__main__":
    warnings.simplefilter("ignore", nearsay.NearsayWarning)  # Cranfield has two empty documents.
    names = ["nearsay", "bm25s", "MiniLM"]
    Bench(__doc__, (quality, speed, scale), systems={"nargs": "+", "choices": names, "default": names}).run()
