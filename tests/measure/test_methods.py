import json

import numpy as np
import pytest
from PIL import Image

import picosr
from picosr.models.demosaic.bayer import mosaic_of

TRUTH = np.random.default_rng(0).integers(0, 256, (49, 62, 3), np.uint8)


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def repeat(image, scale):
    return image.repeat(scale, 0).repeat(scale, 1)


@pytest.mark.parametrize(("high", "low"), [("HR", "LR"), ("gt", "lq"), ("high", "low")])
def test_pairs_are_scored_as_they_are_and_at_their_scale(cli, tmp_path, high, low):
    small = TRUTH[:48:3, :60:3]
    save(tmp_path / high / "a.png", TRUTH)
    save(tmp_path / low / "a.png", small)
    [row] = json.loads(cli("eval", tmp_path, "-m", "nearest", "--json").out)
    assert (row["scale"], row["degradation"]) == (3, f"{low}/")
    assert row["psnr"] == pytest.approx(picosr.psnr(TRUTH[:48, :60], repeat(small, 3), 3))
    assert picosr.evaluate(tmp_path, "nearest") == [row]
    for options in ("-s", 2), ("--degrade", "soft"), ("--shrink", "box"):
        assert f"{low}: " in cli("eval", tmp_path, "-m", "nearest", *options).err


@pytest.mark.parametrize("name", ["a.png", "ax2.png", "mine/a_x2_SwinIR.png", "X2/mine/a_SR.png"])
def test_a_folder_and_a_function_score_as_the_model_that_they_equal(cli, tmp_path, name):
    save(tmp_path / "mine/a.png", TRUTH)
    save(tmp_path / "theirs" / name, repeat(picosr.shrink(TRUTH, 2), 2))
    save((tmp_path / "theirs" / name).with_name("a_x4.png"), TRUTH)
    (tmp_path / "f.py").write_text("def twice(image, scale): return image.repeat(scale, 0).repeat(scale, 1)")
    methods = "-m", "nearest", "-m", tmp_path / "theirs", "-m", f"{tmp_path}/f.py:twice"
    rows = json.loads(cli("eval", tmp_path / "mine", *methods, "--json").out)
    assert [(row["model"], row["psnr"]) for row in rows] == [
        (n, rows[0]["psnr"]) for n in ("nearest", "theirs", "twice")
    ]
    assert cli("compare", tmp_path / "mine/a.png", *methods, "-o", tmp_path / "page.html").status == 0
    assert (tmp_path / "page.html").read_text().count(f"{rows[0]['psnr']:.2f} dB") >= 3


def test_a_method_of_unknown_cost_is_a_line_in_the_plot(tmp_path):
    save(tmp_path / "set/a.png", TRUTH)
    picosr.evaluate(tmp_path / "set", ["bicubic", repeat], plot=tmp_path / "plot.svg")
    assert "repeat, cost unknown" in (tmp_path / "plot.svg").read_text()


def test_a_function_may_demosaic(tmp_path):
    save(tmp_path / "a.png", TRUTH)

    def oracle(mosaic, pattern):
        assert np.array_equal(mosaic, mosaic_of(TRUTH, "GBRG"))
        return picosr.demosaic(mosaic, pattern, "demosaic-bilinear")

    theirs, ours = picosr.evaluate(tmp_path, [oracle, "demosaic-bilinear"], pattern="GBRG")
    assert theirs["psnr"] == ours["psnr"]


def test_a_wrong_method_is_named(cli, tmp_path):
    save(tmp_path / "set/a.png", TRUTH)
    save(tmp_path / "shaved/a.png", TRUTH[2:-2, 2:-2])
    save(tmp_path / "other/b.png", TRUTH)
    causes = {
        tmp_path / "shaved": "is 58x45, but its ground truth is 62x48",
        tmp_path / "other": "a.png: has no partner",
        "numpy:nonesuch": "cannot load that function",
        "numpy:divide": "must return uint8 of 48 x 62",
    }
    for method, cause in causes.items():
        result = cli("eval", tmp_path / "set", "-m", method)
        assert (result.status > 0, result.err.count("\n"), cause in result.err) == (True, 1, True), result.err
