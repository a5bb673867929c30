"""What a track becomes: its size, pixel aspect, display matrix and colour tags."""

from dataclasses import replace
from fractions import Fraction

from picosr.errors import InputError
from picosr.media.video.track import (
    BT601_525,
    BT601_625,
    BT709,
    FULL,
    LIMITED,
    MAX_SIDE,
    UNSPECIFIED,
    Colour,
    Layout,
    Track,
)
from picosr.models.model import Model
from picosr.pipeline.plan import WantedSize, make_plan

_SRGB = 13


def enlarged(
    track: Track, scale: float | None, wanted: WantedSize | None, model: Model | str, name: str
) -> Track:
    """`track` at `scale`, or at the `wanted` size as displayed. The picture keeps its displayed shape."""
    width, height = track.size
    aspect = track.aspect
    size = make_plan(track.upright().size, scale, wanted, model).size
    size = (size[1], size[0]) if track.is_sideways else size
    if wanted and None not in wanted:
        exact = (aspect or 1) * Fraction(width * size[1], height * size[0])
        # 854x480 to 1920x1080 means square pixels, not 1281:1280.
        near = [usual for usual in (aspect, Fraction(1)) if abs(exact / (usual or 1) - 1) < 0.01]
        aspect = near[0] if near else exact.limit_denominator(1000) or Fraction(1, 1000)
    if max(size) > MAX_SIDE:
        raise InputError(
            f"{name}: {size[0]}x{size[1]} is past video's limit of {MAX_SIDE} pixels a side; "
            "choose a smaller scale or size"
        )
    result = replace(track, size=size, aspect=aspect, colour=_tagged(track))
    if track.display:  # its last row holds a shift in displayed pixels, as 16.16 fixed point
        (old_x, old_y), (new_x, new_y) = track.upright().size, result.upright().size
        *turn, x, y, w = track.display
        result = replace(result, display=(*turn, x * new_x // old_x, y * new_y // old_y, w))
    return result


def _tagged(track: Track) -> Colour:
    """Players take untagged video for BT.601 when it is small, and for BT.709 once it has been enlarged."""
    colour = track.colour
    standard_definition = min(track.size) <= 576 and max(track.size) < 1280
    if track.layout.kind != "yuv" or colour.matrix != UNSPECIFIED or not standard_definition:
        return colour
    system = BT601_625 if track.size[1] in (288, 576) else BT601_525
    return _completed(replace(colour, range=colour.range or LIMITED, matrix=system), system, BT601_525)


def _completed(colour: Colour, primaries: int, transfer: int) -> Colour:
    return replace(
        colour,
        primaries=primaries if colour.primaries == UNSPECIFIED else colour.primaries,
        transfer=transfer if colour.transfer == UNSPECIFIED else colour.transfer,
    )


def stored_as(track: Track, layout: Layout) -> Track:
    """`track` in another layout. RGB that has to become YUV becomes limited-range BT.709."""
    colour = track.colour
    if track.layout.kind == "gbr" and layout.kind != "gbr":
        colour = _completed(replace(colour, range=LIMITED, matrix=BT709), BT709, _SRGB)
    elif track.layout.kind == "gray":  # untagged, it is full range, but would be read back as limited
        colour = replace(colour, range=colour.range or FULL)
    return replace(track, layout=layout, colour=colour)
