"""Noticing that a video is cut short or damaged. FFmpeg's libraries mostly carry on without an error."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from picosr.errors import InputError
from picosr.media.outcome import Note
from picosr.media.video.pipe import TAIL_BYTES, Inflow

# What demuxers log before they carry on as if nothing were missing.
_SIGNS = ("ended prematurely", "partial file", "EBML", "exceeds containing", "Packet corrupt")
_TS_SYNC, _TS_PACKET = 0x47, 188


def _tail(source: Path | Inflow) -> bytes:
    if isinstance(source, Inflow):
        return source.tail
    with source.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
        return file.read()


def _ends_with_a_packet(tail: bytes) -> bool:
    """A transport packet may have four bytes before it, as on a disc, or sixteen after it."""
    layouts = (_TS_PACKET, _TS_PACKET), (_TS_PACKET, _TS_PACKET + 4), (_TS_PACKET + 16, _TS_PACKET + 16)
    return any(set(tail[-last::-pitch]) == {_TS_SYNC} for last, pitch in layouts)


class Damage:
    """The signs of damage in one input, and the answer to them: an error, or for a broadcast a note."""

    def __init__(self, name: str, note: Note) -> None:
        self.name, self.note = name, note
        self.format = ""
        self.seconds = 0.0
        """How far the packets have reached."""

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
        self.note("the stream is cut short or has gaps, which are concealed as a player would")

    def see(self, packet: "av.Packet[Any]") -> None:
        if (time := packet.dts if packet.pts is None else packet.pts) is not None:
            self.seconds = max(self.seconds, float((time + (packet.duration or 0)) * packet.time_base))

    def check_log(self, messages: Iterable[str]) -> None:
        if any(sign in message for message in messages for sign in _SIGNS):
            self.tolerate()

    def check_index(self, container: InputContainer) -> None:
        last = [stream.index_entries[-1] for stream in container.streams if len(stream.index_entries)]
        if "mov" in self.format and container.size and any(e.pos + e.size > container.size for e in last):
            raise self.error()

    def check_end(self, container: InputContainer, source: Path | Inflow) -> None:
        if self.format == "mpegts" and not _ends_with_a_packet(_tail(source)):
            self.note(f"the stream is cut short: it ends within a packet, near {self.seconds:.1f} s")
