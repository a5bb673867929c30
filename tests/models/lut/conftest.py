import numpy as np
import pytest

from picosr.models.lut.model import LutModel
from picosr.models.lut.stage import Stage, levels, offsets


@pytest.fixture(scope="session")
def random_model():
    """Makes a model of random tables. A stage is its patterns' letters or offsets."""

    def make(stages, scale, interval=6, seed=0, entries=(-10, 74)):
        rng = np.random.default_rng(seed)
        built = []
        for index, stage in enumerate(stages):
            last = index == len(stages) - 1
            patterns = offsets(stage) if isinstance(stage, str) else np.array(stage, np.int8)
            side = scale if last else 1
            shape = (len(patterns), levels(interval) ** 4, side, side)
            low, high = entries if last else (-128, 127)
            built.append(Stage(patterns, rng.integers(low, high, shape, np.int8, endpoint=True)))
        return LutModel(name="random", scale=scale, stages=tuple(built))

    return make
