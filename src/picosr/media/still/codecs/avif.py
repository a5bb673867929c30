"""AVIF. imagecodecs has pixels of any depth but no metadata, and Pillow has sequences but only 8 bits."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import imagecodecs

from picosr.media.description import BT601_525, BT709, RGB, SRGB, UNSPECIFIED, Crop
from picosr.media.formats import AVIF
from picosr.media.still.codecs import heif
from picosr.media.still.codecs.boxes import box, boxes
from picosr.media.still.codecs.hdr import HEIF_HDR
from picosr.media.still.colour import has_codes
from picosr.media.still.frame import Check, Encoding, Frame, Layout, Page, Still, in_bands
from picosr.media.still.metadata import Metadata
from picosr.media.still.samples import stored_as, widened
from picosr.pipeline.plan import Size
from picosr.pipeline.stages import Array

# EXIF's orientation, by the quarter turns of `irot`, and then by `imir`: none, top to bottom, left to right.
_ORIENTATIONS = ((1, 4, 2), (8, 5, 7), (3, 2, 4), (6, 7, 5))
_DEEP_BITS, _SPEED = 12, 8


def _crop(clap: bytes, size: Size) -> Crop:
    """The box states the width and the height, then how far their centre lies from the picture's."""
    numbers = struct.unpack(">4IiIiI", clap)
    width, height, across, down = map(Fraction, numbers[::2], numbers[1::2])
    left, top = int((size[0] - width) / 2 + across), int((size[1] - height) / 2 + down)
    return Crop(left, top, size[0] - left - round(width), size[1] - top - round(height))


def _read_sequence(path: Path, check: Check, found: heif.Properties) -> Still:
    from PIL.AvifImagePlugin import AvifImageFile

    from picosr.media.still.codecs.pillow import animated_frames, metadata_of

    with AvifImageFile(path) as image:
        metadata = heif.described(metadata_of(image), found) if found else metadata_of(image)
        if b"clap" in found:
            metadata = replace(metadata, crop=_crop(found[b"clap"], image.size))
    notes = ["its frames are read with 8 bits"] if found.get(b"pixi", b"\0")[-1] > 8 else []
    frames = animated_frames(path, AvifImageFile, check, metadata)
    return Still(AVIF, frames, plays=0, lossy=True, notes=notes)


def read(path: Path, check: Check) -> Still:
    data = path.read_bytes()
    found = heif.properties(data)
    if b"avis" in bytes(next(boxes(data))[1]):
        return _read_sequence(path, check, found)
    size = struct.unpack(">4x2I", found[b"ispe"])
    check(size, 1)
    picture, metadata, notes = heif.open_heif(data)
    mirror = 1 + (found[b"imir"][0] & 1) if b"imir" in found else 0
    metadata = replace(
        heif.described(metadata, found),
        orientation=_ORIENTATIONS[found.get(b"irot", b"\0")[0] & 3][mirror],
        crop=_crop(found[b"clap"], size) if b"clap" in found else Crop(),
    )
    bits = picture.info["bit_depth"]
    layout = Layout(size, 3 if "chroma" in picture.info else 1, picture.has_alpha, 16 if bits > 8 else 8)

    def bands() -> Iterator[Array]:
        return (widened(band, bits) for band in in_bands(imagecodecs.avif_decode(data)))

    # Only lossless files store RGB itself.
    lossy = metadata.colour.matrix != RGB
    return Still(AVIF, [Frame.stored(path, layout, bands, metadata)], lossy=lossy, notes=notes)


def write(file: BinaryIO, pages: Sequence[Page], encoding: Encoding) -> None:
    layout, bands, metadata = pages[0].layout, pages[0].bands, pages[0].metadata
    deep, colour = layout.bits > 8, metadata.colour
    if deep:
        bands = (stored_as(band * ((2**_DEEP_BITS - 1) / 65535), band.dtype) for band in bands)
    pixels = Page(layout, bands).pixels()
    codes = (colour.primaries, colour.transfer) if has_codes(colour) or colour.icc else (BT709, SRGB)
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
    file.writelines(_with_metadata(bytes(encoded), metadata))


def _with_metadata(data: bytes, metadata: Metadata) -> list[bytes]:
    """Add to a file as libavif writes it: the picture is item 1, and the boxes are of version 0."""
    top, meta = dict(boxes(data)), heif.meta_boxes(data)
    parts = dict(boxes(meta[b"iprp"]))

    added = [box(*pair) for pair in HEIF_HDR.stored(metadata.hdr).items()]
    added += [box(b"colr", b"prof", metadata.colour.icc)] if metadata.colour.icc else []
    first, ipma = 1 + len(list(boxes(parts[b"ipco"]))), bytearray(parts[b"ipma"])
    ipma[11 + ipma[10] : 11 + ipma[10]] = range(first, first + len(added))
    ipma[10] += len(added)

    # Each item is its number, where its data starts within `mdat`, and its length.
    stored, start = [bytes(top[b"mdat"])], len(data) - len(top[b"mdat"])
    items = [
        (item, at - start, length) for item, at, length in struct.iter_unpack(">H4x2I", meta[b"iloc"][8:])
    ]
    infos, links = [bytes(meta[b"iinf"][6:])], [bytes(meta.get(b"iref", bytes(4)))]
    blocks = {
        b"Exif\0": metadata.exif and bytes(4) + metadata.exif,
        b"mime\0application/rdf+xml\0": metadata.xmp,
    }
    for kind, block in blocks.items():
        if block:
            item = len(items) + 1
            items.append((item, sum(map(len, stored)), len(block)))
            infos.append(box(b"infe", struct.pack(">B3xH2x", 2, item), kind))
            links.append(box(b"cdsc", struct.pack(">3H", item, 1, 1)))
            stored.append(block)

    def head(start: int) -> bytes:
        places = (struct.pack(">3H2I", item, 0, 1, start + at, length) for item, at, length in items)
        return box(b"ftyp", top[b"ftyp"]) + box(
            b"meta",
            bytes(4),
            *(box(name, meta[name]) for name in (b"hdlr", b"pitm")),
            box(b"iloc", meta[b"iloc"][:6], len(items).to_bytes(2), *places),
            box(b"iinf", len(items).to_bytes(6), *infos),
            box(b"iref", *links) if len(items) > 1 else b"",
            box(b"iprp", box(b"ipco", parts[b"ipco"], *added), box(b"ipma", bytes(ipma))),
        )

    return [head(len(head(0)) + 8), box(b"mdat", *stored)]
