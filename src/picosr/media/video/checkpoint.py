"""A copy of a long job's encoded frames, from which `--resume` goes on.

A half-written MP4 cannot be read, and no muxer appends to a file. So a resumed job writes its result anew: it
reads the input from the start, and takes these frames in place of enlarging and encoding them again.
"""

import errno
import shutil
import sqlite3
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields
from fractions import Fraction
from pathlib import Path
from time import monotonic
from typing import Any
from zlib import crc32

import av
from av.packet import PacketSideData, packet_sidedata_type_from_literal

from picosr.atomic import atomic_path
from picosr.errors import InputError, PicosrError
from picosr.media.options import Options
from picosr.media.video.clock import as_fraction
from picosr.models.catalogue import ModelSet
from picosr.models.model import StoredModel

SUFFIX = ".picosr-resume"
FIRST_SECONDS, LATER_SECONDS = 10, 1  # of work, before each save. A short job leaves nothing
_MOST_UNSAVED_BYTES = 64 << 20
_ALPHA: Any = "matroska_block_additional"  # the side data in which VP9 keeps it
_TABLES = """
    create table if not exists job (identity, temporary);
    create table if not exists frames (
        track, number, pts, dts, duration, unit, is_key, data, alpha, primary key (track, number)
    );
"""


@dataclass
class _Progress:
    """One track's way through its encoder, which reorders frames."""

    count: int = 0
    """Its frames that are saved, or ready to be."""
    given: deque[int] = field(default_factory=deque)
    """The times of those that the encoder still holds, in the order in which they are shown."""
    ahead: list[tuple[Any, ...]] = field(default_factory=list)
    """The rows of frames that came out before one that is shown earlier. The track cannot end with them."""


def _model_identity(models: ModelSet) -> tuple[object, ...]:
    """A model file may have been trained further under the same name, so its weights count too."""
    tensors = models.loaded.tensors() if isinstance(models.loaded, StoredModel) else {}
    return models.name, models.adapted_to, [crc32(tensors[name].tobytes()) for name in sorted(tensors)]


class Checkpoint:
    def __init__(self, original: Path, target: Path, options: Options) -> None:
        self.path = target.with_name(target.name + SUFFIX)
        self._original, self._options = original, options
        self.kept: dict[int, int] = {}
        """How many frames of each track an earlier run has left."""
        self.is_own = False
        """Whether this run has written to the file."""
        self._tracks: defaultdict[int, _Progress] = defaultdict(_Progress)
        self._unsaved: list[tuple[Any, ...]] = []
        self._due = monotonic() + (LATER_SECONDS if options.resume else FIRST_SECONDS)
        self._database: sqlite3.Connection | None = None
        self._is_saving, self._bytes, self._saved_bytes = True, 0, 0

    def start(self, settings: object, temporary: Path, frames: int) -> None:
        """Take up an earlier run of the same `settings`. The result is to have about so many `frames`."""
        options, status = self._options, self._original.stat()
        passed_over = ("model", "threads", "overwrite", "resume")
        asked = [getattr(options, f.name) for f in fields(options) if f.name not in passed_over]
        identity = status.st_size, status.st_mtime_ns, asked, _model_identity(options.models)
        self._job, self._frames = (repr((identity, settings, av.__version__)), temporary.name), frames
        if not self.path.is_file():
            return
        try:
            self._take_up()
        except InputError:
            if options.resume:
                raise
            self.close()
            self.kept = {}
        self._tracks.update({index: _Progress(count) for index, count in self.kept.items()})

    def _take_up(self) -> None:
        """The same job goes on even without `--resume`, so that forgetting the option loses no work."""
        try:
            database = self._open()
            for earlier, left in database.execute("select * from job").fetchall():
                if Path(left).name == left and left.startswith(".picosr-"):  # a killed run's result
                    self.path.with_name(left).unlink(missing_ok=True)
                if earlier != self._job[0]:
                    raise InputError(
                        f"{self.path}: is of another input or other options; "
                        "repeat the first command, or leave out --resume to start again"
                    )
            self.kept = dict(database.execute("select track, count(*) from frames group by track"))
            self._save()
        except sqlite3.Error as error:
            raise self._unreadable(error) from None
        self._due = monotonic() + LATER_SECONDS

    def _unreadable(self, error: sqlite3.Error) -> InputError:
        return InputError(f"{self.path}: cannot be used ({error}); leave out --resume to start again")

    def _open(self) -> sqlite3.Connection:
        self._database = sqlite3.connect(self.path, timeout=0, check_same_thread=False)
        self._database.executescript("pragma locking_mode = exclusive; pragma journal_mode = wal;" + _TABLES)
        return self._database

    def packet(self, index: int, number: int) -> "av.Packet[Any]":
        """One of the frames that are `kept`, counted in the order in which they are decoded."""
        assert self._database
        query = "select * from frames where track = ? and number = ?"
        try:
            _, _, *times, unit, is_key, data, alpha = self._database.execute(
                query, (index, number)
            ).fetchone()
        except sqlite3.Error as error:
            raise self._unreadable(error) from None
        packet: av.Packet[Any] = av.Packet(data)
        packet.pts, packet.dts, packet.duration = times
        packet.time_base, packet.is_keyframe = Fraction(unit), bool(is_key)
        if alpha:
            side = PacketSideData(packet_sidedata_type_from_literal(_ALPHA), len(alpha))  # type: ignore[call-arg]
            side.update(alpha)
            packet.set_sidedata(side)
        return packet

    def record(self, index: int, time: int, packets: list["av.Packet[Any]"]) -> None:
        """Note that an encoder was given the frame of that `time`, and gave `packets`."""
        if not self._is_saving:
            return
        track = self._tracks[index]
        track.given.append(time)
        for packet in packets:
            alpha = bytes(packet.get_sidedata(_ALPHA)) if packet.has_sidedata(_ALPHA) else None
            times = packet.pts, packet.dts, packet.duration, str(as_fraction(packet.time_base))
            track.ahead.append(
                (index, track.count + len(track.ahead), *times, packet.is_keyframe, bytes(packet), alpha)
            )
            self._bytes += packet.size
            if track.given.popleft() == max(pts for _, _, pts, *_ in track.ahead):
                self._unsaved += track.ahead
                track.count, track.ahead = track.count + len(track.ahead), []
        if self._unsaved and (
            monotonic() >= self._due or self._bytes - self._saved_bytes > _MOST_UNSAVED_BYTES
        ):
            self._try_to_save()

    def _try_to_save(self) -> None:
        """The job does not depend on its checkpoint, so it goes on without one that cannot be written."""
        try:
            if self._crowds_out_the_result():
                self._is_saving = False
                self.discard()
            else:
                self._save()
        except (sqlite3.Error, OSError, PicosrError):
            self._is_saving = False
        self._unsaved, self._due, self._saved_bytes = [], monotonic() + LATER_SECONDS, self._bytes

    def _crowds_out_the_result(self) -> bool:
        """Whether the disk is about to fill, though the result would fit in the checkpoint's place."""
        done, free = (
            sum(track.count for track in self._tracks.values()),
            shutil.disk_usage(self.path.parent).free,
        )
        rest = self._bytes * (self._frames / done - 1)
        return not self.kept and free < 4 * _MOST_UNSAVED_BYTES and 0 < rest < free + self._saved_bytes

    def _save(self) -> None:
        if not self._database:
            self.discard()
            with atomic_path(self.path, overwrite=True, original=self._original):
                pass  # this makes the file, as private as the input
        with self._database or self._open() as database:
            database.execute(
                "insert or replace into job (rowid, identity, temporary) values (1, ?, ?)", self._job
            )
            database.executemany("insert into frames values (?, ?, ?, ?, ?, ?, ?, ?, ?)", self._unsaved)
        self.is_own = True

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def discard(self) -> None:
        self.close()
        for ending in "", "-wal":
            with suppress(OSError):
                self.path.with_name(self.path.name + ending).unlink()


@contextmanager
def checkpoint_for(original: Path, target: Path, options: Options) -> Iterator[Checkpoint]:
    """A checkpoint that stays only if the block is stopped, or the disk fails it."""
    checkpoint = Checkpoint(original, target, options)
    try:
        yield checkpoint
        checkpoint.discard()
    except InputError as error:
        cause = error.__cause__
        if not isinstance(cause, OSError):
            if checkpoint.is_own:  # it would fail again
                checkpoint.discard()
        elif (
            cause.errno == errno.ENOSPC
            and (checkpoint.is_own or checkpoint.kept)
            and checkpoint.path.exists()
        ):
            cure = "free some room, and go on with --resume"
            raise InputError(f"{target}: cannot be written ({cause.strerror}); {cure}") from cause
        raise
    finally:
        checkpoint.close()
