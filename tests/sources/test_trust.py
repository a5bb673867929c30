"""The shipped estimators find the damage that is there, and no other."""

import numpy as np
import pytest

from picosr import choose_model, find_source, load_model, psnr, restore
from picosr.data.degrade import compress
from picosr.data.patterns import PATTERNS
from picosr.data.sources.bank import seen_in, split
from picosr.data.sources.codecs import to_planes
from picosr.data.sources.levels import noise_traits
from picosr.data.sources.noise import add_noise
from picosr.models.model import LUMA


@pytest.mark.parametrize("model", [None, "fast"])
@pytest.mark.parametrize("kind", PATTERNS)
def test_clean_patterns_come_back_as_they_are(rng, kind, model):
    pictures = [PATTERNS[kind](160, rng) for _ in range(8)]
    assert sum(psnr(picture, restore(picture, model)) > 45 for picture in pictures) >= 7


@pytest.mark.parametrize("kind", PATTERNS)
def test_clean_patterns_are_not_redrawn_unless_they_are_flat_shapes(rng, kind):
    suited = ["balanced", "nearest"] + ["drawing"] * (kind in ("cells", "regions", "lines"))
    assert sum(choose_model(PATTERNS[kind](160, rng)) in suited for _ in range(8)) >= 7


@pytest.mark.parametrize("sigma", [8, 15, 25, 50])
def test_white_noise_is_measured_and_is_no_blur(cat, noisy, sigma):
    traits = find_source(noisy(cat, sigma), 1, "fast").traits
    for trait in traits.noise, traits.colour_noise:
        assert (trait / 36) ** 2 == pytest.approx(sigma * np.linalg.norm(LUMA), rel=0.06)
    assert not traits.blur


def test_grey_noise_is_not_found_in_the_colours(cat, rng):
    grainy = (cat + rng.normal(0, 15, (*cat.shape[:2], 1))).clip(0, 255).astype(np.uint8)
    traits = find_source(grainy, 1, "fast").traits
    assert traits.noise > 120
    assert max(traits.colour_noise, traits.colour_grain) < 30


def test_a_cameras_noise_is_found(cat, rng):
    for _ in range(8):
        shot = add_noise(cat, rng, kind="camera", video=False)
        found = find_source(shot.pixels, 1, "fast").traits._asdict()
        ours, true = (
            max(traits[name] for name in noise_traits(cat - 0.0)) for traits in (found, shot.traits)
        )
        assert ours == pytest.approx(true, abs=25) or true < 50


@pytest.mark.parametrize("level", [0, 255])
def test_a_border_does_not_change_the_noise_that_is_found(cat, noisy, level):
    bare = noisy(cat[80:200, 100:300], 20)
    framed = np.pad(bare, ((40, 40), (24, 24), (0, 0)), constant_values=level)
    assert abs(find_source(framed, 1, "fast").traits.noise - find_source(bare, 1, "fast").traits.noise) <= 4


def test_a_clean_source_is_one_that_restoring_leaves_alone(cat):
    pictures = [cat, *(compress(cat, quality) for quality in (100, 96, 90, 60))]
    said = [find_source(picture, 1, "fast").summary == "a clean source" for picture in pictures]
    assert said == [np.array_equal(restore(picture, "fast"), picture) for picture in pictures]
    assert said[0] > said[-1]


def test_a_frame_of_video_is_seen_with_its_own_luma(cat):
    planes = to_planes(cat[:200, :300])
    assert np.abs(split(seen_in(planes))[0].astype(int) - planes.y).max() <= 1
    assert not load_model("fast", 1).estimate(seen_in(planes)).colour_grain
