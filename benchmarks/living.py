"""How far the vectors move when text is added, and what that does to a classifier fitted before."""

import json
import lzma

import numpy as np
from common import Bench, header, row

import nearsay

FREQUENT = 20_000


def mean_cosine(old, new):
    keys = [key for key in old.index_to_key[:FREQUENT] if key in new]
    return float(np.vecdot(old[keys], new[keys]).mean())


def frame(bench):
    """The mean cosine of a word's old and new vector, over the 20,000 most frequent words of wiki-1."""
    model, more = nearsay.train(bench.corpus("wiki-1")), bench.corpus("wiki-2").read_text().split("\n\n")
    old, done = nearsay.Vectors(model.vectors, model.vectors.vectors), 0
    sizes = np.cumsum(list(map(len, more))) / bench.corpus("wiki-1").stat().st_size
    header("text added", "as it is", "with `aligned_to`")
    for share in (0.01, 0.1):
        stop = int(np.searchsorted(sizes, share)) + 1
        model.update(more[done:stop])
        done = stop
        row(f"{share:.0%}", mean_cosine(old, model.vectors), mean_cosine(old, model.vectors.aligned_to(old)))


def classifier(bench):
    """Accuracy on the newsgroups' test posts, of a classifier fitted on ``text_vectors`` before 9% more posts came."""
    from sklearn.linear_model import LogisticRegression

    posts = list(
        map(json.loads, lzma.decompress((bench.data / "newsgroups/posts.jsonl.xz").read_bytes()).splitlines())
    )
    train, test = ([post for post in posts if post["split"] == split] for split in ("train", "test"))
    first, later = [post for i, post in enumerate(train) if i % 12], train[::12]

    def labelled(vectors, some):
        return vectors.text_vectors([post["text"] for post in some]), [post["label"] for post in some]

    header("seed", "before", "after", "after, with `aligned_to`")
    for seed in range(3):
        model = nearsay.train([post["text"] for post in first], seed=seed)
        old = nearsay.Vectors(model.vectors, model.vectors.vectors)
        fitted = LogisticRegression(C=10, max_iter=300).fit(*labelled(model.vectors, first))
        before = fitted.score(*labelled(model.vectors, test))
        model.update([post["text"] for post in later])
        after = [
            fitted.score(*labelled(each, test)) for each in (model.vectors, model.vectors.aligned_to(old))
        ]
        row(seed, *(100 * float(score) for score in (before, *after)))


if __name__ == "__main__":
    Bench(__doc__, [frame, classifier]).run()
