"""PyAV's frames as planes, and back."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import av
import av.filter
import numpy as np

from picosr.media.video.log import captured_log
from picosr.media.video.track import Picture, Track
from picosr.pipeline.planes import PixelFormat, Plane


def layout_of(frame: av.VideoFrame) -> PixelFormat:
    """The frame's layout, or the planar one that holds a packed, paletted or big-endian frame."""
    format = frame.format
    if layout := PixelFormat.parse(format.name):
        return layout
    if format.has_palette:
        return PixelFormat("gbr", alpha=min(bytes(frame.planes[1])[3::4]) < 255)
    alpha = any(component.is_alpha for component in format.components)
    deepest = max(component.bits for component in format.components)
    bits = 8 if deepest <= 8 else 10 if deepest <= 10 else 16
    if format.is_rgb or len(format.components) == 2 or format.name.startswith("xyz"):
        return PixelFormat("gbr", bits, alpha=alpha)
    if len(format.components) == 1:
        return PixelFormat("gray", bits)
    return PixelFormat("yuv", bits, (4 // format.chroma_width(4), 4 // format.chroma_height(4)), alpha)


def filter_graph(frame: av.VideoFrame, *filters: str) -> av.filter.Graph:
    """A chain of FFmpeg's `filters`, each a name with any arguments, for frames like `frame`."""
    graph = av.filter.Graph()
    entry = graph.add(
        "buffer",
        video_size=f"{frame.width}x{frame.height}",
        pix_fmt=frame.format.name,
        time_base="1/1000",
        colorspace=str(frame.colorspace),
        range=str(frame.color_range),
    )
    chain = [graph.add(*filter.split("=", 1)) for filter in filters]
    graph.link_nodes(entry, *chain, graph.add("buffersink")).configure()
    return graph


def pulled(graph: av.filter.Graph) -> Iterator[av.VideoFrame]:
    """The frames that `graph` has ready."""
    with suppress(av.BlockingIOError, av.EOFError):
        while True:
            yield graph.vpull()


def _filtered(frame: av.VideoFrame, filter: str) -> av.VideoFrame:
    graph = filter_graph(frame, filter)
    graph.vpush(frame)
    return graph.vpull()


def aspect_and_siting(frame: av.VideoFrame) -> tuple[Fraction | None, str]:
    """PyAV gives the aspect only of the decoder, which may be some frames ahead."""
    with captured_log(av.logging.INFO) as lines:
        _filtered(frame, "showinfo=checksum=0")
    log = "".join(message for _, _, message in lines)
    aspect, siting = re.search(r" sar:([1-9]\d*/[1-9]\d*)", log), re.search(r" cl:(\w+)", log)
    return Fraction(aspect[1]) if aspect else None, siting[1] if siting else "unspecified"


def views(frame: av.VideoFrame, layout: PixelFormat) -> list[Plane]:
    if frame.planes[0].line_size < 0:  # stored bottom-up
        frame = _filtered(frame, "copy")
    return [
        np.frombuffer(memoryview(plane), layout.dtype).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes
    ]


def to_planes(frame: av.VideoFrame, track: Track) -> list[Plane]:
    """Views of the frame's planes. A frame in another pixel format than its track's is converted."""
    if PixelFormat.parse(frame.format.name) != track.layout:
        frame = frame.reformat(
            format=track.layout.name, dst_color_range=track.colour.range, interpolation="BICUBIC", threads=1
        )
    return views(frame, track.layout)


def to_frame(picture: Picture, track: Track) -> av.VideoFrame:
    if picture.carrier:  # scaling a frame is the one way to get another with the same side data
        frame = picture.carrier.reformat(*track.size, track.layout.name, interpolation="POINT", threads=1)
        frame.make_writable()
        frame.pict_type = av.video.frame.PictureType.NONE
    else:
        frame = av.VideoFrame(*track.size, track.layout.name)
    for plane, samples in zip(views(frame, track.layout), picture.planes, strict=True):
        plane[:] = samples
    frame.pts, frame.duration, frame.time_base = picture.pts, picture.duration, track.time_base
    frame.color_range, frame.colorspace = track.colour.range, track.colour.matrix
    frame.color_primaries, frame.color_trc = track.colour.primaries, track.colour.transfer
    return frame
