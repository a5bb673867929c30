import json

import numpy as np
import pytest
from PIL import Image

from picosr.errors import InputError
from picosr.report.figures import recorded_figures


@pytest.fixture
def set5(tmp_path):
    """Noise under a standard name, so every model falls far short of its paper."""
    (tmp_path / "Set5").mkdir()
    for seed in range(5):
        pixels = np.random.default_rng(seed).integers(0, 256, (24, 24, 3), np.uint8)
        Image.fromarray(pixels).save(tmp_path / f"Set5/{seed}.png")
    return tmp_path / "Set5"


def record(model, psnr, **extra):
    return {"model": model, "scale": 4, "dataset": "Set5", "psnr": psnr, "ssim": 0.85, **extra}


def test_the_page_sets_ours_beside_the_published(cli, set5, tmp_path):
    page, recorded = tmp_path / "results.md", tmp_path / "recorded.json"
    records = [
        record("sr-lut-deep", 29.60, route="a|b", seed=1),
        record("sr-lut-deep", 29.75, route="c", seed=1),
        record("sr-lut-imdn", 29.90, spread=0.02),
        record("bicubic", 99.99),
    ]
    recorded.write_text(json.dumps(records))
    assert cli("results", set5, "--recorded", recorded, "-o", page).status == 0
    text = page.read_text("utf-8")
    sections = {section.split("\n")[0].split(":")[0]: section for section in text.split("\n## ")}

    [measured] = json.loads(cli("eval", set5, "-m", "bicubic", "--json").out)
    ours = f"{measured['psnr']:.2f} / {measured['ssim']:.4f} (**{round(measured['psnr'], 2) - 33.63:.2f}**)"
    assert f"| `bicubic` | measured | {ours} | not measured |" in sections["MuLUT supplement, Table 3"]
    assert "| RCAN | published | 38.30 / 0.9617 |" in sections["MuLUT supplement, Table 3"]
    assert "29.90 ± 0.02 / 0.8500 (+0.10)" in sections["MuLUT supplement, Table 2"]
    assert sections["Every model, measured"].count("`lanczos`") == 3
    assert "99.99" not in text

    shortfalls = sections["Shortfalls"]
    assert ours in shortfalls
    assert "| recorded, route a\\|b | x4 | Set5 | 29.60 / 0.8500 (**-0.19**) | 29.79 |" in shortfalls
    assert "| recorded, route c | x4 | Set5 | 29.75 / 0.8500 (-0.04) | 29.79 |" in shortfalls
    assert "sr-lut-imdn" not in shortfalls
    assert "Not measured at all: Set14, BSD100, Urban100, Manga109." in shortfalls

    assert cli("results", set5, "-o", page).status == 1
    assert page.read_text("utf-8") == text


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("Set5/extra.png", "", "not a whole standard set"),
        ("Set5/0.png", "damaged", "0.png"),
        ("recorded.json", '[{"model": "x"}]', "recorded.json: expected a JSON list"),
    ],
)
def test_bad_input_leaves_no_page(cli, set5, tmp_path, file, content, message):
    (tmp_path / "recorded.json").write_text("[]")
    (tmp_path / file).write_text(content)
    result = cli("results", set5, "--recorded", tmp_path / "recorded.json", "-o", tmp_path / "results.md")
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert message in result.err
    assert not (tmp_path / "results.md").exists()


@pytest.mark.parametrize("score", ["NaN", "Infinity"])
def test_a_recorded_score_must_be_finite(tmp_path, score):
    path = tmp_path / "recorded.json"
    path.write_text(f'[{{"model": "a", "scale": 2, "dataset": "Set5", "psnr": {score}, "ssim": 0.9}}]')
    with pytest.raises(InputError, match="a score is"):
        recorded_figures(path, ())
