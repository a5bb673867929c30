"""The HDR gain map of an AVIF or a HEIC. No binding gives it, so it is read as the main picture is."""

import struct
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path

from picosr.errors import InputError
from picosr.media.description import Colour
from picosr.media.still import gain
from picosr.media.still.codecs import heif
from picosr.media.still.codecs.boxes import boxes
from picosr.media.still.colour import profile_of
from picosr.media.still.frame import Check, Frame, Still, decoding
from picosr.media.still.metadata import Metadata

_APPLE = b"urn:com:apple:photo:2020:aux:hdrgainmap"
_Meta = dict[bytes, memoryview]
_ReadPicture = Callable[[Path, bytes, Check], Still]


def _references(meta: _Meta) -> Iterator[tuple[bytes, int, list[int]]]:
    """The kind of each, the item that it is from, and those that it is to."""
    listed = meta.get(b"iref", memoryview(bytes(4)))
    code = "I" if listed[0] else "H"
    for kind, content in boxes(listed[4:]):
        item, count = struct.unpack_from(f">{code}H", content)
        yield kind, item, list(struct.unpack_from(f">{code}H{count}{code}", content)[2:])


def _content(data: bytes, meta: _Meta, wanted: int) -> bytes:
    """The bytes of a small item, which lie in one piece in the file or in its `idat` box."""
    file = BytesIO(meta[b"iloc"])
    version, sizes = struct.unpack(">B3xH", file.read(6))
    offset_size, length_size, base_size, index_size = (sizes >> shift & 15 for shift in (12, 8, 4, 0))

    def take(size: int) -> int:
        return int.from_bytes(struct.unpack(f"{size}s", file.read(size))[0])

    for _ in range(take(4 if version > 1 else 2)):
        item, in_idat, _, base = (take(n) for n in (4 if version > 1 else 2, 2 * bool(version), 2, base_size))
        count, index = take(2), index_size if version else 0
        if item == wanted:
            _, offset, length = take(index), take(offset_size), take(length_size)
            return bytes((meta[b"idat"] if in_idat else memoryview(data))[base + offset :][:length])
        file.seek(count * (index + offset_size + length_size), 1)
    raise ValueError("an item has no data")


def _as_main(data: bytes, item: int) -> bytes:
    """The file with `item` as its main picture, neither hidden nor auxiliary."""
    edited = memoryview(bytearray(data))
    meta = heif.meta_boxes(edited)
    meta[b"pitm"][4:] = item.to_bytes(len(meta[b"pitm"]) - 4)
    heif.items(meta)[item][3] &= ~1
    meta[b"iref"][:] = bytes(meta[b"iref"]).replace(b"auxl", b"free")
    return bytes(edited)


def _gain_map(path: Path, data: bytes, check: Check, read: _ReadPicture, main: Frame) -> Frame | None:
    meta = heif.meta_boxes(data)
    items, primary = heif.items(meta), int.from_bytes(meta[b"pitm"][4:])
    links = [(kind, item, others) for kind, item, others in _references(meta) if others[:1] == [primary]]

    def frame_of(item: int) -> Frame:
        return read(path, _as_main(data, item), check).frames[0]

    def marked(frame: Frame, parameters: bytes, icc: bytes | None = None) -> Frame:
        turn = frame.metadata.orientation
        return replace(frame, metadata=Metadata(gain=parameters, colour=Colour(icc=icc), orientation=turn))

    for kind, item, others in links:
        if kind == b"dimg" and heif.type_of(items[item]) == b"tmap":
            content = _content(data, meta, item)
            if content[0] == 0 and (parameters := gain.standard(content[1:])):
                other = heif.described(Metadata(), heif.properties(data, item)).colour
                icc = other.icc or profile_of(Colour(primaries=other.primaries), False)
                return marked(
                    frame_of(others[1]), parameters, None if gain.in_own_colours(parameters) else icc
                )
    for kind, item, _ in links:
        if kind == b"auxl" and _APPLE in heif.properties(data, item).get(b"auxC", b""):
            frame = frame_of(item)
            headroom = gain.apple_headroom(frame.metadata.xmp or b"", main.metadata.exif or b"")
            if headroom and headroom > 1:
                grey = replace(frame.layout, colours=1, alpha=False)
                frame = frame.mapped(lambda band: band[..., :1], grey)
                frame = frame.mapped(partial(gain.apple_in_stops, headroom=headroom), grey)
                return marked(frame, gain.parameters_for(headroom))
    return None


def read_with_gain_map(path: Path, data: bytes, check: Check, read: _ReadPicture) -> Still:
    """The main picture as `read` gives it, with its gain map as a companion."""
    still = read(path, data, check)
    meta = heif.meta_boxes(data)
    if b"tmap" not in map(heif.type_of, heif.items(meta).values()) and _APPLE not in bytes(meta[b"iprp"]):
        return still
    try:
        with decoding(path):
            found = _gain_map(path, data, check, read, still.frames[0])
    except InputError:  # the picture is whole without it
        found = None
    if not found:
        return replace(still, notes=[*still.notes, "its HDR gain map cannot be read, and is left out"])
    return replace(still, companions=[found])
