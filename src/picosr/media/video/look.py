"""What each frame says of itself. A broadcast changes its size, shape and colour between programmes."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from math import prod
from typing import NamedTuple

import av
import av.filter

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
from picosr.media.video.frames import aspect_and_siting, filter_graph, layout_of, views
from picosr.media.video.plan import is_standard_definition
from picosr.media.video.track import Track
from picosr.pipeline.plan import Size
from picosr.pipeline.planes import PixelFormat

_ORDINARY_PRIMARIES = (UNSPECIFIED, BT709, BT601_625, BT601_525)
_ORDINARY_TRANSFERS = (UNSPECIFIED, BT709, BT601_525, SRGB, 14, 15)  # a screen shows them all alike


class Look(NamedTuple):
    size: Size
    layout: PixelFormat
    colour: Colour
    aspect: Fraction | None
    siting: str

    @staticmethod
    def of(frame: av.VideoFrame) -> "Look":
        layout = layout_of(frame)
        matrix = UNSPECIFIED if frame.colorspace == RGB else frame.colorspace  # some write zero for "unknown"
        coding = (FULL, RGB) if layout.kind == "gbr" else (frame.color_range, matrix)
        colour = Colour(*coding, frame.color_primaries, frame.color_trc)
        return Look((frame.width, frame.height), layout, colour, *aspect_and_siting(frame))


def shape(picture: Look | Track) -> Fraction:
    """The displayed width over the height."""
    return Fraction(*picture.size) * (picture.aspect or 1)


def richness(picture: Look | Track) -> tuple[int, ...]:
    """How much a picture's colour format holds, the weightiest part first."""
    layout, colour = picture.layout, picture.colour
    is_wide = colour.primaries not in _ORDINARY_PRIMARIES
    return layout.kind != "gray", layout.alpha, colour.is_hdr, is_wide, layout.bits, -prod(layout.step)


def covering(looks: Iterable[Look]) -> Look:
    """The size and shape of the largest of `looks`, with the colour format of the richest."""
    by_size = sorted(looks, key=lambda look: (prod(look.size), shape(look)), reverse=True)
    return max(by_size, key=richness)._replace(size=by_size[0].size, aspect=by_size[0].aspect)


def _meant(picture: Look | Track) -> Colour:
    """The colour tags as a player takes them, with one code point for those that mean the same."""
    colour, is_yuv = picture.colour, picture.layout.kind == "yuv"
    usual = BT601_525 if is_standard_definition(picture.size) else BT709
    return Colour(
        colour.range or (LIMITED if is_yuv else FULL),
        {UNSPECIFIED: usual, BT601_625: BT601_525}.get(colour.matrix, colour.matrix),
        BT709 if colour.primaries == UNSPECIFIED else colour.primaries,
        BT709 if colour.transfer in _ORDINARY_TRANSFERS else colour.transfer,
    )


class Recolourer:
    """Converts the frames whose colour tags differ from those of their `track`."""

    def __init__(self, track: Track) -> None:
        self._track = track
        self._graphs: dict[tuple[Look, str], av.filter.Graph] = {}  # a new gamut's table takes seconds

    def convert(self, frame: av.VideoFrame, look: Look) -> av.VideoFrame:
        track = self._track
        if look.colour == track.colour:
            return frame
        old, new = _meant(look), _meant(track)
        if look.colour.matrix == track.colour.matrix:
            old = replace(old, matrix=new.matrix)
        primaries = {look.colour.primaries, track.colour.primaries}
        if UNSPECIFIED in primaries and primaries.issubset(_ORDINARY_PRIMARIES):
            old = replace(old, primaries=new.primaries)
        if old == new:
            return frame
        if frame.format.name.startswith("yuvj"):  # the scaler takes it as full range, whatever its tag says
            planes, frame = views(frame, look.layout), av.VideoFrame(*look.size, look.layout.name)
            for plane, samples in zip(views(frame, look.layout), planes, strict=True):
                plane[:] = samples
        frame.color_range, frame.colorspace = old.range, old.matrix
        frame.color_primaries, frame.color_trc = old.primaries, old.transfer
        if (key := (look, frame.format.name)) not in self._graphs:
            wanted = (
                f"out_range={new.range}:out_color_matrix={new.matrix}:out_primaries={new.primaries}:"
                f"out_transfer={new.transfer}:flags=bicubic+accurate_rnd+full_chroma_int"
            )
            self._graphs[key] = filter_graph(frame, f"scale={wanted}", f"format={track.layout.name}")
        self._graphs[key].vpush(frame)
        return self._graphs[key].vpull()
