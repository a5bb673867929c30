"""Sizes, pixel aspect, rotation and interlacing."""

import io
from fractions import Fraction

import numpy as np
import pytest

from picosr import InputError
from picosr.media.video.sidedata import display_matrix


@pytest.mark.parametrize(
    ("request_", "name", "size", "format"),
    [
        ({"scale": 2}, "out.mp4", (66, 50), "yuv420p"),
        ({"scale": 3}, "out.webm", (99, 75), "yuv420p"),
        ({"scale": 3}, "out.mp4", (99, 75), "yuv444p"),
        ({"scale": 3, "codec": "hevc"}, "out.mp4", (99, 75), "yuv444p"),
        ({"scale": 3, "codec": "av1"}, "out.mp4", (99, 75), "yuv420p"),
        ({"scale": 1.5}, "out.mp4", (50, 38), "yuv420p"),
        ({"scale": 8}, "out.mp4", (264, 200), "yuv420p"),
        ({"size": (100, 75)}, "out.mp4", (100, 75), "yuv422p"),
        ({"size": (None, 100)}, "out.mp4", (132, 100), "yuv420p"),
    ],
)
def test_odd_sizes_come_out_exact(clip, convert, read, flat, planes, notes, request_, name, size, format):
    seen = read(convert(clip("in.mkv", [flat(0, (33, 25))], codec="ffv1"), name, **request_))
    assert (seen.size, seen.format) == (size, format)
    assert [plane.mean() for plane in planes(seen.frames[0])] == pytest.approx([40, 100, 160], abs=1)
    assert any("odd size" in note for note in notes) == (format != "yuv420p")


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("o.mp4", None),
        ("o.mkv", None),
        ("o.mkv", "ffv1"),
        ("o.webm", None),
        ("o.mov", "prores"),
        ("o.y4m", None),
    ],
)
@pytest.mark.parametrize("title", [None, "Näme~"])
def test_pixel_aspect_is_kept(clip, convert, read, name, codec, title):
    def setup(_, video):
        video.metadata.update({"title": title} if title else {})

    seen = read(convert(clip("in.mkv", setup=setup, sample_aspect_ratio=Fraction(32, 27)), name, codec=codec))
    assert (seen.aspect, seen.size, len(seen.frames)) == (Fraction(32, 27), (64, 48), 5)
    if name.endswith(("mkv", "webm")):
        assert seen.stream_tags[0].get("title") == title


@pytest.mark.parametrize(("size", "aspect"), [((128, 72), 1), ((64, 48), Fraction(4, 3)), ((48, 54), 2)])
def test_a_size_keeps_the_displayed_shape(clip, convert, read, size, aspect):
    seen = read(convert(clip(sample_aspect_ratio=Fraction(4, 3)), size=size))
    assert (seen.size, seen.aspect) == (size, aspect)


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv"])
@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_rotation_is_kept(clip, convert, read, name, degrees):
    source = clip(setup=lambda _, video: video.set_display_rotation(degrees))
    seen = read(convert(source, name))
    assert (seen.size, seen.frames[0].rotation % 360) == ((64, 48), degrees % 360)


def test_a_size_is_as_displayed_and_the_matrix_follows_it(clip, convert, read):
    matrix = [0, 1 << 16, 0, -1 << 16, 0, 0, 24 << 16, 0, 1 << 30]
    seen = read(convert(clip(setup=lambda _, video: video.set_display_matrix(matrix)), size=(72, 96)))
    assert seen.size == (96, 72)
    assert display_matrix(seen.frames[0]) == (*matrix[:6], 72 << 16, 0, 1 << 30)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_pixels_are_turned_where_no_tag_can_say_so(clip, convert, read, frame_of, planes, turns, mirrored):
    yuv = np.random.default_rng(0).integers(16, 236, (3, 16, 32), np.uint8)
    source = clip(
        frames=[frame_of(yuv, "yuv444p")],
        setup=lambda _, video: video.set_display_rotation(90 * turns, hflip=mirrored),
    )
    expected = np.rot90(yuv, turns, axes=(1, 2))[..., :: -1 if mirrored else 1]
    np.testing.assert_array_equal(planes(read(convert(source, "out.y4m", scale=1)).frames[0]), expected)


def test_a_change_of_size_or_shape_midway_is_fitted(clip, convert, read, flat, planes, tmp_path, notes):
    sizes = [(32, 24), (64, 48), (16, 24)]
    parts = [clip(f"{i}.h264", [flat(5 + i, size)] * 2).read_bytes() for i, size in enumerate(sizes)]
    (tmp_path / "in.h264").write_bytes(b"".join(parts))
    seen = read(convert(tmp_path / "in.h264", crf=0, model="nearest"))
    assert {(frame.width, frame.height) for frame in seen.frames} == {(64, 48)}
    assert seen.levels[:4] == [90, 90, 100, 100]
    assert planes(seen.frames[5])[0][0].tolist() == [16] * 16 + [110] * 32 + [16] * 16
    assert notes == ["the frame size changes midway; every frame is fitted to the size of the first"]


@pytest.mark.parametrize("through", ["file", "y4m"])
def test_interlaced_video_has_no_combing(clip, convert, read, frame_of, planes, y4m, notes, through):
    pictures = []
    for number in range(4):  # an edge that moves four pixels a field
        edge = 8 + 8 * number + 4 * (np.arange(32) % 2)
        luma = np.where(np.arange(64) < edge[:, None], 200, 40).astype(np.uint8)
        pictures.append([luma, *np.full((2, 16, 32), 128, np.uint8)])
    if through == "file":
        source = clip(frames=[frame_of(p) for p in pictures], options={"qp": "1", "x264-params": "bff=1"})
    else:
        source = io.BytesIO(y4m("W64 H32 F25:1 It", pictures))
    seen = read(convert(source, crf=0))
    assert seen.times == [Fraction(number, 25) for number in range(4)]
    for frame in seen.frames[1:3]:
        assert not frame.interlaced_frame
        assert np.abs(np.diff(planes(frame)[0].astype(int), axis=0)).max() < 20
    assert notes == ["interlaced frames are deinterlaced"]


def test_a_size_past_the_limit_is_refused(clip, convert):
    with pytest.raises(InputError, match=r"32000x24000 is past video's limit of 16384"):
        convert(clip(), scale=1000)
