"""From a stream of bytes to valid UTF-8, in chunks or in lines."""

import codecs
import io
import json
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO

import numpy as np

from nearsay.base.errors import InputError
from nearsay.corpus import block
from nearsay.corpus.files import explained
from nearsay.corpus.options import Reading
from nearsay.corpus.streams import buffered
from nearsay.corpus.summary import Summary

CHUNK_BYTES = 1 << 19
_REPLACEMENT = "\ufffd".encode()
_MARKED = ("utf-8-sig", "utf-16", "utf-32")  # What a byte-order mark can say. The other answers are guesses.


def marked_encoding(head: bytes) -> str | None:
    """The encoding that a byte-order mark gives, if there is one."""
    return found if (found := json.detect_encoding(head)) in _MARKED else None


def utf8_chunks(
    stream: IO[bytes], name: str, reading: Reading, summary: Summary, is_start: bool = True
) -> Iterator[bytes]:
    """A stream's text, in chunks that end with a whole character. Line ends stay as they are."""
    with explained(name):
        encoding, line = reading.encoding, 1
        if is_start:
            stream, head = buffered(stream, name)
            encoding = (marked := marked_encoding(head)) or encoding
            if marked == "utf-8-sig":
                encoding, _ = "utf-8", stream.read(len(codecs.BOM_UTF8))
        raw = iter(partial(stream.read, CHUNK_BYTES), b"")
        is_ready = codecs.lookup(encoding).name == "utf-8" and reading.errors == "strict"
        try:
            for chunk in _checked(raw) if is_ready else _recoded(raw, encoding, reading.errors):
                if b"\0" in chunk and reading.errors == "replace" and _has_stray_zeros(chunk):
                    chunk = chunk.replace(b"\0", _REPLACEMENT)
                if b"\0" in chunk:
                    raise _binary(name, line + chunk.count(b"\n", 0, chunk.index(b"\0")))
                if reading.errors == "replace":
                    summary.skip("unreadable characters", name, chunk.count(_REPLACEMENT))
                line += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == 10))
                yield chunk
        except UnicodeDecodeError as error:
            # Only the error knows the byte order, but other codecs give it names that are no codec's.
            codec = error.encoding if error.encoding.startswith("utf-") else encoding
            before = error.object[: error.start].decode(codec, "ignore")
            if "\0" in before:
                raise _binary(name, line + before.count("\n", 0, before.index("\0"))) from None
            line += before.count("\n") or before.count("\r")
            raise InputError(
                f"{name}, line {line}, is not {encoding} text (byte 0x{error.object[error.start]:02x} after "
                f"{before[-20:]!r}). Name its encoding with --encoding, such as cp1252, or pass --errors replace "
                "to read past such bytes. If it is binary, leave it out."
            ) from None


def _has_stray_zeros(chunk: bytes) -> bool:
    """Whether text has a few zeros, and is neither UTF-16 nor binary, of which much does not decode."""
    return chunk.count(b"\0") + chunk.count(_REPLACEMENT) < len(chunk) / 10


def _binary(name: str, line: int) -> InputError:
    return InputError(
        f"{name}, line {line}, holds zero bytes, so it is binary and not text. Leave it out, or if it is "
        "UTF-16 pass --encoding utf-16-le. If they are a few strays, pass --errors replace."
    )


def _checked(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Chunks of UTF-8 as they are. The codec holds the GIL, so it sees only the bytes past ASCII, and the next."""
    held = b""
    for chunk in chunks:
        chunk = held + chunk
        data = np.frombuffer(chunk, np.uint8)
        is_shown = data >= 0x80
        is_shown[1:] |= is_shown[:-1]
        shown = data[is_shown]
        try:
            end = len(chunk) - len(shown) + codecs.utf_8_decode(shown.data)[1]
        except UnicodeDecodeError:
            chunk.decode()  # Raises the same, with its place in the whole chunk.
            raise
        held = chunk[end:]
        yield chunk[:end]
    held.decode()


def _recoded(chunks: Iterable[bytes], encoding: str, errors: str) -> Iterator[bytes]:
    return (text.encode() for text in codecs.iterdecode(chunks, encoding, errors))


def lines(chunks: Iterable[bytes], name: str, ends_at_cr: bool = True) -> Iterator[bytes]:
    """A text's lines, with their ends. None may pass the limit of a record."""
    return chain.from_iterable(line_batches(chunks, name, ends_at_cr))


def line_batches(chunks: Iterable[bytes], name: str, ends_at_cr: bool = True) -> Iterator[list[bytes]]:
    def split(data: bytes) -> list[bytes]:
        return data.splitlines(keepends=True) if ends_at_cr else io.BytesIO(data).readlines()

    held: list[bytes] = []
    for chunk in chunks:
        held.append(chunk)
        if b"\n" in chunk or (ends_at_cr and b"\r" in chunk):
            found = split(b"".join(held))
            if len(found[0]) > block.MAX_RECORD_BYTES:
                raise too_long(name)
            held = [] if found[-1].endswith(b"\n") else [found.pop()]
            yield found
        elif sum(map(len, held)) > block.MAX_RECORD_BYTES:
            raise too_long(name)
    yield split(b"".join(held))


def too_long(name: str) -> InputError:
    return InputError(
        f"{name} holds a record longer than the limit of {block.MAX_RECORD_BYTES >> 20} MB. "
        "Split it, or save it as plain text, whose lines may be of any length."
    )
