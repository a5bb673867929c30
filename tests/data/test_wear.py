import sys
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from PIL import Image

from picosr.data.degrade import shrink
from picosr.data.drawn.__main__ import main
from picosr.data.drawn.cels import cels
from picosr.data.sources.optics import filtered
from picosr.data.sources.sheets import Group, Sheets
from picosr.data.sources.wear import wear


@pytest.fixture(scope="module")
def cat(request):
    return np.asarray(Image.open(request.config.rootpath / "examples/cat.png").convert("RGB"))[
        60:252, 100:292
    ]


@pytest.mark.parametrize("scale", [1, 2, 3, 4])
def test_wear_is_seeded_and_moves_nothing(cat, scale):
    for seed in range(12):
        worn, again = (wear(cat, scale, np.random.default_rng([scale, seed])) for _ in range(2))
        assert np.array_equal(worn.small, again.small)
        small, clean = (filtered(p, sigmas=(2, 2))[..., 1] for p in (worn.small, shrink(worn.truth, scale)))
        moves = [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)]
        errors = [np.square(np.roll(small, move, (0, 1)) - clean)[4:-4, 4:-4].mean() for move in moves]
        assert np.argmin(errors) == 0


def test_the_traits_run_from_clean_to_ruined_and_follow_the_damage(cat):
    worn = [wear(cat, 2, np.random.default_rng(seed), video=False) for seed in range(60)]
    damage = np.array([one.traits.blur + sum(one.traits[4:]) for one in worn])
    errors = np.array([np.abs(one.small - shrink(cat, 2).astype(int)).mean() for one in worn])
    assert (damage.min(), damage.max() > 300) == (0, True)
    assert np.corrcoef(damage, errors)[0, 1] > 0.7


def test_a_sheets_patches_lie_over_their_truth():
    sheets = Sheets([Group("cels", cels(2, 0), 1)], 0, video=False)
    drawn = (sheets.draw(5, 3, np.random.default_rng(seed), 0) for seed in range(200))
    sheet = next(one for one in drawn if not any(one.traits))
    for small, truth in zip(sheet.small, sheet.truth, strict=True):
        assert np.abs(small - shrink(truth, 3).astype(int))[2:-2, 2:-2].mean() < 0.5


def test_drawings_are_rendered_from_svg_files_and_fonts(tmp_path, monkeypatch):
    (svgs := tmp_path / "svgs").mkdir()
    circles = '<circle cx="5" cy="5" r="4" fill="#c01040"/>' * 50
    (svgs / "good.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 10 10">{circles}</svg>'
    )
    (svgs / "broken.svg").write_text(circles)
    (fonts := tmp_path / "fonts").mkdir()
    (fonts / "a.ttf").write_bytes(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf").read_bytes())
    monkeypatch.setattr(sys, "argv", ["drawn", *map(str, (svgs, fonts, tmp_path)), "--share", "0.002"])
    main()
    for name, count in ("clipart", 4), ("cels", 2), ("pages", 2):
        pictures = np.array([Image.open(path) for path in (tmp_path / name).iterdir()])
        assert pictures.shape == (count, 320, 320, 3)
        assert pictures.std(axis=(1, 2)).max() > 10
