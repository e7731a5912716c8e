"""Read the articles of a MediaWiki XML dump."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any
from xml.parsers import expat

from nearsay.base.errors import InputError, NearsayWarning
from nearsay.corpus import block
from nearsay.corpus.decoding import too_long
from nearsay.corpus.summary import Summary
from nearsay.corpus.wikitext import Wiki


class _Pages:
    """Takes the parser's events, and keeps each finished page's last revision."""

    def __init__(self) -> None:
        self.namespaces: list[str] = []
        self.finished: list[dict[str, str]] = []
        self.page: dict[str, str] = {}
        self.text: list[str] = []

    def start(self, tag: str, attributes: Any) -> None:
        self.text.clear()

    def end(self, tag: str) -> None:
        if tag in ("title", "ns", "text", "redirect"):
            self.page[tag] = "".join(self.text)
        elif tag == "id":  # The page's comes before those of its revisions and their writers.
            self.page.setdefault(tag, "".join(self.text))
        elif tag == "namespace":
            self.namespaces.append("".join(self.text))
        elif tag == "page":
            self.finished.append(self.page)
            self.page = {}


def articles(chunks: Iterable[bytes], name: str, summary: Summary) -> Iterator[dict[str, str]]:
    """The id of each article, and its title and prose as one text. Redirects and other pages are left out."""

    def refuse_entity(*declaration: Any) -> None:
        raise InputError(f"{name} declares XML entities, as no MediaWiki dump does.")

    parser, pages, wiki, unread = expat.ParserCreate("utf-8"), _Pages(), None, 0
    parser.buffer_text, parser.buffer_size = True, 1 << 16
    parser.StartElementHandler, parser.EndElementHandler = pages.start, pages.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = pages.text.append, refuse_entity
    for chunk in chunks:
        try:
            parser.Parse(chunk)
        except expat.ExpatError as error:
            raise InputError(
                f"{name} is not well-formed XML ({error}). For plain text, pass --format text."
            ) from None
        unread = 0 if pages.finished else unread + len(chunk)
        if unread > block.MAX_RECORD_BYTES:
            raise too_long(name)
        for page in pages.finished:
            wiki = wiki or Wiki(pages.namespaces)
            title, markup = page.get("title", ""), page.get("text", "")
            if page.get("ns", "0") != "0" or ("ns" not in page and wiki.is_in_a_namespace(title)):
                summary.skip("pages other than an article")
            elif "redirect" in page or markup[:9].upper() == "#REDIRECT":
                summary.skip("redirects")
            else:
                yield {"id": page.get("id", title), "text": f"{title}\n{wiki.prose(markup)}"}
        pages.finished.clear()
    try:
        parser.Parse(b"", True)
    except expat.ExpatError:
        summary.skip("pages cut off", name)
        message = f"{name} is cut off, so its last page is left out. All pages before it were read."
        warnings.warn(message, NearsayWarning, stacklevel=2)
