import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
import pytest

from picosr import InputError, UsageError, upscale, upscale_file


@pytest.mark.parametrize(
    ("suffix", "shallow", "deep"),
    [(".mp4", "h264", "hevc"), (".MOV", "h264", "hevc"), (".mkv", "h264", "hevc"), (".webm", "vp9", "av1")],
)
def test_the_default_codec_keeps_the_depth(clip, convert, read, flat, capfd, suffix, shallow, deep):
    for format, codec in (("yuv420p", shallow), ("yuv420p10le", deep)):
        seen = read(convert(clip(frames=[flat(0, (32, 32), format)]), codec + suffix))
        assert (seen.codec, seen.format) == (codec, format)
    assert capfd.readouterr() == ("", "")


def test_hevc_has_the_tag_that_apples_players_need(clip, convert):
    with av.open(convert(clip(frames=1), codec="libx265")) as result:
        assert result.streams.video[0].codec_context.codec_tag == "hvc1"


@pytest.mark.parametrize("codec", ["h264", "hevc", "vp9", "av1"])
def test_the_default_crf_keeps_detail_and_a_higher_one_trades_it(
    clip, convert, read, frame_of, planes, codec
):
    luma = upscale(np.random.default_rng(2).integers(40, 200, (16, 16), np.uint8), 4, "bicubic")
    source = clip(frames=[frame_of([luma, *np.full((2, 32, 32), 128)])])
    ideal = upscale(luma, 2, "bicubic").astype(float)
    results = [convert(source, f"{crf}.mp4", codec=codec, crf=crf) for crf in (None, 50)]
    good, poor = (
        10 * np.log10(255**2 / np.mean((planes(read(r).frames[0])[0] - ideal) ** 2)) for r in results
    )
    assert good > 40
    assert poor < good - 3
    assert results[1].stat().st_size < results[0].stat().st_size


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("out.mp4", {"codec": "divx"}, "unknown codec 'divx'; choose from h264, hevc"),
        ("out.webm", {"codec": "h264"}, "webm cannot hold h264; choose from vp9, av1"),
        ("out.mp4", {"crf": 52}, "from 0 to 51"),
        ("out.mkv", {"codec": "ffv1", "crf": 1}, "ffv1 has no --crf"),
        ("out.y4m", {"crf": 1}, "Y4M is not compressed"),
        ("out.png", {}, "video cannot be written under this suffix"),
        ("out.mp4", {"scale": 0}, "scale must be"),
        ("out.mp4", {"model": "none"}, "unknown model"),
    ],
)
def test_a_wrong_call_writes_nothing(clip, convert, tmp_path, name, options, message):
    source = clip()
    with pytest.raises(UsageError, match=message):
        convert(source, name, **options)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("frames", [1, 2, 3])
def test_hevc_takes_the_shortest_clips(clip, convert, read, frames):
    source = clip(frames=frames)
    assert read(convert(source, codec="hevc")).times == read(source).times


def test_ten_bits_are_never_cut_to_eight(clip, convert, flat, read):
    source = clip(frames=[flat(0, format="yuv420p10le")])
    if "yuv420p10le" in [format.name for format in av.Codec("libvpx-vp9", "w").video_formats]:
        assert read(convert(source, codec="vp9")).format == "yuv420p10le"
    else:
        with pytest.raises(InputError, match="has 10 bits and vp9 would keep 8"):
            convert(source, codec="vp9")


@pytest.mark.parametrize(
    ("name", "codec", "format", "result"),
    [
        ("in.mkv", "ffv1", "bgr0", "ffv1"),
        ("in.mkv", "ffv1", "yuv422p10le", "ffv1"),
        ("in.avi", "huffyuv", "yuv422p", "ffv1"),
        ("in.avi", "rawvideo", "bgr24", "ffv1"),
        ("in.mov", "qtrle", "rgb24", "png"),
        ("in.mov", "png", "rgba64be", "png"),
        ("in.mov", "v210", "yuv422p10le", "hevc"),
        ("in.mp4", "libx264", "yuv420p", "h264"),
        ("in.mkv", "libx265", "yuv420p10le", "hevc"),
    ],
)
def test_a_lossless_source_stays_lossless(clip, convert, read, notes, name, codec, format, result):
    noise = np.random.default_rng(0).integers(0, 256, (32, 48, 3), np.uint8)
    source = clip(name, [av.VideoFrame.from_ndarray(noise, "rgb24").reformat(format=format)], codec=codec)
    before, after = read(source), read(convert(source, "out" + source.suffix, scale=1))
    assert (after.codec, notes) == (result, [])
    format = "rgb48le" if format == "rgba64be" else "rgb24" if before.frames[0].format.is_rgb else format
    for ours, theirs in zip(
        *(seen.frames[0].reformat(format=format).planes for seen in (after, before)), strict=True
    ):
        width = min(ours.line_size, theirs.line_size, ours.width * (2 if "10" in format else 1))
        rows = (np.frombuffer(plane, "u1").reshape(plane.height, -1)[:, :width] for plane in (ours, theirs))
        np.testing.assert_array_equal(*rows)


def test_a_lossy_result_of_a_lossless_source_is_told_unless_asked_for(clip, convert, notes):
    source = clip("in.mkv", codec="ffv1")
    convert(source, "asked.mp4", crf=20)
    assert notes == []
    convert(source)
    assert notes == ["the input is lossless, but h264 is not; --codec ffv1 in .mkv loses nothing"]


def test_a_lossy_source_gets_the_default_crf_and_the_preset_that_is_asked_for(clip, tmp_path):
    source = clip(options={"crf": "20"})
    for preset, setting in (None, b" subme=4 "), ("ultrafast", b" subme=0 "), ("slow", b" subme=8 "):
        upscale_file(source, out := tmp_path / f"{preset}.mp4", model="bicubic", preset=preset)
        assert setting in out.read_bytes()
        assert b" crf=17.0 " in out.read_bytes()
    for options, message in (
        ({"preset": "quick"}, "unknown preset"),
        ({"preset": "slow", "codec": "ffv1"}, "no --preset"),
    ):
        with pytest.raises(UsageError, match=message):
            upscale_file(source, tmp_path / "out.mkv", **options)


@pytest.mark.parametrize("codec", ["vp9", "av1"])
def test_a_preset_reaches_the_encoders_that_count_their_speeds(clip, frame_of, tmp_path, codec):
    source = clip(frames=[frame_of(np.random.default_rng(0).integers(0, 256, (3, 32, 32)), "yuv444p")])
    for preset in "ultrafast", "slow":
        upscale_file(source, tmp_path / f"{preset}.mp4", model="bicubic", codec=codec, preset=preset)
    assert (tmp_path / "ultrafast.mp4").read_bytes() != (tmp_path / "slow.mp4").read_bytes()


@pytest.mark.skipif(not hasattr(os, "sched_getscheduler"), reason="this system has no scheduling policies")
def test_av1_leaves_no_thread_at_real_time_priority(clip, tmp_path):
    """SVT-AV1 takes that priority only where it may, which is as root."""
    own, seen = os.sched_getscheduler(0), set()

    def look(*_):
        for thread in Path("/proc/self/task").iterdir():
            with suppress(ProcessLookupError):
                seen.add(os.sched_getscheduler(int(thread.name)))

    upscale_file(clip(frames=2), tmp_path / "out.mkv", codec="av1", progress=look)
    look()
    assert seen == {own}


def test_hevc_stays_within_its_memory_on_narrow_frames(clip, flat, read, tmp_path):
    """Where glibc has its checking allocator, that aborts on a write past a block's end."""
    source, target = clip(frames=[flat(number, (48, 48)) for number in range(9)]), tmp_path / "out.mp4"
    command = ["upscale", source, "-o", target, "-s", "1", "-m", "nearest", "--codec", "hevc", "--crf", "9"]
    checking = {"LD_PRELOAD": "libc_malloc_debug.so.0", "MALLOC_CHECK_": "3"}
    subprocess.run([sys.executable, "-m", "picosr", *command], env=os.environ | checking, check=True)
    assert read(target).levels == pytest.approx(range(40, 130, 10), abs=2)


def test_narrow_hevc_is_not_garbled(clip, flat, convert, read):
    source = clip("in.mkv", [flat(number, (16, 16)) for number in range(90)], codec="ffv1")
    wanted = read(source).levels
    for attempt in range(4):  # x265's fault does not show every time.
        made = convert(source, f"{attempt}.mp4", codec="hevc", preset="veryfast", crf=10)
        assert read(made).levels == pytest.approx(wanted, abs=3)
    with pytest.raises(UsageError, match="over 16 pixels"):
        convert(source, "narrow.mp4", codec="hevc", scale=1)
