"""A broadcast's or a disc's clock may restart. FFmpeg's command mends that, but its libraries do not."""

from fractions import Fraction
from typing import Any

import av


def as_fraction(ratio: "av.AVRational | Fraction") -> Fraction:
    """From version 19, PyAV gives rates and time bases in a class of its own."""
    return Fraction(ratio.numerator, ratio.denominator)


def shift_times(packet: "av.Packet[Any]", seconds: Fraction) -> None:
    ticks = round(seconds / packet.time_base)
    packet.pts = None if packet.pts is None else packet.pts + ticks
    packet.dts = None if packet.dts is None else packet.dts + ticks


class Clock:
    """Shifts the packets of each part to follow the part before, keeping the tracks in step."""

    def __init__(self) -> None:
        self.shift = Fraction(0)
        self.due: dict[int, Fraction] = {}

    def join(self, packet: "av.Packet[Any]") -> None:
        unit = packet.time_base
        if packet.dts is not None and packet.stream and packet.stream.type in ("video", "audio"):
            time = packet.dts * unit + self.shift
            # A track's first packet has only the others to go by. Far behind them, it is of the next part.
            others = max(self.due.values(), default=time)
            due = self.due.get(packet.stream_index, others if time < others - 10 else time)
            if not due - Fraction(1, 10) <= time <= due + 10:
                self.shift += due - time
            self.due[packet.stream_index] = (packet.dts + (packet.duration or 1)) * unit + self.shift
        shift_times(packet, self.shift)
