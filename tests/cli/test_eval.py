import csv
import io
import json
import shutil

import numpy as np
import pytest
from PIL import Image

import picosr
from picosr import errors


def save(path, pixels=None, shape=(30, 41, 3)):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8) if pixels is None else pixels
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return pixels


def rows_of(cli, *args):
    result = cli("eval", *args, "--json")
    assert result.status == 0, result.err
    return json.loads(result.out)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("Set5", [33.67, 30.40, 28.43]), ("Set14", [30.32, 27.63, 26.09]), ("BSD100", [29.56, 27.21, 25.96])],
)
def test_bicubic_gives_the_known_scores(cli, data, name, expected):
    rows = rows_of(cli, data / "test" / name, "-m", "bicubic", "-s2", "-s3", "-s4")
    assert [(row["dataset"], row["scale"]) for row in rows] == [(name, 2), (name, 3), (name, 4)]
    assert [row["psnr"] for row in rows] == pytest.approx(expected, abs=0.02)


def test_the_authors_tables_give_the_authors_scores(cli, data, tmp_path):
    model = tmp_path / "authors.safetensors"
    cli("import", data / "mulut-release/tables", "-o", model)
    [row] = rows_of(cli, data / "test/Set5", "-m", model)
    assert (row["model"], row["scale"]) == ("authors", 4)
    assert row["psnr"] == pytest.approx(30.61, abs=0.005)
    assert row["ssim"] == pytest.approx(0.8655, abs=1e-4)

    (tmp_path / "again").mkdir()
    baseline = shutil.copy(model, tmp_path / "again")
    result = cli(
        "eval", data / "test/Set5", "-m", model, "-m", baseline, "-m", "nearest", "-s2", "-s4", "--json"
    )
    shown = [(row["model"], row["scale"]) for row in json.loads(result.out)]
    assert shown == [("nearest", 2), (str(model), 4), (baseline, 4), ("nearest", 4)]
    assert "left out: model authors is for scale 4" in result.err


def test_rows_are_the_public_functions_and_their_mean(cli, tmp_path):
    images = save(tmp_path / "a.png"), save(tmp_path / "b.png", shape=(25, 25))
    *each, mean = rows_of(cli, tmp_path, "-m", "lanczos", "-s", 3, "--per-image")
    assert [row["image"] for row in (*each, mean)] == ["a.png", "b.png", None]
    for row, image in zip(each, images, strict=True):
        answer = picosr.upscale(picosr.shrink(image, 3), 3, "lanczos")
        truth = image[: len(answer), : answer.shape[1]]
        assert row["psnr"] == pytest.approx(picosr.psnr(truth, answer, shave=3))
        assert row["ssim"] == pytest.approx(picosr.ssim(truth, answer))
    assert mean["psnr"] == pytest.approx((each[0]["psnr"] + each[1]["psnr"]) / 2)


def test_a_supplied_input_is_used_unless_another_filter_is_asked_for(cli, tmp_path):
    small = save(tmp_path / "LR_bicubic/X2/ax2.png")
    save(tmp_path / "HR/a.png", small.repeat(2, axis=0).repeat(2, axis=1))
    table = cli("eval", tmp_path, "-m", "nearest").out
    assert " inf " in table
    [perfect] = rows_of(cli, tmp_path, "-m", "nearest")
    assert (perfect["psnr"], perfect["ssim"]) == (None, 1)
    assert rows_of(cli, tmp_path, "-m", "nearest", "--shrink", "lanczos")[0]["psnr"] < 40


def test_published_figures_appear_only_under_the_standard_protocol(cli, tmp_path):
    folder = tmp_path / "Set5"
    ramp = np.add.outer(np.arange(32), np.arange(32)).astype(np.uint8)
    for number in range(5):
        save(folder / f"{number}.png", ramp * number + 1 + ramp % 3)
    ours, *others = rows_of(cli, folder, "-m", "bicubic", "--published")
    assert (ours["published_psnr"], ours["published_in"]) == (33.63, "MuLUT supplement, Table 3")
    assert {"NE+LLE", "A+", "RCAN", "VDSR"} <= {row["model"] for row in others}
    assert all(row["psnr"] is None and row["published_psnr"] for row in others)
    assert "published" in cli("eval", folder, "-m", "bicubic").out

    [rough] = rows_of(cli, folder, "-m", "bicubic", "--published", "--jpeg", 10)
    assert (rough["published_psnr"], rough["degradation"]) == (None, "bicubic, JPEG 10")
    assert rough["psnr"] < ours["psnr"]


def test_a_name_like_a_formula_stays_text_in_csv(cli, tmp_path):
    save(tmp_path / "@set" / '=SUM(1,2);"x".png')
    result = cli("eval", tmp_path / "@set", "-m", "bicubic", "--csv", "--per-image")
    image, mean = csv.DictReader(io.StringIO(result.out))
    assert (image["image"], mean["dataset"]) == ('\'=SUM(1,2);"x".png', "'@set")
    assert float(image["psnr"]) == float(mean["psnr"]) > 0


def test_each_bad_file_is_named_and_only_its_set_goes_without_a_mean(cli, tmp_path):
    for name in "good/a.png", "mixed/a.png", "pair/HR/a.png":
        save(tmp_path / name)
    save(tmp_path / "mixed/tiny.png", shape=(9, 40))
    (tmp_path / "mixed/text.png").write_text("not a picture")
    save(tmp_path / "pair/LR_bicubic/X2/ax2.png", shape=(15, 21, 3))
    (tmp_path / "empty").mkdir()
    folders = [tmp_path / name for name in ("empty", "absent", "mixed", "pair", "good")]
    result = cli("eval", *folders, "-m", "bicubic", "--json")
    assert result.status == 1
    assert [row["dataset"] for row in json.loads(result.out)] == ["good"]
    causes = (
        "empty: no images",
        "absent: no such",
        "text.png:",
        "tiny.png: 40x9 is too small",
        "ax2.png: wrong size",
    )
    for line, cause in zip(result.err.splitlines(), causes, strict=True):
        assert cause in line


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-m", "nonesuch"], "unknown model"),
        (["-s", "7"], "no scale 7"),
        (["--shrink", "sinc"], "unknown filter"),
        (["--json", "--csv"], "choose one"),
        (["--plot", "plot.txt"], ".png, .svg or .pdf"),
    ],
)
def test_a_wrong_call_gets_one_line(cli, tmp_path, options, message):
    result = cli("eval", tmp_path, "-m", "bicubic", *options)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err


def test_a_plot_is_written_and_never_replaced_unasked(cli, tmp_path):
    save(tmp_path / "set/a.png")
    call = "eval", tmp_path / "set", "-m", "bicubic", "-m", "nearest", "--plot", tmp_path / "plot.png"
    (tmp_path / "plot.png").write_text("mine")
    assert (cli(*call).status, (tmp_path / "plot.png").read_text()) == (1, "mine")
    assert cli(*call, "--overwrite").status == 0
    assert Image.open(tmp_path / "plot.png").size == (1080, 720)


def test_a_plot_without_its_extra_names_the_install_command(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda _: None)
    result = cli("eval", tmp_path, "--plot", tmp_path / "plot.png")
    assert result.status == 2
    assert "pip install" in result.err
    assert "[plot]" in result.err


def test_a_functions_file_may_end_in_capitals_and_a_syntax_error_is_one_line(cli, tmp_path):
    (tmp_path / "OWN.PY").write_text("def enlarge(image, scale:\n")
    result = cli("eval", tmp_path, "-m", f"{tmp_path / 'OWN.PY'}:enlarge")
    assert (result.status, "cannot load that function (SyntaxError" in result.err) == (2, True)
