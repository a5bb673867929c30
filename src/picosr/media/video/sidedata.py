"""What a decoded frame carries beside its pixels. The layouts are those of libavutil's structures."""

import re
import struct

import av
from av.sidedata.sidedata import Type

from picosr.media.description import Hdr

_VIEW_ID = 29  # PyAV 18 has no name for it
_RECTILINEAR = 4  # the projection of an ordinary lens
# Matroska's names for FFmpeg's packings, with the left view first and with the right.
_STEREO_MODES = {
    1: ("left_right", "right_left"),
    2: ("top_bottom", "bottom_top"),
    4: ("checkerboard_lr", "checkerboard_rl"),
    6: ("row_interleaved_lr", "row_interleaved_rl"),
    7: ("col_interleaved_lr", "col_interleaved_rl"),
}
_LOST = {
    Type.DOVI_METADATA: "Dolby Vision",
    Type.DYNAMIC_HDR_PLUS: "HDR10+",
    Type.DYNAMIC_HDR_VIVID: "HDR Vivid",
    Type.AMBIENT_VIEWING_ENVIRONMENT: "ambient viewing",
    Type.SPHERICAL: "360-degree projection",
    Type.ICC_PROFILE: "ICC profile",
}


def display_matrix(frame: av.VideoFrame) -> tuple[int, ...] | None:
    data = frame.side_data.get(Type.DISPLAYMATRIX)
    return struct.unpack("9i", bytes(data)) if data else None


def orientation(display: tuple[int, ...] | None) -> int:
    """The nearest quarter turn and mirroring. The matrix takes (x, y) to (ax + cy, bx + dy)."""
    a, b, _, c, d = display[:5] if display else (1, 0, 0, 0, 1)
    sideways = abs(b) > abs(a)
    across, down = (c, b) if sideways else (a, d)
    return 4 * sideways + ((1, 2), (4, 3))[down < 0][across < 0]


def stereo_mode(frame: av.VideoFrame) -> str | None:
    data = frame.side_data.get(Type.STEREO3D)
    kind, flags = struct.unpack_from("2i", bytes(data)) if data else (0, 0)
    return _STEREO_MODES[kind][flags & 1] if kind in _STEREO_MODES else None


def says_lossless(frame: av.VideoFrame, header: bytes) -> bool:
    """x264 and x265 leave their settings in the first frame, or in the stream's `header`."""
    data = frame.side_data.get(Type.SEI_UNREGISTERED)
    return bool(
        re.search(rb" rc=cqp mbtree=0 qp=0\b|x265 .* lossless ", header + (bytes(data) if data else b""))
    )


def static_hdr(frame: av.VideoFrame) -> Hdr:
    mastering = light = None
    if data := frame.side_data.get(Type.MASTERING_DISPLAY_METADATA):
        *ratios, has_primaries, has_luminance = struct.unpack_from("22i", bytes(data))
        if has_primaries and has_luminance:
            values = [top / (bottom or 1) for top, bottom in zip(ratios[::2], ratios[1::2], strict=True)]
            red, green, blue, white, (least, most) = (values[i : i + 2] for i in range(0, 10, 2))
            mastering = (*green, *blue, *red, *white, most, least)
    if data := frame.side_data.get(Type.CONTENT_LIGHT_LEVEL):
        light = struct.unpack_from("2I", bytes(data))
    return Hdr(mastering, light)


def view_id(frame: av.VideoFrame) -> int | None:
    """Which view a frame is, in a stream that codes one for each eye."""
    kind = next((kind for kind in frame.side_data if kind == Type(_VIEW_ID)), None)
    return None if kind is None else int(struct.unpack_from("i", bytes(frame.side_data[kind]))[0])


def has_carried_data(frame: av.VideoFrame) -> bool:
    return has_captions(frame) or (Type.STEREO3D in frame.side_data and view_id(frame) is None)


def has_captions(frame: av.VideoFrame) -> bool:
    return Type.A53_CC in frame.side_data


def lost_data(frame: av.VideoFrame) -> list[str]:
    """The names of the frame's metadata that no encoder here can write."""
    lost = {kind: name for kind, name in _LOST.items() if kind in frame.side_data}
    if (
        Type.SPHERICAL in lost
        and struct.unpack_from("i", bytes(frame.side_data[Type.SPHERICAL]))[0] == _RECTILINEAR
    ):
        del lost[Type.SPHERICAL]
    return list(lost.values())
