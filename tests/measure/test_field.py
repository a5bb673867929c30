import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import picosr
from picosr.data.sources.field import CLIPS, ROWS
from picosr.measure.yardstick import lanczos4
from picosr.media import read_pixels

PHOTO = read_pixels(Path(__file__).parents[2] / "examples/cat.png")[60:156, 100:228]


def opencv(image, scale):
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_LANCZOS4)


@pytest.fixture
def folder(tmp_path):
    Image.fromarray(PHOTO).save(tmp_path / "wide.png")
    Image.fromarray(PHOTO[..., 1].T).save(tmp_path / "tall and grey.png")
    return tmp_path


@pytest.mark.parametrize("shape", [(37, 50), (41, 33, 3)])
@pytest.mark.parametrize("scale", [2, 3, 4])
def test_the_yardstick_is_opencv_s(shape, scale):
    image = np.random.default_rng(scale).integers(0, 256, shape, np.uint8)
    assert np.array_equal(lanczos4(image, scale), opencv(image, scale))


def test_lanczos_gains_nothing_and_repeating_pixels_loses(folder):
    rows = picosr.evaluate_field(folder, [opencv, "nearest"])
    assert [row["degradation"] for row in rows] == [*ROWS, *ROWS]
    for same, worse in zip(rows, rows[len(ROWS) :], strict=False):
        clip = same["degradation"] in CLIPS
        assert (same["images"], same["flicker"]) == ((1, pytest.approx(1, abs=1e-3)) if clip else (2, None))
        assert (same["luma_gain"], same["colour_gain"]) == pytest.approx((0, 0), abs=0.005)
        assert worse["worst_luma_gain"] <= worse["luma_gain"]
    assert rows[len(ROWS)]["luma_gain"] < -1
    assert rows[len(ROWS) + ROWS.index("h264-18")]["flicker"] > 1


def test_a_row_is_what_the_command_makes_of_the_user_s_file(cli, folder, tmp_path_factory):
    file = tmp_path_factory.mktemp("user") / "small.jpg"
    Image.fromarray(picosr.shrink(PHOTO, 2)).save(file, quality=50)
    assert cli("upscale", file, "-o", file.with_name("large.png")).status == 0
    answers = read_pixels(file.with_name("large.png")), opencv(read_pixels(file), 2)
    ours, theirs = (picosr.psnr(PHOTO, answer, 2) for answer in answers)
    rows = json.loads(cli("eval", folder, "--field", "--degrade", "jpeg-50", "--per-image", "--json").out)
    assert [row["image"] for row in rows] == ["tall and grey.png", "wide.png", None]
    assert rows[1]["luma_gain"] == pytest.approx(ours - theirs, abs=0.002)
    assert (rows[0]["colour_gain"], rows[2]["colour_gain"]) == (None, rows[1]["colour_gain"])


@pytest.mark.parametrize("scale", [3, 4])
def test_a_clip_s_row_prints_flicker_at_any_scale(cli, folder, scale):
    result = cli("eval", folder, "--degrade", "h264-28", "-m", "bicubic", "-s", scale)
    assert (result.status, "flicker" in result.out, "h264-28" in result.out) == (0, True, True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--jpeg", 50], "takes no"),
        (["--task", "demosaic"], "for upscaling"),
        (["--degrade", "fog"], "unknown"),
        (["-m", "."], "folder of outputs"),
    ],
)
def test_a_wrong_call_gets_one_line(cli, folder, options, cause):
    result = cli("eval", folder, "--field", *options)
    assert (result.status, result.err.count("\n"), cause in result.err) == (2, 1, True)
