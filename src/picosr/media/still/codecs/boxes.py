"""The boxes that AVIF, HEIC and JPEG XL files are made of (ISO/IEC 14496-12)."""

import struct
from collections.abc import Iterator

Box = tuple[bytes, memoryview]
"""A four-letter name and its data."""


def boxes(data: bytes | memoryview) -> Iterator[Box]:
    view = memoryview(data)
    while len(view) >= 8:
        (length, name), start = struct.unpack_from(">I4s", view), 8
        if length == 1:
            length, start = int.from_bytes(view[8:16]), 16
        length = length or len(view)
        if not start <= length <= len(view):
            raise ValueError("it ends before its last box does")
        yield name, view[start:length]
        view = view[length:]


def box(name: bytes, *parts: bytes | memoryview) -> bytes:
    return b"".join(((8 + sum(map(len, parts))).to_bytes(4), name, *parts))
