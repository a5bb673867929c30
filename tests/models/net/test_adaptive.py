"""The engine's adapting against NumPy, on a model with random directions."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import picosr
from picosr import _native
from picosr.models.file import read_tensors, save_model, write_tensors
from picosr.models.net.network import Network
from picosr.models.source import MEASURED_SOURCES, Traits, sample_places
from picosr.pipeline.bands import run_model

any_traits = st.builds(Traits, *[st.integers(0, 255)] * len(Traits()))
sizes = st.tuples(st.integers(1, 300), st.integers(1, 300))


def noise(*shape, most=255):
    return np.random.default_rng(shape).integers(most + 1, size=shape, dtype=np.uint8)


@pytest.fixture(scope="module")
def model():
    def scrambled(blend):
        rng = np.random.default_rng(0)
        directions = {
            key: rng.integers(-9, 10, part.shape, np.int8) for key, part in blend.directions.items()
        }
        return blend._replace(directions=directions)

    shipped = picosr.load_model("fast", 2)
    return replace(shipped, luma=scrambled(shipped.luma), colour=scrambled(shipped.colour), denoiser=None)


def dense(layer, values, least=0):
    return (((values @ layer[:, :-1].T.astype(int) + 512) >> 10) + layer[:, -1]).clip(least, 4095)


def luma_of(image):
    return ((image.astype(int) @ [38, 75, 15] + 64) >> 7).astype(np.uint8)


def blended(blend, traits, strength):
    amounts = dense(blend.amounts, dense(blend.hidden, np.array(traits)), -1023).clip(max=1023)
    amounts, mixed = (amounts * strength + 128) >> 8, {}
    for key, directions in blend.directions.items():
        limit = 127 if key == "tables" else 64
        weights = (getattr(blend.base, key) + ((np.tensordot(amounts, directions, 1) + 256) >> 9)).clip(
            -limit, limit
        )
        if key in ("head", "skip"):
            flat = weights.reshape(-1, weights.shape[-1] ** 2)
            for tap in (flat.shape[1] // 2, *range(flat.shape[1])):
                flat[:, tap] = (flat[:, tap] - flat.sum(1)).clip(-64, 64)
        mixed[key] = weights.astype(np.int8)
    easing = (dense(blend.easing, np.array(traits)) * strength + 128) >> 8
    return blend.base._replace(**mixed, exits=(blend.base.exits - easing).clip(0).astype(np.uint8))


def detail_of(network: Network, patches):
    """In 32nds, for N x planes x 36 x 36 patches."""
    layers, channels, _ = network.shifts.shape
    states = np.empty((len(patches), layers + 1, channels, _native.NET_STATE_STRIDE), np.int8)
    detail = np.empty((len(patches), len(network.tail), 32, 32), np.float32)
    _native.net_forward(network, np.ascontiguousarray(patches), states, detail)
    return (32 * detail).astype(int)


def tiles_of(image):
    tiles, measures = np.empty((36, 36, 36), np.uint8), np.empty((36, _native.MEASURES), np.int32)
    count = _native.read_tiles(image, tiles, measures)
    return tiles[:count], measures[:count]


def estimated(estimator, image, source):
    def logarithm(total):
        exponent = np.frexp(total + 1024)[1] - 1
        return 128 * exponent + ((total + 1024) >> (exponent - 7)) - 2048

    tiles, measures = tiles_of(image)
    sums = detail_of(estimator.network, tiles[:, None]).clip(0).sum((2, 3))
    units = dense(estimator.tile, np.hstack([logarithm(sums), measures]))
    units, attention = units[:, :-1], units[:, -1:] + 1
    pooled = [
        (attention * units).sum(0) // attention.sum(),
        units.max(0),
        logarithm(sums.sum(0) // len(sums)),
        measures.mean(0).astype(int),
    ]
    hidden = dense(estimator.deeper, dense(estimator.hidden, np.concatenate(pooled)[:128]))
    found = dense(estimator.kinds[MEASURED_SOURCES.index(source)], hidden).clip(max=255)
    found[-2:] *= measures[:, -6:].max() > -384  # Only colours with detail have noise.
    return Traits(*found * (found >= 12))


@given(sizes, st.integers(3, 255), st.sampled_from(MEASURED_SOURCES))
def test_the_estimate_equals_numpys_and_needs_only_its_sample(model, size, most, source):
    image = noise(*size, 3, most=most)
    wanted = estimated(model.estimator, image, source)
    kept = wanted._replace(sharpening=min(wanted.sharpening, 55), jpeg=wanted.jpeg * (wanted.jpeg >= 22))
    if max(kept.noise**4 + kept.grain**4, kept.colour_noise**4 + kept.colour_grain**4) < 44**4:
        kept = kept._replace(noise=0, grain=0, colour_noise=0, colour_grain=0)
    wanted = wanted if source == "sharp" else kept
    assert model.estimate(image, source) == wanted
    assert model.estimate(image[sample_places(size[0])[:, None], sample_places(size[1])], source) == wanted
    assert model.pinned(source).estimate(image) == kept


@given(st.tuples(st.integers(36, 300), st.integers(36, 300)))
def test_a_tiles_measures_are_those_of_its_pixels_on_every_instruction_set(isa, size):
    image = noise(*size, 3)
    tiles, measures = tiles_of(image)
    rows, columns = (sample_places(side).reshape(-1, 36) for side in size)
    pixels = image[rows[:, None, :, None], columns[None, :, None, :]].reshape(-1, 36, 36, 3)
    assert np.array_equal(tiles, luma_of(pixels))
    assert np.array_equal(tiles_of(np.asfortranarray(image))[1], measures)
    # The fifth measure is the level of the finest diagonal band of red less blue, in the quietest part.
    band = np.diff(np.diff(pixels[:, 4:33, 4:33] @ np.array([1, 0, -1]), axis=1), axis=2)
    least = np.abs(band).reshape(-1, 4, 7, 4, 7).sum((2, 4)).min((1, 2))
    assert np.abs(measures[:, 4] - 128 * (np.log2(64 * least + 1024) - 13)).max() < 4


@given(st.tuples(*[st.integers(0, 40)] * 4), st.integers(0, 255))
def test_no_tile_holds_any_of_a_flat_border(widths, level):
    picture = noise(90, 110, 1, most=120) + np.uint8(130 if level < 128 else 0)
    tiles, _ = tiles_of(np.pad(picture, (widths[:2], widths[2:], (0, 0)), constant_values=level))
    assert len(tiles) >= 4
    assert np.isin(tiles, picture).all()


def test_a_stated_quality_is_a_floor(model):
    flat = np.zeros((40, 40, 1), np.uint8)
    assert (
        model.estimate(flat, jpeg_quality=20).jpeg == model.estimator.floors[20] > model.estimate(flat).jpeg
    )


@given(any_traits, st.integers(1, 256))
def test_blended_weights_equal_numpys(model, isa, traits, strength):
    plane = noise(9, 20, 1) // noise(1, 20, 1, most=40).clip(
        1
    )  # Some of it is smooth enough to take an exit.
    plain = replace(model.pristine(), network=blended(model.luma, traits, strength))
    np.testing.assert_array_equal(
        run_model(model.adapted(traits, strength / 256), plane, 1), run_model(plain, plane, 1)
    )


@given(any_traits)
@example(Traits(blur=20, codec=30))
def test_colours_are_corrected_as_in_numpy(model, traits):
    """A patch has no state past its edge, so only its middle is compared."""
    rgb = noise(36, 36, 3) // 4 + noise(36, 1, 3) // 4 * 3
    rgb[14:20, 12:22] = rgb[14:20, 12:22, :1]
    luma, wide = luma_of(rgb).astype(int), rgb.astype(int)
    planes = np.stack([luma, (wide[..., 2] - luma + 256) >> 1, (wide[..., 0] - luma + 256) >> 1]).astype(
        np.uint8
    )
    grey = (planes[1:] == 128).all(0)
    detail = np.pad(detail_of(blended(model.colour, traits, 256), planes[None])[0], ((0, 0), (2, 2), (2, 2)))
    cb, cr = np.where(grey & np.roll(grey, 1, 1) & np.roll(grey, -1, 1), 0, detail)

    adapted, made = model.adapted(traits), np.empty_like(planes)
    adapted.correct_chroma(planes.transpose(1, 2, 0), 0, 36, made.transpose(1, 2, 0))
    wanted = (planes + ((np.stack([0 * cb, cb, cr]) + 16) >> 5)).clip(0, 255)
    np.testing.assert_array_equal(made[:, 8:28, 8:28], wanted[:, 8:28, 8:28])

    share, needed = dense(model.share, np.array(traits)).clip(max=256)
    assert adapted.corrects_chroma == bool(needed)
    change = -((share * (17 * cb + 11 * cr) + 4096) >> 13)
    red, blue = ((wide[..., c] + ((change + 2 * d + 16) >> 5)).clip(0, 255) for c, d in ((0, cr), (2, cb)))
    green = wide[..., 1] + ((7 * change - 65 * (red - wide[..., 0]) - 25 * (blue - wide[..., 2]) + 64) >> 7)
    kept = (share == 0) & (green != green.clip(0, 255)) | (needed == 0)
    corrected = np.where(kept[..., None], rgb, np.dstack([red, green.clip(0, 255), blue])).astype(np.uint8)
    # With a tail of zeros, the luma network sees only a 5x5 window.
    near = model.luma._replace(
        base=model.network._replace(tail=0 * model.network.tail),
        directions=model.luma.directions | {"tail": 0 * model.luma.directions["tail"]},
    )
    made = run_model(replace(model, network=near.base, luma=near).adapted(traits), rgb, 1)
    wanted = run_model(replace(model.pristine(), network=blended(near, traits, 256)), corrected, 1)
    np.testing.assert_array_equal(made[20:52, 20:52], wanted[20:52, 20:52])


@given(any_traits, st.integers(0, 39))
def test_a_band_of_an_adapted_model_needs_only_its_border(model, traits, row):
    image, adapted = noise(40, 9, 3), pickle.loads(pickle.dumps(model.adapted(traits)))
    top = max(0, row - adapted.border)
    band = run_model(adapted, image[top : row + adapted.border + 1], 1, range(row - top, row - top + 1))
    np.testing.assert_array_equal(band, run_model(adapted, image, 1)[2 * row : 2 * row + 2])


def test_until_it_is_adapted_it_is_the_plain_network(model):
    image = noise(20, 30, 3)
    assert model.adapted(Traits(noise=99), 0) is model
    np.testing.assert_array_equal(run_model(model, image, 1), run_model(model.pristine(), image, 1))


def test_every_tensor_of_its_file_is_checked(model, tmp_path):
    save_model(model, tmp_path / "whole.safetensors")
    tensors, metadata = read_tensors(tmp_path / "whole.safetensors", "model", 1)
    assert picosr.load_model(tmp_path / "whole.safetensors").engine.packed == model.engine.packed
    for key in tensors:
        cut, without = tensors | {key: tensors[key][..., 1:]}, {k: t for k, t in tensors.items() if k != key}
        for changed in [cut] if key.endswith(("exits", "crisp")) else [cut, without]:
            write_tensors(tmp_path / "m.safetensors", "model", 1, changed, metadata, overwrite=True)
            with pytest.raises(picosr.InputError, match="damaged model file"):
                picosr.load_model(tmp_path / "m.safetensors")
