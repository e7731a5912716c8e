"""Apply a user's own tokeniser to a block of text."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from nearsay.base.errors import InputError
from nearsay.corpus.block import END_DOCUMENT, END_PARAGRAPH, Block
from nearsay.corpus.pieces import join_tokens

Tokenizer = Callable[[str], Iterable[str]]

_BLANK_LINE = re.compile(r"\n\s*\n")


def apply_tokenizer(block: Block, tokenizer: Tokenizer) -> Block:
    """The block as ready-made tokens. ``tokenizer`` sees one paragraph at a time."""

    def paragraph(text: str) -> bytes:
        tokens = tokenizer(text) if text.strip() else []
        if isinstance(tokens, str):
            raise InputError("tokenizer must return a list of tokens, not a string.")
        return join_tokens([token for token in tokens if not (isinstance(token, str) and token.isspace())])

    def section(text: str) -> bytes:
        lines = [text.replace("\n", " ")] if block.shape == "wrapped" else text.split("\n")
        return END_PARAGRAPH.join(map(paragraph, lines))

    def document(data: bytes) -> bytes:
        sections = _BLANK_LINE.split(re.sub(r"\r\n?", "\n", data.decode()))
        return (END_DOCUMENT if block.shape == "file" else END_PARAGRAPH).join(map(section, sections))

    if block.shape == "tokens":
        return block
    data = END_DOCUMENT.join(map(document, block.data.split(END_DOCUMENT)))
    return replace(block, data=data + b"\0", shape="tokens")
