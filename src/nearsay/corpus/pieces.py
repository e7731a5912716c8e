"""Turn running text, documents, baskets and observations into the pieces that fill blocks."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import pairwise
from typing import IO, Any, NamedTuple

from nearsay.base.errors import InputError, NearsayWarning
from nearsay.base.keys import spell
from nearsay.corpus.block import BLOCK_BYTES, END_DOCUMENT, MAX_TOKEN_BYTES, Shape
from nearsay.corpus.cuts import last_cut
from nearsay.corpus.records import not_text

MAX_BASKET = 10_000
MAX_COUNT = 1 << 40

_STEP = BLOCK_BYTES // 4


class Piece(NamedTuple):
    data: bytes
    shape: Shape
    weights: tuple[int, ...] = ()


def running_text(chunks: Iterable[str], shape: Shape) -> Iterator[Piece]:
    """One text, however long its lines, in pieces that split no token."""
    held = ""
    for chunk in chunks:
        held += chunk
        if len(held) < _STEP:
            continue
        cut = len(held.encode()[: last_cut(held.encode())].decode())
        if cut or len(held) > 64 * MAX_TOKEN_BYTES:
            end = cut or len(held)
            yield Piece(held[:end].encode(), shape)
            held = held[end:]
    yield Piece(held.encode() + END_DOCUMENT, shape)


def text_file(text: IO[str], name: str, wrapped: bool | None) -> Iterator[Piece]:
    def chunks() -> Iterator[str]:
        for number, chunk in enumerate(iter(partial(text.read, _STEP), "")):
            if "\0" in chunk:
                raise not_text(name)
            if number == 0 and wrapped is None and _looks_wrapped(chunk[:20_000]):
                message = (
                    f"{name} looks hard-wrapped, but each of its lines is read as a paragraph. Pass "
                    "--wrapped to end paragraphs at empty lines, or --no-wrapped to confirm."
                )
                warnings.warn(message, NearsayWarning, stacklevel=2)
            yield chunk

    return running_text(chunks(), "wrapped" if wrapped else "file")


def _looks_wrapped(sample: str) -> bool:
    if sample.count("\n") < 30 or not re.search(r"\n[ \t]*\n", sample):
        return False
    lines = [line.rstrip() for line in sample.split("\n")]
    followed = [line for line, following in pairwise(lines) if line and following]
    broken = sum(50 <= len(line) <= 100 and line[-1] not in ".!?" for line in followed)
    return broken > max(len(followed) * 0.6, 10) and sum(len(line) > 100 for line in lines) < len(lines) / 50


def documents(items: Iterable[Any], name: str, wrapped: bool | None) -> Iterator[Piece]:
    """Documents that are each a string or a list of tokens."""
    shape: Shape = "wrapped" if wrapped else "records"
    short: list[bytes] = []  # Short texts travel together, since a piece each would cost more than they do.
    size = 0
    for number, item in enumerate(items, 1):
        try:
            if isinstance(item, str) and len(item) < _STEP:
                short.append(item.encode())
                if (size := size + len(item) + 1) >= _STEP:
                    yield Piece(END_DOCUMENT.join([*short, b""]), shape)
                    short, size = [], 0
            elif isinstance(item, str):
                yield from running_text((item[at : at + _STEP] for at in range(0, len(item), _STEP)), shape)
            elif tokens := token_list(item):
                yield Piece(join_tokens(tokens) + END_DOCUMENT, "tokens")
        except (InputError, UnicodeError) as error:
            raise InputError(f"Document {number} of {name} cannot be read. {error}") from None
    if short:
        yield Piece(END_DOCUMENT.join([*short, b""]), shape)


def baskets(items: Iterable[Any], name: str) -> Iterator[Piece]:
    """Unordered baskets: each a collection of items, or a string of them between spaces."""
    for number, item in enumerate(items, 1):
        try:
            tokens = item.split() if isinstance(item, str) else token_list(item, ordered=False)
            if len(tokens) > MAX_BASKET:
                raise InputError(
                    f"It holds {len(tokens):,} items, and the limit is {MAX_BASKET:,}. Split it."
                )
            yield Piece(join_tokens(tokens) + END_DOCUMENT, "tokens")
        except (InputError, UnicodeError) as error:
            raise InputError(f"Basket {number} of {name} cannot be read. {error}") from None


def observations(items: Iterable[Any], name: str) -> Iterator[Piece]:
    """Tuples of (item, context) or (item, context, count)."""
    for number, item in enumerate(items, 1):
        try:
            fields = [] if isinstance(item, str) else token_list(item)
            if len(fields) not in (2, 3) or "" in fields:
                raise InputError(f"It must be (item, context) or (item, context, count), not {item!r:.60}.")
            count = float(fields[2]) if len(fields) == 3 else 1.0
            if not (count.is_integer() and 0 <= count <= MAX_COUNT):
                raise InputError(
                    f"Its count must be a whole number from 0 to {MAX_COUNT:,}, not {fields[2]!r}."
                )
            if count:
                yield Piece(join_tokens(fields[:2]) + END_DOCUMENT, "tokens", (int(count),))
        except (ValueError, TypeError, OverflowError) as error:
            raise InputError(f"Observation {number} of {name} cannot be read. {error}") from None


def token_list(item: Any, ordered: bool = True) -> list[Any]:
    if isinstance(item, list):
        return item
    if item is None or (isinstance(item, float) and item != item) or type(item).__name__ == "NAType":
        return []  # A table's missing value.
    if isinstance(item, bytes | bytearray | Mapping) or not isinstance(item, Iterable):
        raise InputError(f"It must be a string or a list of tokens, not {type(item).__name__}: {item!r:.60}")
    if ordered and isinstance(item, set | frozenset):
        raise InputError('A set has no order. For unordered items, pass context="basket".')
    return item.tolist() if hasattr(item, "tolist") else list(item)


def join_tokens(tokens: list[Any]) -> bytes:
    try:
        text = "\0".join(tokens)
    except TypeError:
        text = "\0".join(map(spell, tokens))
    if tokens and text.count("\0") != len(tokens) - 1:
        raise InputError("A token holds a zero character.")
    return text.encode()
