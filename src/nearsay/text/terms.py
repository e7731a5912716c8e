"""Where a token ends, by the rules of ``terms``. docs/tokens.md states them, and how they were chosen.

Saved models depend on every rule here.
"""

from numba import uint64

from nearsay.base.arrays import Array
from nearsay.base.jit import inline
from nearsay.text.characters import (
    CASED,
    DIGIT,
    EMOJI,
    FLAG_HALF,
    JOINER,
    LETTER,
    MARK,
    MODIFIER,
    SMALL,
    UNSPACED,
    VOWEL,
    Alphabet,
    decode,
    kind_at,
    traits_at,
)
from nearsay.text.markup import key, key_at

# The articles, pronouns and particles that French, Italian and Catalan elide before a vowel.
ELIDED = """
    c d j l m n s t v qu jusqu lorsqu puisqu quoiqu
    un gl all coll dall dell nell sull quell quest anch com cos dov senz tutt nessun ciascun
    """.split()
# The pronouns that Catalan attaches to a verb that ends in a or e.
ATTACHED = ("l", "ls", "m", "n", "ns", "t")

_ELIDED, _ATTACHED = tuple(map(key, ELIDED)), tuple(map(key, ATTACHED))
_MIDDLE_DOT, _ZERO_WIDTH_JOINER, _HEBREW_LEAD = 0xB7, 0x200D, 0xD7


@inline
def _ends_word(data: Array, at: int, letters: Alphabet) -> bool:
    found = kind_at(data, at, letters)[0]
    return (found != LETTER) & (found != MARK)


@inline
def _after_letter(data: Array, at: int, letters: Alphabet) -> int:
    """Where the character at ``at`` ends, with its marks."""
    at += kind_at(data, at, letters)[1]
    while kind_at(data, at, letters)[0] == MARK:
        at += kind_at(data, at, letters)[1]
    return at


@inline
def ending_end(data: Array, at: int, letters: Alphabet) -> int:
    """The end of the "'s" or the attached pronoun at the apostrophe ``data[at]``, or zero."""
    stop = at + 1
    while stop < at + 3 and letters.byte_kinds[data[stop]] == LETTER:
        stop += 1
    if not _ends_word(data, stop, letters):
        return 0
    ending = key_at(data, at + 1, stop)
    is_attached = key_at(data, at - 1, at) in (ord("a"), ord("e")) and ending in _ATTACHED
    return stop if ending == ord("s") or is_attached else 0


@inline
def _is_elided(data: Array, start: int, at: int, letters: Alphabet) -> bool:
    """Articles that end in l also come off before a consonant, as in "l'FBI"."""
    opens = traits_at(data, at + 1, letters) & (VOWEL | DIGIT) != 0 or data[at - 1] | 32 == ord("l")
    return opens and key_at(data, start, at) in _ELIDED


@inline
def _dot_joins(data: Array, at: int, last: int, count: int, letters: Alphabet) -> bool:
    """``last`` has the traits of the letter before the dot, and ``count`` letters precede it."""
    following = traits_at(data, at + 1, letters)
    if following & DIGIT:
        return last & DIGIT != 0
    if not (following & CASED and last & (CASED | DIGIT)):
        return False
    if following & SMALL:
        return True
    # A capital may start a sentence whose space was forgotten.
    starts_word = traits_at(data, _after_letter(data, at + 1, letters), letters) & SMALL != 0
    return not (starts_word or (last & SMALL != 0 and count > 2))


@inline
def _hyphen_joins(data: Array, at: int, last: int, is_alone: bool, letters: Alphabet) -> bool:
    """``is_alone`` says that the token so far is one letter, with no hyphen before it."""
    if not last & CASED:
        return False
    digits, stop = 0, at + 1
    while digits < 4 and traits_at(data, stop, letters) & DIGIT:
        digits, stop = digits + 1, stop + kind_at(data, stop, letters)[1]
    if digits:
        return digits < 4
    if not (is_alone and traits_at(data, at + 1, letters) & CASED):
        return False
    return traits_at(data, _after_letter(data, at + 1, letters), letters) & CASED != 0


@inline
def _sign_joins(data: Array, at: int, last: int, letters: Alphabet) -> bool:
    """Whether "&", Catalan's middle dot or Hebrew's mark of an acronym joins the letters beside it."""
    code, length = decode(data, at)
    if code == ord("&"):
        return last & CASED != 0 and traits_at(data, at + 1, letters) & CASED != 0
    if code == _MIDDLE_DOT:
        return data[at - 1] | 32 == ord("l") and data[at + length] | 32 == ord("l")
    is_hebrew = code == ord('"') and at > 1 and data[at - 2] == _HEBREW_LEAD and data[at + 1] == _HEBREW_LEAD
    return is_hebrew and _ends_word(data, at + 3, letters)


@inline
def _suffix_length(data: Array, at: int, is_one_letter: bool, letters: Alphabet) -> int:
    """How many of the signs at ``data[at]`` belong to the letters before them, as in "C++" and "C#"."""
    if data[at] == ord("+") and data[at + 1] == ord("+"):
        return 0 if data[at + 2] == ord("+") else 2
    is_sign = data[at] == ord("+") or (data[at] == ord("#") and is_one_letter)
    return int(is_sign and data[at + 1] != data[at] and _ends_word(data, at + 1, letters))


@inline
def term_end(data: Array, start: int, at: int, letters: Alphabet) -> int:
    """The end of the term that starts with a letter at ``start``. ``data[start:at]`` is plain ASCII."""
    # Of the part since the last sign: the count of its letters, and the traits of the last.
    count, last = at - start, letters.traits[data[uint64(max(at - 1, start))]]
    signs, is_abbreviation = 0, True
    while True:
        found, length = kind_at(data, at, letters)
        if found == LETTER:
            count, last = count + 1, traits_at(data, at, letters)
        elif found != MARK:
            sign, is_one_letter = data[uint64(at)], count == 1 and signs == 0
            is_abbreviation &= count <= 2 and last & CASED != 0
            if kind_at(data, at + length, letters)[0] != LETTER:
                joins = False
            elif sign == ord("'"):
                joins = not ending_end(data, at, letters)
                if joins and _is_elided(data, start, at, letters):
                    return at + 1
            elif sign == ord("."):
                joins = _dot_joins(data, at, last, count, letters)
            elif sign == ord("-"):
                is_alone = is_one_letter and (start == 0 or data[start - 1] != ord("-"))
                joins = _hyphen_joins(data, at, last, is_alone, letters)
            else:
                joins = found == JOINER or (sign < 0xFE and _sign_joins(data, at, last, letters))
            if not joins:
                if sign == ord("."):
                    return at + (is_abbreviation and signs > 0 and count == 1)
                return at + _suffix_length(data, at, is_one_letter, letters) if last & CASED else at
            is_abbreviation &= sign == ord(".")
            signs, count = signs + 1, 0
        at += length


@inline
def run_end(data: Array, at: int, letters: Alphabet) -> int:
    """The end of a run of a script that has no spaces, which a dictionary then splits."""
    found, length = kind_at(data, at, letters)
    while (found == UNSPACED) | (found == MARK):
        at += length
        found, length = kind_at(data, at, letters)
    return at


@inline
def emoji_end(data: Array, at: int, letters: Alphabet) -> int:
    """The end of a flag, or of an emoji with its skin tone, its tags and the emoji joined to it."""
    first, length = kind_at(data, at, letters)
    at += length
    if first == FLAG_HALF:
        return at + length * (kind_at(data, at, letters)[0] == FLAG_HALF)
    while True:
        found, length = kind_at(data, at, letters)
        if found == JOINER and decode(data, at)[0] == _ZERO_WIDTH_JOINER:
            found, more = kind_at(data, at + length, letters)
            if found != EMOJI:
                return at
            length += more
        elif found != MODIFIER:
            return at
        at += length
