"""The papers' applications: a synonym test, bag of concepts and the lexicon."""

import lzma
import random
import re
from collections import Counter, defaultdict

import numpy as np
from common import Bench, header, row
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC
from wordnet import KINDS, OPTION, WordNet

import nearsay
from nearsay.sklearn import BagOfConcepts


def wordnet_questions(wordnet, words):
    """A word, a synonym in its first sense, and three words of its class that share no sense with it.

    A synonym that starts with the same four letters is passed over, so spelling gives nothing away.
    """
    rng = random.Random(0)
    for kind in KINDS.values():
        senses = {
            word: found
            for (word, its), found in wordnet.senses.items()
            if its == kind and word in words and word.isalpha()
        }
        by_sense, pool = defaultdict(list), sorted(senses)
        for word in pool:
            by_sense[senses[word][0]].append(word)
        for word, *others in by_sense.values():
            if answers := [other for other in others if other[:4] != word[:4]]:
                wrong = [each for each in rng.sample(pool, 12) if not set(senses[each]) & set(senses[word])]
                yield f"{word} | {' '.join(rng.sample([answers[0], *wrong[:3]], 4))} | {answers[0]}\n"


def synonyms(bench):
    """A four-choice synonym test generated from WordNet, for models of wiki-1. Chance is 25%."""
    vectors = nearsay.load_vectors(bench.model("wiki-1"))
    words = {word for word in vectors if len(word) > 2 and vectors.get_vecattr(word, "count") >= 20}
    test = bench.made("wordnet-test.txt", lambda: wordnet_questions(WordNet(bench.args.wordnet), words))
    header("model", "words as they are, %", "lemmatised, %", "questions asked")
    for name, settings in {
        "spectral": {},
        "dvrs": {"method": "dvrs"},
        "beagle": {"method": "beagle"},
        "ri": {"method": "ri"},
        "ri, window 2": {"method": "ri", "window": 2},
        "ri, window 2, by direction": {"method": "ri", "window": 2, "order": "direction"},
        "ri, window 2, by position": {"method": "ri", "window": 2, "order": "position"},
        "ri, documents": {"method": "ri", "context": "document"},
    }.items():
        models = (
            nearsay.train(bench.corpus("wiki-1"), lemmatize=language, **settings) for language in (None, "en")
        )
        results = [nearsay.evaluate_choices(model.vectors, test) for model in models]
        row(
            name,
            *(100 * each["accuracy"] for each in results),
            " and ".join(f"{each['asked']:,}" for each in results),
        )


def reuters(bench):
    """Micro-F1 of a linear SVM on Reuters-21578, ModApte split."""
    records = bench.reuters()
    texts, is_train = (
        np.array([each["text"] for each in records], object),
        np.array([each["split"] == "train" for each in records]),
    )
    topics = MultiLabelBinarizer().fit_transform([each["topics"] for each in records])
    top = np.argsort(-topics[is_train].sum(axis=0))[:10]
    header("features", "90 topics", "top ten")
    for name, features in (
        ("BagOfConcepts", BagOfConcepts()),
        ("tf-idf", TfidfVectorizer(sublinear_tf=True)),
    ):
        svm = OneVsRestClassifier(LinearSVC(random_state=0), n_jobs=-1).fit(
            features.fit_transform(texts[is_train]), topics[is_train]
        )
        found = svm.predict(features.transform(texts[~is_train]))
        row(
            name,
            *(
                f1_score(topics[~is_train][:, some], found[:, some], average="micro")
                for some in (slice(None), top)
            ),
        )


def lexicon(bench):
    """German to English on Europarl: how often the best translation is in the MUSE list."""
    folder, gold = bench.data / "parallel", defaultdict(set)
    for german, english in map(
        str.split, lzma.decompress((folder / "gold-de-en.tsv.xz").read_bytes()).decode().splitlines()
    ):
        if german != english:
            gold[german].add(english)
    counts = Counter(
        re.findall(r"\w+", lzma.decompress((folder / "europarl.de.xz").read_bytes()).decode().lower())
    )
    found = nearsay.lexicon(folder / "europarl.de.xz", folder / "europarl.en.xz")
    header("seen at least", "words", "correct, %")
    for least in (100, 20, 5):
        hits = [
            ranking[0][0] in gold[word]
            for word, ranking in found.items()
            if word in gold and counts[word] >= least
        ]
        row(least, len(hits), 100 * float(np.mean(hits)))


if __name__ == "__main__":
    Bench(__doc__, [synonyms, reuters, lexicon], wordnet=OPTION).run()
