"""PyAV's frames as planes, and back."""

import re
from collections import deque
from collections.abc import Iterable, Iterator

import av
import av.filter
import numpy as np
from av.video.plane import VideoPlane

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


def _graph(frame: av.VideoFrame, name: str, arguments: str | None = None) -> av.filter.Graph:
    graph = av.filter.Graph()
    source = graph.add(
        "buffer",
        video_size=f"{frame.width}x{frame.height}",
        pix_fmt=frame.format.name,
        time_base="1/1000",
        colorspace=str(frame.colorspace),
        range=str(frame.color_range),
    )
    graph.link_nodes(source, graph.add(name, arguments), graph.add("buffersink")).configure()
    return graph


def _filtered(frame: av.VideoFrame, name: str, arguments: str | None = None) -> av.VideoFrame:
    graph = _graph(frame, name, arguments)
    graph.vpush(frame)
    return graph.vpull()


def siting_of(frame: av.VideoFrame) -> str:
    with captured_log(av.logging.INFO) as lines:
        _filtered(frame, "showinfo", "checksum=0")
    match = re.search(r" cl:(\w+)", "".join(message for _, _, message in lines))
    return match[1] if match else "unspecified"


def _view(plane: VideoPlane, layout: PixelFormat) -> Plane:
    return np.frombuffer(memoryview(plane), layout.dtype).reshape(plane.height, -1)[:, : plane.width]


def to_planes(frame: av.VideoFrame, track: Track) -> list[Plane]:
    """Views of the frame's planes. A frame in another format or range than its track's is converted."""
    other_range = frame.color_range and track.colour.range and frame.color_range != track.colour.range
    if PixelFormat.parse(frame.format.name) != track.layout or other_range:
        frame = frame.reformat(
            format=track.layout.name, dst_color_range=track.colour.range, interpolation="BICUBIC", threads=1
        )
    if frame.planes[0].line_size < 0:  # stored bottom-up
        frame = _filtered(frame, "copy")
    return [_view(plane, track.layout) for plane in frame.planes]


def to_frame(picture: Picture, track: Track) -> av.VideoFrame:
    if picture.carrier:  # scaling a frame is the one way to get another with the same side data
        frame = picture.carrier.reformat(*track.size, track.layout.name, interpolation="POINT", threads=1)
        frame.make_writable()
        frame.pict_type = av.video.frame.PictureType.NONE
    else:
        frame = av.VideoFrame(*track.size, track.layout.name)
    for plane, samples in zip(frame.planes, picture.planes, strict=True):
        _view(plane, track.layout)[:] = samples
    frame.pts, frame.duration, frame.time_base = picture.pts, picture.duration, track.time_base
    frame.color_range, frame.colorspace = track.colour.range, track.colour.matrix
    frame.color_primaries, frame.color_trc = track.colour.primaries, track.colour.transfer
    return frame


class Deinterlacer:
    """Gives one progressive frame, with the same times, for each frame. It runs a frame behind.

    With a `parity`, 'tff' or 'bff', every frame is taken as interlaced; without, those flagged so.
    """

    def __init__(self, parity: str | None = None) -> None:
        self.parity = parity
        self.graph: av.filter.Graph | None = None
        self.shape: tuple[int, int, str] | None = None
        self.times: deque[tuple[int | None, int]] = deque()

    def push(self, frame: av.VideoFrame) -> Iterator[av.VideoFrame]:
        shape = frame.width, frame.height, frame.format.name
        if shape != self.shape:
            yield from self.flush()
            self.shape = shape
        if not self.graph and (self.parity or frame.interlaced_frame):
            which = f"parity={self.parity}:deint=all" if self.parity else "deint=interlaced"
            self.graph = _graph(frame, "bwdif", f"mode=send_frame:{which}")
        if self.graph:
            self.times.append((frame.pts, frame.duration))
            self.graph.vpush(frame)
            yield from self._pull(self.graph)
        else:
            yield frame

    def flush(self) -> Iterator[av.VideoFrame]:
        graph, self.graph = self.graph, None
        if graph:
            graph.vpush(None)
            yield from self._pull(graph)

    def _pull(self, graph: av.filter.Graph) -> Iterator[av.VideoFrame]:
        while True:
            try:
                frame = graph.vpull()
            except (av.BlockingIOError, av.EOFError):
                return
            frame.pts, frame.duration = self.times.popleft()
            yield frame


def deinterlaced(pictures: Iterable[Picture], track: Track, parity: str) -> Iterator[Picture]:
    deinterlacer = Deinterlacer(parity)

    def frames() -> Iterator[av.VideoFrame]:
        for picture in pictures:
            yield from deinterlacer.push(to_frame(picture, track))
        yield from deinterlacer.flush()

    for frame in frames():
        yield Picture(track.index, to_planes(frame, track), frame.pts or 0, frame.duration)
