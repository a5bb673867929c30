"""The chunks that PNG and WebP files are made of. The libraries drop or merge some that must be kept."""

import os
import struct
import zlib
from collections.abc import Container, Iterator
from typing import BinaryIO

Chunk = tuple[bytes, bytes]
"""A four-letter name and its data."""

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
WEBP_PIXELS = (b"ALPH", b"VP8 ", b"VP8L")


def png_chunks(file: BinaryIO, skipped: Container[bytes] = ()) -> Iterator[Chunk]:
    """Each whole chunk, with no data for those that are `skipped`."""
    end = file.seek(0, os.SEEK_END)
    position, name = len(PNG_SIGNATURE), b""
    while name != b"IEND" and position + 12 <= end:
        file.seek(position)
        length, name = struct.unpack(">I4s", file.read(8))
        position += length + 12
        if position <= end:
            yield name, b"" if name in skipped else file.read(length)


def png_chunk(name: bytes, data: bytes = b"") -> bytes:
    return b"".join((len(data).to_bytes(4), name, data, zlib.crc32(data, zlib.crc32(name)).to_bytes(4)))


def riff_chunks(data: bytes, start: int = 12) -> Iterator[Chunk]:
    """Each chunk of a WebP file, with those of its frames after the frame's own."""
    while start + 8 <= len(data):
        name, length = struct.unpack_from("<4sI", data, start)
        yield name, data[start + 8 : start + 8 + length]
        start += 8 + (16 if name == b"ANMF" else length + length % 2)


def riff_chunk(name: bytes, data: bytes) -> bytes:
    return b"".join((name, len(data).to_bytes(4, "little"), data, bytes(len(data) % 2)))
