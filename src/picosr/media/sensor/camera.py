"""DNG and cameras' own raw formats, which LibRaw decodes."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picosr.errors import InputError, require_extra
from picosr.media.formats import TIFF, sniff
from picosr.media.still import tags
from picosr.media.still.metadata import Metadata
from picosr.media.still.read import refuse_oversize
from picosr.models.demosaic.bayer import PATTERNS, red_site, sites
from picosr.pipeline.develop import NEARLY_WHITE, Capture, Gains

SUFFIXES = (
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".iiq", ".kdc", ".mef", ".mos"),
    *(".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"),
)
_FOVEON = b"FOVb"
_SIGNATURES = rb"FOVb|FUJIFILM|IIR[OS]|MMOR|IIU\0|\0MRM|II.{4}HEAPCCDR|....ftypcrx"
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's, by LibRaw's `flip`
_XYZ_OF_SRGB = np.array(
    [[0.4124564, 0.3575761, 0.1804375], [0.2126729, 0.7151522, 0.0721750], [0.0193339, 0.1191920, 0.9503041]]
)


@dataclass(frozen=True)
class Shot:
    capture: Capture
    metadata: Metadata
    pixel_aspect: float


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def is_camera_raw(path: Path) -> bool:
    """Going by its header, never its length: LibRaw would take some dumps for an old camera's files."""
    if sniff(path) is TIFF:
        return path.suffix.lower() in SUFFIXES or tags.is_camera_raw(path)
    named = path.suffix.lower() in SUFFIXES and not sniff(path)
    return named or bool(re.match(_SIGNATURES, _head(path), re.DOTALL))


def _not_bayer(path: Path, kind: str) -> InputError:
    return InputError(f"{path}: holds {kind}, not a Bayer mosaic; develop it with a full raw converter")


def _pattern(path: Path, raw: Any) -> str:
    if raw.raw_type.name != "Flat":
        raise _not_bayer(path, "every colour at every pixel (Foveon, linear DNG or sRAW)")
    if raw.num_colors == 1:
        raise _not_bayer(path, "a monochrome sensor's data")
    if raw.raw_pattern.shape == (6, 6):
        raise _not_bayer(path, "an X-Trans sensor's data")
    if raw.raw_pattern.shape != (2, 2):
        raise _not_bayer(path, "a colour pattern of {}x{} pixels".format(*raw.raw_pattern.shape))
    if raw.raw_image_visible.shape != (raw.sizes.height, raw.sizes.width):
        raise _not_bayer(path, "a diagonal (Super CCD) sensor's data")
    pattern = "".join(chr(raw.color_desc[index]) for index in raw.raw_colors_visible[:2, :2].flat)
    if pattern not in PATTERNS:
        raise _not_bayer(path, f"the colour pattern {pattern}")
    return pattern


def _matrix(raw: Any) -> NDArray[np.float64] | None:
    """The file's own, or else the one that LibRaw knows for the camera."""
    if raw.color_matrix.any():
        return np.array(raw.color_matrix[:, :3], np.float64)
    if not raw.rgb_xyz_matrix.any():
        return None
    from_srgb = raw.rgb_xyz_matrix[:3] @ _XYZ_OF_SRGB
    return np.asarray(np.linalg.pinv(from_srgb / from_srgb.sum(1, keepdims=True)), np.float64)


def _gains(raw: Any) -> Gains | None:
    red, green, blue = map(float, raw.camera_whitebalance[:3])
    return (red, green, blue) if all(0 < gain < float("inf") for gain in (red, green, blue)) else None


def _capture(path: Path, raw: Any) -> Capture:
    pattern, mosaic = _pattern(path, raw), raw.raw_image_visible.copy()
    colours = raw.raw_colors_visible[:2, :2]
    blacks = tuple(raw.black_level_per_channel[colours[y, x].item()] for y, x, _ in sites(red_site(pattern)))
    white, top = raw.white_level, int(mosaic.max())
    if NEARLY_WHITE * (white - min(blacks)) < top - min(blacks):
        white = min(white, top)
    return Capture(mosaic, pattern, white, blacks, _gains(raw), _matrix(raw))


def read_camera(path: Path, max_pixels: int) -> Shot:
    if _head(path).startswith(_FOVEON):
        raise _not_bayer(path, "a Foveon sensor's data")
    require_extra("raw", "rawpy", f"{path}: reading camera raw")
    import rawpy

    try:
        with path.open("rb") as file, rawpy.imread(file) as raw:
            sizes = raw.sizes
            refuse_oversize(f"{path}: it has", sizes.width * sizes.height, max_pixels)
            capture = _capture(path, raw)
    except (rawpy.LibRawError, rawpy.NotSupportedError) as error:
        cause = error.args[0].decode() if isinstance(error.args[0], bytes) else error
        raise InputError(
            f"{path}: damaged, or a raw format that LibRaw does not read ({cause}); copy it again or "
            "convert it to DNG"
        ) from error
    exif = tags.camera_exif(path) if sniff(path) is TIFF else None
    return Shot(capture, Metadata(exif=exif, orientation=_ORIENTATIONS[sizes.flip & 7]), sizes.pixel_aspect)
