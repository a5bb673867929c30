from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import picosr
from picosr.data.patches import Patches
from picosr.data.shrinking import Shrinking
from picosr.train.checkpoint import Run
from picosr.train.dataset import load_dataset
from picosr.train.recipes import find_recipe

NOISE = np.random.default_rng(0).integers(100, 256, (130, 170, 3), np.uint8)


def test_patches_are_windows_in_all_eight_orientations():
    y, x = np.indices((50, 70))
    drawn = Patches([([np.dstack([y, x, x]).astype(np.uint8)], 1)], 20).draw(
        200, np.random.default_rng(0), colour=True
    )
    steps = set()
    for patch in drawn.astype(int):
        down, across = (np.unique(np.diff(patch[:2], axis=axis).reshape(2, -1), axis=1) for axis in (1, 2))
        assert np.abs(down).sum() == np.abs(across).sum() == 1
        steps.add((*down.flat, *across.flat))
    assert len(steps) == 8


def test_texture_draws_patches_and_groups_keep_their_shares():
    flat, rng = np.zeros_like(NOISE), np.random.default_rng(0)
    assert Patches([([flat, NOISE], 1)], 32).draw(500, rng, colour=False).any((1, 2, 3)).mean() > 0.98
    shared = Patches([([flat], 0.8), ([NOISE], 0.2)], 32).draw(500, rng, colour=False)
    assert shared.any((1, 2, 3)).mean() == pytest.approx(0.2, abs=0.05)


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_a_batch_is_shrunk_as_the_test_sets_are(scale):
    problem = Shrinking()
    patches = Patches([([NOISE], 1)], problem.truth_size(20, scale))
    inputs, targets = problem.batch(patches, 1, scale, 3, np.random.default_rng(0))
    assert targets.shape == (1, 1, 14 * scale, 14 * scale)
    expected = picosr.shrink(targets[0, 0].astype(np.uint8), scale)[2:-2, 2:-2]
    assert np.abs(inputs[0, 0, 5:-5, 5:-5] - expected).max() <= 1


def test_gamma_moves_a_patch_and_its_input_together_and_within_its_bounds():
    problem = Shrinking(gamma=1.5)
    patches = Patches([([np.full_like(NOISE, 100)], 1)], problem.truth_size(8, 2))
    inputs, targets = problem.batch(patches, 2000, 2, 1, np.random.default_rng(0))
    powers = np.log(targets / 255) / np.log(100 / 255)
    assert (powers.min(), powers.max()) == pytest.approx((1 / 1.5, 1.5), abs=0.02)
    assert np.abs(inputs - targets[..., :1, :1]).max() <= 0.501


def test_sharpened_copies_overshoot_at_an_edge(tmp_path):
    Image.fromarray(np.repeat(np.uint8([80, 160]), 20)[None].repeat(40, 0)).save(tmp_path / "edge.png")
    run = Run("fast", "direct", 2, [str(tmp_path)], 0, None, 1, 1, 0)

    def brightest(sharpened):
        recipe = replace(find_recipe("fast", "direct"), zooms=(1.0,), synthetic=0, sharpened=sharpened)
        return (
            load_dataset(run, recipe, 40, print).patches.draw(1, np.random.default_rng(0), colour=False).max()
        )

    assert brightest(0) == 160 < brightest(1)
