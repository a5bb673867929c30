"""`picosr.upscale_file`, and the options that it shares with the command."""

import inspect
import os
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import picosr

PIXELS = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)


@pytest.fixture(autouse=True)
def _picture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PIXELS).save("a.png")


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


def test_a_still_and_a_video_take_the_same_call():
    outcome = picosr.upscale_file("a.png", "b.png", scale=3, model="fast")
    assert (outcome.size, outcome.model, outcome.notes) == ((90, 60), "fast", ())
    np.testing.assert_array_equal(pixels("b.png"), picosr.upscale(PIXELS, 3, "fast"))
    Path("a.y4m").write_bytes(b"YUV4MPEG2 W4 H2 F25:1 Ip A1:1 Cmono\nFRAME\n" + bytes(range(8)))
    assert picosr.upscale_file("a.y4m", "b.y4m", scale=3, model="fast").model == "fast"
    assert Path("b.y4m").read_bytes().startswith(b"YUV4MPEG2 W12 H6 ")


def test_fit_gives_wide_and_tall_pictures_the_largest_size_within_the_box(cli):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(PIXELS).save("b.jpg", exif=exif)
    for _ in range(2):
        assert cli("upscale", ".", "--fit", "90x75").status == 0
    assert {path.name: pixels(path).shape[:2] for path in Path().glob("*fit*")} == {
        "a_fit90x75.png": (60, 90),
        "b_fit90x75.jpg": (75, 50),
    }
    assert cli("upscale", "a.png", "--fit", "90x75", "-s", "2").status == 2


@pytest.mark.parametrize("size", [(120, 80), (45, 30), (47, 61), (150, 100), (13, 9), (240, 20)])
@pytest.mark.parametrize("alpha", [False, True])
def test_wrap_gives_the_middle_of_an_enlarged_tiling(size, alpha):
    tile = np.dstack([PIXELS, np.where(PIXELS[..., 0] > 200, 255, 0).astype(np.uint8)]) if alpha else PIXELS
    Image.fromarray(tile).save("tile.png")
    picosr.upscale_file("tile.png", "b.png", size=size, source_kind="pristine", wrap=True)
    width, height = size
    tiling = picosr.upscale(np.tile(tile, (7, 7, 1)), size=(7 * width, 7 * height), source="pristine")
    np.testing.assert_array_equal(pixels("b.png"), tiling[3 * height : 4 * height, 3 * width : 4 * width])


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
@pytest.mark.parametrize(
    ("mode", "expected"), [(0o600, 0o600), (0o640, 0o640), (0o444, 0o644), (0o777, 0o644)]
)
def test_a_result_is_as_private_as_its_source(mode, expected):
    Path("a.png").chmod(mode)
    before = os.umask(0o022)
    try:
        picosr.upscale_file("a.png", "b.png")
    finally:
        os.umask(before)
    assert Path("b.png").stat().st_mode & 0o777 == expected


def test_files_are_told_apart_where_all_have_the_number_0(cli, monkeypatch):
    stat = Path.stat

    def unnumbered(path, **options):
        mode, _, *rest = stat(path, **options)
        return os.stat_result((mode, 0, *rest))

    Path("b.png").write_bytes(b"old")
    monkeypatch.setattr(Path, "stat", unnumbered)
    assert cli("upscale", "a.png", "-o", "b.png", "--overwrite").status == 0
    assert "is an input" in cli("upscale", "a.png", "-o", "./a.png", "--overwrite").err


def test_a_file_in_the_place_of_a_folder_is_named():
    with pytest.raises(picosr.InputError, match=r"a\.png is not a folder"):
        picosr.upscale_file("a.png", "a.png/below/b.png")


def test_the_version_is_printed(cli):
    result = cli("--version")
    assert (result.status, result.out) == (0, f"picosr {version('picosr')}\n")


def test_the_functions_for_files_show_every_released_keyword():
    shared = {"model", "threads", "source_kind", "strength", "wrap", "strip", "quality", "codec", "crf"}
    shared |= {"preset", "overwrite", "max_pixels", "progress", "source", "target"}
    enlarging, restoring = (
        inspect.signature(f).parameters for f in (picosr.upscale_file, picosr.restore_file)
    )
    assert shared <= restoring.keys() == enlarging.keys() - {"scale", "size", "fit"}
    assert (enlarging["size"].default, restoring["strength"].default) == (None, 1)
    with pytest.raises(TypeError, match="strenght"):
        picosr.upscale_file("a.png", "b.png", strenght=1)
    with pytest.raises(picosr.UsageError, match="restoring keeps a picture's size"):
        picosr.restore_file("a.png", "b.png", size=(9, 9))
