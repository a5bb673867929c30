"""DNG and cameras' own raw formats, which LibRaw decodes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picosr.errors import InputError, require_extra
from picosr.media.formats import TIFF, sniff
from picosr.media.sensor.dng import apply_dng, for_libraw
from picosr.media.still import tags
from picosr.media.still.metadata import Metadata
from picosr.media.still.read import refuse_oversize
from picosr.models.demosaic.bayer import PATTERNS, red_site, sites
from picosr.pipeline.develop import Capture, Gains, at_brightest

SUFFIXES = (
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".iiq", ".kdc", ".mef", ".mos"),
    *(".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"),
)
_FULL = 65535
_LIBRAW_TILE = 512  # its best interpolation of X-Trans refuses a smaller picture
_SIGNATURES = rb"FOVb|FUJIFILM|IIR[OS]|MMOR|IIU\0|\0MRM|II.{4}HEAPCCDR|....ftypcrx"
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's, by LibRaw's `flip`
_XYZ_OF_SRGB = np.array(
    [[0.4124564, 0.3575761, 0.1804375], [0.2126729, 0.7151522, 0.0721750], [0.0193339, 0.1191920, 0.9503041]]
)


@dataclass(frozen=True)
class Shot:
    capture: Capture
    metadata: Metadata
    pixel_aspect: float = 1
    notes: tuple[str, ...] = ()
    undistort: Callable[[NDArray[Any]], NDArray[Any]] | None = None


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def is_camera_raw(path: Path) -> bool:
    """Judged by header or suffix. LibRaw also goes by length, and would take some dumps for camera files."""
    if sniff(path) is TIFF:
        return path.suffix.lower() in SUFFIXES or tags.is_camera_raw(path)
    named = path.suffix.lower() in SUFFIXES and not sniff(path)
    return named or bool(re.match(_SIGNATURES, _head(path), re.DOTALL))


def _pattern(raw: Any) -> str | None:
    """None for X-Trans, Foveon, monochrome, diagonal and four-colour sensors, linear DNG and sRAW."""
    if raw.raw_type.name != "Flat" or raw.num_colors == 1 or raw.raw_pattern.shape != (2, 2):
        return None
    if raw.raw_image_visible.shape != (raw.sizes.height, raw.sizes.width):
        return None
    pattern = "".join(chr(raw.color_desc[index]) for index in raw.raw_colors_visible[:2, :2].flat)
    return pattern if pattern in PATTERNS else None


def _matrix(raw: Any) -> NDArray[np.float64] | None:
    """The colour matrix that the file states, or else the one that LibRaw knows for the camera."""
    if raw.color_matrix.any():
        return np.array(raw.color_matrix[:, :3], np.float64)
    if not raw.rgb_xyz_matrix.any():
        return None
    from_srgb = raw.rgb_xyz_matrix[:3] @ _XYZ_OF_SRGB
    return np.asarray(np.linalg.pinv(from_srgb / from_srgb.sum(1, keepdims=True)), np.float64)


def _gains(raw: Any) -> Gains | None:
    red, green, blue = map(float, raw.camera_whitebalance[:3])
    return (red, green, blue) if all(0 < gain < float("inf") for gain in (red, green, blue)) else None


def _mosaic(raw: Any, pattern: str) -> Capture:
    colours = raw.raw_colors_visible[:2, :2]
    blacks = tuple(raw.black_level_per_channel[colours[y, x].item()] for y, x, _ in sites(red_site(pattern)))
    return Capture(raw.raw_image_visible.copy(), pattern, raw.white_level, blacks, _gains(raw), _matrix(raw))


def _interpolated(raw: Any, is_foveon: bool) -> Capture:
    """Every colour at every pixel, from LibRaw's own interpolation."""
    import rawpy

    plain: dict[str, Any] = {
        "gamma": (1, 1),
        "no_auto_bright": True,
        "output_bps": 16,
        "user_flip": 0,
        "adjust_maximum_thr": 0,
    }
    if min(raw.sizes.width, raw.sizes.height) < _LIBRAW_TILE:
        plain["demosaic_algorithm"] = rawpy.DemosaicAlgorithm.VNG
    if raw.num_colors != 3 or is_foveon:  # these are not red, green and blue until their matrix is applied
        pixels = raw.postprocess(
            use_camera_wb=raw.num_colors > 1, user_wb=[1.0] * 4 if raw.num_colors == 1 else None, **plain
        )
        return Capture(np.repeat(pixels, 3 // pixels.shape[2], 2), None, _FULL, gains=(1, 1, 1))
    # Interpolation works best on balanced colours. Taking the balance off again leaves the sensor's own.
    gains, matrix = _gains(raw), _matrix(raw)
    balance = gains or (1.0, 1.0, 1.0)
    pixels = raw.postprocess(
        user_wb=[*balance, balance[1]],
        output_color=rawpy.ColorSpace.raw,
        highlight_mode=rawpy.HighlightMode.Ignore,
        **plain,
    )
    for colour, gain in enumerate(balance):
        table = np.rint(np.arange(_FULL + 1) * (max(balance) / gain)).clip(0, _FULL).astype(np.uint16)
        pixels[..., colour] = table.take(pixels[..., colour])
    if raw.raw_pattern is not None and raw.raw_pattern.shape == (6, 6):
        # A corner of X-Trans may have only green around it, and LibRaw then leaves its red and blue at zero.
        pixels[np.ix_((0, -1), (0, -1))] = pixels[np.ix_((1, -2), (1, -2))]
    return Capture(pixels, None, _FULL, gains=gains, matrix=matrix)


def read_camera(path: Path, max_pixels: int) -> Shot:
    require_extra("raw", "rawpy", f"{path}: reading camera raw")
    import rawpy

    data, is_tiff = path.read_bytes(), sniff(path) is TIFF
    try:
        with rawpy.imread(for_libraw(path, data, max_pixels) if is_tiff else BytesIO(data)) as raw:
            sizes = raw.sizes
            refuse_oversize(f"{path}: it has", sizes.width * sizes.height, max_pixels)
            pattern = _pattern(raw)
            capture = _mosaic(raw, pattern) if pattern else _interpolated(raw, _head(path)[:4] == b"FOVb")
    except (rawpy.LibRawError, rawpy.NotSupportedError, NotImplementedError) as error:
        cause = error.args[0].decode() if isinstance(error.args[0], bytes) else error
        other = "an uncompressed DNG" if path.suffix.lower() == ".dng" else "DNG"
        raise InputError(
            f"{path}: damaged, or a raw format that LibRaw does not read ({cause}); copy it again or "
            f"convert it to {other}"
        ) from error
    exif = tags.camera_exif(data)
    metadata = Metadata(exif=exif, orientation=_ORIENTATIONS[sizes.flip & 7])
    aspect = sizes.pixel_aspect if pattern else 1  # LibRaw makes square the pixels that it interpolates
    if is_tiff and (dng := apply_dng(path, data, capture, sizes)):
        return Shot(dng.capture, metadata, aspect, dng.notes, dng.undistort)
    notes = () if exif or is_tiff else ("its camera, date and place cannot be read, and are left out",)
    return Shot(at_brightest(capture), metadata, aspect, notes)
