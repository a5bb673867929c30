"""What integrators need of `picosr.upscale`: their own output array, and OpenCV's order."""

import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import picosr


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(shape).integers(256, size=shape).astype(dtype)


steps = st.sampled_from([1, 1, -1, 2, -3])
models = st.sampled_from(["fast", "sr-lut-s", "bicubic"])
kinds = st.sampled_from([np.uint8, np.uint8, np.uint16, np.float64])


@given(models, st.sampled_from([2, 2, 1.5, 1]), st.integers(1, 4), kinds, st.tuples(steps, steps, steps))
def test_out_takes_any_strides_and_nothing_else_is_written(model, scale, channels, dtype, strides):
    image = noise(6, 70, channels, dtype=dtype)
    wanted = picosr.upscale(image, scale, model)
    canvas = np.full(
        [abs(step) * side + 2 for step, side in zip(strides, wanted.shape, strict=True)], 7, dtype
    )
    out = canvas[1:-1, 1:-1, 1:-1][tuple(slice(None, None, step) for step in strides)]
    assert picosr.upscale(image, scale, model, out=out) is out
    np.testing.assert_array_equal(out, wanted)
    out[...] = 7
    assert (canvas == 7).all()


def test_out_may_hold_the_input():
    canvas = noise(80, 80, 3)
    wanted = picosr.upscale(canvas[:40, :40].copy(), 2)
    np.testing.assert_array_equal(picosr.upscale(canvas[:40, :40], 2, out=canvas), wanted)


@pytest.mark.parametrize("order", ["rgb", "bgr"])
def test_a_call_with_out_allocates_no_picture(order):
    image, out = noise(300, 400, 3)[10:, 10:], np.empty((600, 800, 3), np.uint8)[20:, 20:]
    picosr.upscale(image, 2, "balanced", out=out, order=order)
    tracemalloc.start()
    picosr.upscale(image, 2, "balanced", out=out, order=order)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < image.nbytes / 10


@pytest.mark.parametrize(
    "out", [noise(8, 9), noise(8, 8, 1), noise(8, 8, dtype=np.uint16), np.broadcast_to(noise(8), (8, 8)), [0]]
)
def test_a_wrong_out_is_refused(out):
    with pytest.raises(picosr.UsageError, match="out "):
        picosr.upscale(noise(4, 4), 2, out=out)


@given(models, st.sampled_from([2, 3, 1.5]), st.integers(1, 4), kinds)
def test_bgr_is_rgb_with_red_and_blue_swapped(model, scale, channels, dtype):
    image, swap = noise(7, 70, channels, dtype=dtype), ([2, 1, 0, 3] if channels > 2 else [0, 1])[:channels]
    made = picosr.upscale(image[..., swap].copy(), scale, model, order="bgr")
    np.testing.assert_array_equal(made, picosr.upscale(image, scale, model)[..., swap])


@pytest.mark.parametrize(("image", "order"), [(noise(4, 4, 3), "gbr"), (Image.new("RGB", (4, 4)), "bgr")])
def test_a_wrong_order_is_refused(image, order):
    with pytest.raises(picosr.UsageError, match="order"):
        picosr.upscale(image, order=order)


@pytest.mark.parametrize("scale", [2, 3, 4, 5])
def test_a_model_loaded_by_name_alone_stands_for_the_name(scale):
    image, model = noise(9, 11, 3), pickle.loads(pickle.dumps(picosr.load_model("balanced")))
    np.testing.assert_array_equal(
        picosr.upscale(image, scale, model), picosr.upscale(image, scale, "balanced")
    )


def test_a_model_loaded_at_a_scale_keeps_to_it():
    image, model = noise(9, 11, 3), picosr.load_model("balanced", 2)
    twice = picosr.upscale(picosr.upscale(image, 2, model), 2, model, source="pristine")
    np.testing.assert_array_equal(picosr.upscale(image, 4, model), twice)


@pytest.mark.parametrize("model", ["clean", picosr.load_model("clean"), picosr.load_model("clean", 2)])
def test_clean_restores_at_scale_one(model):
    image = noise(40, 40, 3)
    np.testing.assert_array_equal(picosr.upscale(image, 1, model), picosr.restore(image, source="compressed"))
