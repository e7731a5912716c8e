"""A model's rules for splitting text, restated for Hugging Face's ``tokenizers`` as nearly as it allows."""

from typing import Any

from nearsay.base.extras import require
from nearsay.text.characters import UNSPACED_SCRIPTS
from nearsay.text.settings import TextSettings

# The patterns are in Oniguruma's syntax.
_UNSPACED = f"[{UNSPACED_SCRIPTS}]"
_ANY_LETTER = r"[\p{L}\p{N}]"
_LETTER = rf"[\p{{L}}\p{{N}}&&[^{UNSPACED_SCRIPTS}]]"
_CASED = r"[\p{Lu}\p{Ll}]"
_IN_WORD = rf"[{_LETTER}\p{{M}}]"
_JOINER = "[_\u200c\u200d]"
_EMOJI = "[\u2194-\u2199\u231a\u231b\u23e9-\u23fa\u2600-\u27bf\u2b50\U0001f300-\U0001faff]"
_SKIN = "[\U0001f3fb-\U0001f3ff]"
_IN_LINK = rf"[{_IN_WORD}!#$%&'*+,\-./:;=?@_~]"

_FOLDS = {
    "[\u2018\u2019\u02bc\u00b4]": "'",
    "[\u200b\u2120\u2122]": " ",
    "[\\p{Cf}\ufe00-\ufe0f&&[^\u200c\u200d]]": "",
}
_TERM_FOLDS = {
    "&(?:amp;)+(?![#A-Za-z0-9]+;)": "&",
    "&(?:amp;)*(?:#39|#x27|#8217|apos|rsquo);": "'",
    "&(?:amp;)*[#A-Za-z0-9]{2,32};": " ",
    "\u2010": "-",
    "[\u0591-\u05bd\u0610-\u061a\u0640\u064b-\u0652\u0670]": "",
    # Links, e-mail addresses, and a dot whose space was forgotten.
    rf"(?<!{_IN_WORD})(?i:[a-z+]{{1,20}}://|www\.){_IN_LINK}*": " | ",
    rf"(?<![{_IN_WORD}.\-])[{_IN_WORD}.\-]+\.(?i:com|org|edu|gov)/{_IN_LINK}*": " | ",
    rf"(?<![{_IN_WORD}._%+=\-])[{_IN_WORD}._%+=\-]+@(?:{_IN_WORD}++[.\-])+{_IN_WORD}+": " | ",
    r"\.(?:(?=\p{Lu}\p{Ll})|(?<=\p{L}\p{L}\p{Ll}\.)(?=\p{Lu}))": ". ",
}


def _words(letter: str) -> str:
    rest, possessive = rf"[{letter}\p{{M}}]", rf"'s(?![{letter}\p{{M}}]|['{_JOINER}]{letter})"
    return rf"(?<![^{rest}]){possessive}|{letter}(?:{rest}|(?!{possessive})['{_JOINER}](?={letter}))*"


def _terms() -> str:
    from nearsay.text.terms import ATTACHED, ELIDED

    ending = rf"(?:'[sS]|(?<=[ae])'(?:{'|'.join(ATTACHED)}))(?!{_IN_WORD})"
    signs = [
        rf"(?!{ending})'",
        _JOINER,
        r"(?<=\d)\.(?=\d)",
        rf"(?<=[{_CASED}\d])\.(?={_CASED})",
        rf"(?<={_CASED})-(?=\d{{1,3}}(?!\d))",
        rf"(?<={_CASED})&(?={_CASED})",
        r"(?<=l)·(?=l)",
    ]
    suffix = rf"(?<={_CASED})(?:\+\+(?!\+)|\+(?![+{_IN_WORD}]))"
    kinds = [
        rf"(?<![^{_IN_WORD}]){ending}",
        rf"(?i:(?:{'|'.join(ELIDED)})(?!{ending})'(?:(?<=l')(?={_LETTER})|(?=[aeiouhyà-æè-ïò-öù-üœ\d])))",
        rf"(?:{_CASED}{{1,2}}\.){{1,9}}{_CASED}\.(?!{_IN_WORD})",
        rf"{_CASED}#(?![#{_IN_WORD}])",
        rf"(?:(?<!-){_CASED}-(?={_CASED}{{2}}))?{_LETTER}(?:{_IN_WORD}|(?:{'|'.join(signs)}){_LETTER})*(?:{suffix})?",
        "[\U0001f1e6-\U0001f1ff]{1,2}",
        f"{_EMOJI}(?:{_SKIN}|\u200d{_EMOJI})*",
        rf"{_UNSPACED}\p{{M}}*",
    ]
    return "|".join(kinds)


def _token(tokenizer: str) -> str:
    if tokenizer == "terms":
        return _terms()
    if tokenizer == "characters":
        return rf"{_words(_LETTER)}|[{_ANY_LETTER}&&{_UNSPACED}]\p{{M}}*"
    return _words(_ANY_LETTER) if tokenizer == "words" else r"[^ \t-\r\x00]+"


def splitter(settings: TextSettings) -> tuple[Any, Any]:
    """A normaliser and a pre-tokeniser."""
    library = require("tokenizers", "export")
    steps, normalizers = [], library.normalizers

    def replacing(rules: dict[str, str]) -> list[Any]:
        return [normalizers.Replace(library.Regex(old), new) for old, new in rules.items()]

    if settings.normalizes:
        steps += [*replacing(_FOLDS), normalizers.NFKC()]
        if settings.tokenizer == "terms":
            steps += replacing(_TERM_FOLDS)
        if settings.lowercase:  # The library lowers each letter alone, so it misses the final sigma.
            steps += [*replacing({r"(?<=\p{L})Σ(?!\p{L})": "ς"}), normalizers.Lowercase()]
    pattern = library.Regex(_token(settings.tokenizer))
    return normalizers.Sequence(steps), library.pre_tokenizers.Split(pattern, "removed", invert=True)
