"""Tiny models as each release saved them. To add a release's, run this file with that release installed."""

import json
import re
import shutil
import tempfile
from pathlib import Path

import nearsay

FOLDER = Path(__file__).parent / "store" / "released"

_LINES = [
    "The king’s mice were running in New York, and the queen drank tea.",
    "A café in New York sells tea and coffee. The mice don't drink coffee!",
    "Ёжик и король пили чай; the U.S. queen wrote C++ at 3.1 o'clock.",
    "The queens and the kings were drinking well-known teas in Straße 東京.",
    "Dogs ran after the mice. A dog drinks water, and the king runs.",
    "Zanzibarite, said the naïve quokka of New York City.",
]
TEXT = [f"{a}\n{b}" for a, b in zip(_LINES, _LINES[2:] + _LINES[:2], strict=True)]
RECORDS = [{"id": f"post {i}", "title": f"Ёжик {i}", "text": text} for i, text in enumerate(TEXT)]
_ITEMS = ["tea", "whole milk", "jam", "C++", 17, 42, "x", "y"]
BASKETS = [[_ITEMS[(i * step) % 8] for step in (1, 3, 6)] + ["bread"] for i in range(1, 7)]
OBSERVED = [(_ITEMS[i], f"label {i % 3}", i + 1) for i in range(6)]


def letters_only(paragraph):
    return re.findall(r"[^\W\d]+", paragraph)


CASES = {
    "spectral": (TEXT, {}),
    "spectral-no-ngrams": (TEXT, {"ngrams": False, "window": 3, "weights": "linear", "seed": 4}),
    "spectral-document": (TEXT, {"context": "document"}),
    "spectral-basket": (BASKETS, {"context": "basket"}),
    "spectral-observations": (OBSERVED, {"context": "observations"}),
    "dvrs": (TEXT, {"method": "dvrs"}),
    "dvrs-convolution": (TEXT, {"method": "dvrs", "binding": "convolution", "stop_words": ["Don’t", "U.S."]}),
    "ri": (TEXT, {"method": "ri", "order": "position"}),
    "ri-document": (TEXT, {"method": "ri", "context": "document"}),
    "ri-basket": (BASKETS, {"method": "ri", "context": "basket"}),
    "ri-observations": (OBSERVED, {"method": "ri", "context": "observations"}),
    "beagle": (TEXT, {"method": "beagle"}),
    "phrases": (TEXT, {"phrases": ["New York", "new york city", "king's mice"]}),
    "lemmas": (TEXT, {"lemmatize": "en"}),
    "cased": (TEXT, {"lowercase": False}),
    "characters": (TEXT, {"tokenizer": "characters"}),
    "spaces": (TEXT, {"tokenizer": "spaces"}),
    "custom-tokenizer": (TEXT, {"tokenizer": letters_only}),
    "token-lists": ([[*text.split(), 17] for text in TEXT], {}),
    "no-vectors": (TEXT, {}),
    # Since version 2.
    "words-counted": (TEXT, {"tokenizer": "words", "repeats": "count"}),
    "selected": (TEXT, {"exclude": ["The", "tea"], "max_words": 9}),
    "exact-items": (BASKETS, {"context": "basket", "items": "exact"}),
    "index": (RECORDS, {}),
}
FIRST = 4
"""A saved model holds this many of its case's documents."""
QUERY = "drinking queens"
SIMPLEMMA = "2.0.0"
"""The version that the releases so far lemmatised with. Others give other words."""


def maker(source):
    return nearsay.index if source is RECORDS else nearsay.train


def main():
    with tempfile.TemporaryDirectory() as name:
        folder, facts = Path(name), {}
        for case, (source, settings) in CASES.items():
            model = maker(source)(source[:FIRST], dim=16, min_count=2, **settings)
            model.save(folder / case, vectors=case != "no-vectors")
            whole = maker(source)(source, dim=16, min_count=2, **settings)
            facts[case] = {
                "fingerprint": model.fingerprint,
                "keys": list(model.vectors),
                "fingerprint of all": whole.fingerprint,
            }
            if source is RECORDS:
                facts[case] |= {"ids": model.ids, "best": model.search(QUERY, 1)[0][0]}
        (folder / "facts.json").write_text(json.dumps(facts))
        version = json.loads((folder / "spectral" / "manifest.json").read_text())["version"]
        shutil.make_archive(FOLDER / f"version-{version}", "xztar", folder)


if __name__ == "__main__":
    main()
