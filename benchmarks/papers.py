"""Tables 1 to 4 of Demski et al. on any corpus, and the paper's other claims."""

import functools

import numpy as np
from common import Bench, header, row, seconds
from gensim.models import Word2Vec

import nearsay
from nearsay.base.workspace import Workspace
from nearsay.text.bags import token_lists
from nearsay.text.settings import TextSettings


def analogies(bench, vectors):
    return nearsay.evaluate_analogies(vectors, bench.questions)


def percent(result):
    return "-" if result["accuracy"] is None else f"{100 * result['accuracy']:.1f}"


@functools.cache
def dvrs(bench, dim, **settings):
    return analogies(
        bench, nearsay.train(bench.corpus(bench.args.corpus), "dvrs", dim=dim, **settings).vectors
    )


@functools.cache
def word2vec(bench, dim):
    corpus, threads = str(bench.tokenised(bench.args.corpus)), nearsay.Model().workspace().threads
    learned = Word2Vec(corpus_file=corpus, vector_size=dim, workers=threads).wv
    return analogies(bench, nearsay.Vectors(learned.index_to_key, learned.vectors))


def dimensions(bench):
    """Tables 1 and 2: Google analogies by dimension and by part, and with convolution as the binding."""
    header("dim", "composite", "co-occurrence", "order", "convolution")
    for dim in (100, 200, 512, 1024):
        variants = ({}, {"order_weight": 0}, {"context_weight": 0}, {"binding": "convolution"})
        row(dim, *(percent(dvrs(bench, dim, **settings)) for settings in variants))


def against_word2vec(bench):
    """Tables 3 and 4: against gensim's default word2vec, and by relation at 512 dimensions."""
    header("", "DVRS", "word2vec")
    for dim in (200, 512):
        row(f"{dim} dimensions", percent(dvrs(bench, dim)), percent(word2vec(bench, dim)))
    both = [result["sections"] | result for result in (dvrs(bench, 512), word2vec(bench, 512))]
    for name in (*dvrs(bench, 512)["sections"], "semantic", "syntactic"):
        row(name, *(percent(result[name]) for result in both))


def growth(bench):
    """Google analogies as text is added, on the questions that one part can answer."""
    models = [nearsay.Model(method) for method in ("dvrs", "spectral")]
    header("Wikipedia parts", "dvrs", "spectral")
    for part in range(1, 5):
        models = [
            model + nearsay.train(bench.corpus(f"wiki-{part}"), model.settings.method.name)
            for model in models
        ]
        if part == 1:
            lines = bench.questions.read_text().splitlines(keepends=True)
            known = set(models[0].vectors)
            asked = bench.made(
                "asked.txt",
                lambda lines=lines, known=known: (
                    line for line in lines if set(line.lower().split()) <= known
                ),
            )
        row(part, *(percent(nearsay.evaluate_analogies(model.vectors, asked)) for model in models))


def plain_beagle(sentences, dim):
    """BEAGLE's order vectors as one would first write them, sharing each n-gram's beginning."""
    rng = np.random.default_rng(0)
    environment = functools.cache(lambda word: rng.normal(0, dim**-0.5, dim))
    left, right, vectors = rng.permutation(dim), rng.permutation(dim), {}
    for sentence in sentences:
        total = sum(map(environment, sentence))
        for i, word in enumerate(sentence):
            held, order = [*sentence[:i], None, *sentence[i + 1 :]], np.zeros(dim)
            for start in range(max(i - 6, 0), i + 1):
                bound = environment(held[start])
                for end in range(start + 1, min(start + 7, len(held))):
                    bound = np.fft.irfft(
                        np.fft.rfft(bound[left]) * np.fft.rfft(environment(held[end])[right])
                    )
                    order += bound * (end >= i)
            parts = (total - environment(word), order)
            vectors[word] = vectors.get(word, 0) + sum(part / (np.linalg.norm(part) or 1) for part in parts)
    return vectors


def beagle(bench):
    """BEAGLE on one thread and 100 KB, against a straightforward NumPy FFT version."""
    sentences = token_lists(
        bench.corpus("small").read_text().replace("\n", ". ").split(". "), TextSettings(), Workspace()
    )
    ours = seconds(lambda: len(nearsay.train(sentences, "beagle", threads=1).vectors), 3)
    plain = seconds(lambda: plain_beagle(sentences, 512))
    header("nearsay s", "NumPy s", "speed-up")
    row(ours, plain, f"{plain / ours:.0f}x")


if __name__ == "__main__":
    corpus = {"default": "wiki-1", "help": "wiki-1, wiki-all or a text file"}
    Bench(__doc__, [dimensions, against_word2vec, growth, beagle], corpus=corpus).run()
