import pickle
import shutil
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from picosr import UsageError, find_source, load_model, psnr, restore, upscale
from picosr.export import export_c
from picosr.models.catalogue import CATALOGUE
from picosr.pipeline import stream

TYPES = [np.uint8, np.uint16, np.float32, np.float64]


@st.composite
def pictures(draw, channels=(1, 2, 3, 4), types=TYPES):
    shape = draw(st.integers(1, 90)), draw(st.integers(1, 90)), draw(st.sampled_from(channels))
    values, dtype = np.random.default_rng(sum(shape)).random(shape), draw(st.sampled_from(types))
    return (values if np.dtype(dtype).kind == "f" else values * np.iinfo(dtype).max).astype(dtype)


@given(pictures(), st.sampled_from([1, 1.5, 2, 4]), st.booleans())
def test_bands_threads_and_order_change_nothing(touchy, monkeypatch, image, scale, real):
    model = "fast" if real else touchy(1 if scale == 1 else 2)
    expected = upscale(image, scale, model, 1, source="noisy")
    swap = [2, 1, 0, 3][: image.shape[2]] if image.shape[2] > 2 else slice(None)
    with monkeypatch.context() as patch:
        patch.setattr(stream, "BAND_BYTES", 20_000)
        swapped = upscale(image[..., swap].copy(), scale, model, 3, source="noisy", order="bgr")
    np.testing.assert_array_equal(swapped[..., swap], expected)


def test_every_instruction_set_finds_and_makes_the_same(cat, noisy, isa, select_isa):
    image = noisy(cat[100:170, 100:180])
    made = upscale(image, 2, "fast"), restore(image, "fast")
    select_isa("scalar")
    np.testing.assert_array_equal(made[0], upscale(image, 2, "fast"))
    np.testing.assert_array_equal(made[1], restore(image, "fast"))


@given(pictures((1, 3), [np.uint8]))
def test_depth_and_an_opaque_alpha_do_not_change_what_is_found(touchy, image):
    def found(pixels, **options):
        return find_source(pixels, model=touchy(), **options).traits

    expected = touchy().estimate(image)
    assert found(image) == found(image / 255) == found(image * np.uint16(257), bits=16) == expected
    assert found(np.dstack([image, np.full(image.shape[:2], 255, np.uint8)])) == expected
    assert found(Image.fromarray(image if image.shape[2] == 3 else image[..., 0])) == expected


@given(pictures((2, 4), [np.uint8, np.float32]), st.sampled_from([1, 2]))
def test_hidden_pixels_have_no_effect_and_alpha_does_not_adapt(touchy, image, scale):
    image[..., -1] = image.max()
    image[: len(image) // 2, ::13, -1] = 0
    other = image.copy()
    other[image[..., -1] == 0, :-1] = 0
    made = upscale(image, scale, touchy(scale))
    expected = upscale(other, scale, touchy(scale))
    if scale == 1:  # Clear pixels come back as they were.
        expected = np.where(image[..., -1:] == 0, image, expected)
    np.testing.assert_array_equal(made, expected)
    pristine = upscale(image, scale, touchy(scale), source="pristine")
    np.testing.assert_array_equal(made[..., -1], pristine[..., -1])


@pytest.mark.parametrize("radius", [40, 120])
def test_a_cut_out_shows_the_noise_of_the_surface_that_it_is_cut_from(noisy, radius):
    rows, columns = np.indices((300, 450))
    image = noisy(np.dstack([60 + rows // 3, 60 + columns // 4, np.full_like(rows, 128)]))
    alpha = (np.hypot(rows - 140, columns - 200) < radius) * np.uint8(255)
    whole, part = (find_source(pixels).traits.noise for pixels in (image, np.dstack([image, alpha])))
    assert whole > 60
    assert part == pytest.approx(whole, rel=0.15)


def test_only_the_first_pass_adapts(touchy, cat):
    first = upscale(cat[:40, :50], 2, touchy())
    assert (first != upscale(cat[:40, :50], 2, touchy(), source="pristine")).any()
    np.testing.assert_array_equal(
        upscale(cat[:40, :50], 4, touchy()), upscale(first, 2, touchy(), source="pristine")
    )


@given(pictures())
def test_no_strength_is_no_change(image):
    np.testing.assert_array_equal(restore(image, strength=0), image)
    np.testing.assert_array_equal(restore(image, source="pristine"), image)
    np.testing.assert_array_equal(
        upscale(image, 2, "fast", strength=0), upscale(image, 2, "fast", source="pristine")
    )


@pytest.mark.parametrize(
    "model",
    [name for name, entry in CATALOGUE.items() if entry.restores and not entry.pin and entry.trained(1)],
)
def test_restoring_takes_noise_out_by_strength(cat, noisy, model):
    truth = cat[80:230, 100:280]
    # The cat is soft, and a redrawing model would make it crisper than its truth unless told of noise alone.
    source = "noisy" if load_model(model, 1).enlarges_colour else "auto"
    scores = [psnr(truth, restore(noisy(truth), model, source=source, strength=s)) for s in (0, 0.5, 1)]
    assert scores == sorted(set(scores))
    assert scores[2] > scores[0] + 2
    assert find_source(noisy(truth), 1, model).traits.noise > find_source(truth, 1, model).traits.noise + 40


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "CMYK", "I;16", "F"])
def test_a_pil_image_is_restored_in_its_mode(touchy, cat, mode):
    image = Image.fromarray(cat[:50, :60]).convert("L" if mode in ("I;16", "F") else "RGB").convert(mode)
    made = restore(image, touchy(1))
    assert (made.mode, made.size) == (mode, image.size)
    assert made.tobytes() != image.tobytes()


def test_at_scale_one_only_what_asks_for_restoring_gets_it(cat, noisy):
    image = noisy(cat[:70, :80])
    for model in (None, "best", "lanczos", load_model("balanced", 2)):
        np.testing.assert_array_equal(upscale(image, 1, model), image)
    cleaned = restore(image, "balanced", source="compressed")
    assert (cleaned != image).any()
    np.testing.assert_array_equal(upscale(image, 1, source="compressed"), restore(image, source="compressed"))
    for made in (
        upscale(image, 1, "clean"),
        upscale(image, 1, load_model("clean")),
        upscale(image, 1, "balanced", source="compressed"),
    ):
        np.testing.assert_array_equal(made, cleaned)
    np.testing.assert_array_equal(
        upscale(image, size=(40, 35), model="clean"), upscale(cleaned, size=(40, 35))
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda image: upscale(image, source="blurry"), "unknown source 'blurry'; choose from auto"),
        (lambda image: restore(image, source=None), "unknown source None"),
        (lambda image: upscale(image, strength=1.5), "from 0 to 1"),
        (lambda image: upscale(image, strength=float("nan")), "from 0 to 1"),
        (lambda image: restore(image, strength="1"), "from 0 to 1"),
        (lambda image: upscale(image, 2, "lanczos", source="noisy"), "lanczos does not adapt"),
        (lambda image: upscale(image, 1, "lanczos", source="noisy"), "cannot restore"),
        (lambda image: restore(image, "mulut-sdy-x2"), "cannot restore"),
        (lambda image: restore(image, load_model("fast", 2)), "loaded for x2"),
        (lambda image: upscale(image, 2, load_model("fast", 1)), "cannot enlarge"),
    ],
)
def test_a_wrong_call_is_refused(cat, call, message):
    with pytest.raises(UsageError, match=message):
        call(cat[:8, :8])


def test_nothing_is_found_where_nothing_looks(cat):
    assert find_source(cat, model="lanczos") is None
    assert find_source(cat, source="pristine") is None


def test_restoring_into_out_allocates_no_picture(cat):
    image = np.tile(cat, (2, 2, 1))[..., ::-1]
    expected, out = restore(image, "fast", order="bgr"), np.empty_like(image)
    tracemalloc.start()
    try:
        assert restore(image, "fast", order="bgr", out=out) is out
        assert tracemalloc.get_traced_memory()[1] < image.nbytes / 4
    finally:
        tracemalloc.stop()
    np.testing.assert_array_equal(out, expected)
    np.testing.assert_array_equal(restore(image, "fast", order="bgr", out=image), expected)


@pytest.mark.parametrize("loaded_at", [2, None])
@pytest.mark.parametrize(("scale", "alpha"), [(1.5, False), (4, False), (2, True)])
def test_a_model_adapted_by_hand_gives_the_default_s_pixels(cat, noisy, loaded_at, scale, alpha):
    image, model = noisy(cat[100:160, 100:170]), load_model("fast", loaded_at)
    if alpha:
        image = np.dstack([image, np.resize(np.uint8([90, 90, 255, 255, 170]), image.shape[:2])])
    suited = model.adapted(find_source(image, scale, model).traits)
    for copy in suited, pickle.loads(pickle.dumps(suited)):
        np.testing.assert_array_equal(upscale(image, scale, copy), upscale(image, scale, model))


def test_a_file_s_name_does_not_make_it_a_model_of_the_catalogue(cat, noisy):
    image = noisy(cat[:60, :70])
    shutil.copy(CATALOGUE["fast"].weights(1), "clean.safetensors")
    np.testing.assert_array_equal(restore(image, "clean.safetensors"), restore(image, "fast"))
    shutil.copy(CATALOGUE["fast"].weights(2), "clean.safetensors")
    np.testing.assert_array_equal(upscale(image, 1, "clean.safetensors"), image)
    for model, adapts in ("clean.safetensors", True), ("clean", False):
        header, *_ = export_c(model, "exported", overwrite=True)
        assert ("_start_adapted" in header.read_text("utf-8")) == adapts
