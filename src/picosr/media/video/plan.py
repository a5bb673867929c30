"""What a track becomes: its size, pixel aspect, display matrix and colour tags."""

from dataclasses import replace
from fractions import Fraction
from math import ceil, floor

from picosr.errors import InputError
from picosr.media.description import (
    BT601_525,
    BT601_625,
    BT709,
    FULL,
    LIMITED,
    RGB,
    SRGB,
    UNSPECIFIED,
    Colour,
)
from picosr.media.options import Options
from picosr.media.video.track import MAX_SIDE, Track
from picosr.pipeline.plan import Size
from picosr.pipeline.planes import PixelFormat


def refuse_large_frame(subject: str, size: Size, max_pixels: int) -> None:
    """A video is never held whole, so the limit on pixels is for each of its frames."""
    if size[0] * size[1] > max_pixels:
        raise InputError(
            f"{subject} frames of {size[0]}x{size[1]}, over the limit of {max_pixels:,} pixels; "
            "raise it with --max-pixels"
        )


def _asked_sides(shown: tuple[Fraction, Fraction], options: Options) -> tuple[Fraction, Fraction]:
    """The size that `options` ask for, before any rounding."""
    width, height = options.wanted_size((shown[0] / shown[1]).as_integer_ratio()) or (None, None)
    zoom = width / shown[0] if width else height / shown[1] if height else None
    zoom = zoom or Fraction(float(options.wanted_scale))
    return Fraction(width or shown[0] * zoom), Fraction(height or shown[1] * zoom)


def _shown(track: Track, square: bool) -> tuple[Fraction, Fraction]:
    """The upright size. For `square` pixels, the side along which they are longer is stretched."""
    upright = track.upright()
    aspect = (upright.aspect or 1) if square else 1
    return upright.size[0] * Fraction(max(aspect, 1)), upright.size[1] / Fraction(min(aspect, 1))


def _even(side: Fraction) -> int:
    """The nearest even number. An odd side rounds down, so that it stays within a box."""
    return max(2, 2 * ceil(side / 2 - Fraction(1, 2) - Fraction(1, 1000)))


def enlarged(track: Track, options: Options, name: str, even: bool = False) -> Track:
    """`track` at the size that `options` ask for, as displayed. The picture keeps its displayed shape.

    A side that is not given is even, unless the scale is a whole number and `even` is not asked for.
    """
    square = bool(options.fit) and not track.stereo
    sides, given = _asked_sides(_shown(track, square), options), options.size or (None, None)
    is_whole = not (options.size or options.fit) and float(options.scale or 1).is_integer()
    across, down = (
        int(side) if own or (is_whole and not even) else _even(side)
        for side, own in zip(sides, given, strict=True)
    )
    size = (down, across) if track.orientation > 4 else (across, down)
    aspect = track.aspect and Fraction(1) if square else track.aspect
    if all(given):
        exact = (aspect or 1) * Fraction(track.size[0] * size[1], track.size[1] * size[0])
        # 854x480 to 1920x1080 means square pixels, not 1281:1280.
        near = [usual for usual in (aspect, Fraction(1)) if abs(exact / (usual or 1) - 1) < 0.01]
        aspect = near[0] if near else exact.limit_denominator(1000) or Fraction(1, 1000)
    return _resized(track, size, aspect, options, name)


def as_pictures(track: Track, options: Options, name: str) -> Track:
    """`track` enlarged for a still format: upright, with square pixels, and every colour at each of them."""
    width, height = (
        max(1, floor(side + Fraction(1, 2))) for side in _asked_sides(_shown(track, True), options)
    )
    upright = replace(track, colour=tagged(track)).upright()
    return replace(
        _resized(upright, (width, height), None, options, name), layout=replace(track.layout, step=(1, 1))
    )


def _resized(track: Track, size: Size, aspect: Fraction | None, options: Options, name: str) -> Track:
    if max(size) > MAX_SIDE:
        raise InputError(
            f"{name}: {size[0]}x{size[1]} is past video's limit of {MAX_SIDE} pixels a side; "
            "choose a smaller scale or size"
        )
    refuse_large_frame(f"{name}: enlarged, it would have", size, options.max_pixels)
    result = replace(track, size=size, aspect=aspect, colour=tagged(track))
    if track.display:  # its last row holds a shift in displayed pixels, as 16.16 fixed point
        (old_x, old_y), (new_x, new_y) = track.upright().size, result.upright().size
        *turn, x, y, w = track.display
        result = replace(result, display=(*turn, x * new_x // old_x, y * new_y // old_y, w))
    return result


def is_standard_definition(size: Size) -> bool:
    return min(size) <= 576 and max(size) < 1280


def tagged(track: Track) -> Colour:
    """Players take untagged video for BT.601 when it is small, and for BT.709 once it has been enlarged."""
    colour = track.colour
    if track.layout.kind != "yuv" or colour.matrix != UNSPECIFIED or not is_standard_definition(track.size):
        return colour
    system = BT601_625 if track.size[1] in (288, 576) else BT601_525
    return _completed(replace(colour, range=colour.range or LIMITED, matrix=system), system, BT601_525)


def _completed(colour: Colour, primaries: int, transfer: int) -> Colour:
    return replace(
        colour,
        primaries=primaries if colour.primaries == UNSPECIFIED else colour.primaries,
        transfer=transfer if colour.transfer == UNSPECIFIED else colour.transfer,
    )


def stored_as(track: Track, layout: PixelFormat) -> Track:
    """`track` in another layout. RGB that has to become YUV becomes limited-range BT.709."""
    colour = track.colour
    if track.layout.kind == "gbr" and layout.kind != "gbr":
        colour = _completed(replace(colour, range=LIMITED, matrix=BT709), BT709, SRGB)
    elif layout.kind == "gbr":
        colour = replace(colour, range=FULL, matrix=RGB)
    elif track.layout.kind == "gray":  # untagged, it is full range, but would be read back as limited
        colour = replace(colour, range=colour.range or FULL)
    return replace(track, layout=layout, colour=colour)
