from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import picosr
from picosr import _native
from picosr.measure.scores import colour_psnr
from picosr.media import list_images, read_pixels
from picosr.models.catalogue import CATALOGUE
from picosr.models.demosaic.bayer import PATTERNS, mosaic_of
from picosr.pipeline.coding import Coding, srgb_decode

MODELS = [entry.name for entry in CATALOGUE.values() if entry.task == "demosaic"]
seeds, patterns = st.integers(0, 2**32), st.sampled_from(list(PATTERNS))
types = st.sampled_from([np.uint8, np.uint16, np.float32, np.float64])


def noise(seed, dtype=np.uint8, most=40):
    rng = np.random.default_rng(seed)
    values = rng.random(rng.integers(2, [most, 4 * most]))
    return (values if np.issubdtype(dtype, np.floating) else values * np.iinfo(dtype).max).astype(dtype)


def test_patterns_are_named_by_the_top_left_cell_in_reading_order():
    image = np.broadcast_to(np.frombuffer(b"RGB", np.uint8), (2, 2, 3))
    assert [mosaic_of(image, pattern).tobytes().decode() for pattern in PATTERNS] == list(PATTERNS)


@pytest.mark.parametrize("model", MODELS)
@given(seeds, patterns, types)
def test_measured_samples_and_the_type_are_kept_at_any_size(model, seed, pattern, dtype):
    mosaic = noise(seed, dtype)
    out = picosr.demosaic(mosaic, pattern, model)
    assert (out.shape, out.dtype) == ((*mosaic.shape, 3), dtype)
    assert np.array_equal(mosaic_of(out, pattern), mosaic)


@pytest.mark.parametrize("model", MODELS)
@given(seeds, patterns)
def test_every_instruction_set_and_band_gives_the_same_bytes(select_isa, model, seed, pattern):
    mosaic, loaded = noise(seed), picosr.load_model(model)
    select_isa("scalar")
    whole = picosr.demosaic(mosaic, pattern, model, threads=1)
    start, stop = sorted(np.random.default_rng(seed).choice(len(mosaic) + 1, 2, replace=False).tolist())
    for isa in _native.supported_isas():
        select_isa(isa)
        loaded.fill(mosaic, PATTERNS[pattern], start, stop, band := np.empty_like(whole[start:stop]))
        assert np.array_equal(band, whole[start:stop])


@pytest.mark.parametrize("model", ["demosaic-bilinear", "demosaic-balanced"])
@given(seeds, patterns, st.sampled_from([np.uint8, np.uint16]))
def test_a_flat_colour_stays_that_colour(model, seed, pattern, dtype):
    colour = np.random.default_rng(seed).integers(np.iinfo(dtype).max, size=3, dtype=dtype, endpoint=True)
    image = np.broadcast_to(colour, (7, 9, 3))
    assert np.array_equal(picosr.demosaic(mosaic_of(image, pattern), pattern, model), image)


@given(seeds, patterns)
def test_bilinear_is_the_mean_of_the_nearest_samples(seed, pattern):
    mosaic = noise(seed)
    colours = mosaic_of(np.broadcast_to(np.arange(3), (*mosaic.shape, 3)), pattern)
    out = picosr.demosaic(mosaic, pattern, "demosaic-bilinear")
    for y, x, colour in np.ndindex(min(4, len(mosaic) - 2), min(4, mosaic.shape[1] - 2), 3):
        near = mosaic[y : y + 3, x : x + 3][colours[y : y + 3, x : x + 3] == colour]
        own = colours[y + 1, x + 1] == colour
        assert out[y + 1, x + 1, colour] == (mosaic[y + 1, x + 1] if own else int(near.mean() + 0.5))


@pytest.fixture(scope="module")
def fine_photo():
    """Gamma-encoded, with more than 8 bits."""
    photo = read_pixels(Path(__file__).parents[3] / "examples/cat.png")
    return picosr.shrink(photo.astype(np.float32), 2).clip(0, 255) / 255


@pytest.mark.parametrize("linear", [True, False])
def test_linear_light_and_gamma_are_told_apart(fine_photo, linear):
    mosaic = np.rint(mosaic_of(srgb_decode(fine_photo) if linear else fine_photo) * 65535).astype(np.uint16)
    assert np.array_equal(picosr.demosaic(mosaic), picosr.demosaic(mosaic, linear=linear))
    assert not np.array_equal(picosr.demosaic(mosaic), picosr.demosaic(mosaic, linear=not linear))


def test_a_hot_pixel_changes_only_its_surroundings(fine_photo):
    mosaic = np.rint(mosaic_of(srgb_decode(fine_photo)) * 1023).astype(np.uint16)
    clean, mosaic[0, 0] = picosr.demosaic(mosaic, linear=True), 65535
    assert np.array_equal(picosr.demosaic(mosaic, linear=True)[40:], clean[40:])


@pytest.mark.parametrize("variance", [-1, 0.001])
@pytest.mark.parametrize("curve", ["even", "srgb", "root"])
@pytest.mark.parametrize("white", [1023, 4095, 16383])
def test_deepening_in_words_is_as_exact_as_in_floats_beside_hot_pixels_too(
    fine_photo, white, curve, variance
):
    mosaic = np.rint(mosaic_of(srgb_decode(fine_photo)) * white).astype(np.uint16)
    mosaic[0, 0] = mosaic[31, 40] = mosaic[-1, -1] = 65535
    coding = Coding(0, (white,) * 3, curve, (0, 65535))
    codes, (height, width) = coding.encode(mosaic, (0, 0)), mosaic.shape
    answer = picosr.demosaic(codes, denoise=0).reshape(height, -1)
    words, floats = (np.empty((height, width, 3), dtype) for dtype in (np.uint16, np.float32))
    for out in words, floats:
        out.view(np.uint8).reshape(height, -1)[:, : 3 * width] = answer
        _native.mosaic_deepen(
            mosaic.astype(out.dtype), (0, 0), 0, height, out, codes, coding.native, variance
        )
    errors, cool = np.abs(words - floats), np.ones((height, width), bool)
    cool[:2, :2] = cool[30:33, 39:42] = cool[-2:, -2:] = False
    assert errors[cool].max() < 0.6 + white / 3000
    assert errors[~cool].max() < white


def test_floats_centred_on_zero_lose_nothing(fine_photo):
    plain, centred = (picosr.demosaic(mosaic_of(fine_photo) - offset) + offset for offset in (0, 0.5))
    assert np.square(centred - fine_photo).mean() < 1.2 * np.square(plain - fine_photo).mean()


def test_the_shadows_of_linear_data_have_no_bands():
    ramp = np.broadcast_to(np.arange(600, dtype=np.uint16)[:, None], (16, 600, 3)).copy()
    ramp[:, -8:] = 65535  # so that 8 even steps would leave the ramp three levels
    out = picosr.demosaic(mosaic_of(ramp))
    assert np.abs(out.astype(int) - ramp)[:, 8:-40].max() <= 1


@pytest.mark.parametrize(
    ("mosaic", "options", "cause"),
    [
        (np.zeros((4, 4, 3), np.uint8), {}, "a colour image"),
        (np.zeros((1, 4), np.uint8), {}, "at least 2 x 2"),
        (np.zeros((4, 4), np.int32), {}, "not int32"),
        (np.zeros((4, 4), np.uint8), {"pattern": "RGBG"}, "unknown Bayer pattern"),
        (np.zeros((4, 4), np.uint8), {"model": "balanced"}, "cannot demosaic"),
    ],
)
def test_bad_input_is_named(mosaic, options, cause):
    with pytest.raises(picosr.PicosrError, match=cause):
        picosr.demosaic(mosaic, **options)


@pytest.fixture(scope="module")
def sets(data):
    return {name: [*map(read_pixels, list_images(data / "test" / name))] for name in ("Kodak", "McMaster")}


def score(images, model=None, pattern="RGGB"):
    return fmean(colour_psnr(i, picosr.demosaic(mosaic_of(i, pattern), pattern, model)) for i in images)


@pytest.mark.parametrize(
    ("name", "bilinear", "mulut", "balanced"), [("Kodak", 30.24, 37.4, 40.2), ("McMaster", 32.30, 34.5, 36.6)]
)
def test_the_shipped_models_reach_their_scores(sets, name, bilinear, mulut, balanced):
    scores = {model.removeprefix("demosaic-"): score(sets[name], model) for model in MODELS}
    assert scores["bilinear"] == pytest.approx(bilinear, abs=0.02)
    assert scores["mulut"] >= max(mulut, scores["baseline-a"], scores["baseline-b"])
    assert scores["balanced"] >= balanced


@pytest.mark.parametrize("name", ["Kodak", "McMaster"])
def test_the_four_patterns_score_alike(sets, name):
    assert np.ptp([score(sets[name], pattern=pattern) for pattern in PATTERNS]) <= 0.15


@pytest.mark.parametrize("factor", [257, 256, 4])
def test_a_16_bit_mosaic_scores_no_lower(sets, factor):
    images = sets["Kodak"][::4]
    answers = (picosr.demosaic(mosaic_of(image).astype(np.uint16) * factor) / factor for image in images)
    errors = (
        np.square(answer - image)[10:-10, 10:-10].mean()
        for answer, image in zip(answers, images, strict=True)
    )
    assert fmean(10 * np.log10(255**2 / error) for error in errors) >= score(images) - 1e-6
