from functools import partial
from itertools import pairwise, product

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from picosr import UsageError, find_source, load_model, restore, restore_file, upscale, upscale_file
from picosr.data.sources.optics import filtered
from picosr.media import read_pixels
from picosr.models.model import LUMA
from picosr.models.source import Amounts, Traits
from picosr.pipeline.bands import run_model

GROUPS = {
    "denoise": ("noise", "grain", "colour_noise", "colour_grain"),
    "deblur": ("blur",),
    "deblock": ("jpeg", "codec"),
}
NONE = dict.fromkeys(GROUPS, 0)
MOST_TINT, MOST_MOSAIC = 3.5, 1.1
MIXTURES = [Traits(), Traits(grain=60, colour_grain=60, jpeg=60, codec=60), Traits(noise=60, codec=60)]


@pytest.fixture
def eye(cat):
    return cat[90:138, 146:194]


@pytest.mark.parametrize(("name", "scale"), [("fast", 1), ("fast", 4), ("drawing-fast", 2)])
def test_an_amount_sets_its_own_traits_evenly_and_leaves_the_others(rng, name, scale):
    model = load_model(name, scale)
    model = model.without_denoiser() if name == "fast" else model
    for found in [
        Traits(),
        *(Traits(*rng.integers(50, size=len(Traits._fields)).tolist()) for _ in range(20)),
    ]:
        assert model.with_amounts(found, Amounts()) == found
        for amount, group in GROUPS.items():
            steps = [model.with_amounts(found, Amounts(**{amount: n / 6})) for n in range(5)]
            own = np.array([[getattr(step, trait) for trait in group] for step in steps])
            np.testing.assert_allclose(own, np.linspace(0, own[-1], 5), atol=1 + 10 * (amount == "deblur"))
            assert own[0].max() == 0
            assert own[-1].max() > 60
            for other in {trait for key in GROUPS.keys() - {amount} for trait in GROUPS[key]}:
                assert {getattr(step, other) for step in steps} == {getattr(found, other)}


def test_an_amount_keeps_the_measured_mixture():
    model = load_model("fast", 1).without_denoiser()
    made = model.with_amounts(Traits(grain=60, colour_grain=30, codec=70), Amounts(denoise=0.9, deblock=0.7))
    assert made.grain == pytest.approx(2 * made.colour_grain, abs=1)
    assert min(made.grain, made.codec) > 100
    assert made.noise == made.colour_noise == made.jpeg == 0


@pytest.mark.parametrize("found", [*MIXTURES, Traits(noise=230, colour_noise=230, jpeg=150)])
def test_a_denoiser_has_one_range_at_every_scale_and_all_but_the_faintest_amounts(found):
    restorer, enlarger = load_model("fast", 1), load_model("fast", 3)
    for amount in np.linspace(0.07, 1, 8):
        traits = enlarger.with_amounts(found, Amounts(denoise=amount))
        assert traits == restorer.with_amounts(found, Amounts(denoise=amount))
        assert enlarger.adapted(traits).denoises
    assert all(most >= measured for most, measured in zip(traits, found, strict=True))


def test_a_denoiser_is_set_for_much_colour_grain_only_where_that_is_measured():
    model = load_model("fast", 1)
    little, much = (
        model.with_amounts(Traits(grain=found, colour_grain=found), Amounts(denoise=1)) for found in (60, 120)
    )
    assert little.colour_grain < 100 < much.colour_grain
    assert little.grain > 120


@pytest.mark.parametrize("scale", [1, 2])
@pytest.mark.parametrize("name", ["fast", "balanced", "best"])
def test_denoising_rises_steadily_where_the_denoiser_takes_over(eye, noisy, name, scale):
    given, amounts = noisy(eye, 12), [0, 0.03, 0.06, 0.12, 0.2, 0.3, 0.45, 0.6, 0.8, 1]
    run = partial(upscale, scale=2) if scale > 1 else restore
    made = np.array([run(given, model=name, denoise=amount) for amount in amounts], float)
    steps = np.diff((made - made[0]).std((1, 2, 3)))
    assert 0 < steps.min() < steps.max() < 0.3 * steps.sum()


def test_full_denoising_keeps_clean_shadows_and_exceeds_strong_noise():
    model = load_model("fast", 1)
    assert restore(np.full((32, 32, 3), 20, np.uint8), model, denoise=1).min() >= 15
    assert model.with_amounts(Traits(noise=200), Amounts(denoise=1)).noise > 220


@pytest.mark.parametrize("found", [Traits(blur=77, noise=120, colour_noise=120), Traits(blur=50, noise=190)])
def test_photos_full_amounts_do_at_least_what_is_measured(found):
    model = load_model("photo", 1)
    denoised, deblurred = (model.with_amounts(found, Amounts(**{name: 1})) for name in ("denoise", "deblur"))
    assert denoised.noise > found.noise
    assert denoised.blur == found.blur <= deblurred.blur
    for deblock in 0, 0.5, 1:
        assert model.adapted(model.with_amounts(found, Amounts(deblock=deblock))).denoises


def test_deblurring_does_not_bring_out_what_the_denoiser_leaves(noisy):
    given = noisy(np.full((64, 64, 3), 128), 25)
    plain, sharpened = (restore(given, "fast", denoise=0.8, deblur=amount).std() for amount in (0, 1))
    assert sharpened < 1.5 * plain


def test_no_amounts_at_all_leave_even_a_coarse_jpeg_as_it_is(eye, noisy):
    Image.fromarray(noisy(eye)).save("in.jpg", quality=30)
    outcome = restore_file("in.jpg", "out.png", "balanced", **NONE)
    np.testing.assert_array_equal(read_pixels("out.png"), read_pixels("in.jpg"))
    assert outcome.found.summary == "a clean source (as set: denoise 0, deblur 0, deblock 0)"


@pytest.mark.parametrize(("amount", "sign"), [("denoise", -1), ("deblur", 1), ("deblock", -1)])
@pytest.mark.parametrize("scale", [1, 2])
def test_more_does_more(eye, noisy, amount, sign, scale):
    given = noisy(eye, 6)
    made = [upscale(given, scale, "fast", source="pristine", **{amount: n / 3}) for n in range(4)]
    roughness = [sign * np.abs(np.diff(picture.astype(int), axis=0)).mean() for picture in made]
    assert all(less < more for less, more in pairwise(roughness))


def smoothed(picture, sigma):
    return filtered(picture.astype(np.float32), sigmas=(sigma, sigma))


def mosaic_in(picture, scale):
    """The strength, in levels, of any pattern in luma that repeats with the input's pixels."""
    luma = picture @ LUMA
    blocks = sliding_window_view(luma, (scale, scale))
    # The mean of a block, taken twice over, has none of the pattern.
    means = sliding_window_view(blocks.mean((2, 3)), (scale, scale)).mean((2, 3))
    rest = (luma[scale - 1 : 1 - scale, scale - 1 : 1 - scale] - means)[1:-1, 1:-1]
    side = len(rest) // scale
    phases = rest.reshape(side, scale, side, scale).transpose(0, 2, 1, 3).reshape(side, side, -1)
    return smoothed(phases - phases.mean(2, keepdims=True), 2.5).std()


def tint_in(picture, given):
    """How far, in levels, the colours have moved over more than a few pixels."""
    change = smoothed(filtered(picture, len(picture) // len(given), "box") - given, 2)
    return np.square(change - (change @ LUMA)[..., None]).mean() ** 0.5


@pytest.mark.parametrize("scale", [1, 2, 3, 4])
@pytest.mark.parametrize("name", ["fast", "balanced", "best", "drawing-fast", "drawing", "photo"])
def test_every_mixture_gives_a_sound_picture(eye, name, scale):
    """Whatever mixture of noise and of compression was measured, no corner prints a mosaic or tints."""
    model, given = load_model(name, scale), eye[8:40, 8:40]
    for found, corner in product(MIXTURES, product((0, 0.1, 1), (0, 1), (0, 1))):
        made = run_model(model.adapted(model.with_amounts(found, Amounts(*corner))), given, 1)
        assert tint_in(made, given) < MOST_TINT
        assert scale == 1 or mosaic_in(made, scale) < MOST_MOSAIC


def test_traits_beyond_the_range_would_not(eye):
    given, traits = eye[8:40, 8:40], Traits(blur=255, jpeg=255, codec=255)
    made = run_model(load_model("fast", 4).adapted(traits), given, 1)
    assert tint_in(made, given) > MOST_TINT
    assert mosaic_in(made, 4) > MOST_MOSAIC


def test_a_pristine_source_has_only_the_amounts_that_are_set(eye, noisy):
    found = find_source(noisy(eye), model="fast", source="pristine", deblock=0.5)
    assert found.traits == Traits(jpeg=found.traits.jpeg)
    assert found.summary.startswith("JPEG")
    assert found.summary.endswith("(as set: deblock 0.5)")
    np.testing.assert_array_equal(restore(eye, denoise=1, strength=0), eye)


def test_an_amount_needs_a_model_that_adapts(eye, rng):
    with pytest.raises(UsageError, match="'deblur' would have no effect"):
        upscale(eye, 2, "lanczos", deblur=0.5)
    np.testing.assert_array_equal(upscale(eye, 2, "lanczos", **NONE), upscale(eye, 2, "lanczos"))
    sprite = (
        rng.integers(256, size=(4, 3), dtype=np.uint8)[rng.integers(4, size=(24, 24))]
        .repeat(3, 0)
        .repeat(3, 1)
    )
    Image.fromarray(sprite).save("in.png")
    assert upscale_file("in.png", "none.png", **NONE).model == "nearest"
    assert upscale_file("in.png", "some.png", deblock=0.5).model != "nearest"


@pytest.mark.parametrize("amount", [-0.1, 1.5, float("nan"), "1"])
def test_a_wrong_amount_is_refused(eye, amount):
    with pytest.raises(UsageError, match="deblock must be a number from 0 to 1"):
        upscale(eye, deblock=amount)


def test_the_commands_take_amounts(cli, eye):
    Image.fromarray(eye).save("in.png")
    result = cli("upscale", "in.png", "-m", "fast", "--denoise", 0.25, "--deblock", 0)
    assert "(as set: denoise 0.25, deblock 0)" in result.err
    np.testing.assert_array_equal(read_pixels("in_x2.png"), upscale(eye, 2, "fast", denoise=0.25, deblock=0))
    for amount in "01":
        assert cli("compare", "in.png", "-m", "fast", "--deblur", amount, "-o", f"{amount}.png").status == 0
    assert not np.array_equal(read_pixels("0.png"), read_pixels("1.png"))
    assert "'deblur' would have no effect" in cli("compare", "in.png", "-m", "bicubic", "--deblur", 1).err
