"""Strip MediaWiki's markup from an article, and keep its prose.

Two kernels make one pass each. The first copies the text, and where a template or link closes it
takes back what it has copied since the opening. So nesting costs nothing, and what never closes
stays as text, as on the wiki. The second works by lines, for tables, headings and lists.
"""

import html
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nearsay.base.arrays import Array
from nearsay.base.jit import inline, kernel

_ASIDES = (
    "ref references gallery imagemap timeline math chem ce score hiero graph mapframe maplink syntaxhighlight "
    "source pre templatedata inputbox categorytree includeonly indicator table rt rp"
)
_BREAKS = (
    "br hr p div li ul ol dl dt dd blockquote center poem h1 h2 h3 h4 h5 h6 tr td th caption tbody thead"
)
_STYLES = (
    "a abbr b bdi bdo big cite code data del dfn em font i ins kbd mark noinclude nowiki onlyinclude q rb ruby s "
    "samp section small span strike strong sub sup templatestyles time tt u var wbr"
)
_MEDIA = (
    "jpg jpeg png gif svg tif tiff webp xcf bmp ogg oga ogv opus mp3 wav flac mid webm mpg mpeg pdf djvu stl"
)
_ENTITY = re.compile(r"&#?\w{1,31};")
_unescape = lru_cache(4096)(html.unescape)

_PADDING = 8  # Zeros after the text, so that a look ahead needs no check.
_DEEPEST = 64
_TEMPLATE, _LINK, _VARIANT = range(3)
_NEWLINE, _SPACE, _BAR, _COLON, _SLASH, _DOT, _DASH, _LOW_LINE, _QUOTE = b"\n |:/.-_'"
_LESS, _MORE, _BANG, _EQUALS, _SEMICOLON, _STAR, _HASH = b"<>!=;*#"
_OPEN_BRACE, _CLOSE_BRACE, _OPEN_BRACKET, _CLOSE_BRACKET = b"{}[]"


class _Names(NamedTuple):
    """Lists of names, in which a newline follows each."""

    namespaces: Array
    asides: Array
    breaks: Array
    styles: Array
    media: Array


class Wiki:
    """The markup of a wiki with these ``namespaces``, besides the English ones that every wiki knows."""

    def __init__(self, namespaces: Iterable[str]) -> None:
        self.namespaces = {name.lower() for name in namespaces if name} | {
            "file",
            "image",
            "category",
            "media",
        }
        # The kernel ignores the case of ASCII letters only.
        spellings = {each for name in self.namespaces for each in (name, name.capitalize(), name.upper())}
        lists = (spellings, *(names.split() for names in (_ASIDES, _BREAKS, _STYLES, _MEDIA)))
        self.names = _Names(
            *(_bytes("".join(f"{name}\n" for name in names).encode().lower()) for names in lists)
        )
        self.openings = np.empty((_DEEPEST, 2), np.int64)

    def is_in_a_namespace(self, title: str) -> bool:
        return ":" in title and title.partition(":")[0].strip().lower() in self.namespaces

    def prose(self, markup: str) -> str:
        text = _bytes(markup.encode() + b"\n" + bytes(_PADDING))
        out = np.empty(len(text), np.uint8)
        size = _strip_lines(out, _strip_spans(text, out, self.names, self.openings))
        return _ENTITY.sub(lambda entity: _unescape(entity[0]), out[:size].tobytes().decode())


def _bytes(data: bytes) -> Array:
    return np.frombuffer(data, np.uint8)


@inline
def _lower(byte: int) -> int:
    return byte + 32 if 65 <= byte <= 90 else byte


@inline
def _is_letter(byte: int) -> bool:
    return 97 <= _lower(byte) <= 122


@inline
def _find(text: Array, at: int, stop: int, byte: int) -> int:
    while at < stop and text[at] != byte:
        at += 1
    return at


@inline
def _is_same(text: Array, at: int, other: Array, start: int, stop: int) -> bool:
    while start < stop and _lower(text[at]) == _lower(other[start]):
        at, start = at + 1, start + 1
    return start == stop


@inline
def _is_listed(text: Array, start: int, stop: int, names: Array) -> bool:
    while start < stop and text[start] == _SPACE:
        start += 1
    while start < stop and text[stop - 1] == _SPACE:
        stop -= 1
    at = 0
    while at < len(names):
        end = _find(names, at, len(names), _NEWLINE)
        if end - at == stop - start and _is_same(text, start, names, at, end):
            return True
        at = end + 1
    return False


@inline
def _keep(out: Array, to: int, start: int, stop: int) -> int:
    """Move ``out[start:stop]`` back to ``to``, and return its new end."""
    for at in range(start, stop):
        out[to + at - start] = out[at]
    return to + max(stop - start, 0)


@inline
def _after_comment(text: Array, at: int, size: int) -> int:
    while at < size and not (text[at] == _DASH and text[at + 1] == _DASH and text[at + 2] == _MORE):
        at += 1
    return at + 3


@inline
def _tag_end(text: Array, at: int, size: int) -> int:
    """The place of the ``>`` that ends a tag, or of the ``<`` that shows it to be none."""
    while at < size and text[at] != _MORE and text[at] != _LESS:
        at += 1
    return at


@inline
def _after_aside(text: Array, at: int, size: int, name: int, name_end: int) -> int:
    """The place after the closing tag of an element, or ``at`` if another opens first or none does."""
    tag = _find(text, at, size, _LESS)
    while tag < size:
        start = tag + 2 if text[tag + 1] == _SLASH else tag + 1
        if _is_same(text, start, text, name, name_end) and not _is_letter(text[start + name_end - name]):
            return _tag_end(text, start, size) + 1 if start == tag + 2 else at
        tag = _find(text, tag + 1, size, _LESS)
    return at


@inline
def _is_language(out: Array, start: int, stop: int) -> bool:
    """Whether a prefix is like ``de`` or ``zh-min-nan``."""
    for at in range(start, stop):
        if not (97 <= out[at] <= 122 or out[at] == _DASH):
            return False
    return 2 <= _find(out, start, stop, _DASH) - start <= 3


@inline
def _close_link(out: Array, start: int, stop: int, ends_line: bool, names: _Names) -> int:
    """Replace the link ``out[start:stop]``, which opens with ``[[``, by the words that a reader sees."""
    target = start + 2
    bar = _find(out, target, stop, _BAR)
    colon = _find(out, target, bar, _COLON)
    if target < colon < bar:
        suffix = bar
        while suffix > colon and out[suffix - 1] != _DOT:
            suffix -= 1
        # A dump does not list the aliases of its namespaces, such as Bild. A file is known by its
        # suffix, and a category by standing alone, with no space after its colon as a title has.
        is_alone = ends_line and (start == 0 or out[start - 1] == _NEWLINE) and out[colon + 1] != _SPACE
        if is_alone or _is_listed(out, suffix, bar, names.media) or _is_language(out, target, colon):
            return start
        if _is_listed(out, target, colon, names.namespaces):
            return start
    if bar + 1 < stop:
        return _keep(out, start, bar + 1, stop)
    if colon < bar and (colon == target or 97 <= out[target] <= 122):  # Such as wikt:word or :fr:Paris.
        while colon < bar:
            target, colon = colon + 1, _find(out, colon + 1, bar, _COLON)
    return _keep(out, start, target, bar)


@inline
def _close_variant(out: Array, start: int, stop: int) -> int:
    """Replace ``-{zh-cn:one;zh-tw:other}-`` by its first spelling. One with flags is a rule, and shows nothing."""
    if _find(out, start, stop, _BAR) < stop:
        return start
    colon = _find(out, start, stop, _COLON)
    if colon == stop:
        return _keep(out, start, start + 2, stop)
    return _keep(out, start, colon + 1, _find(out, colon, stop, _SEMICOLON))


@inline
def _innermost(openings: Array, depth: int, kind: int) -> int:
    """The depth of the opening that a closing of this kind ends, or -1. Only a template ends what it holds."""
    depth -= 1
    while kind == _TEMPLATE and depth >= 0 and openings[depth, 0] != kind:
        depth -= 1
    return depth if depth >= 0 and openings[depth, 0] == kind else -1


@inline
def _after_switch(text: Array, at: int) -> int:
    """The place after a word such as ``__NOTOC__``, which may be in any script, or else ``at``."""
    end = at + 2
    while end < at + 80 and (_is_letter(text[end]) or text[end] >= 128 or text[end] == _LOW_LINE):
        if text[end] == _LOW_LINE and text[end + 1] == _LOW_LINE:
            return end + 2 if end > at + 2 else at
        end += 1
    return at


@inline
def _ends_address(byte: int) -> bool:
    return byte <= _SPACE or byte in (_LESS, _BAR, _OPEN_BRACE, _CLOSE_BRACE, _OPEN_BRACKET, _CLOSE_BRACKET)


@kernel
def _strip_spans(text: Array, out: Array, names: _Names, openings: Array) -> int:
    """Copy ``text`` to ``out`` without comments, tags, templates, the targets of links and emphasis."""
    size, at, to, depth = len(text) - _PADDING, 0, 0, 0
    web_link = -1  # The depth at which a link to the web is open, if one is.
    while at < size:
        byte, after, opens, closes = text[at], text[at + 1], -1, -1
        if byte >= 97 and byte not in (_OPEN_BRACE, _CLOSE_BRACE):
            pass
        elif byte == _LESS and after == _BANG and text[at + 2] == _DASH and text[at + 3] == _DASH:
            at = _after_comment(text, at + 4, size)
            continue
        elif byte == _LESS:
            name = name_end = at + 2 if after == _SLASH else at + 1
            while _is_letter(text[name_end]) or 48 <= text[name_end] <= 57:
                name_end += 1
            end = _tag_end(text, name_end, size)
            if text[end] == _MORE:
                if _is_listed(text, name, name_end, names.asides):
                    is_whole = after == _SLASH or text[end - 1] == _SLASH
                    at = end + 1 if is_whole else _after_aside(text, end + 1, size, name, name_end)
                    continue
                if _is_listed(text, name, name_end, names.styles):
                    at = end + 1
                    continue
                if _is_listed(text, name, name_end, names.breaks):
                    at, byte = end, _SPACE
        elif byte == _QUOTE and after == _QUOTE:
            while text[at] == _QUOTE:
                at += 1
            continue
        elif byte == _LOW_LINE and after == _LOW_LINE and _after_switch(text, at) > at:
            at = _after_switch(text, at)
            continue
        elif after == _SLASH and byte in (_COLON, _OPEN_BRACKET) and text[at + 2] == _SLASH:
            floor = openings[depth - 1, 1] + 2 if depth else 0
            while byte == _COLON and to > floor and _is_letter(out[to - 1]):
                to -= 1
            if byte == _OPEN_BRACKET:
                web_link = depth
            elif to > floor and out[to - 1] == _OPEN_BRACKET:
                to, web_link = to - 1, depth
            at += 1
            while not _ends_address(text[at]):
                at += 1
            continue
        elif web_link >= depth and byte in (_NEWLINE, _CLOSE_BRACKET):
            web_link = -1
            if byte == _CLOSE_BRACKET:
                at += 1
                continue
        elif byte == after:
            opens = _TEMPLATE if byte == _OPEN_BRACE else _LINK if byte == _OPEN_BRACKET else -1
            closes = _TEMPLATE if byte == _CLOSE_BRACE else _LINK if byte == _CLOSE_BRACKET else -1
        elif byte == _DASH and after == _OPEN_BRACE and text[at + 2] != _OPEN_BRACE:
            opens = _VARIANT
        elif byte == _CLOSE_BRACE and after == _DASH:
            closes = _VARIANT
        if closes >= 0 and _innermost(openings, depth, closes) >= 0:
            depth, at = _innermost(openings, depth, closes), at + 2
            start = openings[depth, 1]
            if closes == _LINK:
                to = _close_link(out, start, to, text[at] in (_NEWLINE, _OPEN_BRACKET), names)
            else:
                to = _close_variant(out, start, to) if closes == _VARIANT else start
        elif opens >= 0:
            depth %= _DEEPEST  # No page nests so deep, so those before never close.
            openings[depth, 0], openings[depth, 1] = opens, to
            out[to], out[to + 1] = byte, after
            at, to, depth = at + 2, to + 2, depth + 1
        else:
            out[to] = byte
            at, to = at + 1, to + 1
    return to


@kernel
def _strip_lines(text: Array, size: int) -> int:
    """Take tables, empty lines and the marks of headings and lists out of ``text[:size]``, in place."""
    at, to, tables, table_start = 0, 0, 0, 0
    while at < size:
        end = stop = _find(text, at, size, _NEWLINE)
        is_heading = text[at] == _EQUALS
        while at < stop and (text[at] <= _SPACE or text[at] in (_STAR, _HASH, _COLON, _SEMICOLON, _EQUALS)):
            at += 1
        while at < stop and (text[stop - 1] <= _SPACE or (is_heading and text[stop - 1] == _EQUALS)):
            stop -= 1
        after = text[at + 1] if at + 1 < stop else 0
        if is_heading:  # A template closed the table, or nothing did.
            tables = 0
        if at == stop:
            pass
        elif text[at] == _OPEN_BRACE and after == _BAR:
            table_start, tables = table_start if tables else to, tables + 1
        elif text[at] == _BAR and after == _CLOSE_BRACE and tables:
            tables -= 1
            to = to if tables else table_start
        elif (
            text[at] != _BAR and text[at] != _BANG
        ):  # Those are rows, even of a table that a template opened.
            to = _keep(text, to, at, stop)
            text[to] = _NEWLINE
            to += 1
        at = end + 1
    return to
