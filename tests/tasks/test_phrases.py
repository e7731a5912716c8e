from collections import Counter

import numpy as np
import pytest
from helpers import WORDS, write

import nearsay
from nearsay.base.workspace import Workspace
from nearsay.tasks import counting, phrases

ALL_WORDS = [word for topic in WORDS for word in topic]


def amid(text, times, seed=0):
    """Sentences that hold ``text`` between other words each time."""
    picks = np.random.default_rng(seed).permutation(ALL_WORDS)
    return [f"{picks[i]} {text} {picks[-1 - i]}." for i in range(times)]


@pytest.fixture(scope="module")
def found(texts):
    return lambda more, **options: {
        phrase.text: (phrase.count, phrase.documents)
        for phrase in nearsay.find_phrases(texts + more, threshold=0.7, **options)
    }


def test_terms_and_their_counts(found):
    twice = [f"{a} {b}" for a, b in zip(amid("New York", 20), amid("New York", 20, seed=1), strict=True)]
    more = amid("Bank of England", 50) + twice + amid("Alzheimer's disease", 12) + amid("rare term", 9)
    assert list(found(more).items()) == [
        ("new york", (40, 20)),
        ("bank of england", (50, 50)),
        ("alzheimer's disease", (12, 12)),
    ]


@pytest.mark.parametrize("text", ["Subject: Re", "netcom, com", "left (right", "1984 1985", "the thing"])
def test_no_term_crosses_punctuation_or_ends_in_a_number_or_stop_word(found, text):
    assert not found(amid(text, 30))


def test_a_few_documents_make_no_term_unless_there_are_no_others(found, texts):
    sentences = amid("zork quux", 80)
    assert not found([" ".join(sentences[i::4]) for i in range(4)])
    [phrase] = nearsay.find_phrases([" ".join(texts + sentences)], threshold=0.7)
    assert (phrase.text, phrase.count, phrase.documents) == ("zork quux", 80, 1)


@pytest.mark.parametrize(
    "passage",
    [
        "{word}. Acme Widgets. {word}.",
        "Sent {number} by Acme Widgets in {number}",
        "{word} said that this mail is from Acme Widgets and is for you alone",
        "{word} Posting-Host: {word}",
        "{word} acme widgets limited sells fine gadgets cheaply {word}",
    ],
)
def test_a_repeated_passage_makes_no_term(found, passage):
    assert not found([passage.format(word=word, number=i) for i, word in enumerate(WORDS[0])])


def test_a_fragment_stays_only_if_it_also_stands_alone(found):
    more = amid("Rio de Janeiro", 30) + amid("United Arab Emirates", 20) + amid("United Arab Republic", 20)
    more += amid("National Aeronautics and Space Administration", 15)
    more += amid("New York City", 30) + amid("New York", 15)
    assert set(found(more)) == {
        "rio de janeiro",
        "united arab emirates",
        "united arab republic",
        "national aeronautics and space administration",
        "new york city",
        "new york",
    }


def test_order_chunks_and_threads_change_nothing(texts, monkeypatch):
    more = [*amid("New York", 30), *texts, *amid("New York", 40), *texts[:50]]
    more += [" ".join(more[i : i + 3]) for i in range(0, 300, 3)]
    whole = nearsay.find_phrases(more, threshold=0.1, min_count=4, threads=1)
    assert len(whole) > 50
    sizes, find = [], phrases._find
    monkeypatch.setattr("nearsay.corpus.source.BLOCK_BYTES", 20_000)
    monkeypatch.setattr("nearsay.corpus.pieces._STEP", 2000)
    monkeypatch.setattr(phrases, "_CHUNK_TOKENS", 1000)
    monkeypatch.setattr(
        phrases, "_find", lambda chunks, *rest: sizes.append(len(chunks)) or find(chunks, *rest)
    )
    monkeypatch.setattr(counting, "_KEYS_AT_ONCE", 100)
    assert nearsay.find_phrases(reversed(more), threshold=0.1, min_count=4, threads=3) == whole
    assert sizes[0] > 5


def test_counting_across_chunks_equals_counting_at_once(monkeypatch):
    monkeypatch.setattr(counting, "_KEYS_AT_ONCE", 1)
    rng, received = np.random.default_rng(0), {}
    pool = rng.integers(2**64, size=3000, dtype=np.uint64)
    chunks = [rng.choice(pool, size) for size in (2000, 0, 1, 3000)]
    counting.count_across(range(4), lambda i: [chunks[i], chunks[i] % 3], received.__setitem__, Workspace(2))
    counts, seen = Counter(np.concatenate(chunks).tolist()), set()
    for i, chunk in enumerate(map(np.ndarray.tolist, chunks)):
        assert received[i].sums[received[i].ids].tolist() == [
            [counts[key], counts[key] * (key % 3)] for key in chunk
        ]
        assert sorted(received[i].firsts) == sorted(chunk.index(key) for key in set(chunk) - seen)
        seen |= set(chunk)


def test_the_score_is_normalised_pointwise_mutual_information():
    lines = amid("new york", 20) + amid("new", 30, seed=1) + amid("york", 10, seed=2)
    [phrase], tokens = nearsay.find_phrases(lines, threshold=0.1), 20 * 4 + 40 * 3
    assert phrase.score == pytest.approx(np.log(20 * tokens / (50 * 30)) / np.log(tokens / 20))


@pytest.mark.parametrize("source", [[], [""], ["word"], ["same same"] * 20, [[1, 2, 3]] * 20])
def test_next_to_no_text(source):
    assert not nearsay.find_phrases(source)


def test_the_command_replaces_its_own_list(cli, texts, tmp_path):
    corpus = write(tmp_path / "c.txt", texts + amid("New York", 30))
    for _ in range(2):
        cli("phrases", corpus, "-o", tmp_path / "p.tsv", "--threshold", 0.7, "--threads", 1, "--memory", "8G")
    assert (tmp_path / "p.tsv").read_text() == "new york\t30\t1.0000\t30\n"
