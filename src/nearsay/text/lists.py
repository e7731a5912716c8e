"""A user's lists of phrases, stop words and words to leave out, read as the text is."""

import warnings
from collections.abc import Iterable
from dataclasses import replace

from nearsay.base.errors import NearsayWarning
from nearsay.text.settings import TextSettings
from nearsay.text.stopwords import ENGLISH
from nearsay.text.vocabulary import Vocabulary

_SHOWN = 5


def listed_words(entries: Iterable[str], settings: TextSettings) -> tuple[str, ...]:
    """The words that some entries stand for: each as typed, and as the text would spell it."""
    entries = tuple(entries)
    return tuple(sorted({*entries, *filter(None, map(settings.normalize, entries))}))


def stop_list(entries: tuple[str, ...], settings: TextSettings) -> tuple[str, ...]:
    """The ``stop_words`` setting for a user's list. Given its own result, it returns the same."""
    if entries == ENGLISH:
        return entries
    if settings.tokenizer == "terms":
        # A lemma may have another lemma, so go on until nothing is new.
        while (words := listed_words(entries, settings)) != entries:
            entries = words
        return entries
    # Saved models of the other tokenisers stop no lemma, and no entry that splits, as "it's" does.
    plain = replace(settings, lemmatize=None, phrases=())
    whole = [entry for entry in entries if len(plain.read(entry)[0]) == len(entry.split())]
    return tuple(sorted({*entries, *listed_words(whole, plain)}))


def warn_of_unmatched(name: str, entries: tuple[str, ...], settings: TextSettings, seen: Vocabulary) -> None:
    """Warn of the entries of the setting ``name`` that stand for none of the words ``seen`` in the text."""
    if entries == ENGLISH:
        return
    if name == "phrases":
        words = ["_".join(settings.read(entry)[0]) for entry in entries]
    else:
        words = list(map(settings.normalize, entries))
    as_typed, as_read = (Vocabulary.of(each) for each in (entries, words))
    missing = (seen.find(as_typed) < 0) & (seen.find(as_read) < 0)
    # A list may spell one word in several ways.
    unmatched = list(
        {word: entry for word, entry, flag in zip(words, entries, missing, strict=True) if flag}.values()
    )
    if unmatched:
        shown = ", ".join(f'"{entry}"' for entry in unmatched[:_SHOWN])
        more = f" and {len(unmatched) - _SHOWN:,} more" if len(unmatched) > _SHOWN else ""
        message = f"Entries of {name} match nothing in the text: {shown}{more}."
        warnings.warn(message, NearsayWarning, stacklevel=2)
