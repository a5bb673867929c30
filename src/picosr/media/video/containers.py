"""The containers that are read and written, and what each can hold."""

import re
from pathlib import Path
from typing import NamedTuple

from picosr.errors import UsageError
from picosr.media.formats import BY_SUFFIX

FRAME_NUMBER = re.compile(r"%(?:0[1-9])?d")


class Container(NamedTuple):
    muxer: str
    codecs: tuple[str, ...]
    """The video codecs that it holds. The default is the first that keeps the input's depth and alpha."""
    exact: tuple[str, ...] = ()
    """The codecs for a lossless input. The default is the first that keeps the input's colour model."""
    sound: tuple[str, ...] = ("aac",)
    """The encoders for sound that it cannot hold as it is."""
    plays: str = ".*"
    """A pattern for the sound that may be copied. The muxer also takes some that few players know."""
    exact_sound: str | None = None
    text: str | None = None
    """The encoder for text subtitles that it cannot hold as they are."""
    flows: bool = False
    """Whether it can be written to a pipe as the frames come."""
    rotation: bool = True
    chapters: bool = True
    reordering: bool = True
    """Whether it holds B-frames without shifting or losing the times at which frames are shown."""
    covers: bool = False
    copies: tuple[str, ...] | None = None
    """The codecs that can be copied into it, if its muxer takes any codec without complaint."""

    @property
    def is_matroska(self) -> bool:
        return self.muxer in ("matroska", "webm")

    @property
    def is_quicktime(self) -> bool:
        return self.muxer in ("mp4", "mov", "3gp")


_MP4 = Container(
    "mp4",
    ("h264", "hevc", "av1", "vp9"),
    plays="(?!pcm_|vorbis).*",
    exact_sound="flac",
    text="mov_text",
    flows=True,
    covers=True,
)
_BROADCAST_CODECS = (
    *("aac", "aac_latm", "ac3", "dts", "eac3", "mp2", "mp3", "opus", "s302m", "truehd"),
    *("dvb_subtitle", "dvb_teletext", "klv", "timed_id3"),
)
DISC_CODECS = ("pcm_bluray", "hdmv_pgs_subtitle")
_TS = Container(
    "mpegts", ("h264", "hevc"), flows=True, rotation=False, chapters=False, copies=_BROADCAST_CODECS
)
_MATROSKA = Container(
    "matroska",
    ("h264", "hevc", "vp9", "ffv1", "av1", "prores"),
    exact=("ffv1",),
    sound=("flac", "pcm_s24le"),
    text="ass",
    flows=True,
    covers=True,
)
_OLD = Container("", ("h264",), plays="(?!flac|vorbis).*", rotation=False, chapters=False, reordering=False)
CONTAINERS = {
    ".mp4": _MP4,
    ".m4v": _MP4,
    ".mov": Container("mov", ("h264", "hevc", "prores", "png"), ("png",), exact_sound="pcm", text="mov_text"),
    ".mkv": _MATROSKA,
    ".webm": Container("webm", ("vp9", "av1"), sound=("libopus",), text="webvtt", flows=True),
    ".3gp": Container("3gp", ("h264",), text="mov_text"),
    ".avi": _OLD._replace(
        muxer="avi",
        codecs=("h264", "ffv1"),
        exact=("ffv1",),
        sound=("libmp3lame", "ac3"),
        exact_sound="pcm",
    ),
    ".flv": _OLD._replace(muxer="flv", plays="aac|mp3|nellymoser", flows=True),
    ".wmv": _OLD._replace(muxer="asf", sound=("wmav2", "ac3"), chapters=True),
    ".ts": _TS,
    ".m2ts": _TS._replace(sound=("ac3", "aac"), copies=_BROADCAST_CODECS + DISC_CODECS),
}


def is_numbered(target: Path) -> bool:
    """Whether `target` names a picture for each frame, as `%04d.png` does."""
    return target.suffix.lower() in BY_SUFFIX and bool(FRAME_NUMBER.search(target.name))


def is_pictures(target: Path) -> bool:
    """Whether `target` names an animated picture or numbered frames."""
    return target.suffix.lower() in (".gif", ".webp", ".apng") or is_numbered(target)


def container_for(target: Path) -> Container:
    if target.suffix.lower() not in CONTAINERS:
        raise UsageError(
            f"{target}: video cannot be written under this suffix; use {', '.join(CONTAINERS)}, .y4m, .gif, "
            ".webp or .apng, or number the frames, as in %04d.png"
        )
    return CONTAINERS[target.suffix.lower()]
