"""Reading TIFF. tifffile parses the pages and decodes each strip or tile, which are streamed as bands."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from picosr.errors import InputError
from picosr.media.description import Colour
from picosr.media.formats import TIFF
from picosr.media.still import tags
from picosr.media.still.codecs.tiff_pixels import JPEG_COMPRESSIONS, stored_bands
from picosr.media.still.codecs.tiff_write import NO_DATA, write
from picosr.media.still.colour import D50, has_srgb_primaries, is_gamut, lab_in_srgb
from picosr.media.still.exif import UNITS_AN_INCH
from picosr.media.still.frame import Check, Frame, Layout, Still
from picosr.media.still.measures import COPIED_TAGS, TiffTags
from picosr.media.still.metadata import Metadata
from picosr.media.still.samples import widened
from picosr.pipeline.steps import Array

__all__ = ["read", "write"]

_LAB = (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB)
_COLOURS = {
    **dict.fromkeys((PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.PALETTE), 1),
    **dict.fromkeys((PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, *_LAB), 3),
    PHOTOMETRIC.SEPARATED: 4,
}
_MOST_CHANNELS = 1024
_LEFT_OUT = {37724: "Photoshop's layers", 50839: "ImageJ's overlays, labels and colour tables"}

# What tifffile logs of a damaged file is either harmless, or found here and raised.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def _raw(file: BinaryIO, page: Any, code: int) -> bytes | None:
    """A tag's bytes as they are stored, whatever type it claims."""
    if not (tag := page.tags.get(code)):
        return None
    file.seek(tag.valueoffset)
    return file.read(tag.valuebytecount)


def _ratios(page: Any, code: int) -> list[float]:
    numbers = np.ravel(page.tags.valueof(code, ())).tolist()
    pairs = zip(numbers[::2], numbers[1::2], strict=False)
    return [above / below for above, below in pairs if above > 0 < below]


def _colour(file: BinaryIO, page: Any) -> Colour:
    """The page's colour, from its profile, or else from its WhitePoint and PrimaryChromaticities."""
    if page.photometric in _LAB:
        return Colour()
    icc, points = _raw(file, page, 34675), (*_ratios(page, 318), *_ratios(page, 319))
    stated = Colour(chromaticities=points)
    is_stated = not icc and page.photometric == PHOTOMETRIC.RGB and len(points) == 8 and is_gamut(points)
    return stated if is_stated and not has_srgb_primaries(stated) else Colour(icc=icc)


def _metadata(file: BinaryIO, page: Any) -> Metadata:
    resolution = [*_ratios(page, 282), *_ratios(page, 283)]
    unit = UNITS_AN_INCH.get(page.tags.valueof(296, 2))
    across, down = resolution if len(resolution) == 2 else (0, 0)
    named_unit = across and not unit and bool(re.search(r"^unit=(?!pixel)", page.description, re.MULTILINE))
    copied = {
        code: _raw(file, page, code)
        if kind == "s"
        else tuple(np.array(page.tags[code].value, kind).ravel().tolist())
        for code, kind in COPIED_TAGS.items()
        if code in page.tags
    }
    ome = page.description if "<OME" in page.description else None
    kept = TiffTags(tuple(copied.items()), ome, (across, down) if named_unit else None)
    no_data = None
    with suppress(ValueError):
        no_data = float((_raw(file, page, NO_DATA) or b"").rstrip(b"\0"))
    orientation = page.tags.valueof(274, 1)
    aspect = across != down and not unit and Fraction(down / across).limit_denominator(1000)
    return Metadata(
        colour=_colour(file, page),
        exif=tags.page_exif(file, page.offset) if any(code in page.tags for code in tags.EXIF_TAGS) else None,
        xmp=_raw(file, page, 700),
        iptc=_raw(file, page, 33723),
        dpi=(across * unit, down * unit) if across and unit else None,
        aspect=aspect or None,
        # A map's coordinates refer to the stored rows, and programs for maps do not turn them.
        orientation=int(orientation) if orientation in range(1, 9) and not kept.is_georeferenced else 1,
        tiff_tags=kept,
        no_data=no_data,
    )


def _unreadable(page: Any) -> str | None:
    if page.photometric not in _COLOURS or page.samplesperpixel < _COLOURS[page.photometric]:
        return f"colours of kind {getattr(page.photometric, 'name', page.photometric)}"
    is_real = page.dtype is not None and page.dtype.kind != "c"
    if not is_real or page.imagedepth > 1 or page.samplesperpixel > _MOST_CHANNELS:
        return "such samples"
    # Programs disagree on the byte order of 17 to 31 bits, and tifffile cannot undo their predictor.
    if page.bitspersample in range(17, 32) and (page.dtype.kind != "f" or page.predictor != 1):
        return f"{page.bitspersample}-bit samples"
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        return f"compression {int(page.compression)}"
    return None


def _frame(path: Path, file: BinaryIO, page: Any) -> Frame:
    kind, stored_colours = page.photometric, _COLOURS[page.photometric]
    # Each stored channel that is read, in the order of a layout: the colours, the extras and then alpha.
    extras = dict(zip(range(stored_colours, page.samplesperpixel), page.extrasamples, strict=False))
    if not page.extrasamples and (kind, page.samplesperpixel) == (PHOTOMETRIC.RGB, 4):
        extras[3] = EXTRASAMPLE.UNASSALPHA
    alpha = next((at for at in extras if extras[at] != EXTRASAMPLE.UNSPECIFIED), None)
    order = sorted(range(page.samplesperpixel), key=lambda at: at == alpha)

    depth = page.bitspersample if isinstance(page.bitspersample, int) else 8
    is_whole = page.dtype.kind in "ub" and depth <= 16
    bits = 32 if not is_whole else 16 if depth > 8 else 8
    palette = None
    if kind == PHOTOMETRIC.PALETTE:  # old programs store 8-bit colours in the 16 bits of its entries
        entries = np.asarray(page.colormap).T
        palette, bits = (entries >> 8 if entries.max() > 255 else entries).astype(np.uint8), 8
    white = tuple(ratios) if len(ratios := _ratios(page, 318)) == 2 else D50

    def shown(band: Array) -> Array:
        band = band if order == sorted(order) else band[..., order]
        if palette is not None:
            return np.dstack([palette.take(band[..., 0], axis=0, mode="clip"), widened(band[..., 1:], depth)])
        if not is_whole:
            with np.errstate(over="ignore"):
                return band.astype(np.float32, copy=False)
        band = widened(band, depth)
        if kind in _LAB:
            return np.dstack([lab_in_srgb(band[..., :3], kind == PHOTOMETRIC.CIELAB, white), band[..., 3:]])
        return np.dstack([~band[..., :1], band[..., 1:]]) if kind == PHOTOMETRIC.MINISWHITE else band

    has_alpha = alpha is not None
    colours, others = stored_colours if palette is None else 3, len(order) - stored_colours - has_alpha
    metadata = replace(
        _metadata(file, page),
        premultiplied=extras.get(alpha or 0) == EXTRASAMPLE.ASSOCALPHA,
        sample_type=page.dtype.name if bits == 32 else None,
        inverted=kind == PHOTOMETRIC.MINISWHITE and not is_whole,
    )
    if is_whole and metadata.no_data is not None and 0 <= metadata.no_data < 2**depth and palette is None:
        mark = shown(np.full((1, 1, len(order)), metadata.no_data, np.uint16 if depth > 8 else np.uint8))
        metadata = replace(metadata, no_data=float(mark[0, 0, 0]))
    elif palette is not None:
        metadata = replace(metadata, no_data=None)
    layout = Layout((page.imagewidth, page.imagelength), colours, has_alpha, bits, others)
    read = stored_bands(path, page, layout.band_rows)
    frame = Frame.stored(path, layout, lambda: map(shown, read()), metadata)
    return replace(frame, exact=read) if _is_wide(page) and not has_alpha and palette is None else frame


def _is_wide(page: Any) -> bool:
    return not np.can_cast(page.dtype, np.float32)


def _pages(tiff: Any) -> Iterator[Any]:
    """Each page but thumbnails, masks and the smaller levels of a pyramid."""
    seen = set()
    for page in tiff.pages:
        if page.offset in seen:
            return
        seen.add(page.offset)
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
        if not page.dataoffsets or max(ends) > tiff.filehandle.size:
            raise ValueError(f"page {len(seen)} is cut short")
        if len(seen) == 1 or not (page.is_reduced or page.is_mask):
            yield page
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    stored = tiff.filehandle.read(tiff.tiff.offsetsize)
    link = int.from_bytes(stored, "big" if tiff.byteorder == ">" else "little")
    if not seen or (link and link not in seen):
        raise ValueError(f"page {len(seen) + 1} is missing")


def _notes(page: Any, count: int) -> Iterator[str]:
    yield from (f"{name} are left out" for code, name in _LEFT_OUT.items() if code in page.tags)
    if page.photometric == PHOTOMETRIC.PALETTE and NO_DATA in page.tags:
        yield "its palette becomes RGB, so its mark for missing samples is left out"
    if page.photometric in _LAB:
        yield "its Lab colours are converted to sRGB"
    if _is_wide(page) and any(page.extrasamples):
        yield f"its {page.dtype.name} samples are enlarged with the 7 digits of a 32-bit float"
    if (listed := re.search(r"^images=(\d{1,9})", page.description, re.MULTILINE)) and int(listed[1]) > count:
        yield f"only {count} of the {listed[1]} pictures of this ImageJ stack have a page, and are read"


def read(path: Path, check: Check) -> Still:
    if tags.is_camera_raw(path):
        raise InputError(f"{path}: is a camera raw file; develop it first, with 'picosr demosaic'")
    plain = {"is_lsm": False, "is_ndpi": False, "is_scanimage": False}
    with path.open("rb") as file, tifffile.TiffFile(file, **plain) as tiff:  # type: ignore[arg-type]
        pages = list(_pages(tiff))
        for page in pages:
            if kind := _unreadable(page):
                raise InputError(
                    f"{path}: a TIFF with {kind} is not read; save it as RGB, with LZW or deflate"
                )
            check((page.imagewidth, page.imagelength), -(-page.samplesperpixel // 5))
        frames = [_frame(path, file, page) for page in pages]
        notes = [note for page in pages for note in _notes(page, len(pages))]
    lossy = any(page.compression in JPEG_COMPRESSIONS for page in pages)
    return Still(TIFF, frames, lossy=lossy, notes=notes)
