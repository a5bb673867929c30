import io
from fractions import Fraction

import av
import numpy as np
import pytest

VARIABLE = [0, 40, 50, 170, 171, 400, 1000]


@pytest.mark.parametrize("start", [0, 10_007])
@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm", ".3gp", ".ts", ".m2ts", ".flv", ".wmv"])
def test_every_frame_keeps_its_time(clip, convert, read, suffix, start):
    pts = [start + time for time in VARIABLE]
    seen = read(convert(clip("in.mkv", len(pts), pts=pts), "out" + suffix))
    assert seen.times == [Fraction(time, 1000) for time in pts]
    assert seen.levels == pytest.approx(range(40, 110, 10), abs=1)
    assert seen.size == (64, 48)


@pytest.mark.parametrize("codec", ["h264", "hevc", "vp9", "av1"])
def test_the_last_frame_keeps_its_length(clip, convert, flat, codec):
    with av.open(convert(clip(frames=[flat(i, (32, 32)) for i in range(5)]), codec=codec)) as result:
        assert result.duration == 200_000


def test_audio_priming_does_not_delay_the_pictures(clip, convert, read, add_audio):
    source = clip(setup=lambda output, _: add_audio(output))
    before, after = read(source), read(convert(source, "out.mkv"))
    assert before.packets[1][0][0] < 0
    assert after.times == before.times
    assert [t for t, _ in after.packets[1]] == pytest.approx([t for t, _ in before.packets[1]], abs=0.001)


@pytest.mark.parametrize(
    ("name", "out"), [("in.h264", "out.mp4"), ("in.avi", "out.avi"), ("in.avi", "out.mkv")]
)
def test_reordered_frames_without_times_come_out_evenly(clip, convert, read, name, out):
    seen = read(convert(clip(name, 8, options={"crf": "5", "x264-params": "b-adapt=0:scenecut=0"}), out))
    late = 1 if out.endswith(".avi") else 0  # AVI shows its first frame from zero, whatever its time
    assert set(np.diff(seen.times[late:])) == {Fraction(1, 25)}
    assert seen.levels == pytest.approx(range(40, 120, 10), abs=2)


@pytest.mark.parametrize("seconds", [2, 30_000])
@pytest.mark.parametrize("codec", ["ac3", "aac"])
def test_a_late_start_keeps_the_sound_in_step_in_avi(clip, convert, read, add_audio, codec, seconds):
    late = {"output_ts_offset": str(seconds)}
    seen = read(convert(clip("in.ts", muxer=late, setup=lambda out, _: add_audio(out, codec)), "out.avi"))
    assert seen.packets[1][0][0] == 0
    assert seen.times == pytest.approx(np.arange(5) / 25, abs=0.07)


def test_a_bare_stream_keeps_the_rate_that_it_states(convert, read, flat, tmp_path):
    with av.open(tmp_path / "in.h264", "w") as output:
        stream = output.add_stream("libx264", 50, width=32, height=24)
        output.mux([packet for i in range(3) for packet in stream.encode(flat(i))] + stream.encode())
    assert read(convert(tmp_path / "in.h264")).times == [Fraction(i, 50) for i in range(3)]


def test_joined_transport_streams_run_on(clip, convert, read, add_audio, tmp_path):
    part = clip("part.ts", 5, setup=lambda output, _: add_audio(output, "ac3")).read_bytes()
    (tmp_path / "joined.ts").write_bytes(part * 2)
    seen = read(convert(tmp_path / "joined.ts", "out.mkv"))
    assert seen.levels == pytest.approx([*range(40, 90, 10)] * 2, abs=1)
    assert all(0.039 < step < 0.1 for step in np.diff(seen.times))
    assert seen.packets[1][-1][0] == pytest.approx(seen.times[-1], abs=0.06)


def test_progress_counts_up_to_the_total(clip, convert):
    calls = []
    convert(clip(), progress=lambda *call: calls.append(call))
    assert calls == [(done, 5) for done in range(1, 6)]


def test_a_rate_that_the_file_misstates_is_measured(data, convert):
    # Its header says 1000 frames a second, and it has 30 frames in a second.
    stream = convert(data / "samples/video/sample_with_srt.mkv", io.BytesIO(), size=(32, 24)).getvalue()
    assert stream.startswith(b"YUV4MPEG2 W32 H24 F2999:100 ")
