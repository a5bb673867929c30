"""Converting a picture to what a format can hold, so that it looks as it did."""

from collections.abc import Callable
from dataclasses import replace

import pyvips

from picosr.errors import InputError
from picosr.media.formats import JPEG, Format
from picosr.media.still.frame import Frame, Layout, Still
from picosr.pipeline.depth import Levels

_TYPES = {8: "uchar", 16: "ushort"}
_PROFILE_SPACES = {1: b"GRAY", 3: b"RGB ", 4: b"CMYK"}
_JPEG_BLOCK_BYTES = {"exif": 65_524, "xmp": 60_000}  # libvips leaves a longer one out

Step = Callable[[pyvips.Image], pyvips.Image]


def refuse_frames(still: Still, format: Format) -> None:
    """Stop unless `format` holds every frame of `still`."""
    if not still.frames_fit(format):
        kind, others = ("pages", "tif") if still.plays is None else ("frames", "webp, png or gif")
        raise InputError(
            f"{still.frames[0].path}: {format.name} cannot hold its {len(still.frames)} {kind} as they are; "
            f"write {others}"
        )


def holds(format: Format, still: Still) -> bool:
    """Whether `format` keeps the frames, the transparency and the depth of `still`."""
    return still.frames_fit(format) and all(
        frame.layout.alpha <= format.alpha and frame.layout.bits <= format.bits for frame in still.frames
    )


def _then(frame: Frame, step: Step, layout: Layout) -> Frame:
    def load() -> pyvips.Image:
        image = step(frame.load().copy(interpretation=frame.layout.interpretation))
        return image.rint().cast(_TYPES[layout.bits]) if image.format != _TYPES[layout.bits] else image

    return replace(frame, layout=layout, load=load)


def _shallower(frame: Frame, bits: int) -> Frame:
    def step(image: pyvips.Image) -> pyvips.Image:
        levels = (frame.layout.bits == 32 and frame.levels()) or Levels(0, 65535)
        ranges = [levels] * frame.layout.colours + [levels.of_alpha] * frame.layout.alpha
        return (image - [r.black for r in ranges]) * [(2**bits - 1) / (r.white - r.black) for r in ranges]

    return _then(frame, step, replace(frame.layout, bits=bits))


def _in_srgb(frame: Frame, profile: bytes | None) -> Frame:
    layout = frame.layout

    def step(image: pyvips.Image) -> pyvips.Image:
        colour = image[: layout.colours]
        if profile:
            colour = colour.copy()
            colour.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
            colour = colour.icc_transform(
                "srgb", embedded=True, depth=layout.bits, intent="relative", black_point_compensation=True
            )
            colour = colour[1] if layout.colours == 1 else colour
        else:  # inks with no profile, as browsers show them
            full = 2**layout.bits - 1
            colour = (full - colour[:3]) * (full - colour[3]) / full
        return colour.bandjoin(image[layout.colours]) if layout.alpha else colour

    converted = _then(frame, step, replace(layout, colours=min(3, layout.colours)))
    return replace(converted, metadata=replace(frame.metadata, icc=None))


def _on_white(frame: Frame) -> Frame:
    layout = frame.layout
    full = 2**layout.bits - 1
    paper = 0 if layout.colours == 4 else full

    def step(image: pyvips.Image) -> pyvips.Image:
        return (image[: layout.colours] - paper) * image[layout.colours] / full + paper

    return _then(frame, step, replace(layout, alpha=False))


def fit(frame: Frame, format: Format) -> tuple[Frame, list[str]]:
    """`frame` as `format` can hold it, and what had to change for that."""
    notes = []
    if frame.layout.bits > format.bits:
        before = "float" if frame.layout.bits == 32 else "16-bit"
        notes.append(f"{format.name} holds no {before} samples, so they are rounded to {format.bits} bits")
        frame = _shallower(frame, format.bits)

    colours, icc = frame.layout.colours, frame.metadata.icc
    profile = icc if icc and icc[16:20] == _PROFILE_SPACES[colours] else None
    if colours == 4 and not format.cmyk:
        notes.append(f"{format.name} holds no CMYK, so the colours are converted to sRGB")
        frame = _in_srgb(frame, profile)
    elif profile and not (format.metadata and (colours != 1 or format.grey)):
        notes.append(f"{format.name} cannot hold its ICC profile, so the colours are converted to sRGB")
        frame = _in_srgb(frame, profile)

    if frame.layout.alpha and not format.alpha:
        notes.append(f"{format.name} holds no alpha, so the transparent parts are laid on white")
        frame = _on_white(frame)
    if (frame.metadata.exif or frame.metadata.xmp) and not format.metadata:
        notes.append(f"{format.name} holds no EXIF or XMP, so they are left out")
    for block, most in _JPEG_BLOCK_BYTES.items():
        if format is JPEG and len(getattr(frame.metadata, block) or b"") > most:
            notes.append(
                f"its {block.upper()} is too long for JPEG and is left out; png, tif and webp keep it"
            )
    return frame, notes
