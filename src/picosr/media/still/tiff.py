"""Writing TIFF. libvips writes no EXIF, and only pages that are alike; Pillow has no 16-bit RGB."""

from collections.abc import Sequence
from typing import Any, BinaryIO

from PIL import TiffTags
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Directory

from picosr.media.still.deflate import deflate, map_strips, strip_rows
from picosr.media.still.frame import Page
from picosr.media.still.tags import BIG, CLASSIC, descriptive_tags, strip_directory
from picosr.pipeline.stages import Array

_CLASSIC_BYTES = 4_000_000_000  # under 2**32, with room for pixels that do not compress
_DEFLATE, _DIFFERENCES, _INCH = 8, 2, 2


def _pack(strip: Array, _: Array) -> bytes:
    stored = strip.astype(strip.dtype.newbyteorder("<"))
    if strip.dtype.kind == "u":
        stored[:, 1:] -= strip[:, :-1]
    return deflate(stored, whole=True)


def _directory(header: bytes, page: Page, lengths: list[int]) -> Directory:
    directory, metadata = (
        strip_directory(header, page.layout, strip_rows(page.layout), lengths),
        page.metadata,
    )
    tags: dict[int, Any] = {Base.Compression: _DEFLATE}
    if page.layout.bits != 32:
        tags[Base.Predictor] = _DIFFERENCES
    if metadata.dpi:
        tags[Base.XResolution], tags[Base.YResolution], tags[Base.ResolutionUnit] = *metadata.dpi, _INCH
    if metadata.exif:
        tags |= descriptive_tags(metadata.exif)
    blocks = (
        (Base.InterColorProfile, metadata.icc, TiffTags.UNDEFINED),
        (Base.XMLPacket, metadata.xmp, TiffTags.BYTE),
        (Base.IPTCNAA, metadata.iptc, TiffTags.UNDEFINED),
    )
    for tag, block, kind in blocks:
        if block:
            tags[tag], directory.tagtype[tag] = block, kind
    directory.update(tags)
    return directory


def write_tiff(file: BinaryIO, pages: Sequence[Page], threads: int) -> None:
    big = sum(page.layout.row_bytes * page.layout.size[1] for page in pages) > _CLASSIC_BYTES
    header, count_bytes, entry_bytes, link_bytes = (BIG, 8, 20, 8) if big else (CLASSIC, 2, 12, 4)
    start = file.write(header)
    for page in pages:
        rows = strip_rows(page.layout)
        # The directory comes first, and is written again once the strips' lengths are known.
        file.write(_directory(header, page, [0] * -(-page.layout.size[1] // rows)).tobytes(start))
        directory = _directory(
            header, page, [file.write(s) for s in map_strips(_pack, page.bands, rows, threads)]
        )
        file.write(bytes(file.tell() % 2))
        end = file.tell()
        file.seek(start)
        file.write(directory.tobytes(start))
        if page is not pages[-1]:
            file.seek(start + count_bytes + entry_bytes * len(directory))
            file.write(end.to_bytes(link_bytes, "little"))
        start = file.seek(end)
