import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from picosr import PicosrError, _native
from picosr.models.filters import FILTERS, resampling_matrix
from picosr.pipeline.resample import needed_rows, resample

sides = st.integers(1, 40)
sizes = st.tuples(sides, sides)
shapes = st.tuples(sides, sides, st.integers(1, 5))
filters = st.sampled_from(list(FILTERS))
dtypes = st.sampled_from([np.uint8, np.uint16, np.float32])


def noise(shape, dtype):
    values = np.random.default_rng(0).random(shape)
    return (values if dtype == np.float32 else values * (np.iinfo(dtype).max + 1)).astype(dtype)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@given(shapes, sizes, filters)
def test_every_instruction_set_gives_the_same_bits(select_isa, dtype, shape, size, filter):
    results = set()
    for isa in _native.supported_isas():
        select_isa(isa)
        results.add(resample(noise(shape, dtype), size, filter).tobytes())
    assert len(results) == 1


@given(shapes, sizes, filters, dtypes)
def test_it_equals_the_matrices(shape, size, filter, dtype):
    image = noise(shape, dtype)
    down, along = resampling_matrix(shape[0], size[1], filter), resampling_matrix(shape[1], size[0], filter)
    exact = np.einsum("yh,hwc,xw->yxc", down, image, along, optimize=True)
    if dtype == np.float32:
        np.testing.assert_allclose(resample(image, size, filter), exact, atol=1e-5)
    else:
        np.testing.assert_allclose(
            resample(image, size, filter), exact.clip(0, np.iinfo(dtype).max), atol=0.6
        )


@pytest.mark.parametrize("filter", ["bilinear", "bicubic", "lanczos"])
@pytest.mark.parametrize("size", [(97, 131), (23, 31)])
def test_away_from_the_edges_it_agrees_with_pillow(filter, size):
    image = noise((50, 60), np.float32)
    expected = np.asarray(Image.fromarray(image).resize(size, Image.Resampling[filter.upper()]))
    np.testing.assert_allclose(resample(image, size, filter)[8:-8, 8:-8], expected[8:-8, 8:-8], atol=1e-5)


@given(shapes, sizes, filters, dtypes)
def test_flat_stays_exactly_flat(shape, size, filter, dtype):
    value = dtype(0.7) if dtype == np.float32 else np.iinfo(dtype).max - 2
    assert (resample(np.full(shape, value, dtype), size, filter) == value).all()


@given(shapes, filters, dtypes)
def test_the_same_size_changes_nothing(shape, filter, dtype):
    image = noise(shape, dtype)
    np.testing.assert_array_equal(resample(image, (shape[1], shape[0]), filter), image)


@given(shapes, sizes, filters, dtypes, st.integers(1, 12))
def test_rows_from_windows_equal_the_whole(shape, size, filter, dtype, band):
    image = noise(shape, dtype)
    whole = resample(image, size, filter)
    for start in range(0, size[1], band):
        rows = range(start, min(start + band, size[1]))
        need = needed_rows(len(image), size[1], rows, filter)
        window = image[need.start : need.stop]
        part = resample(window, size, filter, 1, rows, top=need.start, input_height=len(image))
        np.testing.assert_array_equal(part, whole[rows.start : rows.stop])


def test_threads_and_strides_change_nothing():
    image = noise((150, 400, 3), np.uint8)[::-1, ::2]
    np.testing.assert_array_equal(
        resample(image, (301, 223), threads=5), resample(image.copy(), (301, 223), threads=1)
    )


@pytest.mark.parametrize(
    ("dtype", "options", "message"),
    [
        (np.int32, {}, "int32"),
        (np.uint8, {"size": (0, 4)}, "at least 1"),
        (np.uint8, {"rows": range(3, 9)}, "within"),
        (np.uint8, {"top": 2, "input_height": 10}, "outside the image"),
    ],
)
def test_wrong_calls_name_the_cause(dtype, options, message):
    with pytest.raises(PicosrError, match=message):
        resample(np.zeros((4, 4), dtype), **{"size": (8, 8), **options})


@given(st.integers(0, 2**32), st.integers(1, 4), st.sampled_from(["bicubic", "lanczos"]))
def test_the_quick_way_is_within_a_level_and_keeps_flat_pictures(isa, seed, channels, filter):
    rng = np.random.default_rng(seed)
    height, width, *size = rng.integers(1, 70, 4).tolist()
    image = 255 * rng.integers(2, size=(height, width, channels), dtype=np.uint8)
    quick = resample(image, size, filter, quick=True)
    assert np.abs(quick.astype(int) - resample(image, size, filter)).max() <= 1
    assert (resample(np.full_like(image, seed % 256), size, filter, quick=True) == seed % 256).all()
