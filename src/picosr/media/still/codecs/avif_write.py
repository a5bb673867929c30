"""Writing AVIF. imagecodecs encodes each picture, and its file is laid out again with what it leaves out."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import BinaryIO

import imagecodecs
import numpy as np

from picosr.media.description import BT601_525, BT709, PQ, RGB, SRGB, UNSPECIFIED, Colour
from picosr.media.still.codecs.boxes import box
from picosr.media.still.codecs.deflate import map_strips
from picosr.media.still.codecs.hdr import HEIF_HDR
from picosr.media.still.codecs.heif import Heif
from picosr.media.still.colour import has_codes
from picosr.media.still.frame import Encoding, Layout, Page
from picosr.media.still.samples import stored_as
from picosr.pipeline.steps import Array

_DEEP_BITS, _SPEED = 12, 8
_ESSENTIAL = 0x80
# The encoder takes 32 bytes a pixel, so a large picture is a grid of strips that are encoded one by one.
_WHOLE_PIXELS, _STRIP_PIXELS = 1 << 24, 1 << 22
_ALPHA = box(b"auxC", bytes(4), b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha\0")
_BRANDS = b"avif\0\0\0\0avifmif1miaf"


@dataclass
class _Item:
    kind: bytes
    """The item's type, and the rest of its entry in `iinf`."""
    data: bytes
    properties: list[tuple[bytes, int]] = field(default_factory=list)
    """Each box, with `_ESSENTIAL` or 0."""
    reference: tuple[bytes, list[int]] | None = None
    """The kind of reference, and the items that it points to, counted from 1."""
    hidden: bool = False
    tiles: Sequence[int] = ()


def _encoded(page: Page, encoding: Encoding) -> bytes:
    layout, bands, metadata = page.layout, page.bands, page.metadata
    deep, colour = layout.bits > 8, metadata.colour
    if deep:
        bands = (stored_as(band * ((2**_DEEP_BITS - 1) / 65535), band.dtype) for band in bands)
    pixels = Page(layout, bands).pixels()
    codes = (colour.primaries, colour.transfer)
    codes = codes if has_codes(colour) or colour.icc or metadata.gain else (BT709, SRGB)
    encoded = imagecodecs.avif_encode(
        pixels[..., 0] if layout.channels == 1 else pixels,
        encoding.quality,
        speed=_SPEED,
        bitspersample=_DEEP_BITS if deep else 8,
        pixelformat="yuv444" if layout.colours == 3 else None,
        primaries=codes[0],
        transfer=codes[1],
        matrix=UNSPECIFIED if layout.colours == 1 else RGB if encoding.quality == 100 else BT601_525,
        numthreads=encoding.threads,
    )
    return bytes(encoded)


def _items(data: bytes) -> list[_Item]:
    """The items of a file that libavif wrote: the picture, and then any alpha."""
    file = Heif(data)
    return [
        _Item(
            b"av01\0",
            file.content(item),
            [(box(*pair), _ESSENTIAL * (pair[0] == b"av1C")) for pair in file.property_boxes(item)],
            (b"auxl", [1]) if item > 1 else None,
        )
        for item in file.entries
    ]


def _picture_items(page: Page, encoding: Encoding, number: int) -> list[_Item]:
    """The picture, which gets that `number`, and then its tiles and its alpha."""
    width, height = page.layout.size
    if width * height <= _WHOLE_PIXELS:
        return _items(_encoded(page, encoding))
    rows = 2 * -(-height // -(-width * height // _STRIP_PIXELS) // 2)
    colours = page.layout.colours

    def tiles(strip: Array, _: Array) -> list[_Item]:
        """Alpha is encoded as grey, because libavif would leave out that of an opaque strip."""
        strip = np.pad(strip, ((0, rows - len(strip)), (0, 0), (0, 0)), "edge")
        parts = (part for part in np.dsplit(strip, [colours]) if part.size)
        return [_items(_encoded(Page(Layout.of(part), [part], page.metadata), encoding))[0] for part in parts]

    items: list[_Item] = []
    for column in zip(*map_strips(tiles, page.bands, rows, 1), strict=True):
        first = number + len(items) + 1
        own = (b"pixi",) if items else (b"pixi", b"colr")
        properties = [box(b"ispe", struct.pack(">4x2I", width, height)), *[_ALPHA] * bool(items)]
        grid = _Item(
            b"grid\0",
            struct.pack(">2xBx2H", len(column) - 1, width, height),
            [(one, 0) for one in properties] + [pair for pair in column[0].properties if pair[0][4:8] in own],
            (b"auxl", [number]) if items else None,
            tiles=range(first, first + len(column)),
        )
        items += [grid, *(replace(tile, hidden=True) for tile in column)]
    return items


def _profile(icc: bytes | None) -> list[tuple[bytes, int]]:
    return [(box(b"colr", b"prof", icc), 0)] if icc else []


def _gain_items(main: Page, gains: Page, number: int, encoding: Encoding) -> list[_Item]:
    """The map, which gets that `number`, and the item that stands for the picture with the map applied."""
    plain = replace(gains, metadata=replace(gains.metadata, colour=Colour()))
    other = gains.metadata.colour if gains.metadata.colour.icc else main.metadata.colour
    primaries = other.primaries if has_codes(other) or other.icc else BT709
    codes = struct.pack(">3HB", primaries, SRGB if other.is_hdr else PQ, BT601_525, 0x80)
    properties = [box(b"ispe", struct.pack(">4x2I", *main.layout.size)), box(b"colr", b"nclx", codes)]
    applied = _Item(
        b"tmap\0",
        b"\0" + (gains.metadata.gain or b""),
        [(one, 0) for one in properties] + _profile(gains.metadata.colour.icc),
        (b"dimg", [1, number]),
    )
    first, *rest = _picture_items(plain, encoding, number)
    return [replace(first, hidden=True), *(rest if first.tiles else ()), applied]


def write(file: BinaryIO, pages: Sequence[Page], encoding: Encoding) -> None:
    main, *gains = pages
    items, metadata = _picture_items(main, encoding, 1), main.metadata
    items[0].properties += [(box(*pair), 0) for pair in HEIF_HDR.stored(metadata.hdr).items()]
    items[0].properties += _profile(metadata.colour.icc)
    blocks = {
        b"Exif\0": metadata.exif and bytes(4) + metadata.exif,
        b"mime\0application/rdf+xml\0": metadata.xmp,
    }
    items += [_Item(kind, block, reference=(b"cdsc", [1])) for kind, block in blocks.items() if block]
    brands, groups = _BRANDS, b""
    if gains:
        items += _gain_items(main, gains[0], len(items) + 1, encoding)
        # A viewer shows the first of these two that it can.
        choice = box(b"altr", struct.pack(">4x4I", len(items) + 1, 2, len(items), 1))
        brands, groups = brands + b"tmap", box(b"grpl", choice)

    def head(start: int) -> bytes:
        return box(b"ftyp", brands) + box(b"meta", bytes(4), *_tables(items, start), groups)

    file.writelines([head(len(head(0)) + 8), box(b"mdat", *(item.data for item in items))])


def _tables(items: list[_Item], start: int) -> list[bytes]:
    """The boxes that describe `items`, whose data follow one another from `start`."""
    places, entries, links, owners = [], [], [], []
    properties: dict[bytes, int] = {}  # the number of each, which tiles share
    for number, item in enumerate(items, 1):
        places.append(struct.pack(">3H2I", number, 0, 1, start, len(item.data)))
        start += len(item.data)
        entries.append(box(b"infe", struct.pack(">B2xBH2x", 2, item.hidden, number), item.kind))
        for kind, others in filter(
            None, (item.reference, (b"dimg", list(item.tiles)) if item.tiles else None)
        ):
            links.append(box(kind, struct.pack(f">{2 + len(others)}H", number, len(others), *others)))
        if item.properties:
            indices = [
                properties.setdefault(one, len(properties) + 1) | flag for one, flag in item.properties
            ]
            owners.append(number.to_bytes(2) + bytes([len(indices), *indices]))
    return [
        box(b"hdlr", bytes(8), b"pict", bytes(13)),
        box(b"pitm", (1).to_bytes(6)),
        box(b"iloc", struct.pack(">4xBxH", 0x44, len(items)), *places),
        box(b"iinf", len(items).to_bytes(6), *entries),
        box(b"iref", bytes(4), *links) if links else b"",
        box(b"iprp", box(b"ipco", *properties), box(b"ipma", len(owners).to_bytes(8), *owners)),
    ]
