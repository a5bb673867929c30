"""Trips through the video codecs."""

import os
from collections.abc import Sequence
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from picosr.data.degrade import YCBCR
from picosr.data.sources.optics import filtered, rounded
from picosr.errors import InputError, require_extra
from picosr.media.video.priority import kept_priority
from picosr.models.model import Pixels


class Planes(NamedTuple):
    """A frame of 4:2:0 video, in BT.601's limited range."""

    y: Pixels
    cb: Pixels
    cr: Pixels


# A codec's encoder, its decoder, and its options for a level of loss. One thread makes a trip repeatable.
CODECS = {
    "h264": ("libx264", "h264", "crf={0}"),
    # With AVX-512, x264's default gives some clips other bytes on each run. Training must be repeatable.
    "h264-repeatable": ("libx264", "h264", "crf={0} x264-params=cpu-independent=1"),
    "hevc": ("libx265", "hevc", "crf={0} preset=fast x265-params=log-level=none:pools=none:frame-threads=1"),
    "vp9": ("libvpx-vp9", "vp9", "crf={0} b=0 cpu-used=4"),
    "av1": ("libsvtav1", "libdav1d", "crf={0} preset=9 svtav1-params=lp=1"),
    "mpeg2": ("mpeg2video", "mpeg2video", "qmin={0} qmax={0} bf=2"),
}


def to_planes(image: NDArray[Any]) -> Planes:
    """An RGB image whose sides are even, as video holds it."""
    full = image.astype(np.float32) @ YCBCR.T + np.array([16, 128, 128], np.float32)
    chroma = rounded(filtered(full[..., 1:], 2))
    return Planes(rounded(full[..., 0]), chroma[..., 0].copy(), chroma[..., 1].copy())


def encode_video(frames: Sequence[Planes], codec: str, level: int) -> list[Any]:
    """The frames as packets of one of `CODECS`. `level` is its crf, or MPEG-2's quantiser."""
    require_extra("video", "av", "a video codec")
    import av

    os.environ.setdefault("SVT_LOG", "1")  # the only way to stop SVT-AV1 from printing its settings
    writer, _, options = CODECS[codec]
    height, width = frames[0].y.shape
    encoder: Any = av.CodecContext.create(writer, "w")
    encoder.width, encoder.height, encoder.pix_fmt = width, height, "yuv420p"
    encoder.time_base, encoder.framerate = Fraction(1, 25), Fraction(25)
    encoder.thread_count = 1
    encoder.options = dict(option.split("=", 1) for option in options.format(level).split())
    with kept_priority():
        encoder.open()
    packets = []
    for number, planes in enumerate(frames):
        stacked = np.concatenate([plane.ravel() for plane in planes]).reshape(-1, width)
        frame = av.VideoFrame.from_ndarray(stacked, "yuv420p")
        frame.pts = number
        packets += encoder.encode(frame)
    return [*packets, *encoder.encode(None)]


def _planes(frame: Any) -> Planes:
    flat, height, width = frame.to_ndarray().ravel(), frame.height, frame.width
    luma, chroma = np.split(flat, [height * width])
    return Planes(luma.reshape(height, width), *chroma.reshape(2, height // 2, width // 2))


def read_clip(path: Path) -> Pixels:
    """The first second or so of a video, as F x H x W x 3 of RGB."""
    import av

    try:
        with av.open(path) as file:
            return np.stack([frame.to_ndarray(format="rgb24") for frame in islice(file.decode(video=0), 24)])
    except (av.FFmpegError, IndexError, ValueError) as error:
        raise InputError(f"{path}: holds no video that can be learned from ({error})") from error


def through_video(frames: Sequence[Planes], codec: str, level: int) -> list[Planes]:
    """The frames after a trip through `encode_video`."""
    packets = encode_video(frames, codec, level)
    import av

    decoder: Any = av.CodecContext.create(CODECS[codec][1], "r")
    decoder.thread_count = 1
    return [_planes(frame) for packet in [*packets, None] for frame in decoder.decode(packet)]


def read_video(path: Path) -> list[Planes]:
    """Every frame of a short 8-bit 4:2:0 file."""
    import av

    with av.open(str(path)) as container:
        return list(map(_planes, container.decode(video=0)))
