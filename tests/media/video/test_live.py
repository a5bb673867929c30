"""Containers through pipes. What would be a delay is counted in frames, so no test reads a clock."""

import gc
import io
import signal
import subprocess
import sys
import threading
from fractions import Fraction

import av
import pytest


class Feed(io.RawIOBase):
    """A pipe that gives `data` up to `pause`, and the rest only when `resume` is set."""

    def __init__(self, data, pause=None):
        self.data, self.at, self.pause, self.resume = data, 0, pause, threading.Event()

    def readinto(self, buffer):
        if self.at == self.pause:
            assert self.resume.wait(60), "nothing came out while the input was open"
        stop = self.pause if self.pause and self.at < self.pause else len(self.data)
        count = min(len(buffer), stop - self.at)
        buffer[:count] = self.data[self.at : self.at + count]
        self.at += count
        return count


class Drain(io.RawIOBase):
    def __init__(self, seen=lambda data: None):
        self.data, self.seen = b"", seen

    def write(self, data):
        self.data += data
        self.seen(self.data)
        return len(data)


def frames_in(data):
    try:
        with av.open(io.BytesIO(data)) as container:
            return sum(1 for packet in container.demux(video=0) if packet.size)
    except (av.FFmpegError, IndexError):
        return 0


@pytest.fixture
def programme(tmp_path, flat):
    """Interleaved pictures and sound, as a live encoder sends them."""

    def make(name="in.ts", count=50, **options):
        with av.open(tmp_path / name, "w", container_options=options) as output:
            video = output.add_stream("libx264", 25, {"preset": "veryfast"}, width=32, height=24)
            audio = output.add_stream("aac", 48000, layout="mono")
            for number in range(count):
                frame, sound = flat(number), av.AudioFrame("fltp", "mono", 1920)
                sound.planes[0].update(bytes(sound.planes[0].buffer_size))
                frame.pts, sound.pts, sound.sample_rate = number + 25, (number + 25) * 1920, 48000
                output.mux(video.encode(frame) + audio.encode(sound))
            output.mux(video.encode() + audio.encode())
        return tmp_path / name

    return make


FRAGMENTS = {"movflags": "delay_moov", "frag_duration": "100000"}


@pytest.mark.parametrize(
    ("name", "options", "format"),
    [
        *(("in.ts", {}, format) for format in ("ts", "mkv", "webm", "flv", "mp4")),
        ("in.mkv", {}, "ts"),
        ("in.flv", {}, "flv"),
        ("in.mp4", FRAGMENTS, "mp4"),
    ],
)
def test_frames_come_out_within_a_second_of_stream_with_their_sound(
    programme, convert, read, name, options, format
):
    source = programme(name, **options)
    with av.open(source) as container:
        feed = Feed(source.read_bytes(), [packet.pos for packet in container.demux(video=0)][20])
    drain = Drain(lambda data: feed.resume.is_set() or (frames_in(data) and feed.resume.set()))
    before, after = read(source), read(convert(feed, drain, format=format).data)
    assert after.levels == pytest.approx(before.levels, abs=2)
    shift = after.times[0] - before.times[0]
    assert [time - shift for time in after.times] == before.times
    # An encoder's lead-in and last block may add a packet at each end.
    for end in 0, -1:
        assert after.packets[1][end][0] - shift == pytest.approx(before.packets[1][end][0], abs=0.025)


def test_a_file_flows_to_a_pipe_as_it_is_encoded(programme, convert):
    drain, sizes = Drain(), []
    convert(programme(count=150), drain, format="ts", progress=lambda *_: sizes.append(len(drain.data)))
    assert 0 < sizes[75] < sizes[-1]


@pytest.mark.parametrize("format", ["mp4", "avi", "mkv"])
def test_formats_that_go_back_are_whole_at_both_ends(programme, convert, read, format):
    source = programme("in.mp4", 5)  # its index comes last
    result = convert(Feed(source.read_bytes()), io.BytesIO(), format=format).getvalue()
    assert read(result).levels == pytest.approx(read(source).levels, abs=2)
    with av.open(io.BytesIO(result)) as container:
        assert container.duration


def test_pixel_aspect_reaches_a_matroska_stream(convert, read, y4m):
    stream = b"YUV4MPEG2 W32 H24 A4:3 Cmono\nFRAME\n" + bytes(32 * 24)
    assert read(convert(Feed(stream), Drain(), format="webm").data).aspect == Fraction(4, 3)


def test_nothing_gathers_over_a_long_stream(programme, convert):
    class Discard(io.RawIOBase):
        def write(self, data):
            return len(data)

    counts = []

    def count(done, total):
        if done in (200, 950):
            gc.collect()  # Between collections the count swings by up to 700.
            counts.append(len(gc.get_objects()))

    convert(Feed(programme().read_bytes() * 20), Discard(), format="ts", progress=count)
    assert counts[1] - counts[0] < 500  # 750 frames and twice as many packets of sound have passed


def launch(*args):
    command = [sys.executable, "-m", "picosr", "upscale", "-m", "bicubic", "-", *args]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_the_command_gives_back_the_kind_that_it_is_given(programme, read):
    with launch() as process:
        out, _ = process.communicate(programme().read_bytes())
    seen = read(out)
    assert (process.returncode, out[:1], seen.kinds, len(seen.frames)) == (0, b"G", ["video", "audio"], 50)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_ends_the_wait_for_a_live_stream(programme):
    with launch("-f", "ts") as process:
        process.stdin.write(programme().read_bytes())
        process.stdin.flush()
        process.stdout.read(188 * 20)
        process.send_signal(signal.SIGINT)
        process.stdout.read()
        assert process.wait(30) != 0
        assert b"Traceback" not in process.stderr.read()


def test_a_viewer_that_leaves_gets_no_traceback(programme):
    with launch("-f", "ts") as process:
        process.stdout.close()
        _, err = process.communicate(programme().read_bytes())
    assert (process.returncode, len(err.splitlines()) <= 1) == (1, True)
