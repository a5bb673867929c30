import re

import numpy as np
import pytest
from PIL import Image

import picosr
from picosr.data.drawn.cels import cels

PIXELS = np.random.default_rng(0).integers(0, 256, (61, 80, 3), np.uint8)


@pytest.fixture
def photo(tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "photo.png")
    return tmp_path / "photo.png"


def holds(sheet, crop, zoom):
    """Whether the magnified crop is on the sheet, whole."""
    tile = crop.repeat(zoom, axis=0).repeat(zoom, axis=1)
    return any(
        np.array_equal(sheet[y : y + tile.shape[0], x : x + tile.shape[1]], tile)
        for y, x in np.argwhere((sheet == tile[0, 0]).all(axis=2))
    )


def test_the_sheet_holds_the_truth_and_each_models_crop(cli, photo, tmp_path):
    out = tmp_path / "sheet.png"
    assert (
        cli(
            "compare", photo, "-m", "bicubic", "-m", "lanczos", "--truth", "--crop", "9,5,32,16", "-o", out
        ).status
        == 0
    )
    answers = [
        picosr.upscale(picosr.shrink(PIXELS, 2), 2, name) for name in ("bicubic", "lanczos", "bilinear")
    ]
    sheet = np.asarray(Image.open(out))
    assert [holds(sheet, image[5:21, 9:41], 8) for image in (PIXELS, *answers)] == [True, True, True, False]


def test_without_truth_the_crop_is_that_of_the_whole_enlargement(cli, photo, tmp_path):
    out = tmp_path / "sheet.png"
    assert cli("compare", photo, "-m", "lanczos", "-s4", "--crop", "31,25,8,8", "-o", out).status == 0
    assert holds(np.asarray(Image.open(out)), picosr.upscale(PIXELS, 4, "lanczos")[100:132, 124:156], 8)


@pytest.mark.parametrize("name", ["out.png", "out.html"])
@pytest.mark.parametrize("shape", [(1, 1), (3, 500, 3), (500, 2)])
def test_any_shape_can_be_shown_but_not_scored(cli, tmp_path, shape, name):
    Image.fromarray(np.zeros(shape, np.uint8)).save(tmp_path / "odd.png")
    call = "compare", tmp_path / "odd.png", "-m", "bicubic", "-o", tmp_path / name
    refused = cli(*call, "--truth")
    assert refused.status == 1
    assert all(text in refused.err for text in ("odd.png", "too small", "--no-truth"))
    assert cli(*call).status == 0
    assert (tmp_path / name).stat().st_size > 0


@pytest.mark.parametrize(
    ("name", "options", "status", "message"),
    [
        ("out.gif", [], 2, ".html"),
        ("out.png", ["--crop", "64"], 2, "X,Y,WIDTH,HEIGHT"),
        ("out.png", ["--crop", "70,0,20,20"], 2, "outside"),
        ("out.png", ["--no-truth", "--jpeg", "50"], 2, "--no-truth"),
        ("photo.png", ["--overwrite"], 1, "is the input"),
        ("taken.html", [], 1, "--overwrite"),
    ],
)
def test_a_refusal_is_one_line_and_touches_nothing(cli, photo, tmp_path, name, options, status, message):
    (tmp_path / "taken.html").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = cli("compare", photo, "-m", "bicubic", "-o", tmp_path / name, *options)
    assert (result.status, result.err.count("\n")) == (status, 1)
    assert message in result.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("options", "scored"),
    [([], False), (["--truth"], True), (["--jpeg", "50"], True), (["--shrink", "bicubic"], True)],
)
def test_the_picture_is_shrunk_and_scored_only_when_asked(cli, photo, tmp_path, options, scored):
    assert cli("compare", photo, "-m", "bicubic", *options).status == 0
    assert bool(re.search(r"\d dB", (tmp_path / "photo_compare.html").read_text("utf-8"))) == scored


def test_a_page_shows_a_part_of_a_picture_past_its_limit(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("picosr.cli.compare._PAGE_SIDE", 64)
    Image.new("L", (1300, 1300)).save(tmp_path / "large.png")
    call = "compare", tmp_path / "large.png", "-m", "bicubic", "-s4"
    whole, part = cli(*call, "--crop", "0,0,1300,1300"), cli(*call)
    assert (whole.status, "25 megapixels" in whole.err) == (1, True)
    assert (part.status, "most detailed part" in part.err) == (0, True)


def test_without_a_model_it_shows_the_one_that_auto_chooses(cli, tmp_path):
    drawing = cels(1, 3)[0]
    Image.fromarray(drawing).save(tmp_path / "cel.png")
    assert cli("compare", tmp_path / "cel.png").status == 0
    assert picosr.choose_model(drawing) == "drawing"
    page = (tmp_path / "cel_compare.html").read_text("utf-8")
    assert ("drawing" in page, "balanced" in page) == (True, False)
