from dataclasses import dataclass

import numpy as np
import pytest

from picosr import Model
from picosr.pipeline.resample import resample


@dataclass(frozen=True, eq=False, kw_only=True)
class Sharpener(Model):
    """A stand-in for a trained model: it is not linear, mixes the colours and makes white 254."""

    @property
    def border(self):
        return 5

    def cost(self):
        raise NotImplementedError

    def run(self, image, start, stop, out):
        padded = np.pad(image, ((5, 5), (5, 5), (0, 0)), "edge")[start : stop + 10].astype(np.float32)
        height, width = padded.shape[:2]
        around = sum(np.roll(padded, shift, axis) for shift in (-3, -1, 1, 3) for axis in (0, 1)) / 8
        sharp = padded + np.clip((padded - around).mean(axis=2, keepdims=True) / 4, -12, 12)
        enlarged = resample(sharp, (width * self.scale, height * self.scale), "bicubic", 1)
        cut = slice(5 * self.scale, -5 * self.scale)
        out[...] = np.rint(enlarged[cut, cut]).clip(1, 254)


@pytest.fixture(scope="session")
def sharpener():
    return Sharpener(name="sharpener", scale=2)


@pytest.fixture(scope="session")
def noise():
    def make(*shape, dtype=np.uint8):
        values = np.random.default_rng(sum(shape)).random(shape)
        return (values if np.dtype(dtype).kind == "f" else values * (np.iinfo(dtype).max + 1)).astype(dtype)

    return make
