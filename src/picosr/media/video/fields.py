"""Making progressive frames of interlaced video, and of film that was spread over its fields."""

from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, islice

import av
import av.filter

from picosr.media.outcome import Note
from picosr.media.video.frames import filter_graph, pulled, to_frame, to_planes
from picosr.media.video.pulldown import RESTORED, SAMPLE_FRAMES, Pulldown, may_be_film, sampled, with_pulldown
from picosr.media.video.track import Picture, Track

DEINTERLACED = "interlaced frames are deinterlaced"


class Progressive:
    """Gives a frame for each picture of film, and for each frame of video. It runs some frames behind.

    Frames come in timed by `time_base`, and leave timed by the track's. They must be of one size and format
    until `flush`. With a `parity`, 'tff' or 'bff', every frame is interlaced; without, those flagged so.
    """

    def __init__(self, track: Track, time_base: Fraction, note: Note, parity: str | None = None) -> None:
        self._note, self._parity, self._ticks = note, parity, int(time_base / track.time_base)
        is_film = track.pulldown == "mostly"
        self._pulldown = Pulldown(track.rate, track.time_base, is_film) if track.pulldown else None
        self._graph: av.filter.Graph | None = None
        self._markers: dict[str, av.filter.Graph] = {}
        self._times: deque[tuple[int | None, int]] = deque()

    def push(self, frame: av.VideoFrame) -> Iterator[av.VideoFrame]:
        frame.pts, frame.duration = (frame.pts or 0) * self._ticks, frame.duration * self._ticks
        yield from self._deinterlace(self._pulldown.push(frame) if self._pulldown else [(frame, False)])

    def flush(self) -> Iterator[av.VideoFrame]:
        yield from self._deinterlace(self._pulldown.flush() if self._pulldown else ())
        graph, self._graph, self._markers = self._graph, None, {}
        if graph:
            yield from self._filter(graph, None)

    def _deinterlace(self, frames: Iterable[tuple[av.VideoFrame, bool]]) -> Iterator[av.VideoFrame]:
        for frame, is_film in frames:
            if is_film or self._parity:
                frame = self._marked(frame, "prog" if is_film else f"{self._parity}")
            if is_film or frame.interlaced_frame:
                self._note(RESTORED if is_film else DEINTERLACED)
            if frame.interlaced_frame and not self._graph:
                self._graph = filter_graph(frame, "bwdif=mode=send_frame:deint=interlaced")
            if self._graph:
                self._times.append((frame.pts, frame.duration))
                yield from self._filter(self._graph, frame)
            else:
                yield frame

    def _marked(self, frame: av.VideoFrame, order: str) -> av.VideoFrame:
        """`frame` flagged with that order of fields, which PyAV cannot set."""
        if order not in self._markers:
            self._markers[order] = filter_graph(frame, f"setfield={order}")
        self._markers[order].vpush(frame)
        return self._markers[order].vpull()

    def _filter(self, graph: av.filter.Graph, frame: av.VideoFrame | None) -> Iterator[av.VideoFrame]:
        graph.vpush(frame)
        for made in pulled(graph):
            made.pts, made.duration = self._times.popleft()
            yield made


def progressive(
    pictures: Iterator[Picture], stored: Track, parity: str, note: Note
) -> tuple[Track, Iterator[Picture]]:
    """What the interlaced `pictures` of a `stored` track become."""
    first = list(islice(pictures, SAMPLE_FRAMES * may_be_film(stored.rate)))
    kind = sampled([to_frame(picture, stored) for picture in first], stored.rate, stored.time_base)
    track = with_pulldown(stored, [kind], True)
    stage = Progressive(track, stored.time_base, note, parity)

    def frames() -> Iterator[av.VideoFrame]:
        for picture in chain(first, pictures):
            yield from stage.push(to_frame(picture, stored))
        yield from stage.flush()

    return track, (Picture(track.index, to_planes(f, track), f.pts or 0, f.duration) for f in frames())
