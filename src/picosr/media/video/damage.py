"""Noticing that a video is cut short or damaged. FFmpeg's libraries mostly carry on without an error."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from picosr.errors import InputError
from picosr.media.outcome import CutShort, Note
from picosr.media.video.pipe import TAIL_BYTES, Ends, Inflow
from picosr.media.video.signatures import HEAD_BYTES

# What demuxers log before they carry on as if nothing were missing.
_SIGNS = ("ended prematurely", "partial file", "EBML", "exceeds containing", "Packet corrupt")
_TS_SYNC, _TS_PACKET = 0x47, 188
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_DV_FRAME_BYTES = (120_000, 144_000)
_STATE_DURATION = ("avi", "flv", "ivf", "mxf", "rm", "mov,mp4,m4a,3gp,3g2,mj2")
_SLACK = 0.15  # seconds. A header counts the last frame's length, which a packet may not tell


def _ends(place: Path | Inflow) -> Ends:
    if isinstance(place, Inflow):
        return place.ends
    with place.open("rb") as file:
        head, length = file.read(HEAD_BYTES), file.seek(0, os.SEEK_END)
        file.seek(max(0, length - TAIL_BYTES))
        return Ends(head, file.read(), length)


def _is_cut(format: str, ends: Ends) -> bool:
    """Whether a file is cut, in the formats whose demuxers do not notice. Piped ones state no length."""
    head, tail, length = ends
    match format:
        case "avi":
            return length < 8 + int.from_bytes(head[4:8], "little") < 1 << 32
        case "asf" if (at := head.find(_ASF_PROPERTIES)) >= 0:
            is_streamed = int.from_bytes(head[at + 88 : at + 89]) & 1
            return not is_streamed and length < int.from_bytes(head[at + 40 : at + 48], "little")
        case "ogg":  # its last page says that it is so, and lists the lengths of its parts
            page = tail[tail.rfind(b"OggS\0") :].ljust(27, b"\xff")
            return not page[5] & 4 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
        case "dv":
            return all(length % frame for frame in _DV_FRAME_BYTES)
    return False


def _ends_with_a_packet(tail: bytes) -> bool:
    """A transport packet may have four bytes before it, as on a disc, or sixteen after it."""
    layouts = (_TS_PACKET, _TS_PACKET), (_TS_PACKET, _TS_PACKET + 4), (_TS_PACKET + 16, _TS_PACKET + 16)
    return any(set(tail[-last::-pitch][:4]) == {_TS_SYNC} for last, pitch in layouts)


def _stated_seconds(container: InputContainer) -> float:
    if container.format.name in ("avi", "ivf") and (video := container.streams.video[0]).frames:
        return float(video.frames * (video.time_base or 0))
    return (container.duration or 0) / av.time_base


class Damage:
    """The signs of damage in one input, and the answer to them: an error, or for a broadcast a note."""

    def __init__(self, name: str, note: Note) -> None:
        self.name, self.note = name, note
        self.format = ""
        self.seconds = 0.0
        """The time that the packets have reached."""
        self.longest = 0.0
        """The largest step in `seconds` so far, which bounds how long the last packet is shown."""

    @property
    def is_broadcast(self) -> bool:
        """Broadcasts and discs are cut anywhere, lose packets and restart their clocks, and still play."""
        return self.format in ("mpegts", "mpeg")

    def error(self) -> InputError:
        where = f" near {self.seconds:.1f} s" if self.seconds > 0 else ""
        return InputError(
            f"{self.name}: is cut short or damaged{where}; get a whole copy, or re-encode it with ffmpeg"
        )

    def tolerate(self) -> None:
        if not self.is_broadcast:
            raise self.error() from None
        self.note(CutShort("the stream is cut short or has gaps, which are concealed as a player would"))

    def see(self, packet: "av.Packet[Any]") -> None:
        if (time := packet.dts if packet.pts is None else packet.pts) is not None:
            end = float((time + (packet.duration or 0)) * packet.time_base)
            self.longest = max(self.longest, end - self.seconds if self.seconds else 0)
            self.seconds = max(self.seconds, end)

    def check_log(self, messages: Iterable[str]) -> None:
        if any(sign in message for message in messages for sign in _SIGNS):
            self.tolerate()

    def check_index(self, container: InputContainer) -> None:
        last = [stream.index_entries[-1] for stream in container.streams if len(stream.index_entries)]
        if "mov" in self.format and container.size and any(e.pos + e.size > container.size for e in last):
            raise self.error()

    def check_end(self, container: InputContainer, place: Path | Inflow) -> None:
        ends = _ends(place)
        if _is_cut(self.format, ends):
            raise self.error()
        if self.format == "mpegts" and not _ends_with_a_packet(ends.tail):
            self.note(
                CutShort(f"the stream is cut short: it ends within a packet, near {self.seconds:.1f} s")
            )
        # Whole files misstate their length too, so this is no error.
        if self.format in _STATE_DURATION and self.seconds + self.longest + _SLACK < (
            stated := _stated_seconds(container)
        ):
            end = f"it ends at {self.seconds:.1f} s of the {stated:.1f} s that it states"
            self.note(CutShort(f"it seems cut short: {end}"))
