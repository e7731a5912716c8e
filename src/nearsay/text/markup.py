"""What ``terms`` takes out of a text before it looks for words: HTML entities, links and addresses."""

import html
import re
from functools import lru_cache
from html.entities import html5

from numba import int64, uint64

from nearsay.base.arrays import SLACK, Array
from nearsay.base.jit import inline, kernel
from nearsay.base.simd import load, lowest_bit, top_bits
from nearsay.text.characters import DIGIT, LETTER, MARK, Alphabet, kind_at, traits_at
from nearsay.text.vocabulary import first_bytes

LINK = 0x1A
"""ASCII's substitute character, which stands for each byte of a link."""

# Scraped text is often escaped more than once, as in "&amp;quot;".
_ENTITY = re.compile(rb"(?:amp;)*(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]{1,31};)")


def decode_entities(text: bytes) -> bytes:
    """Only an entity with its semicolon counts, so that "cut&copy" stays as it is."""
    parts: list[bytes | memoryview] = []
    done, at = 0, text.find(b"&")  # Far faster than a regular expression's own search.
    while at >= 0:
        if match := _ENTITY.match(text, at + 1):
            parts += (memoryview(text)[done:at], _decoded(match[1]))
            done = match.end()
        at = text.find(b"&", at + 1)
    return b"".join([*parts, memoryview(text)[done:]]) if parts else text


@lru_cache(maxsize=4096)
def _decoded(name: bytes) -> bytes:
    entity = f"&{name.decode()}"
    return (html.unescape(entity) if entity[1] == "#" else html5.get(entity[1:], entity)).encode()


def key(text: str) -> int:
    """Up to seven small ASCII letters or signs, as ``key_at`` gives them."""
    return int.from_bytes(text.encode(), "little")


def bits(characters: str) -> tuple[int, int]:
    """A set of ASCII signs, as ``is_among`` takes it: those below "@", and the others."""
    mask = sum(1 << ord(character) for character in characters)
    return uint64(mask % 2**64), uint64(mask >> 64)


@inline
def is_among(byte: int, signs: tuple[int, int]) -> bool:
    return byte < 128 and ((signs[0] if byte < 64 else signs[1]) >> uint64(byte & 63)) & uint64(1) != 0


@inline
def key_at(data: Array, start: int, stop: int) -> int:
    """``data[start:stop]`` with its ASCII capitals lowered, as a number. Zero if it has over seven bytes."""
    if start < 0 or not 0 < stop - start < 8:
        return 0
    found = first_bytes(data, start, stop)
    return int64(found | (found & uint64(0x4040404040404040)) >> uint64(1))


_SLASHES, _WWW, _MAILTO = key("://"), key("www."), key("mailto:")
# A name with one of these endings is a link if a path follows. Not ".net", for "ASP.NET/C#".
_DOMAINS = (key(".com"), key(".org"), key(".edu"), key(".gov"))
_IN_SCHEME, _IN_HOST, _IN_MAILBOX = bits("+"), bits(".-"), bits("._%+-=")
_IN_LINK, _ENDS_NO_LINK = bits("!#$%&'()*+,-./:;=?@_~"), bits("!'*,.:;?")


@inline
def _in_word(data: Array, at: int, letters: Alphabet) -> bool:
    found = kind_at(data, at, letters)[0]
    return (found == LETTER) | (found == MARK)


@inline
def _start_of(data: Array, at: int, signs: tuple[int, int], letters: Alphabet) -> int:
    """Where the run of letters and ``signs`` that ends at ``at`` has its first letter."""
    start = at
    while at > 0:
        at -= 1
        while data[at] & 0xC0 == 0x80:
            at -= 1
        if kind_at(data, at, letters)[0] == LETTER:
            start = at
        elif not (_in_word(data, at, letters) or is_among(data[at], signs)):
            break
    return start


@inline
def _link_end(data: Array, at: int, letters: Alphabet) -> int:
    """A link holds only the brackets that it opens, and leaves the sentence its punctuation."""
    stop, depth = at, 0
    while _in_word(data, at, letters) or is_among(data[at], _IN_LINK):
        byte = data[at]
        depth += int(byte == ord("(")) - int(byte == ord(")"))
        if depth < 0:
            break
        at += kind_at(data, at, letters)[1]
        if not is_among(byte, _ENDS_NO_LINK):
            stop = at
    return stop


@inline
def _host_end(data: Array, at: int, letters: Alphabet) -> int:
    """The end of a name such as "example.org", in which a letter follows a dot. Zero if it is none."""
    stop, has_dot = 0, False
    while _in_word(data, at, letters) or (
        is_among(data[at], _IN_HOST) and kind_at(data, at + 1, letters)[0] == LETTER
    ):
        has_dot |= data[at] == ord(".") and not traits_at(data, at + 1, letters) & DIGIT
        at += kind_at(data, at, letters)[1]
        stop = at
    return stop if has_dot else 0


@inline
def _link_around(data: Array, at: int, letters: Alphabet) -> tuple[int, int]:
    """The link or address that the "@", "/" or "." at ``data[at]`` betrays, or an empty span."""
    if data[at] == ord("@"):
        start, stop = _start_of(data, at, _IN_MAILBOX, letters), _host_end(data, at + 1, letters)
        if start < at and stop:
            return start - 7 * (key_at(data, start - 7, start) == _MAILTO), stop
    elif key_at(data, at - 1, at + 2) == _SLASHES:
        return _start_of(data, at - 1, _IN_SCHEME, letters), _link_end(data, at, letters)
    elif data[at] == ord("/") and key_at(data, at - 4, at) in _DOMAINS:
        return _start_of(data, at, _IN_HOST, letters), _link_end(data, at, letters)
    elif key_at(data, at - 3, at + 1) == _WWW:
        is_word = _start_of(data, at, _IN_SCHEME, letters) == at - 3
        if is_word and kind_at(data, at + 1, letters)[0] == LETTER:
            return at - 3, _link_end(data, at, letters)
    return at, at


@inline
def equal_bits(lanes: Array, byte: int) -> int:
    """A bit for each lane that holds the ASCII ``byte``."""
    difference = lanes - byte
    return top_bits(difference - 1) & ~top_bits(difference)


@kernel
def blank_links(data: Array, letters: Alphabet) -> None:
    """Overwrite each link and e-mail address with ``LINK``."""
    for base in range(0, len(data) - SLACK, SLACK):
        some = load(data, base, SLACK)
        dots_after_w = equal_bits(some | 32, ord("w")) & equal_bits(load(data, base + 1, SLACK), ord("."))
        signs = equal_bits(some, ord("@")) | equal_bits(some, ord("/")) | dots_after_w << uint64(1)
        while signs:
            start, stop = _link_around(data, base + lowest_bit(signs), letters)
            for at in range(start, stop):
                data[at] = LINK
            signs &= signs - uint64(1)
