"""What a decoded frame carries beside its pixels. The layouts are those of libavutil's structures."""

import struct

import av
from av.sidedata.sidedata import Type

from picosr.media.video.track import Hdr

_CARRIED = (Type.A53_CC, Type.STEREO3D)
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


def has_carried_data(frame: av.VideoFrame) -> bool:
    return any(kind in _CARRIED for kind in frame.side_data)


def has_captions(frame: av.VideoFrame) -> bool:
    return Type.A53_CC in frame.side_data


def lost_data(frame: av.VideoFrame) -> list[str]:
    """The names of the frame's metadata that no encoder here can write."""
    return [name for kind, name in _LOST.items() if kind in frame.side_data]
