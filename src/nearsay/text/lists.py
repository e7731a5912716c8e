"""A user's lists of phrases, stop words and words to leave out, read as the text is."""

import warnings
from dataclasses import replace
from itertools import combinations

import numpy as np

from nearsay.base.errors import NearsayWarning
from nearsay.base.keys import RESERVED
from nearsay.base.listing import listed
from nearsay.text.settings import TextSettings
from nearsay.text.stopwords import ENGLISH
from nearsay.text.vocabulary import Vocabulary


def stop_list(entries: tuple[str, ...], settings: TextSettings) -> tuple[str, ...]:
    """The ``stop_words`` setting for a user's list: each entry as typed, and as the text would spell it."""
    if entries == ENGLISH:
        return entries
    if settings.tokenizer == "terms":
        return (*entries, *filter(None, map(settings.normalize, entries)))
    # Saved models of the other tokenisers stop no lemma, and no entry that splits, as "it's" does.
    plain = replace(settings, lemmatize=None, phrases=())
    whole = [entry for entry in entries if len(plain.read(entry)[0]) == len(entry.split())]
    return (*entries, *filter(None, map(plain.normalize, whole)))


def warn_of_unmatched(name: str, entries: tuple[str, ...], settings: TextSettings, seen: Vocabulary) -> None:
    """Warn of the entries of the setting ``name`` that stand for none of the words ``seen`` in the text."""
    if entries in ((), ENGLISH):
        return
    find = _unmatched_phrases if name == "phrases" else _unmatched_words
    if unmatched := find(entries, settings, seen):
        message = f"Entries of {name} match nothing in the text: {listed(unmatched)}."
        warnings.warn(message, NearsayWarning, stacklevel=2)


def _unmatched_words(entries: tuple[str, ...], settings: TextSettings, seen: Vocabulary) -> list[str]:
    words = list(map(settings.normalize, entries))
    spellings = (entries, words, [RESERVED + entry for entry in entries])  # The last is for integer items.
    missing = np.all([seen.find(Vocabulary.of(each)) < 0 for each in spellings], axis=0)
    # A list may spell one word in several ways.
    return list({words[i]: entries[i] for i in np.flatnonzero(missing)[::-1]}.values())[::-1]


def _unmatched_phrases(entries: tuple[str, ...], settings: TextSettings, seen: Vocabulary) -> list[str]:
    """A phrase is excused if one that was joined may have taken its first words, wherever it stood."""
    phrases = [tuple(settings.read(entry)[0]) for entry in entries]
    ids = seen.find(Vocabulary.of(["_".join(phrase) for phrase in phrases]))
    joined = [phrases[i] for i in np.flatnonzero(ids >= 0)]
    tails = {phrase[start:] for phrase in joined for start in range(1, len(phrase))}
    runs = {
        phrase[start:stop] for phrase in joined for start, stop in combinations(range(len(phrase) + 1), 2)
    }
    return [
        entry
        for entry, phrase in zip(entries, phrases, strict=True)
        if phrase not in runs and not any(phrase[:stop] in tails for stop in range(1, len(phrase)))
    ]
