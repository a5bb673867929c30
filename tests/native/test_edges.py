"""A network copies the states that repeat past a picture's edge. That must not change a byte."""

import numpy as np
import pytest

from picosr.models.net.network import Network
from picosr.models.net.upscaler import NetUpscaler


@pytest.mark.parametrize("seed", range(12))
def test_a_picture_equals_the_middle_of_one_with_its_edges_repeated(isa, seed):
    rng = np.random.default_rng(seed)

    def values(most, *shape):
        return rng.integers(-most, most + 1, shape, np.int8)

    layers, level = 1 + seed * seed // 3, np.full(16, 32, np.uint8)
    shifts = values(1, layers, 8, 2) * (rng.random((layers, 1, 2)) < 0.8)
    shifts[:, 8 - seed % 3 :] = 0
    shifts[:, 0] = np.abs(shifts).max(axis=1) * rng.choice([-1, 1])  # One channel reaches as far as any can.
    parts = (
        values(3, 8, 1, 3, 3),
        shifts,
        values(12 if layers < 10 else 5, layers, 8, 8, 16),
        values(16, 4, 8),
        values(0, 4, 1, 5, 5),
    )
    exits = rng.integers(0, 40, layers * (seed % 2), np.uint8)
    model = NetUpscaler(name="net", scale=2, network=Network(*parts, level, level, exits))
    for height, width in (1, 1), (3, 64), (19, 50):
        image, rim = rng.integers(70, 180, (height, width, 1), np.uint8), 2 * model.border + layers
        padded = np.pad(image, [(rim, rim), (rim, rim), (0, 0)], "edge")
        model.run(padded, rim, rim + height, wide := np.empty((2 * height, 2 * padded.shape[1], 1), np.uint8))
        for start in {0, 1 % height, height - 1}:
            model.run(image, start, height, out := np.empty((2 * (height - start), 2 * width, 1), np.uint8))
            np.testing.assert_array_equal(out, wide[2 * start :, 2 * rim : -2 * rim])
