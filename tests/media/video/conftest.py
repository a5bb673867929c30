"""Tiny clips made with PyAV, and what PyAV reads back from a result."""

import io
from dataclasses import dataclass
from fractions import Fraction

import av
import numpy as np
import pytest

from picosr.media.video import upscale_video

LOSSLESS = {
    "libx264": {"qp": "0", "preset": "ultrafast"},
    "libx265": {"preset": "ultrafast", "x265-params": "lossless=1:log-level=none:pools=1"},
    "libvpx-vp9": {"lossless": "1", "cpu-used": "8"},
}


def _planes(frame):
    dtype = np.dtype("u1" if frame.format.components[0].bits == 8 else "<u2")
    return [np.frombuffer(p, dtype).reshape(p.height, -1)[:, : p.width] for p in frame.planes]


def _frame(arrays, format="yuv420p"):
    frame = av.VideoFrame(arrays[0].shape[1], arrays[0].shape[0], format)
    for plane, array in zip(_planes(frame), arrays, strict=True):
        plane[:] = array
    return frame


def _flat(number, size=(32, 24), format="yuv420p"):
    """A frame whose luma tells its number."""
    frame = av.VideoFrame(*size, format)
    for plane, level in zip(_planes(frame), (40 + 10 * (number % 20), 100, 160, 255), strict=False):
        plane[:] = level << (frame.format.components[0].bits - 8)
    return frame


@pytest.fixture
def planes():
    return _planes


@pytest.fixture
def frame_of():
    return _frame


@pytest.fixture
def flat():
    return _flat


@pytest.fixture
def clip(tmp_path):
    """Write a clip. `setup(output, stream)` may add streams, and returns a function that writes to them."""

    def make(
        name="in.mp4", frames=5, *, codec="libx264", pts=None, options=None, muxer=None, setup=None, **context
    ):
        frames = [_flat(i) for i in range(frames)] if isinstance(frames, int) else frames
        with av.open(f"file:{tmp_path / name}", "w", container_options=muxer) as output:
            time_base = Fraction(1, 1000) if pts else Fraction(1, 25)
            stream = output.add_stream(
                codec, 25, LOSSLESS.get(codec) if options is None else options, time_base=time_base
            )
            encoder = stream.codec_context
            encoder.width, encoder.height = frames[0].width, frames[0].height
            encoder.pix_fmt = frames[0].format.name
            for key, value in context.items():
                setattr(stream.codec_context, key, value)
            write_rest = setup(output, stream) if setup else None
            for number, frame in enumerate(frames):
                frame.pts, frame.time_base = pts[number] if pts else number, time_base
                output.mux(stream.encode(frame))
            output.mux(stream.encode())
            if write_rest:
                write_rest()
        return tmp_path / name

    return make


@pytest.fixture
def add_audio():
    def add(output, codec="aac", pitch=440, bit_rate=0, **tags):
        stream = output.add_stream(codec, 48000, layout="mono", bit_rate=bit_rate)
        stream.metadata.update(tags)

        def write():
            wave = np.sin(np.arange(9600) * 2 * np.pi * pitch / 48000).astype(np.float32)[None] / 2
            frame = av.AudioFrame.from_ndarray(wave, "fltp", "mono")
            frame.sample_rate, frame.pts = 48000, 0
            output.mux(stream.encode(frame) + stream.encode())

        return write

    return add


@pytest.fixture
def notes():
    return []


@pytest.fixture
def convert(tmp_path, notes):
    """Enlarge to a file in the test's folder, by 2 with `bicubic` unless told otherwise."""

    def run(source, name="out.mp4", **options):
        options = {"model": "bicubic", "threads": 2, "note": notes.append} | options
        upscale_video(source, tmp_path / name if isinstance(name, str) else name, **options)
        return tmp_path / name if isinstance(name, str) else name

    return run


def _time(frame, container):
    """AVI and ASF store decoding times, from which PyAV guesses presentation times that are a frame late."""
    return frame.dts if container.format.name in ("avi", "asf") else frame.best_effort_timestamp


@dataclass
class Seen:
    frames: list
    times: list
    codec: str
    aspect: Fraction | None
    kinds: list
    packets: dict
    """For each stream but the first video, its packets' times and bytes."""
    tags: dict
    stream_tags: list
    dispositions: list
    chapters: list

    @property
    def size(self):
        return self.frames[0].width, self.frames[0].height

    @property
    def format(self):
        return self.frames[0].format.name

    @property
    def colour(self):
        first = self.frames[0]
        return first.color_range, first.colorspace, first.color_primaries, first.color_trc

    @property
    def levels(self):
        return [round(_planes(frame)[0].mean()) for frame in self.frames]


@pytest.fixture
def read():
    def run(source):
        with av.open(io.BytesIO(source) if isinstance(source, bytes) else f"file:{source}") as container:
            video, frames, packets = container.streams.video[0], [], {}
            for packet in container.demux():
                if packet.stream is video:
                    frames += packet.decode()
                elif packet.size:
                    time = None if packet.pts is None else packet.pts * packet.time_base
                    packets.setdefault(packet.stream_index, []).append((time, bytes(packet)))
            return Seen(
                frames,
                [_time(frame, container) * video.time_base for frame in frames],
                video.codec_context.codec.canonical_name,
                video.sample_aspect_ratio,
                [stream.type for stream in container.streams],
                packets,
                dict(container.metadata),
                [dict(stream.metadata) for stream in container.streams],
                [stream.disposition for stream in container.streams],
                [
                    (c["start"] * c["time_base"], c["end"] * c["time_base"], c["metadata"]["title"])
                    for c in container.chapters()
                ],
            )

    return run


@pytest.fixture
def y4m():
    """The bytes of a Y4M stream, from its header's words and each frame's planes."""

    def make(words, frames):
        body = b"".join(b"FRAME\n" + b"".join(plane.tobytes() for plane in frame) for frame in frames)
        return f"YUV4MPEG2 {words}\n".encode() + body

    return make
