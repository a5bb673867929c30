"""Sizes, pixel aspect, rotation and interlacing."""

import io
import struct
from fractions import Fraction

import numpy as np
import pytest

from picosr import InputError, upscale_file
from picosr.media.video.sidedata import display_matrix, stereo_mode


@pytest.mark.parametrize(
    ("request_", "name", "size", "format"),
    [
        ({"scale": 2}, "out.mp4", (66, 50), "yuv420p"),
        ({"scale": 3}, "out.webm", (99, 75), "yuv420p"),
        ({"scale": 3, "crf": 10}, "out.mp4", (98, 74), "yuv420p"),
        ({"size": (99, 75), "codec": "hevc"}, "out.mp4", (99, 75), "yuv444p"),
        ({"size": (None, 102)}, "out.webm", (134, 102), "yuv420p"),
        ({"scale": 2.2}, "out.y4m", (72, 54), "yuv420p"),
        ({"scale": 3, "codec": "av1"}, "out.mp4", (99, 75), "yuv420p"),
        ({"scale": 1.5}, "out.mp4", (50, 38), "yuv420p"),
        ({"scale": 8}, "out.mp4", (264, 200), "yuv420p"),
        ({"size": (100, 75)}, "out.mp4", (100, 75), "yuv422p"),
        ({"size": (None, 100)}, "out.mp4", (132, 100), "yuv420p"),
    ],
)
def test_a_given_side_is_exact_and_one_worked_out_is_even(
    clip, convert, read, flat, planes, notes, request_, name, size, format
):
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


def test_the_limit_on_pixels_is_for_each_frame(clip, tmp_path):
    source, out = clip(frames=20), tmp_path / "out.mp4"
    for limit, subject in (700, "has frames of 32x24"), (3000, "would have frames of 64x48"):
        with pytest.raises(InputError, match=f"{subject}, over the limit of {limit:,}"):
            upscale_file(source, out, model="bicubic", max_pixels=limit)
    assert not out.exists()
    assert upscale_file(source, out, model="bicubic", max_pixels=64 * 48).frames == 20


@pytest.mark.parametrize(
    ("aspect", "degrees", "box", "size"),
    [
        (1, 0, (101, 101), (100, 76)),
        (1, 0, (200, 75), (100, 74)),
        (1, 90, (200, 96), (96, 72)),
        (Fraction(4, 3), 0, (192, 108), (192, 108)),
        (Fraction(3, 4), 0, (192, 108), (108, 108)),
    ],
)
def test_fit_fills_the_box_with_the_displayed_shape(clip, read, tmp_path, aspect, degrees, box, size):
    source = clip(
        sample_aspect_ratio=Fraction(aspect), setup=lambda _, video: video.set_display_rotation(degrees)
    )
    upscale_file(source, tmp_path / "out.mp4", model="bicubic", fit=box)
    seen = read(tmp_path / "out.mp4")
    assert (seen.size, seen.aspect) == (size, 1)


def test_wrapped_video_is_the_middle_of_its_tiling(read, planes, y4m, tmp_path):
    random = np.random.default_rng(0)
    tile = [random.integers(0, 256, shape, np.uint8) for shape in ((16, 24), (8, 12), (8, 12))]
    results = []
    for times in 1, 3:
        source = tmp_path / f"{times}.y4m"
        source.write_bytes(
            y4m(f"W{24 * times} H{16 * times} C420mpeg2", [[np.tile(p, (times, times)) for p in tile]])
        )
        upscale_file(source, tmp_path / f"out{times}.y4m", model="lanczos", wrap=times == 1)
        results.append(planes(read(tmp_path / f"out{times}.y4m").frames[0]))
    for wrapped, tiled in zip(*results, strict=True):
        height, width = wrapped.shape
        np.testing.assert_array_equal(wrapped, tiled[height : 2 * height, width : 2 * width])


def with_crop(path, left, top, right, bottom):
    """Put a crop in place of tags that take the same room, as PyAV cannot write one."""
    data = bytearray(path.read_bytes())
    if path.suffix == ".mkv":  # PixelCrop elements replace the Colour element
        start = data.index(b"\x55\xb0")
        room = 3 + (data[start + 2] & 0x7F)
        sides = zip(b"\xcc\xbb\xdd\xaa", (left, top, right, bottom), strict=True)
        crop = b"".join(bytes([0x54, name, 0x81, count]) for name, count in sides)
        data[start : start + room] = crop + bytes([0xEC, 0x80 | room - 18]) + bytes(room - 18)
    else:  # a clap box goes in before btrt, and the boxes around it grow. The index is last in the file
        width, height, index = 48 - left - right, 32 - top - bottom, data.rindex(b"moov")
        box = struct.pack(">I4s8i", 40, b"clap", width, 1, height, 1, left - right, 2, top - bottom, 2)
        start = data.index(b"avcC", index) - 4
        data[start:start] = box
        for name in b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1":
            at = data.index(name, index) - 4
            data[at : at + 4] = (int.from_bytes(data[at : at + 4]) + 40).to_bytes(4)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("name", ["in.mkv", "in.mp4"])
@pytest.mark.parametrize("crop", [(8, 4, 4, 2), (3, 5, 9, 1)])
def test_a_hidden_border_is_cropped_and_chroma_stays_in_place(
    clip, convert, read, frame_of, planes, name, crop
):
    left, top, right, bottom = crop
    luma = np.random.default_rng(0).integers(16, 236, (32, 48))
    rows, columns = np.mgrid[:16, :24] * 2
    tags = {"color_range": 1, "colorspace": 1, "color_primaries": 1, "color_trc": 1}
    source = clip(
        name, [frame_of([luma, 20 + 4 * columns, 20 + 4 * rows])], muxer={"write_crc32": "0"}, **tags
    )
    got, blue, red = planes(read(convert(with_crop(source, *crop), "out.y4m", scale=1)).frames[0])
    np.testing.assert_array_equal(got, luma[top : 32 - bottom, left : 48 - right])
    np.testing.assert_array_equal(blue[2:-2, 2:-2], (20 + 4 * (columns + left))[2 : len(blue) - 2, 2:16])
    np.testing.assert_array_equal(red[2:-2, 2:-2], (20 + 4 * (rows + top))[2 : len(red) - 2, 2:16])


def test_rotation_is_kept_with_alpha(clip, convert, read, flat):
    frames = [flat(0, format="yuva420p")]
    source = clip(
        "in.webm", frames, codec="libvpx-vp9", setup=lambda _, video: video.set_display_rotation(90)
    )
    seen = read(convert(source, "out.webm"))
    assert (seen.frames[0].rotation, seen.stream_tags[0]["alpha_mode"]) == (90, "1")


def stereo_clip(clip, mode, aspect):
    def setup(_, video):
        video.metadata["stereo_mode"] = mode

    source = clip("in.mkv", setup=setup, muxer={"write_crc32": "0"}, sample_aspect_ratio=aspect)
    data = source.read_bytes()  # the muxer has written the display size of one view of square pixels
    for name, side in (b"\x54\xb0\x81", 32), (b"\x54\xba\x81", 24):
        data = data.replace(name + bytes([side // 2]), name + bytes([side])) if aspect != 1 else data
    source.write_bytes(data)
    return source


@pytest.mark.parametrize("name", ["out.mkv", "out.webm", "out.mp4"])
@pytest.mark.parametrize(("mode", "aspect"), [("left_right", 2), ("top_bottom", 0.5), ("right_left", 1)])
def test_two_views_keep_their_shape_and_their_tag(clip, convert, read, notes, name, mode, aspect):
    source = stereo_clip(clip, mode, Fraction(aspect))
    before, after = read(source), read(convert(source, name, crf=20))
    assert before.aspect == after.aspect == aspect
    if (name, mode) == ("out.mp4", "right_left"):
        assert notes == ["h264 in mp4 cannot tell of the two views (right_left); .mkv can"]
    else:
        assert (stereo_mode(after.frames[0]), notes) == (mode, [])


def test_views_that_are_woven_together_are_refused(clip, convert):
    with pytest.raises(InputError, match="woven together"):
        convert(stereo_clip(clip, "row_interleaved_lr", Fraction(1)))
