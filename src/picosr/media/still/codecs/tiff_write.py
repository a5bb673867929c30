"""Writing TIFF. tifffile lays out the file, from strips that are compressed here on several threads."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import prod
from typing import Any, BinaryIO

import numpy as np
import tifffile

from picosr.media.still import tags
from picosr.media.still.codecs.deflate import deflate, map_strips, strip_rows
from picosr.media.still.frame import Encoding, Page
from picosr.media.still.holes import as_float32
from picosr.media.still.measures import COPIED_TAGS
from picosr.media.still.metadata import Metadata
from picosr.media.still.samples import stored_as
from picosr.pipeline.steps import Array

NO_DATA = 42113
"""The tag in which GDAL names the mark for missing samples."""

_CLASSIC_BYTES = 4_000_000_000  # under 2**32, with room for pixels that do not compress
_MOST_RESOLUTION = 2**31


def _sample_type(page: Page) -> np.dtype[Any]:
    return np.dtype(page.metadata.sample_type or page.layout.dtype)


def _pack(dtype: np.dtype[Any], order: str, mark: float | None, strip: Array, _: Array) -> bytes:
    if strip.dtype != dtype:
        holes = np.zeros(strip.shape, bool) if mark is None else strip == as_float32(mark)
        strip = stored_as(np.where(holes, np.float64(mark or 0), strip), dtype)
    stored = strip.astype(dtype.newbyteorder(order))  # type: ignore[arg-type]
    if _has_predictor(dtype):
        stored[:, 1:] -= strip[:, :-1]
    return deflate(stored, whole=True)


def _has_predictor(dtype: np.dtype[Any]) -> bool:
    return dtype.kind != "f" and dtype.itemsize <= 4


def _tags(metadata: Metadata) -> Iterator[tuple[int, str | int, Any]]:
    """The number, the type and the value of each tag that holds metadata."""
    if metadata.tiff_tags.ome:
        yield 270, "s", metadata.tiff_tags.ome.encode()
    if metadata.no_data is not None:
        yield NO_DATA, "s", repr(metadata.no_data).removesuffix(".0")
    raw = tifffile.DATATYPE.UNDEFINED
    blocks = (34675, raw, metadata.colour.icc), (700, "B", metadata.xmp), (33723, raw, metadata.iptc)
    yield from (block for block in blocks if block[2])
    yield from ((code, COPIED_TAGS[code], value) for code, value in metadata.tiff_tags.values if value)
    for code, value in tags.descriptive_tags(metadata.exif or b"").items():
        if isinstance(value, str) and not (code == 270 and metadata.tiff_tags.ome):
            yield code, "s", value.encode("latin-1")
        elif isinstance(value, bytes):
            yield code, "B", value
        elif isinstance(value, int):
            yield code, "H", (value,)


def _resolution(metadata: Metadata) -> dict[str, Any]:
    shape = metadata.aspect and metadata.aspect.as_integer_ratio()[::-1]
    if not (values := metadata.dpi or metadata.tiff_tags.resolution or shape):
        return {}
    resolution = tuple(min(value, _MOST_RESOLUTION) for value in values)
    return {"resolution": resolution, "resolutionunit": "INCH" if metadata.dpi else "NONE"}


def write(file: BinaryIO, pages: Sequence[Page], encoding: Encoding) -> None:
    sizes = (prod(page.layout.size) * page.layout.channels * _sample_type(page).itemsize for page in pages)
    big = sum(sizes) > _CLASSIC_BYTES
    order: Any = ">" if (pages[0].metadata.exif or b"").startswith(b"MM") else "<"
    with tifffile.TiffWriter(file, bigtiff=big, byteorder=order, ome=False, shaped=False) as tiff:
        for page in pages:
            layout, metadata, dtype = page.layout, page.metadata, _sample_type(page)
            extra: list[Any] = [(code, kind, len(value), value) for code, kind, value in _tags(metadata)]
            # tifffile cannot write EXIF's directories, but it can point to them, if the tag goes by its name.
            for code, offset in tags.append_directories(file, metadata.exif or b"", order, big).items():
                extra.append((tifffile.TIFF.TAGS[code], "Q" if big else "I", 1, offset))
            grey = "miniswhite" if metadata.inverted else "minisblack"
            rows, pack = strip_rows(layout), partial(_pack, dtype, order, metadata.no_data)
            tiff.write(
                map_strips(pack, page.bands, rows, encoding.threads),
                shape=(*layout.size[::-1], layout.channels)[: 2 + (layout.channels > 1)],
                dtype=dtype,
                photometric={1: grey, 3: "rgb", 4: "separated"}[layout.colours],
                planarconfig="contig" if layout.channels > 1 else None,
                extrasamples=["unspecified"] * layout.extras + ["unassalpha"] * layout.alpha,
                rowsperstrip=rows,
                compression="adobe_deflate",
                predictor=_has_predictor(dtype),
                software=False,
                metadata=None,
                extratags=extra,
                **_resolution(metadata),
            )
