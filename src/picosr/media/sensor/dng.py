"""What a DNG asks of its reader and LibRaw leaves out: black pattern, lens faults, exposure and crop.

The tags are those of Adobe's DNG specification. Their coordinates count from the corner of the active area.
"""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from picosr.errors import InputError, PicosrError
from picosr.media.sensor.opcodes import Area, lens_shading, required_warps, undistorted
from picosr.media.sensor.restate import JPEG_XL, decompress, is_mapped, numbers, state_neutral
from picosr.media.still.frame import decoding
from picosr.media.still.read import refuse_oversize
from picosr.models.demosaic.bayer import mosaic_of
from picosr.pipeline.develop import Capture, at_brightest, clipping_level

if TYPE_CHECKING:
    from tifffile import TiffPage

_DNG_VERSION, _BLACK_REPEAT, _BLACK, _BLACK_BY_COLUMN, _BLACK_BY_ROW = 50706, 50713, 50714, 50715, 50716
_CROP_ORIGIN, _CROP_SIZE, _BASELINE_EXPOSURE, _ACTIVE_AREA = 50719, 50720, 50730, 50829
_BASELINE_OFFSET, _USER_CROP = 51109, 51125
_OPCODE_LISTS = (51008, 51009, 51022)
_MOSAIC, _LINEAR_RAW = 32803, 34892
_FLOAT_SAMPLES = 3
_MOST_STOPS = 16


class Corrected(NamedTuple):
    capture: Capture
    notes: tuple[str, ...]
    undistort: Callable[[NDArray[Any]], NDArray[Any]] | None
    """What is left to do to the developed pixels."""


@contextmanager
def _first_page(path: Path, file: BytesIO) -> Iterator["TiffPage | None"]:
    """The first page of a TIFF file, or None if it is no DNG."""
    from tifffile import TiffFile

    try:
        with (
            TiffFile(file, is_lsm=False, is_ndpi=False, is_scanimage=False) as tiff,
            np.errstate(all="raise", under="ignore"),
        ):
            yield tiff.pages.first if _DNG_VERSION in tiff.pages.first.tags else None
    except PicosrError:
        raise
    except (ValueError, TypeError, LookupError, ArithmeticError, struct.error) as error:
        raise InputError(f"{path}: has damaged DNG tags ({error}); copy or convert it again") from error


def for_libraw(path: Path, data: bytes, max_pixels: int) -> BytesIO:
    """A TIFF file's `data`, restated where it is a DNG that LibRaw would refuse or misread."""
    copy = BytesIO(data)
    with _first_page(path, copy) as first:
        if first is not None:
            state_neutral(first, copy)
            page = max(_raw_pages(first), key=lambda page: (not page.is_reduced, page.size))
            if page.compression == JPEG_XL:
                refuse_oversize(f"{path}: it has", page.imagewidth * page.imagelength, max_pixels)
                with decoding(path):
                    decompress(page, copy)
    copy.seek(0)
    return copy


def apply_dng(path: Path, data: bytes, capture: Capture, sizes: Any) -> Corrected | None:
    """`capture` with the file's corrections, and notes; or None if it is no DNG. `sizes` are LibRaw's."""
    with _first_page(path, BytesIO(data)) as first:
        if first is None:
            return None
        page = min(_raw_pages(first), key=lambda page: abs(page.imagewidth - sizes.raw_width))
        return _applied(first, page, capture, sizes)


def _raw_pages(first: "TiffPage") -> list["TiffPage"]:
    """The pages of a sensor's samples. The others are previews and masks."""
    pages = [page.aspage() for page in (first, *(first.pages or ()))]
    return [page for page in pages if page.photometric in (_MOSAIC, _LINEAR_RAW)] or pages


def _applied(first: "TiffPage", page: "TiffPage", capture: Capture, sizes: Any) -> Corrected:
    top, left, bottom, right = map(
        int, numbers(page, _ACTIVE_AREA, (0, 0, page.imagelength, page.imagewidth))
    )
    # LibRaw may start a row or a column further in, and stretches what it interpolates to square pixels.
    height, width = capture.samples.shape[:2]
    area = Area(
        (bottom - top, right - left),
        sizes.top_margin - top + (np.arange(height) + 0.5) * (sizes.height / height),
        sizes.left_margin - left + (np.arange(width) + 0.5) * (sizes.width / width),
    )
    if capture.pattern and page.sampleformat != _FLOAT_SAMPLES:  # LibRaw rescales floats and their levels
        capture = _with_black_pattern(page, capture, area)
    lists = [bytes(page.tags[code].value) if code in page.tags else b"" for code in _OPCODE_LISTS]
    shading, skipped = lens_shading(lists, area, page.samplesperpixel, is_mapped(page))
    if shading is not None:
        shading = np.broadcast_to(shading, (height, width, 3))
        shading = mosaic_of(shading, capture.pattern) if capture.pattern else shading
    stops = sum(float(numbers(first, code, 0)[0]) for code in (_BASELINE_EXPOSURE, _BASELINE_OFFSET))
    if not abs(stops) <= _MOST_STOPS:
        raise ValueError(f"a baseline exposure of {stops:g} stops")
    notes = (f"the DNG asks for corrections that are not applied: {', '.join(skipped)}",) if skipped else ()
    rows, columns = _crop(page, area)
    capture = _with_white(replace(capture, exposure=stops, shading=shading).cropped(rows, columns))
    warps, shown = required_warps(lists[2]), Area(area.shape, area.rows[rows], area.columns[columns])
    return Corrected(capture, notes, partial(undistorted, warps, shown) if warps else None)


def _with_white(capture: Capture) -> Capture:
    """A file that states its exposure or its shading has said how bright it is, so its white stays."""
    is_balanced = len(set(capture.gains or (0, 1))) > 1  # without gains, an early clip has no tint
    level = clipping_level(capture) if is_balanced else capture.white
    if capture.exposure or capture.shading is not None:
        return replace(capture, white=level)
    brightest = at_brightest(capture)
    return replace(brightest, clips=level <= brightest.white)


def _with_black_pattern(page: "TiffPage", capture: Capture, area: Area) -> Capture:
    """A sample's black level is the sum of a repeating pattern, its column's part and its row's."""
    if _BLACK not in page.tags and _BLACK_BY_COLUMN not in page.tags and _BLACK_BY_ROW not in page.tags:
        return capture
    rows, columns = area.rows.astype(np.intp), area.columns.astype(np.intp)
    levels = numbers(page, _BLACK, 0).astype(np.float32)
    repeat = (1, 1) if len(levels) == 1 else numbers(page, _BLACK_REPEAT, (1, 1)).astype(np.intp)
    pattern = levels[: repeat[0] * repeat[1]].reshape(repeat)
    black = pattern[rows % repeat[0]][:, columns % repeat[1]]
    black += numbers(page, _BLACK_BY_COLUMN, 0).take(columns, mode="clip")
    black += numbers(page, _BLACK_BY_ROW, 0).take(rows, mode="clip")[:, None]
    blacks = tuple(int(plane.min()) for plane in capture.planes(black))
    for plane, level in zip(capture.planes(black), blacks, strict=True):
        plane -= level
    return replace(capture, blacks=blacks, pedestal=black if black.any() else None)


def _crop(page: "TiffPage", area: Area) -> tuple[slice, slice]:
    """The default crop, and within it the one that the photographer chose in the camera."""
    origin = numbers(page, _CROP_ORIGIN, (0, 0))[::-1]
    size = numbers(page, _CROP_SIZE, area.shape[::-1])[::-1]
    first, last = numbers(page, _USER_CROP, (0, 0, 1, 1)).reshape(2, 2)
    sides = []
    for centres, start, stop in zip(
        (area.rows, area.columns), origin + first * size, origin + last * size, strict=True
    ):
        begin, end = map(int, np.searchsorted(centres, (start, stop)))
        sides.append(slice(begin, end) if begin + 1 < end else slice(0, None))
    return sides[0], sides[1]
