"""Split a short text, such as a query or an entry of a list, with the kernels that split the corpus."""

from nearsay.text.tokens import scan
from nearsay.text.unspaced import split_unspaced


def split_short(text: str, tokenizer: str, lowercase: bool) -> tuple[list[str], list[int]]:
    """The unfinished words of a text, and what ends after each, with ``PUNCTUATED`` added."""
    spans, _ = scan(text.encode(errors="ignore"), "records", tokenizer, lowercase, punctuation=True)
    if tokenizer == "terms" and not text.isascii():
        spans = split_unspaced(spans) or spans
    return spans.texts(), spans.breaks.tolist()


def written(words: list[str]) -> str:
    """A text that is read as these words: an apostrophe at a word's edge touches the next word."""
    return " ".join(words).replace(" '", "'").replace("' ", "'")
