"""The containers that are read and written, and what each can hold."""

from dataclasses import dataclass, replace
from pathlib import Path

from picosr.errors import UsageError

# Each of these reads one file and no other. Playlists (hls, dash, concat) and image sequences are left out.
DEMUXERS = "asf,avi,dv,flv,h264,hevc,ivf,m4v,matroska,mov,mpeg,mpegts,mpegvideo,mxf,nut,ogg,rm"


@dataclass(frozen=True)
class Container:
    muxer: str
    codecs: tuple[str, ...]
    """The video codecs that it holds. The default is the first that keeps the source's depth and alpha."""
    rotation: bool = True
    chapters: bool = True
    reordering: bool = True
    """B-frames fit, without shifting or losing the times at which frames are shown."""
    covers: bool = False
    copies: tuple[str, ...] | None = None
    """The codecs that can be copied into it, if its muxer takes any codec without complaint."""

    @property
    def is_matroska(self) -> bool:
        return self.muxer in ("matroska", "webm")

    @property
    def is_quicktime(self) -> bool:
        return self.muxer in ("mp4", "mov", "3gp")


_MP4 = Container("mp4", ("h264", "hevc", "av1", "vp9"), covers=True)
_BROADCAST_CODECS = (
    *("aac", "aac_latm", "ac3", "dts", "eac3", "mp2", "mp3", "opus", "s302m", "truehd"),
    *("dvb_subtitle", "dvb_teletext", "klv", "timed_id3"),
)
DISC_CODECS = ("pcm_bluray", "hdmv_pgs_subtitle")
_TS = Container("mpegts", ("h264", "hevc"), rotation=False, chapters=False, copies=_BROADCAST_CODECS)
CONTAINERS = {
    ".mp4": _MP4,
    ".m4v": _MP4,
    ".mov": Container("mov", ("h264", "hevc", "prores")),
    ".mkv": Container("matroska", ("h264", "hevc", "vp9", "ffv1", "av1", "prores"), covers=True),
    ".webm": Container("webm", ("vp9", "av1")),
    ".3gp": Container("3gp", ("h264",)),
    ".avi": Container("avi", ("h264", "ffv1"), rotation=False, chapters=False, reordering=False),
    ".flv": Container("flv", ("h264",), rotation=False, chapters=False, reordering=False),
    ".wmv": Container("asf", ("h264",), rotation=False, reordering=False),
    ".ts": _TS,
    ".m2ts": replace(_TS, copies=_BROADCAST_CODECS + DISC_CODECS),
}
_WRITTEN = (*CONTAINERS, ".y4m")
_ONLY_READ = (
    *(".264", ".265", ".3g2", ".asf", ".divx", ".dv", ".f4v", ".h264", ".h265", ".hevc", ".ivf"),
    *(".m2v", ".mpeg", ".mpg", ".mts", ".mxf", ".nut", ".ogv", ".qt", ".rm", ".rmvb", ".vob"),
)
_RELATIVES = {".3g2": ".3gp", ".asf": ".wmv", ".divx": ".avi", ".f4v": ".mp4", ".mts": ".m2ts", ".qt": ".mov"}


def is_video(path: Path) -> bool:
    """Whether `path` is named like a video."""
    suffix = path.suffix.lower()
    if suffix in (".ts", ".mts") and path.is_file():  # TypeScript has the same two suffixes
        with path.open("rb") as file:
            return b"\0" in file.read(4096)
    return suffix in _WRITTEN or suffix in _ONLY_READ


def output_suffix(source: Path) -> str:
    """The suffix of a video's result when none is asked for: its own, if that can be written."""
    suffix = source.suffix.lower()
    return source.suffix if suffix in _WRITTEN else _RELATIVES.get(suffix, ".mkv")


def container_for(target: Path) -> Container:
    if target.suffix.lower() not in CONTAINERS:
        raise UsageError(f"{target}: video cannot be written under this suffix; use {', '.join(_WRITTEN)}")
    return CONTAINERS[target.suffix.lower()]
