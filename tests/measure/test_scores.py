import math

import numpy as np
import pytest
from skimage.color import rgb2ycbcr
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

import picosr


def noisy_pair(shape, level, texture, noise):
    rng = np.random.default_rng(0)
    reference = level + texture * rng.standard_normal(shape)
    pair = reference, reference + noise * rng.standard_normal(shape)
    return [image.round().clip(0, 255).astype(np.uint8) for image in pair]


@pytest.mark.parametrize(("level", "texture", "noise"), [(128, 60, 20), (250, 1, 1), (3, 2, 1), (128, 5, 90)])
@pytest.mark.parametrize(("height", "width", "shave"), [(11, 11, 0), (40, 53, 4), (300, 30, 2)])
def test_scores_agree_with_scikit_image(level, texture, noise, height, width, shave):
    pair = noisy_pair((height, width, 3), level, texture, noise)
    lumas = [rgb2ycbcr(image)[shave : height - shave, shave : width - shave, 0] for image in pair]
    psnr = peak_signal_noise_ratio(*lumas, data_range=255)
    ssim = structural_similarity(*lumas, data_range=255, gaussian_weights=True, use_sample_covariance=False)
    assert picosr.psnr(*pair, shave) == pytest.approx(psnr, abs=1e-4)
    assert picosr.ssim(*pair, shave) == pytest.approx(ssim, abs=1e-4)


def test_grey_counts_as_three_equal_channels():
    grey, other = noisy_pair((20, 20), 128, 40, 10)
    for score in picosr.psnr, picosr.ssim:
        assert score(grey, other) == score(np.dstack([grey] * 3), np.dstack([other] * 3))
        assert score(grey, other) == score(grey[..., None], np.dstack([other] * 3))


def test_equal_images_score_perfectly():
    image, _ = noisy_pair((20, 20, 3), 128, 40, 0)
    assert (picosr.psnr(image, image), picosr.ssim(image, image)) == (math.inf, 1)


@pytest.mark.parametrize(
    ("image", "shave", "message"),
    [
        (np.zeros((20, 21), np.uint8), 0, "differ in size"),
        (np.zeros((20, 20), np.float32), 0, "uint8"),
        (np.zeros((20, 20, 4), np.uint8), 0, "H x W x 3"),
        (np.zeros((20, 20), np.uint8), 5, "too small for SSIM"),
        (np.zeros((20, 20), np.uint8), 10, "too small to score"),
        (np.zeros((20, 20), np.uint8), -1, "at least 0"),
    ],
)
def test_wrong_calls_name_the_cause(image, shave, message):
    with pytest.raises(picosr.PicosrError, match=message):
        picosr.ssim(np.zeros((20, 20), np.uint8), image, shave)
