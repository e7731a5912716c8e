"""Read WordNet, which scores synonyms and phrases. The product never reads it."""

import re
from collections import defaultdict
from pathlib import Path

OPTION = {"type": Path, "default": Path("/usr/share/wordnet"), "help": "as Debian's wordnet-base installs it"}
KINDS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
# The endings that WordNet's own look-up takes off, and what it puts in their place.
ENDINGS = {
    "noun": "s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y",
    "verb": "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "adj": "er: est: er:e est:e",
    "adv": "",
}


class WordNet:
    def __init__(self, folder):
        self.senses, self.irregular, self.opposites = defaultdict(list), defaultdict(list), set()
        members, pointers = {}, []
        for kind in KINDS.values():
            for entry in _entries(folder / f"index.{kind}"):
                self.senses[entry[0], kind] = [(kind, offset) for offset in entry[-int(entry[2]) :]]
            for form, *bases in _entries(folder / f"{kind}.exc"):
                self.irregular[form, kind] += bases
            for entry in _entries(folder / f"data.{kind}"):
                words = entry[4 : 4 + 2 * int(entry[3], 16) : 2]
                members[kind, entry[0]] = [re.sub(r"\(.*", "", word.lower()) for word in words]
                pointers += [
                    (kind, entry[0], *entry[i + 1 : i + 4]) for i, cell in enumerate(entry) if cell == "!"
                ]
        for kind, offset, other, other_kind, ends in pointers:
            first, second = members[kind, offset], members[KINDS[other_kind], other]
            self.opposites.add((first[int(ends[:2], 16) - 1], second[int(ends[2:], 16) - 1]))
        self.terms = {_spaced(word) for word, _ in self.senses}

    def lists(self, term):
        return _spaced(term) in self.terms

    def lemmas(self, word, inflected):
        """The entries for a word as it stands and, if ``inflected``, for its dictionary forms."""
        found = {(word, kind) for kind in ENDINGS}
        for kind, endings in ENDINGS.items() if inflected else ():
            rules = (rule.split(":") for rule in endings.split())
            found |= {(word.removesuffix(old) + new, kind) for old, new in rules if word.endswith(old)}
            found |= {(base, kind) for base in self.irregular.get((word, kind), ())}
        return {each for each in found if each in self.senses}

    def are_synonyms(self, first, second, inflected=True):
        """Whether two words share a sense, and are not forms of one word."""
        a, b = (
            {s for each in self.lemmas(word, inflected) for s in self.senses[each]}
            for word in (first, second)
        )
        return bool(a & b) and not self.are_forms(first, second)

    def are_forms(self, first, second):
        return bool(self.lemmas(first, True) & self.lemmas(second, True))

    def are_opposites(self, first, second):
        a, b = ({lemma for lemma, _ in self.lemmas(word, True)} for word in (first, second))
        return any((x, y) in self.opposites for x in a for y in b)


def _entries(path):
    return (line.partition("|")[0].split() for line in path.read_text().splitlines() if line[0] != " ")


def _spaced(term):
    return re.sub("[_-]", " ", term)
