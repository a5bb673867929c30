from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from picosr import load_model, restore, upscale
from picosr.data.sources.noise import add_noise
from picosr.models.file import read_model, save_model
from picosr.models.source import Traits
from picosr.pipeline.chroma import ChromaGrid
from picosr.pipeline.enlarger import Enlarger
from picosr.pipeline.history import History
from picosr.pipeline.merging import Merger
from picosr.pipeline.plan import Plan
from picosr.pipeline.planes import PixelFormat
from picosr.pipeline.request import Request
from picosr.pipeline.steps import Samples
from picosr.pipeline.stream import stream_plan

TIERS = "fast", "balanced", "best"
SIGMA_12, SIGMA_20 = Traits(noise=102, colour_noise=102), Traits(noise=132, colour_noise=132)


def error(made, truth):
    return np.sqrt(np.mean(np.square(made.astype(float) - truth)))


def told(scale=1, name="fast", traits=SIGMA_12):
    return load_model(name, scale).adapted(traits)


@pytest.fixture(scope="module")
def truth(cat):
    return cat[40:232, 100:292]


@pytest.mark.parametrize("kind", ["white", "camera", "film", "grey"])
def test_each_tier_leaves_less_noise_than_the_one_below(truth, kind):
    cases = [add_noise(truth, np.random.default_rng(seed), kind=kind, video=False) for seed in range(4)]
    errors = [
        sum(error(restore(pixels, told(1, name, Traits(**traits))), clean) for clean, pixels, traits in cases)
        for name in TIERS
    ]
    assert 0.85 * sum(error(pixels, clean) for clean, pixels, _ in cases) > errors[0] > errors[1] > errors[2]


def test_coarse_blotches_go(rng):
    coarse = Image.fromarray(np.rint(rng.normal(128, 6, (40, 40, 3))).astype(np.uint8))
    blotchy = np.asarray(coarse.resize((160, 160), Image.Resampling.BICUBIC))
    assert (
        error(restore(blotchy, told(traits=Traits(grain=70, colour_grain=80))), 128) < error(blotchy, 128) / 2
    )


@pytest.mark.parametrize("scale", [1, 2])
@pytest.mark.parametrize("size", [(1, 1), (2, 9), (37, 3), (70, 67)])
def test_flat_stays_flat_at_any_size(rng, size, scale):
    colour = rng.integers(40, 215, 3, np.uint8)
    made = upscale(np.tile(colour, (*size, 1)), scale, told(scale))
    assert (made == made[0, 0]).all()
    np.testing.assert_allclose(made[0, 0], colour, atol=1)


@pytest.mark.parametrize("name", TIERS)
def test_grey_grain_gets_no_colour(truth, noisy, name):
    grainy = noisy(truth[..., 1:2]).repeat(3, 2)
    assert np.ptp(upscale(grainy, 2, name), axis=2).max() <= 1


@pytest.mark.parametrize("sigma", [6, 20, 50])
def test_enlarging_is_as_good_as_restoring_and_resizing(cat, noisy, sigma):
    truth = cat[: len(cat) // 2 * 2, : cat.shape[1] // 2 * 2]
    small = noisy(np.asarray(Image.fromarray(truth).reduce(2)), sigma)
    resized = upscale(restore(small, "balanced"), 2, "lanczos")
    assert error(upscale(small, 2, "balanced"), truth) < 1.005 * error(resized, truth)


@pytest.mark.parametrize("scale", [1, 2])
def test_edges_are_about_as_clean_as_the_inside(noisy, scale):
    made = upscale(
        noisy(np.full((200, 200, 3), 128), 15), scale, told(scale, traits=Traits(noise=114, colour_noise=114))
    )
    for edge in made[0], made[-1], made[:, 0], made[:, -1]:
        assert error(edge, 128) < 1.7 * error(made, 128)


def test_black_stays_black_under_clipped_noise(noisy):
    assert (
        restore(noisy(np.zeros((64, 64, 3)) + 4, 30), told(traits=Traits(noise=161, colour_noise=161))).mean()
        < 8
    )


@pytest.mark.parametrize(
    ("name", "channels", "scale"),
    [("fast", 1, 1), ("fast", 3, 1), ("fast", 3, 2), ("fast", 4, 2), ("photo", 4, 2)],
)
def test_bands_threads_and_instruction_sets_give_the_whole_picture(isa, rng, name, channels, scale):
    picture = rng.integers(90, 160, (811, 21, channels), np.uint8)
    picture[300:320, 5:, 3:] = 0
    model, samples = told(scale, name, SIGMA_20), Samples(alpha=channels == 4)
    plan = Plan((21, 811), (21 * scale, 811 * scale), (model,))
    banded = np.concatenate(list(stream_plan(plan, [picture], samples, 2, 157)))
    np.testing.assert_array_equal(banded, upscale(picture, scale, model, 1))


def test_sixteen_bits_are_cleaned_as_eight_are(truth, noisy):
    given = noisy(truth)
    deep = restore(given.astype(np.uint16) * 257, told())
    np.testing.assert_allclose(deep / 257, restore(given, told()), atol=0.01)


@pytest.mark.parametrize(
    ("name", "bits", "scale"), [("fast", 8, 1), ("fast", 8, 2), ("fast", 10, 1), ("photo", 8, 2)]
)
def test_all_the_planes_of_video_are_cleaned(truth, noisy, name, bits, scale):
    layout, unit = PixelFormat("yuv", bits, (2, 2)), 1 << (bits - 8)
    clean = [truth[..., 1], *(96 + truth[::2, ::2, channel] // 4 for channel in (0, 2))]
    given = [noisy(plane, 8, seed) for seed, plane in enumerate(clean)]
    size = 192 * scale, 192 * scale
    grids = ChromaGrid((192, 192), (2, 2)), ChromaGrid(size, (2, 2))

    def run(model, planes):
        deep = [plane.astype(layout.dtype) * unit for plane in planes]
        return (
            Enlarger(Request()).run_planes(Plan((192, 192), size, (model,)), deep, layout, grids, 1).result()
        )

    plain = load_model(name, scale)
    suited = plain.adapted(Traits(noise=max(102, plain.least_noisiness), colour_grain=110))
    assert suited.denoises
    made = run(suited, given)
    shares = 0.8, 0.7, 0.7  # Luma has the fur, which hides some of its noise from any denoiser.
    for own, left, wanted, share in zip(made, run(plain, given), run(plain, clean), shares, strict=True):
        assert error(own, wanted) < share * error(left, wanted)


def test_a_denoiser_does_not_come_and_go_with_wavering_noise(monkeypatch):
    noises = iter([130, 106, 110, 106, 112, 135, 110])
    monkeypatch.setattr(History, "merge", lambda _, planes, *__: (planes, Traits(noise=next(noises))))
    merger, plan = Merger(Request()), Plan((16, 16), (16, 16), (told(1, "photo", SIGMA_20),))
    frame = [np.zeros((16, 16), np.uint8)]
    runs = [merger.planes(plan, frame, PixelFormat("gray", 8))[0].first.denoises for _ in range(7)]
    assert runs == [True, False, False, False, False, True, True]


def test_a_cut_starts_a_stopped_denoiser_as_its_frame_alone_would(truth, noisy):
    model = told(1, "photo", Traits(noise=112))
    merger, plan, grey = Merger(Request()), Plan((192, 192), (192, 192), (model,)), truth[..., 1]
    frames = [noisy(scene, 10, seed) for seed, scene in enumerate([grey] * 6 + [255 - grey.T])]
    runs = [merger.planes(plan, [frame], PixelFormat("gray", 8))[0].first.denoises for frame in frames]
    assert [runs[0], *runs[-2:]] == [True, False, True]


def test_a_clean_source_does_not_run_the_denoiser(truth):
    model = load_model("fast", 2)
    suited = model.adapted(traits := Traits(blur=40, noise=30, jpeg=90))
    assert not suited.denoises
    assert suited.border < 20
    without = model.without_denoiser().adapted(traits)
    np.testing.assert_array_equal(upscale(truth, 2, suited), upscale(truth, 2, without))


@pytest.mark.parametrize("scale", [1, 2, 4])
def test_photo_runs_its_denoiser_on_strong_noise_alone(truth, noisy, scale):
    model, small = load_model("photo", scale), np.asarray(Image.fromarray(truth).reduce(scale))
    assert not model.adapted(SIGMA_12._replace(colour_noise=150)).denoises
    given, both = noisy(small, 20), (model, model.without_denoiser())
    cleaned, alone = (error(upscale(given, scale, each.adapted(SIGMA_20)), truth) for each in both)
    assert cleaned < 0.98 * alone


@pytest.mark.parametrize("name", ["fast", "photo"])
def test_a_saved_enlarger_keeps_its_denoiser(truth, noisy, tmp_path, name):
    save_model(load_model(name, 2), path := tmp_path / "own.safetensors")
    given = noisy(truth, 20)
    np.testing.assert_array_equal(upscale(given, 2, read_model(path, "own")), upscale(given, 2, name))


def test_smaller_sizes_help_with_strong_noise(truth, noisy):
    model, given = load_model("fast", 1), noisy(truth, 50)
    alone = replace(model, denoiser=replace(model.denoiser, sizes=1))
    errors = [
        error(restore(given, m.adapted(Traits(noise=208, colour_noise=208))), truth) for m in (model, alone)
    ]
    assert errors[0] < 0.95 * errors[1]
