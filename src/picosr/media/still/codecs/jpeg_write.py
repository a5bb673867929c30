"""Writing JPEG. libjpeg encodes strips on several threads, and restart markers join them into one picture.

The metadata is written as it is given. libvips would rebuild the EXIF, which breaks makers' notes.
"""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import BinaryIO

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from picosr.media.formats import JPEG
from picosr.media.still import gain
from picosr.media.still.codecs import libjpeg, mpf
from picosr.media.still.codecs.deflate import map_strips, strip_rows
from picosr.media.still.frame import Encoding, Page
from picosr.media.still.metadata import EXIF_PREFIX, ISO_GAIN_MAP, Metadata, named_text, photoshop_resources
from picosr.media.still.xmp import with_gain_map
from picosr.pipeline.steps import Array

START, END = b"\xff\xd8", b"\xff\xd9"
EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"

_FRAME, _RESTART, _SCAN, _INTERVAL, _COMMENT = 0xC0, 0xD0, 0xDA, 0xDD, 0xFE
_APP0, _APP1, _APP2, _APP13 = 0xE0, 0xE1, 0xE2, 0xED
_PART_BYTES = 65_519  # of a profile or a text that takes several segments
_MOST_BYTES = dict(JPEG.block_bytes)
_PROMPT = "parameters"


def _segment(marker: int, data: bytes) -> bytes:
    return struct.pack(">2BH", 0xFF, marker, len(data) + 2) + data


def _parts(data: bytes) -> list[bytes]:
    return [data[at : at + _PART_BYTES] for at in range(0, len(data), _PART_BYTES)]


def _new_exif(metadata: Metadata, cmyk: bool) -> bytes | None:
    """EXIF for a picture that has none, to hold the DPI of CMYK, or a prompt where generators look for it."""
    exif = Image.Exif()
    if cmyk and metadata.dpi:
        exif[Base.XResolution], exif[Base.YResolution], exif[Base.ResolutionUnit] = *metadata.dpi, 2
    if prompt := dict(metadata.texts).get(_PROMPT):
        comment = b"UNICODE\0" + prompt.decode(errors="replace").encode("utf-16-be")
        exif[IFD.Exif] = {Base.UserComment: comment}
    return exif.tobytes().removeprefix(EXIF_PREFIX) if exif else None


def _head(page: Page) -> bytes:
    """The segments before the pixels. Those that tie the file's pictures together come last."""
    metadata, cmyk = page.metadata, page.layout.colours == 4
    unit, density = bool(metadata.dpi), metadata.dpi or (metadata.aspect or 1).as_integer_ratio()[::-1]
    jfif = struct.pack(">5s3B2H2x", b"JFIF", 1, 1, unit, *(min(max(1, round(n)), 65535) for n in density))
    segments = [] if cmyk else [(_APP0, jfif)]
    exif, xmp, iptc = metadata.exif or _new_exif(metadata, cmyk), metadata.xmp, metadata.iptc
    if exif and len(exif) <= _MOST_BYTES["exif"]:
        segments.append((_APP1, EXIF_PREFIX + exif))
    if xmp and len(xmp) <= _MOST_BYTES["xmp"]:
        segments.append((_APP1, b"http://ns.adobe.com/xap/1.0/\0" + xmp))
        segments += [(_APP1, data) for data in metadata.extended_xmp]
    if iptc and len(iptc) <= _MOST_BYTES["iptc"]:
        segments.append((_APP13, b"Photoshop 3.0\0" + photoshop_resources(iptc)))
    if len(parts := _parts(metadata.colour.icc or b"")) > 255:
        raise RuntimeError("its ICC profile is too long")
    segments += [(_APP2, b"ICC_PROFILE\0" + bytes([n, len(parts)]) + part) for n, part in enumerate(parts, 1)]
    segments += [(_COMMENT, part) for pair in metadata.texts for part in _parts(named_text(*pair))]
    segments += [(_APP2, data) for data in metadata.jpeg_segments]
    return START + b"".join(_segment(*segment) for segment in segments)


def _encoded(quality: int, strip: Array, _: Array) -> tuple[list[tuple[int, bytes]], bytes]:
    """The segments of `strip` as a JPEG of its own, and its scan."""
    # Adobe's convention, which all readers follow, inverts the inks.
    data = libjpeg.encode(np.ascontiguousarray(~strip if strip.shape[2] == 4 else strip), quality)
    at, marker, segments = len(START), 0, []
    while marker != _SCAN:
        marker, length = struct.unpack_from(">xBH", data, at)
        segments.append((marker, data[at + 4 : at + 2 + length]))
        at += 2 + length
    return segments, data[at : -len(END)]


def _body(page: Page, encoding: Encoding) -> Iterator[bytes]:
    (width, height), rows = page.layout.size, -(-strip_rows(page.layout) // 8) * 8
    strips = map_strips(partial(_encoded, encoding.quality), page.bands, rows, encoding.threads)
    for number, (segments, scan) in enumerate(strips):
        if number:
            yield bytes([0xFF, _RESTART + (number - 1) % 8])
        for marker, data in () if number else segments:  # all strips have the same tables
            if marker == _SCAN and rows < height:
                yield _segment(_INTERVAL, (rows // 8 * -(-width // 8)).to_bytes(2))
            if marker != _APP0:
                yield _segment(marker, data[:1] + height.to_bytes(2) + data[3:] if marker == _FRAME else data)
        yield scan
    yield END


def _tied(main: Page, gains: Page) -> tuple[Page, Page]:
    """A picture and its gain map from another format, with the segments that say so."""
    segments = ISO_GAIN_MAP + gain.VERSIONS, mpf.SIGNATURE + mpf.new_index(2)
    parameters = (ISO_GAIN_MAP + (gains.metadata.gain or b""),)
    return (
        replace(main, metadata=replace(main.metadata, jpeg_segments=segments, jpeg_role=mpf.PRIMARY)),
        replace(gains, metadata=replace(gains.metadata, jpeg_segments=parameters)),
    )


def write(file: BinaryIO, pages: Sequence[Page], encoding: Encoding) -> None:
    main, *others = _tied(*pages) if len(pages) > 1 and not pages[0].metadata.jpeg_segments else pages
    companions = [_head(page) + b"".join(_body(page, encoding)) for page in others]
    metadata = main.metadata if others else replace(main.metadata, jpeg_segments=())
    for page, data in zip(others, companions, strict=True):
        if b"hdrgm:" in (page.metadata.xmp or b""):
            metadata = replace(metadata, xmp=with_gain_map(metadata.xmp, len(data)))
    head = _head(replace(main, metadata=metadata))
    file.write(head)
    file.writelines(_body(main, encoding))
    if others:
        index = [data for data in metadata.jpeg_segments if data.startswith(mpf.SIGNATURE)][-1]
        origin = head.rindex(index) + len(mpf.SIGNATURE)
        entries = [mpf.Listing(metadata.jpeg_role, file.tell(), 0)]
        for page, data in zip(others, companions, strict=True):
            entries.append(mpf.Listing(page.metadata.jpeg_role, len(data), file.tell() - origin))
            file.write(data)
        file.seek(origin)
        file.write(mpf.with_entries(index[len(mpf.SIGNATURE) :], entries))
