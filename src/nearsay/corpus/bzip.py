"""Decompress bz2 on several threads, since it is slower than all the rest of reading a Wikipedia dump.

Its blocks are independent, and each starts with a mark of 48 bits, at any bit of the file. So each
is cut out, and handed to the standard library as a stream of its own.
"""

import bz2
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, NamedTuple

from nearsay.base.workspace import Workspace

_BLOCK, _END = 0x314159265359, 0x177245385090
_MARK_BITS, _CHECK_BITS = 48, 32
_READ_BYTES = 1 << 20
_OUTPUT_BYTES = 1 << 21
_LONGEST_BLOCK_BITS = 8 << 21


class Bits(NamedTuple):
    value: int
    size: int

    def then(self, other: "Bits") -> "Bits":
        return Bits(self.value << other.size | other.value, self.size + other.size)

    def field(self, start: int, size: int) -> int:
        """Some of the bits as a number, or -1 if they run past the end."""
        rest = self.size - start - size
        return self.value >> rest & ((1 << size) - 1) if rest >= 0 else -1


def _bits(data: bytes, start: int, stop: int) -> Bits:
    value = int.from_bytes(data[start // 8 : -(-stop // 8)]) >> (-stop % 8)
    return Bits(value & ((1 << stop - start) - 1), stop - start)


def marks(data: bytes, start: int) -> list[int]:
    """The bits of ``data``, from the byte ``start`` on, at which a block or the end of a stream seems to begin."""
    found = []
    for mark in (_BLOCK, _END):
        for shift in range(8):
            whole_bytes, at = (mark << 8 - shift).to_bytes(7)[1:6], start
            while (at := data.find(whole_bytes, at + 1)) > 0:
                bit = (at - 1) * 8 + shift
                if bit + _MARK_BITS <= len(data) * 8 and _bits(data, bit, bit + _MARK_BITS).value == mark:
                    found.append(bit)
    return sorted(found)


def _stretches(source: IO[bytes]) -> Iterator[Bits]:
    """The file, cut before each mark."""
    data, start = b"", 0
    while len(data) * 8 <= _LONGEST_BLOCK_BITS and (more := source.read(_READ_BYTES)):
        searched, data = max(len(data) - 7, 0), data + more
        for mark in marks(data, searched):
            if mark > start:
                yield _bits(data, start, mark)
                start = mark
        data, start = data[start // 8 :], start % 8
    yield _bits(data, start, len(data) * 8)


def _unpacked(block: Bits) -> tuple[Bits, Iterable[bytes] | None]:
    """A stretch, and its bytes if it is a whole block. Of one that swells, only the first are unpacked at once."""
    if block.field(0, _MARK_BITS) != _BLOCK or (check := block.field(_MARK_BITS, _CHECK_BITS)) < 0:
        return block, None
    padding = -block.size % 8
    ended = block.then(Bits((_END << _CHECK_BITS | check) << padding, _MARK_BITS + _CHECK_BITS + padding))
    stream = bz2.BZ2Decompressor()
    try:
        output = stream.decompress(b"BZh9" + ended.value.to_bytes(ended.size // 8), _OUTPUT_BYTES)
    except OSError:
        return block, None
    if stream.eof:
        return block, [output]
    return block, chain([output], _rest(stream)) if len(output) == _OUTPUT_BYTES else None


def _rest(stream: bz2.BZ2Decompressor) -> Iterator[bytes]:
    while not stream.eof:
        if not (output := stream.decompress(b"", _OUTPUT_BYTES)) and not stream.eof:
            raise OSError("a block of its bz2 data is damaged. Fetch or compress it again.")
        yield output


def chunks(source: IO[bytes], work: Workspace) -> Iterator[bytes]:
    """The bytes of every stream in a file. Anything else in it but zeros after a stream is refused."""
    stretches = _stretches(source)
    first = next(stretches)
    if not first.size:
        return
    if first.size != 32 or not re.fullmatch(rb"BZh[1-9]", first.value.to_bytes(4)):
        raise OSError("it is damaged, or is not bz2 data. If it is not, say what it is with --compression.")
    number, total, is_open, broken = 1, 0, True, None
    for stretch, output in work.map(_unpacked, stretches):
        if broken:  # Once in some terabytes, the bits inside a block look like a mark.
            stretch, output = _unpacked(broken.then(stretch))
            if not output:
                break
        check, broken = stretch.field(_MARK_BITS, _CHECK_BITS), None
        if is_open and output:
            yield from output
            total = (total << 1 & 0xFFFFFFFF | total >> 31) ^ check
        elif is_open and stretch.field(0, _MARK_BITS) == _END and check == total:
            size = (stretch.size - _MARK_BITS - _CHECK_BITS) // 8
            after = stretch.field(stretch.size - size * 8, size * 8).to_bytes(size)
            number, total = number + 1, 0
            if stretch.size > _LONGEST_BLOCK_BITS or not (gap := re.fullmatch(rb"\0*(BZh[1-9])?", after)):
                break
            is_open = bool(gap[1])
        elif is_open:
            broken = stretch
        else:
            break
    else:
        if not is_open:
            return
    raise OSError(f"its bz2 stream number {number} is damaged or cut off. Fetch or compress it again.")
