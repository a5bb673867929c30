import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def edge(tmp_path):
    pixels = np.zeros((40, 300), np.uint8)
    pixels[:, 20:] = 200
    Image.fromarray(pixels).save(path := tmp_path / "edge.png")
    return path


def test_each_layer_of_each_model_gets_a_row_that_shows_the_edge(cli, edge, tmp_path):
    out = tmp_path / "maps.png"
    models = ("-m", "adder-small", "-m", "conv-small")
    assert cli("features", edge, *models, "--crop", "0,0,40,40", "--channels", 1, "-o", out).status == 0
    sheet = np.asarray(Image.open(out).convert("L")).astype(int)
    tops, lefts = range(196, len(sheet) - 128, 134), range(96, sheet.shape[1] - 128, 286)
    assert (len(tops), len(lefts)) == (8, 2)
    for top in tops:
        for left in lefts:
            line = sheet[top + 64, left : left + 128]
            assert np.ptp(line[52:76]) > 100 > 10 * np.ptp(line[:16])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-m", "bicubic", "-o", "maps.png"], "no feature maps"),
        (["-m", "adder-edsr", "-o", "maps.png"], "picosr train adder-edsr"),
        (["-m", "adder-small", "-o", "maps.jpg"], ".png"),
        (["-m", "adder-small", "-o", "maps.png", "--crop", "0,0,300,40"], "limit"),
    ],
)
def test_a_wrong_call_gets_one_line(cli, edge, monkeypatch, options, cause):
    monkeypatch.chdir(edge.parent)
    result = cli("features", edge, *options)
    assert (result.status, result.err.count("\n"), list(edge.parent.iterdir())) == (2, 1, [edge])
    assert cause in result.err
