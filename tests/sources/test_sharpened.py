from dataclasses import replace

import numpy as np
import pytest

from picosr import find_source, load_model, psnr, restore, shrink, upscale
from picosr.data.sources.optics import sharpened
from picosr.measure.yardstick import lanczos4
from picosr.media import read_pixels
from picosr.models.model import LUMA
from picosr.models.source import Traits


@pytest.fixture(scope="module")
def truth(cat):
    return cat[40:200, 100:260]


@pytest.fixture(scope="module")
def given(truth):
    return sharpened(shrink(truth, 2), 1, 80)


def knowing(name, scale):
    """The model, with an estimator that finds `given`'s true traits in any picture."""
    model = load_model(name, scale)
    kinds = np.zeros_like(model.estimator.kinds)
    kinds[..., -1] = Traits(sharpening=160)
    return replace(model, estimator=model.estimator._replace(kinds=kinds))


def contrast(picture):
    """The mean step from one input pixel to the next, as a result at x2 shows it."""
    return np.hypot(*np.gradient(shrink(picture, 2) @ LUMA)).mean()


@pytest.mark.parametrize("name", ["fast", "balanced", "photo"])
def test_sharpening_is_kept_unless_the_source_is_called_sharp(truth, given, name):
    model = knowing(name, 2)
    doubled, kept, undone = (upscale(given, 2, model, source=kind) for kind in ("pristine", "auto", "sharp"))
    plain = contrast(lanczos4(given, 2))
    assert contrast(undone) < 0.9 * plain < contrast(kept) < 1.03 * plain < contrast(doubled)
    assert psnr(truth, undone) > psnr(truth, kept) + 0.5
    assert "sharpening" not in find_source(given, 2, model).summary
    assert "sharpening" in find_source(given, 2, model, source="sharp").summary


def test_restoring_keeps_it_too(given):
    model = knowing("photo", 1)
    assert psnr(given, restore(given, model)) > 45 > psnr(given, restore(given, model, source="sharp"))


def test_a_real_sharpened_photo_keeps_its_contrast_and_its_blacks(data):
    tiger = read_pixels(data / "test/Real/tiger.webp")
    ours, plain = upscale(tiger), lanczos4(tiger, 2)
    assert contrast(ours) == pytest.approx(contrast(plain), rel=0.06)
    assert np.quantile(ours @ LUMA, 0.02) == pytest.approx(np.quantile(plain @ LUMA, 0.02), abs=3)
