"""Decompress a file to its very end, however many streams it has.

``BZ2File`` and ``LZMAFile`` take a damaged later stream for trailing rubbish, and stop in silence.
"""

import io
import lzma
import sys
import zlib
from collections.abc import Iterator
from typing import IO, Any

from fsspec.compression import compr

from nearsay.base.workspace import Workspace
from nearsay.corpus import bzip

_INPUT_BYTES = 1 << 17
_OUTPUT_BYTES = 1 << 19


class _Gzip:
    """zlib's decompressor, with the interface that the others share."""

    def __init__(self) -> None:
        self._inner = zlib.decompressobj(wbits=31)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        output = self._inner.decompress(data or self._inner.unconsumed_tail, max_length)
        self.eof, self.unused_data = self._inner.eof, self._inner.unused_data
        self.needs_input = len(output) < max_length
        return output


def _zstd(memory: int) -> Any:
    """``zstd --long`` keeps up to 2 GB of the text at hand, which the library allows only if told to."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    most = min(max(memory.bit_length() - 2, 27), 31)
    return zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: most})


def _chunks(source: IO[bytes], compression: str, memory: int) -> Iterator[bytes]:
    new: dict[str, Any] = {"gzip": _Gzip, "zstd": lambda: _zstd(memory)}
    data, number = source.read(_INPUT_BYTES), 0
    while data:
        stream = new.get(compression, lzma.LZMADecompressor)()
        number += 1
        while not stream.eof:
            if stream.needs_input and not (data := data or source.read(_INPUT_BYTES)):
                raise EOFError(f"its {compression} data is cut off. Fetch or compress it again.")
            try:
                output = stream.decompress(data, _OUTPUT_BYTES)
            except Exception as error:  # Each library has a class of its own.
                raise _damaged(compression, number, error) from None
            data = b""
            yield output
        data = stream.unused_data.lstrip(b"\0")  # Zeros may pad a stream.
        while not data and (more := source.read(_INPUT_BYTES)):
            data = more.lstrip(b"\0")


def _damaged(compression: str, number: int, error: Exception) -> OSError:
    if "too much memory" in str(error):
        return OSError("it was compressed with a window past half of the memory limit. Raise --memory to 4G.")
    if number > 1:
        return OSError(
            f"its {compression} stream number {number} is damaged ({error}). Fetch or compress it again."
        )
    return OSError(
        f"it is damaged, or is not {compression} data ({error}). If it is not, say what it is with --compression."
    )


class _Stream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks, self.held = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.held = self.held or memoryview(next(self.chunks, b""))
        count = min(len(buffer), len(self.held))
        buffer[:count], self.held = self.held[:count], self.held[count:]
        return count


def decompressed(source: IO[bytes], compression: str | None, work: Workspace) -> IO[bytes]:
    if compression == "bz2":
        return io.BufferedReader(_Stream(bzip.chunks(source, work)), 1 << 16)
    if compression in ("gzip", "xz", "lzma", "zstd"):
        return io.BufferedReader(_Stream(_chunks(source, compression, work.memory)), 1 << 16)
    return compr[compression](source, mode="rb")
