import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import picosr
from picosr import _native
from picosr.models.lut.stage import PATTERNS, levels, offsets
from picosr.models.packed import EngineStage, Kind, PictureKind, Program, Route
from picosr.pipeline.bands import run_model


def interpolate(table, pixels, interval):
    """The 4-simplex interpolation of H x W x 4 pixels, times 2**interval."""
    grid = table.reshape((levels(interval),) * 4 + table.shape[1:]).astype(int)
    corner, fractions = np.divmod(pixels, 1 << interval)
    axes = np.argsort(-fractions)
    weights = -np.diff(np.take_along_axis(fractions, axes, -1), prepend=1 << interval, append=0)
    total = 0
    for step in range(5):
        total = total + weights[..., step, None, None] * grid[tuple(np.moveaxis(corner, -1, 0))]
        if step < 4:
            corner = corner + np.eye(4, dtype=int)[axes[..., step]]
    return total


def reference(model, plane):
    """The papers' description, on whole planes that are really rotated."""
    for stage in model.stages:
        total = 0
        for turns in range(4):
            turned = np.rot90(plane, turns).astype(int)
            (height, width), padded = turned.shape, np.pad(turned, 7, "edge")
            for pattern, table in zip(stage.patterns.tolist(), stage.tables, strict=True):
                pixels = np.dstack([padded[7 + y :, 7 + x :][:height, :width] for y, x in pattern])
                blocks = interpolate(table, pixels, stage.interval)
                total = total + np.rot90(blocks.swapaxes(1, 2).reshape(height * stage.scale, -1), -turns)
        mean = total / (len(stage.patterns) << stage.interval)
        plane = np.rint(mean if stage is model.stages[-1] else mean / 4 + 127).clip(0, 255).astype(np.uint8)
    return plane


offset = st.tuples(st.integers(-7, 7), st.integers(-7, 7))
pattern = st.one_of(
    st.sampled_from(list(PATTERNS.values())),
    st.lists(offset, min_size=4, max_size=4),
    st.permutations([(-1, 0), (0, 1), (1, 0), (0, -1)]),  # its turns merge, with no shift
    st.permutations([(-3, 1), (-2, 3), (0, 2), (-1, 0)]),  # a tilted square
)
stages = st.lists(st.lists(pattern, min_size=1, max_size=4), min_size=1, max_size=3)
sizes = st.tuples(st.integers(1, 12), st.integers(1, 70))


@given(stages, st.integers(1, 4), st.sampled_from([4, 5, 5, 6, 6]), sizes, st.integers(0, 99))
def test_every_kernel_equals_the_reference(random_model, select_isa, stages, scale, interval, size, seed):
    model = random_model(stages, scale, interval, seed)
    plane = np.random.default_rng(seed).integers(256, size=size, dtype=np.uint8)
    expected = reference(model, plane)
    for isa in _native.supported_isas():
        select_isa(isa)
        np.testing.assert_array_equal(run_model(model, plane[..., None], 1)[..., 0], expected, isa)


@pytest.mark.parametrize(("count", "interval"), [(4, 4), (5, 4), (2, 5), (3, 5), (1, 6), (16, 6)])
@pytest.mark.parametrize(("entry", "pixel"), [(-128, 0), (127, 255)])
def test_the_largest_sums_do_not_wrap(random_model, isa, count, interval, entry, pixel):
    model = random_model([("sy" * 8)[:count]], 2, interval, entries=(entry, entry))
    assert (run_model(model, np.full((2, 3, 1), 77, np.uint8), 1) == pixel).all()


@given(st.integers(2, 4), sizes, st.data())
def test_a_band_equals_its_rows_of_the_whole(random_model, isa, scale, size, data):
    model = random_model(["sdy", "y", "sdy"], scale)
    image = np.random.default_rng(size).integers(256, size=(2 * size[0], size[1], 3), dtype=np.uint8)
    start = data.draw(st.integers(0, len(image) - 1))
    stop = data.draw(st.integers(start + 1, len(image)))
    whole = np.dstack([run_model(model, image[..., [c]], 1) for c in range(3)])
    band = run_model(model, image, 1, range(start, stop))
    np.testing.assert_array_equal(band, whole[start * scale : stop * scale])


@given(st.sampled_from([-2, -1, 1, 3]), st.sampled_from([-3, -1, 1, 2]), st.booleans())
def test_strided_arrays(random_model, isa, down, across, transposed):
    model = random_model(["sdy", "sdy"], 2)
    plane = np.random.default_rng(0).integers(256, size=(15, 41), dtype=np.uint8)[::down, ::across]
    plane = plane.T if transposed else plane
    np.testing.assert_array_equal(picosr.upscale(plane, 2, model), reference(model, plane))


@pytest.mark.parametrize(
    ("image", "start", "stop", "out"),
    [
        ((4, 4, 1), 0, 5, (10, 8, 1)),
        ((4, 4, 1), 0, 4, (8, 7, 1)),
        ((4, 4, 5), 0, 4, (8, 8, 5)),
        ((4, 4, 2), 0, 4, (8, 8, 1)),
        ((4, 0, 1), 0, 4, (8, 0, 1)),
    ],
)
def test_the_binding_refuses_wrong_shapes(random_model, image, start, stop, out):
    with pytest.raises(picosr.UsageError):
        random_model(["s"], 2).run(np.zeros(image, np.uint8), start, stop, np.zeros(out, np.uint8))


@pytest.mark.parametrize(
    ("patterns", "shape"),
    [(offsets("s") * 8, (1, 625, 2, 2)), (offsets("sd"), (1, 625, 2, 2)), (offsets("s"), (1, 624, 2, 2))],
)
def test_the_engine_refuses_wrong_tables(patterns, shape):
    route = Route(PictureKind.GREY, 2)
    stage = EngineStage(Kind.LUT, (6, 2, 1, len(patterns), 1), (patterns, np.zeros(shape, np.int8)))
    route.results = route.add(stage, 0)
    with pytest.raises(picosr.UsageError, match="damaged"):
        _native.Engine(Program([route]).pack())
