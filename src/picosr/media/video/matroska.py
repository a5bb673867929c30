"""Giving a Matroska track its display size, which PyAV cannot hand to the muxer.

VP9, AV1 and ProRes have nowhere else to keep a pixel aspect. The muxer is given a title longer than the
track's own, and afterwards the spare bytes become the display size, so nothing else in the file moves.
"""

import mmap
from collections.abc import Iterator
from fractions import Fraction

from picosr.media.video.track import Track
from picosr.pipeline.plan import Size

TITLE_PADDING = "~" * 32

Header = mmap.mmap | bytearray
"""A whole file, or the start of one."""

_SEGMENT, _TRACKS, _ENTRY, _NAME, _VIDEO, _VOID = 0x18538067, 0x1654AE6B, 0xAE, 0x536E, 0xE0, 0xEC
_DISPLAY_WIDTH, _DISPLAY_HEIGHT, _DISPLAY_UNIT = 0x54B0, 0x54BA, 0x54B2
_VIEWS = {"left_right": (2, 1), "right_left": (2, 1), "top_bottom": (1, 2), "bottom_top": (1, 2)}


def _children(data: Header, start: int, stop: int) -> Iterator[tuple[int, int, int, int]]:
    """Each element's identifier, and where it starts, its content starts and it stops."""
    while start < stop:
        size_at = start + 9 - data[start].bit_length()
        length = 9 - data[size_at].bit_length()
        content = size_at + length
        end = content + (int.from_bytes(data[size_at:content]) & ((1 << 7 * length) - 1))
        yield int.from_bytes(data[start:size_at]), start, content, end
        start = end


def _find(data: Header, wanted: int, start: int, stop: int) -> tuple[int, int]:
    return next((content, end) for kind, _, content, end in _children(data, start, stop) if kind == wanted)


def _element(kind: int, content: bytes) -> bytes:
    return kind.to_bytes((kind.bit_length() + 7) // 8) + (1 << 28 | len(content)).to_bytes(4) + content


def _display_size(track: Track) -> Size:
    """Whole numbers in the displayed ratio, as near to the track's height as that allows.

    With two views in the picture, it is the size of one.
    """
    across, down = _VIEWS.get(track.stereo or "", (1, 1))
    shape = (Fraction(*track.size) * (track.aspect or 1) * down / across).limit_denominator(1 << 16)
    times = max(1, round(track.size[1] / down / shape.denominator))
    return shape.numerator * times, shape.denominator * times


def set_display_size(data: Header, position: int, track: Track) -> None:
    """Edit the track at `position`, whose title ends in `TITLE_PADDING`, in a file without checksums."""
    size = _display_size(track)
    tracks = _find(data, _TRACKS, *_find(data, _SEGMENT, 0, len(data)))
    _, _, first, last = [child for child in _children(data, *tracks) if child[0] == _ENTRY][position]
    entry = b""
    for kind, start, content, end in _children(data, first, last):
        if kind == _NAME:
            title = bytes(data[content : end - len(TITLE_PADDING)])
            entry += _element(_NAME, title) if title else b""
        elif kind == _VIDEO:
            stale = (_DISPLAY_WIDTH, _DISPLAY_HEIGHT, _DISPLAY_UNIT)
            video = b"".join(data[a:b] for k, a, _, b in _children(data, content, end) if k not in stale)
            video += _element(_DISPLAY_WIDTH, size[0].to_bytes(4))
            video += _element(_DISPLAY_HEIGHT, size[1].to_bytes(4))
            entry += _element(_VIDEO, video)
        else:
            entry += data[start:end]
    spare = last - first - len(entry) - 2
    data[first:last] = entry + bytes((_VOID, 0x80 | spare)) + bytes(spare)
