"""Converting a picture to what a format can hold, so that it looks as it did."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from math import inf

import numpy as np

from picosr.errors import InputError
from picosr.media.description import Colour, Hdr
from picosr.media.formats import Format
from picosr.media.still import colour as colours
from picosr.media.still.frame import SAMPLE_TYPES, Frame, Still
from picosr.media.still.holes import with_clear_holes
from picosr.media.still.iptc import with_iptc
from picosr.media.still.metadata import Metadata
from picosr.media.still.samples import full_scale, rescaled, stored_as, unpremultiplied
from picosr.media.still.xmp import shortened_xmp, with_texts
from picosr.pipeline.steps import Array

_PROFILE_SPACES = {1: b"GRAY", 3: b"RGB ", 4: b"CMYK"}
_XMP_ROOM = 1000  # for the new size, and for the list of pictures that a gain map needs


def refuse_frames(still: Still, format: Format) -> None:
    """Stop unless `format` holds every frame of `still`."""
    if not still.frames_fit(format):
        kind, others = ("pages", "tif") if still.plays is None else ("frames", "webp, png or gif")
        raise InputError(
            f"{still.frames[0].path}: {format.name} cannot hold its {len(still.frames)} {kind} as they are; "
            f"write {others}"
        )


def holds(format: Format, still: Still) -> bool:
    """Whether `format` keeps the frames, transparency, depth, gamut and gain map of `still`."""

    def holds_frame(frame: Frame) -> bool:
        colour = frame.metadata.colour
        tagged = format.cicp if colour.is_hdr else format.icc or format.linear or colours.is_plain(colour)
        return tagged and frame.layout.alpha <= format.alpha and frame.layout.bits <= format.bits

    whole = still.frames_fit(format) and len(still.companions_in(format)) == len(still.companions)
    return format.written and whole and all(map(holds_frame, still.frames))


def fit(frame: Frame, format: Format) -> tuple[Frame, list[str]]:
    """`frame` as `format` can hold it, and what had to change for that."""
    notes: list[str] = []
    if frame.metadata.premultiplied and not format.linear:
        straight = replace(frame.metadata, premultiplied=False)
        frame = replace(frame.mapped(unpremultiplied, frame.layout), metadata=straight)
    if not format.measurements:
        frame = _as_picture(frame, format, notes)
    if not (format.linear and frame.layout.bits == 32 and frame.layout.colours != 4):  # floats are light
        frame = _fit_colour(frame, format, notes)
    if frame.layout.bits > format.bits:
        notes.append(f"{format.name} holds no 16-bit samples, so they are rounded to 8 bits")
        step = partial(rescaled, black=0, white=65535, dtype=SAMPLE_TYPES[8])
        frame = frame.mapped(step, replace(frame.layout, bits=8))
    if frame.layout.alpha and not format.alpha:
        notes.append(f"{format.name} holds no alpha, so the transparent parts are laid on white")
        frame = _on_white(frame)
    metadata = frame.metadata
    if metadata.texts and format.metadata and not format.texts:
        metadata = replace(metadata, xmp=with_texts(metadata.xmp, metadata.texts), texts=())
    most = dict(format.block_bytes)
    if metadata.iptc and format.metadata and (not format.iptc or len(metadata.iptc) > most.get("iptc", inf)):
        xmp, is_whole = with_iptc(metadata.xmp, metadata.iptc)
        metadata = replace(metadata, xmp=xmp, iptc=None)
        if not is_whole:
            notes.append(f"{format.name} cannot hold its IPTC, so only the main fields are kept, in XMP")
    if metadata.exif and len(metadata.exif) > most.get("exif", inf):
        from picosr.media.still.tags import shortened_exif

        exif, lost = shortened_exif(metadata.exif, most["exif"])
        metadata = replace(metadata, exif=exif)
        notes += _too_long("EXIF", lost if exif else ["all of it"], format)
    if metadata.xmp and len(metadata.xmp) > most.get("xmp", inf) - _XMP_ROOM:
        short, lost = shortened_xmp(metadata.xmp, most["xmp"] - _XMP_ROOM)
        if short or len(metadata.xmp) > most["xmp"]:
            metadata = replace(metadata, xmp=short)
            notes += _too_long("XMP", lost if short else ["all of it"], format)
    return replace(frame, metadata=metadata), [*notes, *_left_out(metadata, format)]


def _too_long(block: str, lost: list[str], format: Format) -> list[str]:
    names = ", ".join(dict.fromkeys(lost))
    return (
        [f"its {block} is too long for {format.name}, which leaves out {names}; png keeps it"] if lost else []
    )


def _as_picture(frame: Frame, format: Format, notes: list[str]) -> Frame:
    """`frame` without what belongs to measurements: NoData, further channels and floats."""
    frame = with_clear_holes(frame)
    layout = frame.layout
    if frame.metadata.no_data is not None:
        notes.append(f"{format.name} has no mark for missing samples, so they are made transparent")
    if layout.extras:
        notes.append(
            f"{format.name} cannot hold {layout.extras} of its channels, which are left out; tif keeps them"
        )
        extras = range(layout.colours, layout.colours + layout.extras)
        frame = frame.mapped(lambda band: np.delete(band, extras, axis=2), replace(layout, extras=0))
    if layout.bits == 32 > format.bits:
        # Colours that are yet to be converted keep 16 bits until then.
        bits = format.bits if colours.is_plain(frame.metadata.colour) else 16
        frame, how = _in_whole_numbers(frame, bits)
        notes.append(f"{format.name} holds no float samples, so they are {how}rounded to {bits} bits")
    return frame


def _in_whole_numbers(frame: Frame, bits: int) -> tuple[Frame, str]:
    """Floats that lie mostly within 0 to 1 are light, and are clipped. Others are data, and are scaled."""
    count, levels = frame.layout.colours, frame.levels()
    assert levels
    black, white, how = 0.0, 1.0, ""
    if levels.limits != (0, 1):
        parts = (band[..., :count] for band in frame.stored_bands())
        counts = [[(part < 0).sum(), (part > 0).sum(), (part > 1).sum()] for part in parts]
        below, positive, above = np.sum(counts, axis=0)
        black = levels.black if 10 * below > positive else 0
        white = levels.white if 2 * above > positive else 1
        how = "clipped to 0..1 and " if (black, white) == (0, 1) else f"scaled from {black:g}..{white:g} and "
    ends = (white, black) if frame.metadata.inverted else (black, white)

    def step(band: Array) -> Array:
        alpha = rescaled(band[..., count:], 0, levels.of_alpha.white, SAMPLE_TYPES[bits])
        return np.dstack([rescaled(band[..., :count].clip(black, white), *ends, alpha.dtype), alpha])

    return frame.mapped(step, replace(frame.layout, bits=bits)), how


def _fit_colour(frame: Frame, format: Format, notes: list[str]) -> Frame:
    """Keep the colour's tags, say the same with a profile, or else convert the samples to sRGB."""
    colour, count = frame.metadata.colour, frame.layout.colours
    if colour.icc and colour.icc[16:20] != _PROFILE_SPACES[count]:  # viewers pass over such a profile
        if format.icc and (count != 4 or format.cmyk):
            return frame
        colour = replace(colour, icc=None)
    if count == 4 and not format.cmyk:
        notes.append(f"{format.name} holds no CMYK, so the colours are converted to sRGB")
        managed = partial(colours.through_profile, profile=colour.icc or b"")
        return _in_srgb(frame, managed if colour.icc else _inks_as_shown)
    if colour.is_hdr:
        if format.cicp:
            return frame
        notes.append(
            f"{format.name} holds no HDR, so the picture is tone-mapped to sRGB; png and avif keep it"
        )
        return _in_srgb(frame, partial(colours.tone_mapped, colour=colour))
    if colours.is_plain(colour) or (format.gamma and not colours.has_codes(colour)):
        return frame
    profile = colours.profile_of(colour, count == 1)
    # Where only the curve differs, 8-bit samples are better converted: all viewers then show them right.
    needs_profile = colour.icc or format.bits > 8 or not colours.has_srgb_primaries(colour)
    if needs_profile and format.icc and (count != 1 or format.grey):
        if format.cicp and not format.gamma and colours.has_codes(colour):
            return frame
        return replace(frame, metadata=replace(frame.metadata, colour=replace(colour, icc=profile)))
    if needs_profile:
        notes.append(f"{format.name} cannot hold its ICC profile, so the colours are converted to sRGB")
    return _in_srgb(frame, partial(colours.through_profile, profile=profile))


def _inks_as_shown(inks: Array) -> Array:
    """CMYK with no profile, as browsers show it."""
    full = np.float32(full_scale(inks.dtype))
    return stored_as((full - inks[..., :3]) * (full - inks[..., 3:]) / full, inks.dtype)


def _in_srgb(frame: Frame, convert: Callable[[Array], Array]) -> Frame:
    count = frame.layout.colours
    converted = frame.mapped(
        lambda band: np.dstack([convert(band[..., :count]), band[..., count:]]),
        replace(frame.layout, colours=min(3, count)),
    )
    return replace(converted, metadata=replace(frame.metadata, colour=Colour(), hdr=Hdr()))


def _on_white(frame: Frame) -> Frame:
    full = np.float32(full_scale(frame.layout.dtype))
    paper = np.float32(0 if frame.layout.colours == 4 else full)

    def step(band: Array) -> Array:
        return stored_as((band[..., :-1] - paper) * band[..., -1:] / full + paper, band.dtype)

    return frame.mapped(step, replace(frame.layout, alpha=False))


def _left_out(metadata: Metadata, format: Format) -> Iterator[str]:
    """A note for each kind of metadata that `format` has no place for."""
    lost = {
        "EXIF or XMP": (metadata.exif or metadata.xmp) and not format.metadata,
        "ICC profile": metadata.colour.icc and format.linear,
        "extended XMP": metadata.extended_xmp and not format.extended_xmp,
        "IPTC": metadata.iptc and not format.iptc,
        "comments": metadata.texts and not format.texts,
        "place on the map": metadata.tiff_tags.is_georeferenced and not format.measurements,
        "microscope's scale": metadata.tiff_tags.has_scale and not format.measurements,
        "physical scale": metadata.pixel_size and not format.pixel_size,
        "shape for its pixels": metadata.aspect not in (None, 1) and not format.aspect,
    }
    for name in filter(lost.get, lost):
        yield f"{format.name} holds no {name}, so that is left out"
