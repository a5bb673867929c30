"""OpenEXR: linear light in floats, multiplied by alpha."""

from collections.abc import Sequence
from fractions import Fraction
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import OpenEXR

from picosr.errors import InputError
from picosr.media.description import Colour
from picosr.media.formats import EXR
from picosr.media.still.colour import is_gamut
from picosr.media.still.frame import Check, Encoding, Frame, Page, Still
from picosr.media.still.metadata import Metadata
from picosr.media.still.samples import full_scale, unpremultiplied
from picosr.pipeline.coding import srgb_decode
from picosr.pipeline.steps import Array

_STRUCTURAL = ("name", "type", "view")


def _size(window: tuple[Array, Array]) -> tuple[int, int]:
    width, height = (int(last) - int(first) + 1 for first, last in zip(*window, strict=True))
    return width, height


def _shown_names(names: list[str]) -> list[str]:
    """The colours and alpha of the first layer that has colours, or else the first channel as grey."""
    layers = sorted(
        {name[:-1] for name in names}, key=lambda layer: (layer != "", "Combined" not in layer, layer)
    )
    for layer in layers:
        for colours in ("RGB", "Y"):
            if all(layer + colour in names for colour in colours):
                return [layer + channel for channel in colours + "A" if layer + channel in names]
    return names[:1]


def _in_display_window(pixels: Array, header: dict[str, Any]) -> Array:
    """A file may store more than is shown, or only the part that is not empty."""
    width, height = _size(header["displayWindow"])
    left, top = (
        int(a) - int(b) for a, b in zip(header["dataWindow"][0], header["displayWindow"][0], strict=True)
    )
    shown = np.zeros((height, width, pixels.shape[2]), np.float32)
    part = pixels[max(0, -top) : max(0, height - top), max(0, -left) : max(0, width - left)]
    shown[max(0, top) :, max(0, left) :][: len(part), : part.shape[1]] = part
    return shown


def read(path: Path, check: Check) -> Still:
    data = path.read_bytes()
    parts = OpenEXR.File(BytesIO(data), header_only=True).parts
    for part in parts:
        check(_size(part.header["displayWindow"]), 1)
        check(_size(part.header["dataWindow"]), len(parts) * -(-len(part.header["channels"]) // 5))
    header = parts[0].header
    is_plain = all(channel.xSampling == channel.ySampling == 1 for channel in header["channels"])
    if not is_plain or header.get("type") in (OpenEXR.deepscanline, OpenEXR.deeptile):
        raise InputError(f"{path}: an EXR with deep or subsampled channels is not read; save it as flat RGB")
    file = OpenEXR.File(BytesIO(data), separate_channels=True)
    if len(file.parts) < len(parts):
        raise ValueError("its pixels cannot be decoded")
    channels = file.channels()
    names = _shown_names(list(channels))
    stored = np.dstack([channels[name].pixels for name in names])
    pixels, notes = _in_display_window(stored, header), []
    if others := [name for name in channels if name not in names] + [part.name() for part in parts[1:]]:
        notes.append(f"its further channels and parts are left out: {', '.join(others)}")
    if not (finite := np.isfinite(pixels)).all():
        notes.append("its NaN samples are made 0, and its infinite ones as bright as the brightest other")
        np.nan_to_num(pixels, False, 0, pixels[finite].max(initial=1), 0)
    # Light that covers nothing, such as a flame, has colour where alpha is 0. It cannot be divided by that.
    has_alpha = len(names) % 2 == 0
    glows = has_alpha and bool(pixels[pixels[..., -1] == 0].any())
    points = tuple(header.get("chromaticities", ()))
    points = points[6:] + points[:6]
    texts = (
        (name, text) for name, text in header.items() if isinstance(text, str) and name not in _STRUCTURAL
    )
    metadata = Metadata(
        colour=Colour(gamma=1.0, chromaticities=points if points and is_gamut(points) else None),
        aspect=Fraction(header["pixelAspectRatio"]).limit_denominator(1000),
        premultiplied=glows,
        texts=tuple((name, text.encode()) for name, text in texts),
        sample_type="float16" if stored.dtype == np.float16 else None,
    )
    pixels = unpremultiplied(pixels) if has_alpha and not glows else pixels
    return Still(EXR, [Frame.of(path, pixels, metadata)], notes=notes)


def write(file: BinaryIO, pages: Sequence[Page], encoding: Encoding) -> None:
    layout, metadata, count = pages[0].layout, pages[0].metadata, pages[0].layout.colours
    pixels = pages[0].pixels() / np.float32(full_scale(layout.dtype))
    if layout.bits < 32:
        pixels[..., :count] = srgb_decode(pixels[..., :count])
    if layout.alpha:
        pixels[..., -1].clip(0, 1, out=pixels[..., -1])
        pixels[..., :count] *= 1 if metadata.premultiplied else pixels[..., -1:]
    header: dict[str, Any] = {name: text.decode(errors="replace") for name, text in metadata.texts}
    header |= {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    header["pixelAspectRatio"] = float(metadata.aspect or 1)
    if points := metadata.colour.chromaticities:
        header["chromaticities"] = tuple(map(float, points[2:] + points[:2]))
    dtype = np.float16 if metadata.sample_type == "float16" or layout.bits == 8 else np.float32
    names = ("RGB" if count == 3 else "Y") + "A" * layout.alpha
    OpenEXR.File(header, {name: pixels[..., at].astype(dtype, "C") for at, name in enumerate(names)}).write(
        file
    )
