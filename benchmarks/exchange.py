"""Export and import of each format, and how nearly the model2vec export reads text as the model does."""

import json
import lzma
import warnings
from collections import Counter

from common import NEARSAY, Bench, cost, header, row
from measure import measure

import nearsay
from nearsay.text.bags import token_lists

OUTPUTS = [
    ("vectors.txt",),
    ("vectors.bin",),
    ("vectors.npz",),
    ("int8.npz", "--dtype", "int8"),
    ("vectors.parquet",),
    ("vectors.safetensors",),
    ("static", "--format", "model2vec"),
    ("board", "--format", "projector"),
]


def formats(bench):
    """Whole commands on the wiki-1 model. The import is timed through one query."""
    model = bench.model("wiki-1")
    header("Output", "MB", "Export, s", "Peak MiB", "Import, s", "Peak MiB")
    for name, *options in OUTPUTS:
        path = bench.work / name
        written = cost(measure(NEARSAY, "export", model, path, *options))
        read = ["", ""] if path.is_dir() else cost(measure(NEARSAY, "similar", path, "king"))
        size = sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))
        row(" ".join([name, *options]), round(size / 1e6), *written, *read)


def agreement(bench):
    """model2vec beside the model, on 2,000 texts: the overlap of their words, and their mean cosine."""
    from model2vec import StaticModel

    warnings.filterwarnings("ignore", "No word is known")

    def lines(pattern, size):
        with lzma.open(min(bench.data.glob(pattern)), "rt", encoding="utf-8") as file:
            return [line for line in file.readlines(size) if line.strip()]

    corpora = {
        "English Wikipedia": lines("wikipedia/wiki-2.txt.xz", 3_000_000),
        "newsgroups": [json.loads(line)["text"] for line in lines("newsgroups/posts.jsonl.xz", 5_000_000)],
        **{name: lines(f"languages/{name}/*.xz", 2_000_000) for name in ("de", "ko", "zh")},
    }
    header("Text", "Tokeniser", "Words", "Cosine")
    for name, texts in corpora.items():
        for tokenizer in ("terms", "characters" if name == "zh" else "words"):
            vectors = nearsay.train(texts, tokenizer=tokenizer, min_count=2, dim=64).vectors.pinned()
            vectors.export(bench.work / "agreement", "model2vec")
            static, sample = StaticModel.from_pretrained(bench.work / "agreement"), texts[:2000]
            lists, both, either = token_lists(sample, vectors.origin.text, vectors.workspace()), 0, 0
            for tokens, ids in zip(lists, static.tokenize(sample), strict=True):
                ours = Counter(token for token in tokens if token in vectors.key_to_index)
                theirs = Counter(static.tokens[at] for at in ids)
                both, either = both + (ours & theirs).total(), either + (ours | theirs).total()
            expected = vectors.text_vectors(sample)
            cosines = (static.encode(sample) * expected).sum(axis=1)[expected.any(axis=1)]
            row(name, tokenizer, f"{both / either:.2%}", f"{cosines.mean():.4f}")


if __name__ == "__main__":
    Bench(__doc__, (formats, agreement)).run()
