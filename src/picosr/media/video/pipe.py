"""Pipes as FFmpeg reads and writes them: bytes pass as they come, and nothing seeks."""

import io
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple

from picosr.media.video.signatures import HEAD_BYTES, Signature, is_still, kind_of, series_of

TAIL_BYTES = 1 << 16  # the longest page of Ogg
_LARGEST_PICTURE = 32 << 20  # bytes, within which a second picture is looked for


class Ends(NamedTuple):
    """The first and last bytes of an input, and how many it has."""

    head: bytes
    tail: bytes
    length: int


def _widen(stream: BinaryIO) -> None:
    """With the usual 64 KiB, a frame crosses a pipe in dozens of turns between the two processes."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError, AttributeError):  # not a pipe
            fcntl.fcntl(stream.fileno(), fcntl.F_SETPIPE_SZ, 1 << 20)


class Inflow(io.RawIOBase):
    """A stream whose first bytes can be looked at before they are read. A read gives what has arrived."""

    def __init__(self, stream: BinaryIO) -> None:
        _widen(stream)
        self._fill: Callable[[Any], int] = getattr(stream, "readinto1", None) or stream.readinto  # type: ignore[attr-defined]
        self._head = bytearray()
        self.ends = Ends(b"", b"", 0)
        """Of what was read so far."""

    def head(self, suffices: Callable[[bytearray], object], most: int = HEAD_BYTES) -> bytearray:
        """The first bytes: as many as `suffices` needs, unless the stream ends or `most` have come."""
        while len(self._head) < most and not suffices(self._head):
            more = bytearray(min(16 + len(self._head), most - len(self._head), 1 << 20))
            if not (count := self._fill(more)):
                break
            self._head += more[:count]
        return self._head

    def kind(self) -> Signature | None:
        """The kind of video that comes, if any does. A picture is one only once a second has begun."""
        head = self.head(lambda head: is_still(head) or kind_of(head))
        if not is_still(head):
            return kind_of(head)
        most = 0
        while most <= len(head) < _LARGEST_PICTURE and not series_of(head):
            head = self.head(lambda head: False, most := 2 * len(head))
        return series_of(head)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._head:
            count = min(len(buffer), len(self._head))
            buffer[:count] = self._head[:count]
            del self._head[:count]
        else:
            count = self._fill(buffer)
        (head, tail, length), read = self.ends, memoryview(buffer)[:count]
        head += read[: HEAD_BYTES - len(head)]
        self.ends = Ends(head, (tail + read[-TAIL_BYTES:])[-TAIL_BYTES:], length + count)
        return count


class Interruptible:
    """Ctrl-C cannot pass through FFmpeg. It ends the stream there, and `check` raises it afterwards."""

    def __init__(self, stream: Inflow) -> None:
        self._stream = stream
        self._raised: BaseException | None = None

    def read(self, count: int) -> bytes:
        if not self._raised:
            try:
                return self._stream.read(count) or b""
            except BaseException as error:
                self._raised = error
        return b""

    def check(self) -> None:
        if self._raised:
            raise self._raised


class Outflow:
    """Writes through to `stream` at once. While `held` is not None, the bytes gather there to be edited."""

    def __init__(self, stream: BinaryIO) -> None:
        _widen(stream)
        self._stream: BinaryIO | None = stream
        self.held: bytearray | None = None

    def write(self, data: bytes | bytearray | memoryview) -> int:
        if self.held is not None:
            self.held += data
        elif self._stream:
            rest = memoryview(data)
            while rest:  # an unbuffered stream may take only a part
                rest = rest[self._stream.write(rest) :]
            self._stream.flush()
        return len(data)

    def release(self) -> None:
        held, self.held = self.held, None
        self.write(held or b"")

    def abandon(self) -> None:
        """Drop whatever is still written, so that a failed stream does not get a whole one's ending."""
        self._stream = None
