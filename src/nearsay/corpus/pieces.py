"""Turn running text, documents, baskets and observations into the pieces that fill blocks."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from nearsay.base.errors import InputError
from nearsay.base.keys import RESERVED, spell
from nearsay.corpus.block import BLOCK_BYTES, END_DOCUMENT, MAX_TOKEN_BYTES, Shape
from nearsay.corpus.cuts import last_cut
from nearsay.corpus.fields import is_missing
from nearsay.corpus.options import Boundary
from nearsay.corpus.summary import Summary

MAX_BASKET = 10_000
MAX_COUNT = 1 << 40
NO_TEXT = "records with no text"

_STEP = BLOCK_BYTES // 4
_RESERVED = RESERVED.encode()
_BOUNDARIES = {"line": [b"\n", b"\r"], "empty line": [b"\n\n", b"\n\r\n", b"\r\r"], "file": []}
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"\d{1,3}(([ '\xa0\u202f])\d{3})+|\d{1,3}([.,])\d{3}(\3\d{3})+")


class Piece(NamedTuple):
    data: bytes
    shape: Shape
    weights: tuple[int, ...] = ()


def running_text(chunks: Iterable[bytes], shape: Shape, boundary: Boundary = "file") -> Iterator[Piece]:
    """One text, however long its lines, in pieces that split no token.

    A piece that can end at a ``boundary`` ends as a document does, so that anything may follow it.
    """
    held = b""
    for chunk in _steps(chunks):
        if len(held) >= _STEP:
            if end := last_boundary(held, boundary):
                yield Piece(b"".join((memoryview(held)[:end], END_DOCUMENT)), shape)
            elif (end := last_cut(held)) or len(held) > 64 * MAX_TOKEN_BYTES:
                end = end or len(held)
                yield Piece(held[:end], shape)
            held = held[end:]
        held += chunk
    yield Piece(held + END_DOCUMENT, shape)


def _steps(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Chunks of no more than two steps, which end with whole characters."""
    for chunk in chunks:
        start = 0
        while len(chunk) - start > 2 * _STEP:
            stop = start + _STEP
            while chunk[stop] & 0xC0 == 0x80:
                stop += 1
            yield chunk[start:stop]
            start = stop
        yield chunk[start:]


def last_boundary(data: bytes, boundary: Boundary) -> int:
    """The place after the last line or empty line, or 0 if there is none."""
    for mark in _BOUNDARIES[boundary]:
        if (at := data.rfind(mark)) >= 0:
            return at + len(mark)
    return 0


def encoded(text: str, name: str, summary: Summary) -> bytes:
    """A text as UTF-8, less any half of a surrogate pair, which is left where a post was cut inside an emoji."""
    try:
        return text.encode()
    except UnicodeEncodeError:
        data = text.encode(errors="ignore")
        summary.skip("unreadable characters", name, len(text) - len(data.decode()))
        return data


def documents(items: Iterable[Any], name: str, shape: Shape, summary: Summary) -> Iterator[Piece]:
    """Documents that are each a string or a list of tokens."""
    short: list[bytes] = []  # Short texts travel together, since a piece each would cost more than they do.
    size = 0
    for number, item in enumerate(items, 1):
        if isinstance(item, str) and item and not item.isspace():
            data = encoded(item, name, summary)
            if len(data) >= _STEP:
                yield from running_text([data], shape)
                continue
            short.append(data)
            if (size := size + len(data) + 1) >= _STEP:
                yield Piece(END_DOCUMENT.join([*short, b""]), shape)
                short, size = [], 0
            continue
        try:
            data = b"" if isinstance(item, str) else join_tokens(token_list(item))
        except InputError as error:
            raise InputError(f"Document {number} of {name} cannot be read. {error}") from None
        if data:
            yield Piece(data + END_DOCUMENT, "tokens")
        else:
            summary.skip(NO_TEXT, name)
    if short:
        yield Piece(END_DOCUMENT.join([*short, b""]), shape)


def baskets(items: Iterable[Any], name: str, summary: Summary) -> Iterator[Piece]:
    """Unordered baskets: each a collection of items, or a string of them between spaces."""
    for number, item in enumerate(items, 1):
        try:
            tokens = item.split() if isinstance(item, str) else token_list(item, ordered=False)
            if len(tokens) > MAX_BASKET:
                raise InputError(
                    f"It holds {len(tokens):,} items, and the limit is {MAX_BASKET:,}. Split it."
                )
            data = join_tokens(tokens)
        except InputError as error:
            raise InputError(f"Basket {number} of {name} cannot be read. {error}") from None
        if data.strip(b"\0"):
            yield Piece(data + END_DOCUMENT, "tokens")
        else:
            summary.skip("empty baskets", name)


def observations(items: Iterable[Any], name: str, summary: Summary) -> Iterator[Piece]:
    """Tuples of (item, context) or (item, context, count)."""
    for number, item in enumerate(items, 1):
        try:
            fields = [] if isinstance(item, str) else token_list(item)
            pair = join_tokens(fields[:2])
            # A side that came to nothing on its way would shift every pair after it.
            if len(fields) not in (2, 3) or not all(pair.replace(_RESERVED, b"").split(b"\0")):
                raise InputError(f"It must be (item, context) or (item, context, count), not {item!r:.60}.")
            if count := _count(fields[2]) if len(fields) == 3 else 1:
                yield Piece(pair + END_DOCUMENT, "tokens", (count,))
            else:
                summary.skip("observations with a count of 0", name)
        except (ValueError, TypeError) as error:
            raise InputError(f"Observation {number} of {name} cannot be read. {error}") from None


def _count(value: Any) -> int:
    number = value
    if isinstance(value, str) and not value.isdigit():
        if _EITHER_WAY.fullmatch(number := value.strip()):
            raise InputError(
                f"Its count {number} may mean {number[:-4]}{number[-3:]} or about {number[:-4]}. "
                "Write counts with no thousands separator and no decimals."
            )
        number = re.sub(r"\D", "", number) if _GROUPED.fullmatch(number) else number.replace(",", ".")
    try:
        count = float(number)
    except (ValueError, TypeError, OverflowError):
        count = -1.0
    if not (count.is_integer() and 0 <= count <= MAX_COUNT):
        raise InputError(f"Its count must be a whole number from 0 to {MAX_COUNT:,}, not {value!r:.40}.")
    return int(count)


def token_list(item: Any, ordered: bool = True) -> list[Any]:
    """The tokens that an item from Python or a record's field holds. A missing value holds none."""
    if isinstance(item, list):
        return item
    if is_missing(item):
        return []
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
    return text.encode(errors="ignore")  # Half a surrogate pair is no character.
