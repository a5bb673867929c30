"""The parameters of an HDR gain map, as ISO 21496-1 stores them in JPEG, AVIF and HEIC alike.

The block holds two version numbers, a byte of flags, the headrooms of the two renditions, and five fractions
for each channel. Apple's older maps are restated in these terms.
"""

import re
import struct
from math import log2
from operator import truediv

import numpy as np

from picosr.media.still.exif import Block
from picosr.media.still.samples import full_scale, stored_as
from picosr.media.still.xmp import with_description
from picosr.pipeline.steps import Array

VERSIONS = bytes(4)
_OWN_COLOURS = 0x40  # the gains apply in the picture's own primaries
_THREE_CHANNELS, _MOST_STOPS = 0x80, 1000
_XMP_FIELDS = {b"GainMapMin": 0, b"GainMapMax": 1, b"Gamma": 1, b"OffsetSDR": 1 / 64, b"OffsetHDR": 1 / 64}
_BACKWARD, _ONE_DENOMINATOR = 4, 8  # flags of a draft, which libultrahdr still writes
_MAKER_NOTE, _APPLE_NOTE = 37500, b"Apple iOS\0"
_APPLE_HEADROOM = re.compile(rb"""HDRGainMapHeadroom(?:=["']|>)\s*(\d{1,3}(?:\.\d+)?)""")
_APPLE_DESCRIPTION = (
    '<rdf:Description rdf:about="" xmlns:HDRGainMap="http://ns.apple.com/HDRGainMap/1.0/">'
    "<HDRGainMap:HDRGainMapHeadroom>{:.6f}</HDRGainMap:HDRGainMapHeadroom></rdf:Description>"
)


def standard(parameters: bytes) -> bytes | None:
    """`parameters` as the standard has them, or `None` if they are of another version."""
    if len(parameters) < 9 or any(parameters[:2]) or parameters[4] & _BACKWARD:
        return None
    if not parameters[4] & _ONE_DENOMINATOR:
        return parameters
    fractions = (parameters[at : at + 4] + parameters[5:9] for at in range(9, len(parameters), 4))
    return b"".join((parameters[:4], bytes([parameters[4] & ~_ONE_DENOMINATOR]), *fractions))


def from_xmp(xmp: bytes) -> bytes | None:
    """The parameters that Ultra HDR's XMP states, if it is for a picture that is not HDR itself."""

    def values(name: bytes, default: float) -> list[float]:
        found = re.search(rb"""hdrgm:%s(?:=["']([^"']{1,40})|>(.{1,400}?)</hdrgm:)""" % name, xmp, re.DOTALL)
        numbers = re.findall(rb"-?\d*\.?\d+(?:[eE][-+]?\d\d?)?", found[1] or found[2]) if found else []
        return ([float(number) for number in numbers] * 3 or [default] * 3)[:3]

    if b"hdrgm:GainMapMax" not in xmp or re.search(rb"""BaseRenditionIsHDR(=["']|>)True""", xmp):
        return None
    fields = [values(*pair) for pair in _XMP_FIELDS.items()]
    most = values(b"HDRCapacityMax", max(fields[1]))[0]
    numbers = [values(b"HDRCapacityMin", 0)[0], most, *np.transpose(fields).ravel()]
    if max(map(abs, numbers)) > _MOST_STOPS:
        return None
    fractions = (part for number in numbers for part in (round(number * 10**6), 10**6))
    return VERSIONS + struct.pack(">B34i", _THREE_CHANNELS | _OWN_COLOURS, *fractions)


def in_own_colours(parameters: bytes) -> bool:
    return bool(parameters[4] & _OWN_COLOURS)


def apple_headroom(xmp: bytes, exif: bytes) -> float | None:
    """How many times white an iPhone's map reaches, by its XMP or else by the picture's EXIF."""
    if found := _APPLE_HEADROOM.search(xmp):
        return float(found[1])
    block = Block(exif)
    try:
        *_, tags = block.directories()
        note = block[block.number(tags[_MAKER_NOTE]) :]
        if not note.startswith(_APPLE_NOTE):
            return None
        note = Block(note[12:14] + note[2:])  # its byte order stands after its name
        entries = note.entries(14)
        found_tags = {
            tag: truediv(*note.get("ii", note.number(entries[tag]))) for tag in {33, 48} & set(entries)
        }
    except (struct.error, KeyError, ZeroDivisionError):
        return None
    if not found_tags:
        return None
    room, gain = (
        found_tags.get(33, 0),
        found_tags.get(48, 0),
    )  # many photos lack one; libavif takes it as 0 too
    # The lines of "Applying Apple HDR effect to your photos", in Apple's documentation.
    if room < 1:
        stops = 1.8 - 20 * gain if gain <= 0.01 else 1.601 - 0.101 * gain
    else:
        stops = 3 - 70 * gain if gain <= 0.01 else 2.303 - 0.303 * gain
    return float(2 ** min(max(stops, 0), 8))


def with_apple_headroom(xmp: bytes, exif: bytes) -> bytes:
    """An iPhone map's XMP with its headroom. Older files have that only in EXIF, which may be stripped."""
    if b"HDRGainMapVersion" not in xmp or _APPLE_HEADROOM.search(xmp):
        return xmp
    headroom = apple_headroom(xmp, exif)
    return with_description(xmp, _APPLE_DESCRIPTION.format(headroom)) if headroom else xmp


def parameters_for(headroom: float) -> bytes:
    """The parameters of a one-channel map whose samples span the stops from no gain to `headroom`."""
    stops = round(log2(headroom) * 10**6), 10**6
    headrooms, channel = (0, 1, *stops), (0, 1, *stops, 1, 1, 0, 1, 0, 1)  # least, most, gamma, two offsets
    return VERSIONS + struct.pack(">B14I", _OWN_COLOURS, *headrooms, *channel)


def apple_in_stops(samples: Array, headroom: float) -> Array:
    """Apple's samples, which have BT.709's curve, as those of `parameters_for(headroom)`."""
    signal = samples / np.float32(full_scale(samples.dtype))
    share = np.where(signal < 0.081, signal / 4.5, ((signal + 0.099) / 1.099) ** (1 / 0.45))
    stops = np.log2(1 + (headroom - 1) * share)
    return stored_as(stops * (full_scale(samples.dtype) / log2(headroom)), samples.dtype)
