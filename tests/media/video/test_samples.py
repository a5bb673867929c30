"""Other people's files, whole."""

from dataclasses import replace

import av
import numpy as np
import pytest

from picosr.media.video import encode
from picosr.media.video.frames import aspect_and_siting

# The name, then what its result must have: frames, size, pixel format and matrix.
SAMPLES = [
    ("bbb_176x144_192kbps_15fps_mpeg4.mp4", 15, (352, 288), "yuv420p", 6),
    ("bbb_800x640_768kbps_30fps_avc_2b_firstpts_10_sec.mp4", 120, (1600, 1280), "yuv420p", 2),
    ("bear-vp9-odd-dimensions.webm", 30, (322, 242), "yuv420p", 6),
    ("bt601.mp4", 30, (720, 480), "yuv420p", 6),
    ("hlg10-color-test.mp4", 9, (3840, 2160), "yuv420p10le", 9),
    ("sample.mp4", 30, (2160, 1440), "yuv420p", 2),
    ("sample_portrait.mp4", 30, (1440, 2160), "yuv420p", 2),
    ("sample_with_chapters.mkv", 150, (640, 480), "yuv444p", 6),
    ("sample_with_color_info.mp4", 9, (3840, 2160), "yuv420p10le", 9),
    ("sample_with_srt.mkv", 30, (2160, 1440), "yuv420p", 2),
]


@pytest.fixture(autouse=True)
def _quickest_presets(monkeypatch):
    options = encode.encoder_options

    monkeypatch.setattr(
        encode, "encoder_options", lambda encoding: options(replace(encoding, preset="ultrafast"))
    )


def test_the_list_is_complete(data):
    assert sorted(path.name for path in (data / "samples/video").iterdir()) == [row[0] for row in SAMPLES]


@pytest.mark.parametrize(("name", "frames", "size", "format", "matrix"), SAMPLES)
def test_a_sample_keeps_everything(data, convert, read, planes, notes, name, frames, size, format, matrix):
    source = data / "samples/video" / name
    before, after = read(source), read(convert(source, name, codec=None if "webm" in name else "h264"))
    assert (len(after.frames), after.size, after.format, after.colour[1]) == (frames, size, format, matrix)
    assert after.times == before.times
    assert after.aspect == before.aspect
    assert after.chapters == before.chapters
    assert after.frames[0].rotation == before.frames[0].rotation
    assert aspect_and_siting(after.frames[0])[1] == aspect_and_siting(before.frames[0])[1]
    assert before.colour[1] == 2 or after.colour == before.colour
    assert after.kinds == [kind for kind in before.kinds if kind != "data"]
    assert after.packets == {i: kept for i, kept in before.packets.items() if before.kinds[i] != "data"}
    assert any("timed metadata" in note for note in notes) == ("data" in before.kinds)

    original = before.frames[frames // 2]
    shrunk = after.frames[frames // 2].reformat(original.width, original.height, interpolation="BICUBIC")
    peak = 2 ** av.VideoFormat(format).components[0].bits - 1
    for ours, theirs in zip(planes(shrunk), planes(original), strict=True):
        assert 10 * np.log10(peak**2 / np.mean((ours - theirs.astype(float)) ** 2)) > 35
