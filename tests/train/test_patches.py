import numpy as np
import pytest

import picosr
from picosr.train.degradation import Shrinking
from picosr.train.patches import Patches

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
    expected = picosr.shrink(targets[0, 0].byte().numpy(), scale)[2:-2, 2:-2]
    assert np.abs(inputs[0, 0, 5:-5, 5:-5].numpy() - expected).max() <= 1
