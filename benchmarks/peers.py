"""Train one peer on tokenised text: ``python benchmarks/peers.py NAME TOKENS.txt OUT.bin``."""

import os
import sys

WORD2VEC = {
    "gensim-cbow": {},
    "gensim-skipgram": {"sg": 1},
    "tuned-cbow": {"window": 8, "negative": 25, "sample": 1e-4, "alpha": 0.05, "epochs": 15},
    "tuned-skipgram": {"sg": 1, "window": 10, "negative": 10, "sample": 1e-4, "epochs": 10},
}
PEERS = [*WORD2VEC, "fasttext"]


def train(name, tokens):
    from gensim.models import KeyedVectors, Word2Vec

    cores = os.cpu_count()
    if name in WORD2VEC:
        return Word2Vec(corpus_file=tokens, vector_size=300, workers=cores, **WORD2VEC[name]).wv

    import fasttext

    model = fasttext.train_unsupervised(tokens, model="skipgram", dim=300, thread=cores, verbose=0)
    vectors = KeyedVectors(300)
    vectors.add_vectors(model.words, [model[word] for word in model.words])
    return vectors


if __name__ == "__main__":
    name, tokens, out = sys.argv[1:]
    train(name, tokens).save_word2vec_format(out, binary=True)
