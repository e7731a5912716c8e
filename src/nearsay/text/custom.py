"""Apply a user's own tokeniser to text."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from nearsay.base.errors import InputError
from nearsay.corpus.block import BLOCK_BYTES, END_DOCUMENT, END_PARAGRAPH, Block, Shape
from nearsay.corpus.pieces import join_tokens

Tokenizer = Callable[[str], Iterable[str]]

_BLANK_LINE = re.compile(r"\n\s*\n")
# The last line end, or blank line, before a line that is plainly not blank.
_LAST_LINE_END = re.compile(rb".*[\n\r](?=[ \t]*[!-~\xc3-\xdf\xe0\xe4-\xf4])", re.DOTALL)
_LAST_BLANK_LINE = re.compile(rb".*\n[ \t\r]*\n(?=[ \t]*[!-~\xc3-\xdf\xe0\xe4-\xf4])", re.DOTALL)
_LONGEST_PARAGRAPH = 8 * BLOCK_BYTES  # A longer one reaches the function in pieces.


def custom_tokens(text: str, shape: Shape, tokenizer: Tokenizer) -> bytes:
    """A text as ready-made tokens. ``tokenizer`` sees one paragraph at a time."""

    def paragraph(text: str) -> bytes:
        tokens = tokenizer(text) if text.strip() else []
        if isinstance(tokens, str):
            raise InputError("tokenizer must return a list of tokens, not a string.")
        return join_tokens([token for token in tokens if not (isinstance(token, str) and token.isspace())])

    def section(text: str) -> bytes:
        lines = [text.replace("\n", " ")] if shape == "wrapped" else text.split("\n")
        return END_PARAGRAPH.join(map(paragraph, lines))

    sections = _BLANK_LINE.split(re.sub(r"\r\n?", "\n", text))
    return (END_DOCUMENT if shape == "file" else END_PARAGRAPH).join(map(section, sections))


def apply_tokenizer(block: Block, tokenizer: Tokenizer) -> Block:
    """A block of ``whole_paragraphs`` as ready-made tokens."""
    if block.shape == "tokens":
        return block
    texts = (custom_tokens(text.decode(), block.shape, tokenizer) for text in block.data.split(END_DOCUMENT))
    return replace(block, data=END_DOCUMENT.join(texts) + b"\0", shape="tokens")


def whole_paragraphs(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks, cut afresh so that no paragraph or blank line lies in two."""
    held = b""
    for block in blocks:
        if block.shape == "tokens":
            yield block
            continue
        data = held + block.data
        end = data.rfind(END_DOCUMENT) + 1
        if match := (_LAST_BLANK_LINE if block.shape == "wrapped" else _LAST_LINE_END).match(data, end):
            end = match.end()
        if len(data) - end > _LONGEST_PARAGRAPH:
            end = len(data)
        yield replace(block, data=data[:end])
        held = data[end:]
    if held:
        yield replace(block, data=held)
