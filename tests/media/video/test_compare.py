"""`picosr compare` on video."""

import numpy as np
import pytest
from PIL import Image

from picosr.media.video.rgb import read_frame


def grey(number):
    return (40 + 10 * (number % 20) - 16) * 255 / 219


@pytest.fixture
def film(clip, flat, planes):
    def make(name="in.mp4", count=6, **options):
        frames = [flat(number) for number in range(count)]
        for frame in frames:
            for plane in planes(frame)[1:]:
                plane[:] = 128
        return clip(name, frames, **options)

    return make


@pytest.mark.parametrize("name", ["in.mp4", "in.mkv", "in.ts"])
@pytest.mark.parametrize(("seconds", "number"), [(0, 0), (1.99, 3), (12.5, 25), (16.7, 33)])
def test_a_frame_is_found_by_its_time_from_the_start(film, name, seconds, number):
    pixels, time = read_frame(film(name, 36, pts=range(3000, 21000, 500), gop_size=4), seconds)
    assert (pixels.shape, time) == ((24, 32, 3), number / 2)
    assert pixels == pytest.approx(np.full((24, 32, 3), grey(number)), abs=1)


@pytest.mark.parametrize(("options", "number"), [((), 3), (("--time", 0.04), 1)])
def test_a_sheet_shows_one_frame(film, cli, tmp_path, options, number):
    assert cli("compare", film(), "-m", "bicubic", "-o", tmp_path / "a.png", *options).status == 0
    assert np.asarray(Image.open(tmp_path / "a.png"))[200, 100] == pytest.approx([grey(number)] * 3, abs=1)


def test_a_time_past_the_end_is_refused(film, cli, tmp_path):
    result = cli("compare", film(), "-o", tmp_path / "a.html", "--time", 9)
    assert (result.status, "ends before 9 s" in result.err) == (2, True)


@pytest.mark.parametrize(("options", "size"), [(("--truth",), (516, 428)), ((), (776, 214))])
def test_a_video_shows_every_frame_side_by_side_with_the_sound(
    film, cli, read, add_audio, tmp_path, options, size
):
    source = film(setup=lambda output, _: add_audio(output))
    assert (
        cli("compare", source, "-m", "bicubic", "-m", "nearest", "-o", tmp_path / "a.mp4", *options).status
        == 0
    )
    before, after = read(source), read(tmp_path / "a.mp4")
    assert (after.size, after.format, after.times, after.packets) == (
        size,
        "yuv420p",
        before.times,
        before.packets,
    )
    for number, frame in enumerate(after.frames):
        assert frame.to_ndarray(format="rgb24")[100, [100, 400]] == pytest.approx(
            np.full((2, 3), grey(number)), abs=3
        )
