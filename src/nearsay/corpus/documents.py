"""Read documents one by one and in order, each with its id, for work that gives a result for each."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from nearsay.base.errors import InputError
from nearsay.base.workspace import Workspace
from nearsay.corpus import block
from nearsay.corpus.decoding import lines, too_long
from nearsay.corpus.fields import Field, is_missing
from nearsay.corpus.files import total_size
from nearsay.corpus.inputs import Given, Input, Source, opened, resolve
from nearsay.corpus.intake import TEXT, named_fields
from nearsay.corpus.options import Reading
from nearsay.corpus.parallel import plan
from nearsay.corpus.pieces import encoded
from nearsay.corpus.summary import Summary


class Document(NamedTuple):
    """``texts`` holds one string for each field, which is empty if the field is missing."""

    id: str
    texts: tuple[str, ...]

    @property
    def text(self) -> str:
        return "\n".join(filter(None, self.texts))


def read_documents(
    source: Source | Mapping[Any, Any],
    reading: Reading,
    summary: Summary | None = None,
    work: Workspace | None = None,
) -> Iterator[Document]:
    """Every document of a source, even an empty one.

    A record's texts are in the fields that ``reading`` names, or else in ``title``, if there is one,
    and ``text``. Its id is in ``reading.id``, or else in ``_id`` or ``id``. Failing that, the id is a
    file's name with the number of the record or line, or the position in an iterable from 0.
    A mapping gives its keys as the ids, and a Series its index.

    In plain text an empty line ends a document. Each line is one in the format ``lines``, and each
    file in ``wrapped`` text.
    """
    TEXT.check(replace(reading, id=None))
    summary, work = summary or Summary(), work or Workspace(1)
    if hasattr(source, "items") and not hasattr(source, "columns"):  # A mapping, or a pandas Series.
        if reading.id is not None:
            raise InputError("A mapping's keys are its ids, so it takes no field for them.")
        given = Given([value for _, value in source.items()], reading, summary)
        for (key, _), each in zip(source.items(), _documents(given), strict=True):
            yield Document(_whole(_text(key), given), each.texts)
        return
    files, items = resolve(source, reading, summary)
    if items is not None:
        yield from _documents(Given(items, reading, summary))
        return
    total = total_size(files)
    share = plan(files[:1], reading, work)[1]
    inputs = chain.from_iterable(opened(file, reading, summary, share) for file in files)
    for number, document in enumerate(chain.from_iterable(_documents(each, len(files)) for each in inputs)):
        if number % 256 == 0:
            work.progress("Reading", summary.bytes if total is None else min(summary.bytes, total - 1), total)
        yield document
    work.progress("Reading", total or summary.bytes, total or summary.bytes)


def _documents(source: Input, files: int = 0) -> Iterator[Document]:
    reading, name, id_field = source.reading, source.name, source.reading.id

    def place(number: int) -> str:
        return str(number - 1) if isinstance(source, Given) else f"{name}:{number}"

    def document(number: int, key: Any, values: Iterable[Any]) -> Document:
        try:
            key, texts = _text(key).strip(), tuple(_whole(_text(value), source) for value in values)
        except InputError as error:
            raise InputError(f"Document {number} of {name} cannot be read. {error}") from None
        if not key and id_field is not None:
            raise InputError(f'Document {number} of {name} has no id in its field "{id_field}". Give it one.')
        return Document(_whole(key, source) or place(number), texts)

    if source.has_fields or reading.field_names or id_field is not None:
        key = Field(("_id", "id"), None) if id_field is None else Field((id_field,), "Choose one with --id.")
        title = [] if reading.field_names else [Field(("title",), None)]
        for number, row in enumerate(source.rows([key, *title, *named_fields(reading)]), 1):
            yield document(number, row[0], row[1:])
    elif source.format == "items":
        for number, item in enumerate(source.counted(source.items), 1):
            if isinstance(item, tuple) and len(item) == 2:
                raise InputError(f"Document {number} is a pair. For ids with their texts, pass dict(pairs).")
            yield document(number, None, [item])
    elif source.format == "lines":
        for number, line in enumerate(source.counted(lines(source.chunks, name)), 1):
            yield Document(place(number), (line.decode().rstrip("\r\n"),))
    else:
        yield from source.counted(_plain(source, files == 1))


def _plain(source: Input, is_alone: bool) -> Iterator[Document]:
    name, is_whole = source.name, source.reading.wrapped
    held: list[str] = []
    size = count = 0
    for number, line in enumerate(chain(lines(source.chunks, name), [b""]), 1):
        text = line.decode().rstrip("\r\n")
        if line and (is_whole or text.strip()):
            held.append(text)
            if (size := size + len(line)) > block.MAX_RECORD_BYTES:
                raise too_long(name)
        elif held:
            if not (line or count or is_whole) and len(held) > 1 and is_alone and source.may_be_doubted:
                raise InputError(
                    f"{name} has {len(held):,} lines and no empty one, so it would be a single document. "
                    "Pass --format lines to make each line one, or --format text to confirm."
                )
            yield Document(name if is_whole else f"{name}:{number - len(held)}", ("\n".join(held),))
            held, size, count = [], 0, count + 1


def _whole(text: str, source: Input) -> str:
    return text if text.isascii() else encoded(text, source.name, source.summary).decode()


def _text(value: Any, is_inner: bool = False) -> str:
    """A field as text. A title or an id may be a number, and a list holds words or lines."""
    if isinstance(value, str):
        return value
    if is_missing(value):
        return ""
    if isinstance(value, Mapping | bytes) or (isinstance(value, Iterable) and is_inner):
        raise InputError(f"It must be text or a list of words, and it holds a {type(value).__name__}.")
    return " ".join(_text(each, True) for each in value) if isinstance(value, Iterable) else str(value)
