"""The stored samples of a TIFF page, as bands of rows."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC

from picosr.media.still.frame import Read, in_bands
from picosr.pipeline.steps import Array

JPEG_COMPRESSIONS = (COMPRESSION.OJPEG, COMPRESSION.JPEG)
_STREAMED_BY_VIPS = (COMPRESSION.LZW, COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE, COMPRESSION.PACKBITS)
_LARGE_STRIP_BYTES = 32 << 20
_MOST_TILE_SIDE = 8192  # or the page's own


def stored_bands(path: Path, page: Any, rows: int) -> Read:
    """How to read `page` once its file is closed. Bands have `rows` rows where there is a choice."""
    if page.compression == COMPRESSION.OJPEG or (
        page.photometric == PHOTOMETRIC.YCBCR
        and (page.compression != COMPRESSION.JPEG or page.planarconfig != 1)
    ):
        return partial(_converted_by_libtiff, path, page.index, page.tags.valueof(274, 1))
    if page.is_final:
        return partial(_uncompressed, path, page, rows)
    if _is_one_large_strip(page):
        from picosr.media.still.codecs import vips

        return partial(vips.decode, "tiffload", path, page=page.index)
    sides = (page.tilewidth, page.imagewidth), (page.tilelength, page.imagelength)
    if any(tile > max(whole + 16, _MOST_TILE_SIDE) for tile, whole in sides):
        raise ValueError("its tiles are far larger than the picture")
    decode = partial(page.decode, jpegtables=page.jpegtables, jpegheader=page.jpegheader)
    return partial(_segments, path, page, decode)


def _is_one_large_strip(page: Any) -> bool:
    """tifffile decodes a strip whole, while libvips can take a plain one row by row."""
    plain = (page.photometric, page.samplesperpixel) in ((PHOTOMETRIC.MINISBLACK, 1), (PHOTOMETRIC.RGB, 3))
    plain &= page.bitspersample in (8, 16) and page.dtype.kind == "u"
    is_one = not page.is_tiled and len(page.dataoffsets) == 1 and page.nbytes > _LARGE_STRIP_BYTES
    return bool(plain and is_one and page.compression in _STREAMED_BY_VIPS)


def _converted_by_libtiff(path: Path, index: int, orientation: int) -> Iterator[Array]:
    """YCbCr with any subsampling, as RGB. libtiff also mirrors it by its orientation, which is undone."""
    import imagecodecs

    pixels = imagecodecs.tiff_decode(path.read_bytes(), index, asrgb=True)
    down, across = (-1 if orientation in mirrored else 1 for mirrored in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return in_bands(pixels[::down, ::across, :3])


def _uncompressed(path: Path, page: Any, rows: int) -> Iterator[Array]:
    planes, _, height, width, samples = page.shaped
    stored = page.dtype.newbyteorder(page.parent.byteorder)
    row_bytes = width * samples * stored.itemsize
    with path.open("rb") as file:
        for top in range(0, height, rows):
            parts, count = [], min(rows, height - top)
            for plane in range(planes):
                file.seek(page.dataoffsets[0] + (plane * height + top) * row_bytes)
                parts.append(
                    np.frombuffer(file.read(count * row_bytes), stored).reshape(count, width, samples)
                )
            yield np.concatenate(parts, axis=2, dtype=page.dtype)


def _segments(path: Path, page: Any, decode: Any) -> Iterator[Array]:
    """A band for each row of tiles, or for each strip."""
    planes, _, height, width, samples = page.shaped
    rows, columns = (page.tilelength, page.tilewidth) if page.is_tiled else (page.rowsperstrip, width)
    down, across = -(-height // rows), -(-width // columns)
    if len(page.dataoffsets) < planes * down * across:
        raise ValueError("some of its strips or tiles are missing")
    with path.open("rb") as file:
        for row in range(down):
            band = np.empty((min(rows, height - row * rows), width, planes, samples), page.dtype)
            for plane, column in np.ndindex(planes, across):
                index = (plane * down + row) * across + column
                part = band[:, column * columns : (column + 1) * columns, plane]
                file.seek(page.dataoffsets[index])
                if data := file.read(page.databytecounts[index]):
                    part[...] = decode(data, index)[0][0, : len(part), : part.shape[1]]
                else:  # a sparse file stores no tile that is empty
                    part[...] = page.nodata
            yield from in_bands(band.reshape(len(band), width, -1))
