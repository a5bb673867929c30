"""Telling a video by its first bytes, whatever it is named."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from picosr.media.formats import BY_SUFFIX, FORMATS, PNM
from picosr.media.video.containers import CONTAINERS

Y4M = b"YUV4MPEG2 "
HEAD_BYTES = 4096

# HEIF and AVIF pictures, Canon's raw files and Apple's music are made of the same boxes as MP4.
_NOT_FILMS = rb"hei[cxms]|hev[cx]|m[is]f[12]|avi[fs]|crx |M4[ABP] |F4[AB] "


class Signature(NamedTuple):
    demuxer: str
    suffix: str
    """That of the container which its result has by default."""
    signature: bytes
    """A pattern for its first bytes."""


_KINDS = (
    Signature("yuv4mpegpipe", ".y4m", Y4M),
    Signature("mov", ".mov", rb"....ftypqt  |\0\0\0\x08wide|....moov\0\0..[mc][vm][ho][dv]|[\0-\x08]...mdat"),
    Signature("mov", ".3gp", rb"....ftyp3g"),
    Signature("mov", ".mp4", rb"\0\0..ftyp(?!" + _NOT_FILMS + rb")...."),
    Signature("matroska", ".webm", rb"\x1a\x45\xdf\xa3.{,40}webm"),
    Signature("matroska", ".mkv", rb"\x1a\x45\xdf\xa3.{,40}matroska"),
    Signature("avi", ".avi", rb"RIFF....AVI[ X]"),
    Signature("flv", ".flv", rb"FLV\x01"),
    Signature("asf", ".wmv", rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11"),
    # A recording may start within a packet. Each packet starts with G, and text has no such padding.
    Signature("mpegts", ".ts", rb"(?=.{,751}[\0\xff]).{,203}?(?:(?:G.{187}){3}|(?:G.{203}){3})G"),
    Signature("mpegts", ".m2ts", rb"(?=.{,751}[\0\xff]).{,191}?(?:G.{191}){3}G"),
    Signature("mpeg", ".mkv", rb"\0{2,64}\x01\xba|RIFF....CDXA"),
    Signature("mpegvideo", ".mkv", rb"\0\0\x01\xb3"),
    Signature("m4v", ".mkv", rb"\0\0\x01\xb0.\0\0\x01\xb5"),
    Signature("h264", ".mkv", rb"\0{2,3}\x01(?:\x09.\0\0|[\x27\x47\x67][\x42\x4d\x58\x64\x6e\x7a\xf4])"),
    Signature("hevc", ".mkv", rb"\0{2,3}\x01(?:\x46\x01.\0\0|\x40\x01..\xff\xff)"),
    Signature("dv", ".mkv", rb"\x1f\x07\x00[\x3f\xbf]"),
    Signature("mxf", ".mkv", rb"\x06\x0e\x2b\x34\x02\x05\x01\x01"),
    Signature("ogg", ".mkv", rb"OggS.{,400}(?:\x80theora|OVP80)"),
    Signature("ivf", ".mkv", rb"DKIF"),
    Signature("nut", ".mkv", rb"nut/multimedia"),
    Signature("rm", ".mkv", rb"\.RMF\0"),
    Signature("wtv", ".mkv", rb"\xb7\xd8\x00\x20\x37\x49\xda\x11"),
    Signature("mjpeg", ".mkv", rb"\s{,4}--[ -~]{1,80}\r?\n(?:[ -~]+\r?\n){,4}(?i:content-type: ?image/jpeg)"),
)
_PNM_SIZE = rb"\s(?:#.{,200}?\n){,9}\d{1,5}\s\d{1,5}\s"
_PNM_PEAK = rb"(?:255|1023|4095|65535)\s"
# Pictures in a row, as webcams and FFmpeg's image2pipe write them, by the first bytes of the first picture.
# Each signature is a pattern for the start of a later picture.
_SERIES = {
    rb"\xff\xd8\xff": Signature("mjpeg", ".mkv", rb"\xff\xd9[\0\xff\r\n]{,4096}\xff\xd8\xff"),
    rb"\x89PNG": Signature("png_pipe", ".mkv", rb"IEND\xaeB`\x82\x89PNG"),
    rb"RIFF....WEBP": Signature("webp_pipe", ".mkv", rb"RIFF....WEBPVP8"),
    rb"BM": Signature("bmp_pipe", ".mkv", rb"BM....\0{4}..\0\0\x28\0\0\0"),
    rb"P4\s": Signature("pbm_pipe", ".mkv", rb"P4\n\d{1,5} \d{1,5}\n"),
    rb"P5\s": Signature("pgm_pipe", ".mkv", rb"P5" + _PNM_SIZE + _PNM_PEAK),
    rb"P6\s": Signature("ppm_pipe", ".mkv", rb"P6" + _PNM_SIZE + _PNM_PEAK),
}
# A photo may have a preview, a depth map or a gain map after it. It lists them, or they have no EXIF.
_LISTS_PARTS = re.compile(rb"MPF\0[IM]|Container:Directory")
_NEXT_PHOTO = re.compile(rb"\xff\xd9\xff\xd8(?:\xff\xe0.{16})?\xff\xe1..Exif", re.DOTALL)
_JPEG_SIZE = re.compile(rb"\xff[\xc0-\xc2]\0[\x0b\x11]\x08....", re.DOTALL)
_SERIES_BYTES = 1 << 20, 128 << 20  # that are searched in a file with a picture's suffix, and in any other
# Each of these reads one file and no other. Playlists (hls, dash, concat) and image sequences are left out.
DEMUXERS = ",".join(sorted({kind.demuxer for kind in (*_KINDS[1:], *_SERIES.values())}))
_ONLY_READ = (
    *(".264", ".265", ".3g2", ".asf", ".divx", ".dv", ".f4v", ".h264", ".h265", ".hevc", ".ivf"),
    *(".m2v", ".mpeg", ".mpg", ".mts", ".mxf", ".nut", ".ogv", ".qt", ".rm", ".rmvb", ".vob"),
)
_RELATIVES = {".3g2": ".3gp", ".asf": ".wmv", ".divx": ".avi", ".f4v": ".mp4", ".mts": ".m2ts", ".qt": ".mov"}
_SOUND = (".3ga", ".aax", ".m4a", ".m4b", ".m4r", ".mka", ".ra", ".weba", ".wma")


def is_still(head: bytes | bytearray) -> bool:
    return any(re.match(format.signature, head, re.DOTALL) for format in FORMATS)


def kind_of(head: bytes | bytearray) -> Signature | None:
    """The kind of video that starts with `head`, if any does."""
    kinds = () if is_still(head) else _KINDS
    return next((kind for kind in kinds if re.match(kind.signature, head, re.DOTALL)), None)


def series_of(data: bytes | bytearray) -> Signature | None:
    """The kind of video that `data` starts, if it holds one picture after another."""
    kind = next((kind for start, kind in _SERIES.items() if re.match(start, data, re.DOTALL)), None)
    if not kind or (kind.demuxer == "mjpeg" and _LISTS_PARTS.search(data, 0, 1 << 18)):
        return None
    if kind.demuxer == "mjpeg" and b"Exif" in data[:64]:
        return kind if len(_NEXT_PHOTO.findall(data)) > 1 else None
    later = re.compile(kind.signature, re.DOTALL)
    if not (second := later.search(data, 1)):
        return None
    if kind.demuxer == "mjpeg" and not later.search(data, second.end()):  # a preview has another size
        size = _JPEG_SIZE.search(data, second.start())
        return kind if not size or size[0] in data[: second.start()] else None
    return kind


def series_in(path: Path) -> Signature | None:
    """`series_of` for a file. Of one that is named as a photo, only the start is read."""
    if not is_still(_head(path)):
        return None
    return series_of(_head(path, _SERIES_BYTES[BY_SUFFIX.get(path.suffix.lower(), PNM) is PNM]))


def _head(path: Path, count: int = HEAD_BYTES) -> bytes:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(count)
    return b""


def is_written(suffix: str) -> bool:
    """Whether video is written under this suffix."""
    return suffix.lower() in (*CONTAINERS, ".y4m")


def is_video(path: Path) -> bool:
    """Whether `path` starts like a video, or is named like one, so that a damaged video is told as such."""
    suffix = path.suffix.lower()
    if is_still(head := _head(path)):
        return series_in(path) is not None
    if suffix in (".ts", ".mts") and path.is_file():  # TypeScript has the same two suffixes
        return b"\0" in head
    if is_written(suffix) or suffix in _ONLY_READ:
        return True
    return suffix not in _SOUND and kind_of(head) is not None


def output_suffix(path: Path) -> str:
    """The suffix of a video's result when none is asked for: its own, if that can be written."""
    suffix = path.suffix.lower()
    if is_written(suffix):
        return path.suffix
    if suffix in _ONLY_READ:
        return _RELATIVES.get(suffix, ".mkv")
    return kind.suffix if (kind := kind_of(_head(path))) else ".mkv"
