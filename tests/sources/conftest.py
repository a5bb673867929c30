import zlib
from dataclasses import dataclass

import numpy as np
import pytest
from PIL import Image

from picosr.models.adapting import AdaptedModel, AdaptiveModel
from picosr.models.source import SOURCES, Traits, sample_places


@dataclass(frozen=True, eq=False, kw_only=True)
class Touchy(AdaptiveModel):
    """A stand-in whose traits are a checksum of its sample, so that one wrong pixel shows everywhere."""

    border, cost, pinned, pristine = 1, None, None, None

    def estimate(self, pixels, source="auto", jpeg_quality=0):
        assert pixels.dtype == np.uint8
        assert pixels.shape[2] in (1, 3)
        sample = pixels[sample_places(len(pixels))[:, None], sample_places(pixels.shape[1])]
        checksum = zlib.crc32(sample.tobytes()).to_bytes(4)
        return Traits(*checksum, 0, list(SOURCES).index(source), jpeg_quality, 0)

    def with_amounts(self, traits, amounts):
        return traits._replace(light=round(sum(10 * (1 + amount) for amount in amounts.given.values())))

    def describe(self, traits):
        return f"checksum {bytes(traits).hex()}"

    def adapted(self, traits, strength=1.0):
        return Touched(name=self.name, scale=self.scale, base=self, traits=traits, strength=strength)

    def run(self, image, start, stop, out):
        out[...] = image[start:stop].repeat(self.scale, 0).repeat(self.scale, 1)


@dataclass(frozen=True, eq=False, kw_only=True)
class Touched(AdaptedModel):
    border, cost, corrects_chroma, denoises, after_denoising = 1, None, True, False, None

    def run(self, image, start, stop, out):
        above = image[np.maximum(np.arange(start, stop) - 1, 0)].astype(int)
        made = (above + image[start:stop]) // 2 + round((1 + sum(self.traits) % 31) * self.strength)
        out[...] = made.clip(0, 255).repeat(self.scale, 0).repeat(self.scale, 1)

    def correct_chroma(self, planes, start, stop, out):
        """Cb becomes the guide, and Cr gains two steps."""
        out[...] = planes[start:stop, :, [0, 0, 2]] + np.array([0, 0, 2], np.uint8)


@pytest.fixture(scope="session")
def touchy():
    return lambda scale=2: Touchy(name="touchy", scale=scale)


@pytest.fixture(scope="session")
def cat(request):
    return np.asarray(Image.open(request.config.rootpath / "examples/cat.png").convert("RGB"))


@pytest.fixture(scope="session")
def noisy():
    def add(pixels, sigma=12, seed=0):
        return np.rint(np.random.default_rng(seed).normal(pixels, sigma)).clip(0, 255).astype(np.uint8)

    return add


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
