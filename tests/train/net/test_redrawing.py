import numpy as np
import pytest
import torch
from PIL import Image

import picosr
from picosr.data.drawn.cels import cels
from picosr.data.sources.sheets import Group, Sheet, Sheets
from picosr.models.source import Traits
from picosr.train import train
from picosr.train.net.redrawing.guide import crispened
from picosr.train.net.upscaler import RIM
from picosr.train.recipes import find_recipe


@pytest.fixture(scope="module")
def drawings():
    return cels(3, 5)


class OneScale:
    """Gives the same worn patches each time, and remembers them."""

    def __init__(self, drawings):
        self.sheets = Sheets([Group("cels", drawings, 1)], 0, video=False)

    def draw(self, count, scale, rng, *shares):
        self.last = self.sheets.draw(count, scale, np.random.default_rng(3), 0)
        return Sheet(*self.last[:2], Traits(blur=60, jpeg=90))


@pytest.mark.parametrize("seed", [3, 1, 0, 4])  # These draw the scales 1 to 4.
def test_the_form_gives_the_engines_pixels(drawings, seed):
    form, bank = find_recipe("drawing-fast").build(2), OneScale(drawings)
    form.start_from(picosr.load_model("drawing-fast", 2))
    *inputs, _ = form.batch(bank, 6, np.random.default_rng(seed))
    made, scale = form(*map(torch.from_numpy, inputs)).detach().numpy()[0], int(inputs[-1])
    assert scale == [3, 1, 0, 4].index(seed) + 1
    model = form.freeze("mine", {}).at_scale(scale).adapted(Traits(*map(int, inputs[-2][0])))
    lost = 6  # So many pixels of a patch depend on what lies past its edge.
    for patch, pixels in zip(bank.last.small, made, strict=True):
        wanted = np.empty((40 * scale, 40 * scale, 3), np.uint8)
        model.run(patch, 0, 40, wanted)
        inner, scored = (np.s_[rim * scale : -rim * scale] for rim in (4 + RIM + lost, lost))
        errors = np.abs(pixels.transpose(1, 2, 0)[scored, scored] - wanted[inner, inner])
        assert errors.mean() < 0.3  # Rounding to bytes alone gives 0.25.
        assert errors.max() < 2  # The engine also rounds the gated slope, which a strong edge magnifies.


def test_a_crisper_truth_has_steeper_edges_and_no_halo():
    edge = np.interp(np.arange(40), [17, 22], [50, 200]).round().astype(np.uint8)
    truth = np.broadcast_to(edge[:, None], (2, 12, 40, 3))
    row = (truth[..., 0] + crispened(truth, 2, 0.6))[1, 6]
    assert (row.min(), row.max()) == pytest.approx((50, 200))
    assert row[21] - row[18] > 1.05 * (int(edge[21]) - int(edge[18]))


@pytest.mark.parametrize(
    ("route", "changed"), [("adaptive", {"luma", "chroma"}), ("estimator", {"estimator"})]
)
def test_a_run_changes_only_its_part_of_the_shipped_model(tmp_path, drawings, route, changed):
    for number, picture in enumerate(drawings):
        Image.fromarray(picture).save(tmp_path / f"{number}.png")
    options = {"route": route, "data": tmp_path, "steps": 3, "batch": 9, "rate": 0.05, "threads": 1}
    made = train("drawing-fast", tmp_path / "mine.safetensors", **options).tensors()
    shipped = picosr.load_model("drawing-fast", 2).tensors()
    assert {key.split(".")[0] for key in shipped if not np.array_equal(made[key], shipped[key])} == changed


def test_pairs_are_refused_with_the_cure(cli, tmp_path):
    result = cli("train", "photo", "--degrade", "noise", "--steps", 1, "-o", tmp_path / "mine.safetensors")
    assert result.status
    assert "train a tier" in result.err
