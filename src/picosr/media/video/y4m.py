"""YUV4MPEG2: a line of parameters, then raw frames.

Pipes of it work without PyAV. Besides, PyAV's own muxer cannot be given a pixel aspect, and its
demuxer takes a cut frame for the end.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import count
from typing import BinaryIO

import numpy as np

from picosr.errors import InputError
from picosr.media.description import BT709, FULL, LIMITED, UNSPECIFIED, Colour
from picosr.media.outcome import Note
from picosr.media.video.pipe import Outflow
from picosr.media.video.plan import stored_as
from picosr.media.video.signatures import Y4M
from picosr.media.video.track import MAX_SIDE, Picture, Track
from picosr.pipeline.planes import PixelFormat, Plane

_LONGEST_LINE = 4096
_SITINGS = {"420jpeg": "center", "420mpeg2": "left", "420paldv": "topleft", "420": "center"}
_RANGES = {"XCOLORRANGE=LIMITED": LIMITED, "XCOLORRANGE=FULL": FULL}
_MATRICES = {5: "bt470bg", 6: "smpte170m", 7: "smpte240m", 9: "bt2020nc"}
_HDR_TRANSFERS = {16: "smpte2084", 18: "arib-std-b67"}


def _parse_layout(tag: str) -> PixelFormat:
    if tag in _SITINGS:
        return PixelFormat("yuv", step=(2, 2))
    if tag == "444alpha":
        return PixelFormat("yuv", alpha=True)
    if match := re.fullmatch(r"(?:(411|420|422|444)p?|mono)(9|1[0246])?", tag):
        name = (f"yuv{match[1]}p" if match[1] else "gray") + (f"{match[2]}le" if match[2] else "")
        if layout := PixelFormat.parse(name):
            return layout
    raise ValueError(f"unknown colour format {tag!r}")


def _parse_ratio(text: str) -> Fraction | None:
    numerator, denominator = map(int, text.split(":"))
    if max(numerator, denominator) >= 1 << 31:
        raise ValueError(f"the ratio {text} is out of range")
    return Fraction(numerator, denominator) if numerator > 0 and denominator > 0 else None


class Y4mReader:
    def __init__(self, stream: BinaryIO, name: str, length: int | None = None) -> None:
        self.stream, self.name = stream, name
        line = stream.readline(_LONGEST_LINE)
        if not line.startswith(Y4M) or not line.endswith(b"\n"):
            raise InputError(f"{name}: is not a Y4M stream; make one with 'ffmpeg -i FILE -f yuv4mpegpipe -'")
        words = line.decode("latin-1").split()[1:]
        fields = {"W": "0", "H": "0", "C": "420", "F": "0:0", "A": "0:0", "I": "p"}
        fields |= {word[0]: word[1:] for word in words}
        try:
            size, layout = (int(fields["W"]), int(fields["H"])), _parse_layout(fields["C"])
            rate, aspect = _parse_ratio(fields["F"]) or Fraction(25), _parse_ratio(fields["A"])
            if not 1 <= min(size) <= max(size) <= MAX_SIDE:
                raise ValueError(f"the size {size[0]}x{size[1]} is outside 1 to {MAX_SIDE} pixels a side")
            if fields["I"] == "m":
                raise ValueError("mixed interlacing")
        except ValueError as error:
            raise InputError(f"{name}: unusable Y4M header ({error}); write it again with ffmpeg") from None
        self.parity = {"t": "tff", "b": "bff"}.get(fields["I"])
        frame_bytes = sum(rows * columns for rows, columns in layout.shapes(size)) * layout.dtype.itemsize
        self.track = Track(
            size=size,
            layout=layout,
            siting=_SITINGS.get(fields["C"], "unspecified"),
            colour=Colour(next((_RANGES[word] for word in words if word in _RANGES), 0)),
            aspect=aspect,
            rate=rate,
            time_base=1 / rate,
            frames=length and (length - len(line)) // (frame_bytes + len(b"FRAME\n")),
        )

    def pictures(self) -> Iterator[Picture]:
        shapes = self.track.layout.shapes(self.track.size)
        for number in count():
            line = self.stream.readline(_LONGEST_LINE)
            if not line and number:
                return
            if not line:
                raise InputError(f"{self.name}: has no frames; check the program that wrote it")
            if not line.startswith(b"FRAME") or not line.endswith(b"\n"):
                raise self._damaged(number)
            yield Picture(0, [self._read_plane(shape, number) for shape in shapes], number, 1)

    def _read_plane(self, shape: tuple[int, int], number: int) -> Plane:
        plane = np.empty(shape, self.track.layout.dtype)
        rest = plane.data.cast("B")
        while rest:
            if not (filled := self.stream.readinto(rest)):  # type: ignore[attr-defined]
                raise self._damaged(number)
            rest = rest[filled:]
        return plane

    def _damaged(self, number: int) -> InputError:
        return InputError(
            f"{self.name}: is cut short or damaged at frame {number + 1}; check the program that wrote it"
        )


def _fitted(track: Track) -> Track:
    """The nearest track that Y4M can describe."""
    layout = track.layout
    if layout.alpha:
        layout = PixelFormat("yuv", alpha=True) if layout.bits == 8 else PixelFormat("yuv", layout.bits)
    elif layout.kind == "gray":
        layout = replace(layout, bits=16) if layout.bits == 14 else layout
    elif layout.kind == "gbr" or layout.sampling in ("440", "410"):
        layout = PixelFormat("yuv", layout.bits)
    tagged = layout.name == "yuv420p" and track.siting in _SITINGS.values()
    track = track if layout == track.layout else stored_as(track, layout)
    return replace(track.upright(), siting=track.siting if tagged else "left")


def _header(track: Track) -> bytes:
    layout, rate = track.layout, track.rate
    if layout.name == "yuv420p":
        tag = next(tag for tag, siting in _SITINGS.items() if siting == track.siting)
    elif layout.kind == "gray":
        tag = "mono" if layout.bits == 8 else f"mono{layout.bits}"
    else:
        tag = layout.sampling + ("alpha" if layout.alpha else "" if layout.bits == 8 else f"p{layout.bits}")
    aspect = f"{track.aspect.numerator}:{track.aspect.denominator}" if track.aspect else "0:0"
    words = [f"W{track.size[0]} H{track.size[1]} F{rate.numerator}:{rate.denominator} Ip A{aspect} C{tag}"]
    words += [word for word, value in _RANGES.items() if value == track.colour.range]
    return Y4M + " ".join(words).encode() + b"\n"


class Y4mWriter:
    def __init__(self, stream: Outflow, track: Track, note: Note) -> None:
        self.stream, self.note = stream, note
        self.track = _fitted(track)
        self.written, self.start, self.is_steady = 0, 0, True
        colour = self.track.colour
        if track.stereo:
            note(f"Y4M cannot say that the picture holds two views ({track.stereo})")
        if colour.matrix not in (BT709, UNSPECIFIED) and self.track.layout.kind == "yuv":
            flags = f"-colorspace {_MATRICES.get(colour.matrix, colour.matrix)}"
            if colour.transfer in _HDR_TRANSFERS:
                flags += f" -color_primaries {colour.primaries} -color_trc {_HDR_TRANSFERS[colour.transfer]}"
            note(f"Y4M has no colour tags; give the encoder {flags}")

    def write(self, picture: Picture) -> None:
        if not self.written:
            self.start = picture.pts
            self.stream.write(_header(self.track))
        drift = (picture.pts - self.start) * self.track.time_base * self.track.rate - self.written
        # Film and video in one track have two rates, so frames are repeated or left out to keep time.
        times = max(0, 1 + int(drift)) if self.track.pulldown else 1
        if self.is_steady and (times != 1 if self.track.pulldown else abs(drift) >= 0.5):
            self.is_steady = False
            self.note(f"Y4M has no timestamps; the variable frame rate becomes {float(self.track.rate):.5g}")
        for _ in range(times):
            self.stream.write(b"FRAME\n")
            for plane in picture.planes:
                self.stream.write(np.ascontiguousarray(plane).data.cast("B"))
        self.written += times
