import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from picosr.pipeline.depth import Levels
from picosr.pipeline.enlarger import Enlarger
from picosr.pipeline.request import Request
from picosr.pipeline.steps import Samples
from picosr.pipeline.stream import run_plan, stream_plan


def make_plan(input_size, scale=None, **options):
    return Enlarger(Request(scale=scale, **options)).plan(input_size)


@pytest.mark.parametrize(
    ("dtype", "levels"), [(np.uint8, None), (np.uint16, Levels(0, 65535)), (np.float32, Levels(0, 1))]
)
@settings(max_examples=25)
@given(
    source=st.tuples(st.integers(1, 9), st.integers(1, 70)),
    size=st.sampled_from(
        [(0.5, 0.3), (1, 1), (1.5, 1.5), (2, 2), (1.2, 2), (3, 3.3), (4, 4), (1, 7), (6, 0.7)]
    ),
    layout=st.sampled_from([(1, False), (2, True), (3, False), (4, True), (4, False), (5, True)]),
    cuts=st.tuples(st.integers(1, 30), st.integers(3, 40)),
    model=st.sampled_from([None, "nearest", "lanczos"]),
)
def test_bands_equal_the_whole(noise, sharpener, dtype, levels, source, size, layout, cuts, model):
    (width, height), (channels, alpha) = source, layout
    image = noise(height, width, channels, dtype=dtype)
    if alpha:
        image[noise(height, width) > 12, -1] = 0
    size = max(1, round(width * size[0])), max(1, round(height * size[1]))
    plan, samples = make_plan(source, size=size, model=model or sharpener), Samples(alpha, levels)
    whole = run_plan(plan, image, samples, 1)
    assert (whole.shape, whole.dtype) == ((size[1], size[0], channels), dtype)
    bands = (image[top : top + cuts[0]] for top in range(0, height, cuts[0]))
    np.testing.assert_array_equal(np.concatenate(list(stream_plan(plan, bands, samples, 2, cuts[1]))), whole)


def test_input_is_read_only_as_it_is_needed(noise):
    taken = []

    def bands():
        for index in range(100):
            taken.append(index)
            yield noise(10, 8, 3)

    stream = stream_plan(make_plan((8, 1000), 2, model="bicubic"), bands(), Samples(), 1, band_rows=20)
    next(stream)
    assert taken == [0, 1]


def test_a_large_array_is_put_together_from_bands(noise, monkeypatch):
    image, plan = noise(40, 30, 4), make_plan((30, 40), 1.5, model="lanczos")
    whole = run_plan(plan, image, Samples(alpha=True), 1)
    monkeypatch.setattr("picosr.pipeline.stream.BAND_BYTES", 5000)
    np.testing.assert_array_equal(run_plan(plan, image, Samples(alpha=True), 1), whole)
