"""Animations into video, and video into animations and numbered frames."""

from fractions import Fraction

import numpy as np
import pytest
import pyvips
from PIL import Image, ImageSequence

from picosr import InputError, UsageError

COLOURS = [(200, 30, 30), (30, 200, 30), (30, 30, 200), (120, 120, 120)]


@pytest.fixture
def animation(tmp_path):
    def make(name, durations=(100, 40, 250, 100), size=(33, 25)):
        first, *rest = (Image.new("RGB", size, colour) for colour in COLOURS)
        first.save(
            tmp_path / name, save_all=True, append_images=rest, duration=list(durations), lossless=True
        )
        return tmp_path / name

    return make


def shown(path):
    with Image.open(path) as image:
        return [
            (np.asarray(frame.convert("RGB")), frame.info["duration"])
            for frame in ImageSequence.Iterator(image)
        ]


@pytest.mark.parametrize("name", ["a.gif", "a.webp", "a.png"])
@pytest.mark.parametrize("format", ["mp4", "webm"])
def test_an_animation_becomes_video_with_its_times_and_colours(animation, cli, read, tmp_path, name, format):
    assert cli("upscale", animation(name), "-f", format, "-m", "bicubic", "--crf", 4).status == 0
    seen = read(tmp_path / f"a_x2.{format}")
    assert (seen.size, seen.format) == ((66, 50), "yuv420p")
    assert seen.times == [Fraction(time, 1000) for time in (0, 100, 140, 390)]
    assert np.array([frame.to_ndarray(format="rgb24")[9, 9] for frame in seen.frames]) == pytest.approx(
        np.array(COLOURS), abs=4
    )


def test_a_gif_without_delays_plays_as_in_a_browser_and_gets_even_sides(animation, convert, read):
    seen = read(convert(animation("a.gif", (0, 10, 0, 0)), scale=3))
    assert (seen.times, seen.size, seen.format) == ([Fraction(n, 10) for n in range(4)], (98, 74), "yuv420p")


def test_a_cut_gif_is_told_as_video_too(animation, convert, notes):
    source = animation("a.gif")
    source.write_bytes(source.read_bytes()[:-1])
    convert(source)
    assert ["cut short" in note for note in notes] == [True]


def test_a_folder_s_gifs_stay_gifs_and_a_photo_is_no_video(animation, cli, convert, tmp_path):
    animation("a.gif")
    assert cli("upscale", tmp_path, "-f", "mp4", "-m", "nearest").status == 0
    assert (tmp_path / "a_x2.gif").exists()
    Image.new("RGB", (8, 8)).save(tmp_path / "photo.png")
    with pytest.raises(UsageError, match="is a still image"):
        convert(tmp_path / "photo.png")


@pytest.mark.parametrize("format", ["gif", "webp", "apng"])
@pytest.mark.parametrize(("range_", "matrix"), [(1, 1), (2, 6), (0, 2)])
def test_video_becomes_an_animation(clip, cli, read, add_audio, tmp_path, format, range_, matrix):
    source = clip(color_range=range_, colorspace=matrix, setup=lambda output, _: add_audio(output))
    result = cli("upscale", source, "-f", format, "-m", "bicubic")
    assert "holds no sound or other tracks; left out: audio track 1 (aac)" in result.err
    frames = shown(tmp_path / f"in_x2.{format}")
    assert [(pixels.shape, length) for pixels, length in frames] == [((48, 64, 3), 40)] * 5
    expected = [frame.to_ndarray(format="rgb24")[9, 9] for frame in read(source).frames]
    assert np.array([pixels[9, 9] for pixels, _ in frames]) == pytest.approx(np.array(expected), abs=4)


def test_a_fast_video_keeps_its_length_as_a_gif(clip, convert, notes):
    lengths = [length for _, length in shown(convert(clip(frames=12, pts=range(0, 120, 10)), "out.gif"))]
    assert lengths[:-1] == [20] * 5
    assert notes == ["GIF plays at most 50 frames a second, so some are left out"]


def test_numbered_frames_are_upright_with_square_pixels(clip, convert, frame_of, tmp_path):
    luma = np.tile(np.where(np.arange(32) < 16, 64, 940), (24, 1))
    frames = [frame_of([luma, *np.full((2, 12, 16), 512)], "yuv420p10le")] * 3
    source = clip(
        frames=frames,
        sample_aspect_ratio=Fraction(3, 2),
        setup=lambda _, video: video.set_display_rotation(90),
    )
    convert(source, "frames/100% %03d.png")
    assert sorted(path.name for path in (tmp_path / "frames").iterdir()) == [
        f"100% 00{n}.png" for n in (1, 2, 3)
    ]
    pixels = pyvips.Image.new_from_file(tmp_path / "frames/100% 002.png").numpy()
    assert pixels.shape == (96, 48, 3)
    assert (pixels[:40].min(), pixels[56:].max()) == (65535, 0)


def test_an_animation_becomes_numbered_frames(animation, cli, tmp_path):
    assert cli("upscale", animation("a.gif"), "-o", tmp_path / "%d.bmp", "-m", "nearest").status == 0
    assert [Image.open(tmp_path / f"{n}.bmp").getpixel((65, 49)) for n in range(1, 5)] == COLOURS


def test_numbered_frames_replace_nothing_unasked_and_leave_nothing_on_failure(clip, convert, tmp_path):
    source, old = clip(), tmp_path / "4.png"
    old.write_bytes(b"old")
    with pytest.raises(InputError, match=r"4\.png: already exists"):
        convert(source, "%d.png")
    assert (set(tmp_path.iterdir()), old.read_bytes()) == ({source, old}, b"old")
