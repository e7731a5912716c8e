"""Read the prose of the articles in a MediaWiki XML dump."""

import re
import warnings
from collections.abc import Iterator
from typing import IO, Any
from xml.etree import ElementTree

from nearsay.base.errors import InputError, NearsayWarning
from nearsay.base.extras import require
from nearsay.corpus.block import MAX_RECORD_BYTES
from nearsay.corpus.records import too_long

# Notes, formulas and galleries are not prose, and the parser would keep their contents.
_ASIDES = re.compile(r"<(ref|gallery|math|timeline)\b[^<>]*(?<!/)>(?:(?!<\1\b).)*?</\1\s*>", re.S | re.I)
_LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z]+)*|simple")


def articles(stream: IO[bytes], name: str) -> Iterator[str]:
    """The title and text of each article. Redirects and the other namespaces are left out."""
    parser: Any = ElementTree.XMLPullParser(("start", "end"))
    namespaces, root, unread = {"image", "file", "category"}, None, 0
    try:
        while chunk := stream.read(1 << 16):
            parser.feed(chunk)
            if (unread := unread + len(chunk)) > MAX_RECORD_BYTES:
                raise too_long(name)
            for event, element in parser.read_events():
                tag = element.tag.rpartition("}")[2]
                if root is None:
                    root = element
                elif event == "end" and tag == "namespace" and element.text:
                    namespaces.add(element.text.lower())
                elif event == "end" and tag == "page":
                    if text := _article(element, namespaces):
                        yield text
                    root.clear()
                    unread = 0
    except ElementTree.ParseError as error:
        raise InputError(
            f"{name} is not well-formed XML ({error}). For plain text, pass --format text."
        ) from None
    try:
        parser.close()
    except ElementTree.ParseError:
        message = f"{name} is cut off, so its last page is left out. All pages before it were read."
        warnings.warn(message, NearsayWarning, stacklevel=2)


def _article(page: ElementTree.Element, namespaces: set[str]) -> str:
    title, revisions = page.findtext("{*}title", ""), page.findall("{*}revision/{*}text")
    markup = (revisions[-1].text or "") if revisions else ""
    is_article = page.findtext("{*}ns", "0") == "0" and _prefix(title).lower() not in namespaces
    if not is_article or page.find("{*}redirect") is not None or markup[:9].upper() == "#REDIRECT":
        return ""
    parsing = require("mwparserfromhell", "wiki")
    code = parsing.parse(_ASIDES.sub("", markup), skip_style_tags=True)

    def is_prose(node: Any) -> bool:
        if isinstance(node, parsing.nodes.Wikilink):
            prefix = _prefix(str(node.title))
            return prefix.lower() not in namespaces and not _LANGUAGE.fullmatch(prefix)
        return not (isinstance(node, parsing.nodes.Tag) and node.tag == "table")

    code.nodes = list(filter(is_prose, code.nodes))
    return title + "\n" + re.sub("''+", "", code.strip_code())


def _prefix(title: str) -> str:
    return title.partition(":")[0].strip() if ":" in title else ""
