"""Routes on 2x2 cells, and with a network on the colour planes."""

from itertools import pairwise

import numpy as np
import pytest

from picosr import _native
from picosr.errors import UsageError
from picosr.models.net.network import Network
from picosr.models.packed import EngineStage, Kind, PictureKind, Program, Route

SPLIT = EngineStage(Kind.SPLIT, outputs=4)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def network(rng, planes, outputs, skip=None):
    """A random network. Given `skip`, its detail is that linear filter alone."""

    def values(most, *shape):
        return rng.integers(-most, most + 1, shape, np.int8)

    tail = values(4 * (skip is None), outputs, 8)
    skip = values(1, outputs, planes, 5, 5) if skip is None else skip
    level = np.full(16, 32, np.uint8)
    parts = values(3, 8, planes, 3, 3), values(1, 3, 8, 2), values(8, 3, 8, 8, 16), tail, skip, level, level
    return Network(*parts).stage()


def bilinear(zoom):
    centres = (np.arange(zoom) + 0.5) * 2 / zoom - 0.5
    return np.rint(64 * (1 - np.abs(centres[:, None] - np.arange(-2, 4))).clip(0)).astype(np.int8)


def by_cells(net, zoom):
    """A model whose network reads the cells of grey, or of green."""
    routes = [Route(takes, zoom, cell=2) for takes in (PictureKind.GREY, PictureKind.RGB)]
    resize = EngineStage(Kind.RESIZE, (zoom,), (bilinear(zoom),))
    for route in routes:
        detail = route.add(net, *route.add(SPLIT, len(route.inputs) // 2))
        route.results = [route.add(resize, plane, *detail)[0] for plane in route.inputs]
    return Program(routes).pack()


def on_colours(net):
    route = Route(PictureKind.RGB, 2)
    detail = route.add(net, *route.inputs)
    stages = [EngineStage(Kind.ENLARGE, (2, 0, colour, 2 - colour)) for colour in range(3)]
    route.results = [route.add(stage, colour, *detail)[0] for colour, stage in enumerate(stages)]
    return Program([route]).pack()


def run(packed, image, zoom, cell=2, cuts=()):
    def enlarged(side):
        return -(-side * zoom // cell)

    height, width, channels = image.shape
    out = np.empty((enlarged(height), enlarged(width), channels), np.uint8)
    for start, stop in pairwise([0, *cuts, height]):
        _native.Engine(packed).run(image, channels, start, stop, out[enlarged(start) : enlarged(stop)])
    return out


@pytest.mark.parametrize("zoom", [3, 4])
@pytest.mark.parametrize("shape", [(1, 1, 1), (7, 131, 1), (9, 5, 3), (4, 258, 3)])
def test_a_route_on_cells_gives_its_definition(isa, rng, zoom, shape):
    # Each pixel of a block gets a quarter of one site of its cell as detail.
    sites = rng.integers(0, 4, zoom * zoom)
    skip = np.zeros((zoom * zoom, 4, 5, 5), np.int8)
    skip[np.arange(zoom * zoom), sites, 2, 2] = 32
    image = rng.integers(0, 256, shape, np.uint8)
    out = run(by_cells(network(rng, 4, zoom * zoom, skip), zoom), image, zoom)

    padded = np.pad(image.astype(int), [(2, 2 + shape[0] % 2), (2, 2 + shape[1] % 2), (0, 0)], "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (6, 6), (0, 1))[::2, ::2]
    smooth = np.einsum("yxckl,jk,il->yjxic", windows, bilinear(zoom), bilinear(zoom))
    detail = 8 * windows[:, :, shape[2] // 2, 2 + sites // 2, 2 + sites % 2]
    detail = detail.reshape(*detail.shape[:2], zoom, zoom, 1).swapaxes(1, 2)
    expected = (((smooth >> 7) + detail + 16) >> 5).clip(0, 255).reshape(len(windows) * zoom, -1, shape[2])
    np.testing.assert_array_equal(out, expected[: out.shape[0], : out.shape[1]])


@pytest.mark.parametrize("zoom", [3, 4])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_bands_of_cells_equal_the_portable_whole(isa, rng, zoom, channels):
    packed, image = (
        by_cells(network(rng, 4, zoom * zoom), zoom),
        rng.integers(0, 256, (57, 133, channels), np.uint8),
    )
    bands = run(packed, image, zoom, cuts=(1, 2, 27, 40, 56))
    _native.select_isa("scalar")
    np.testing.assert_array_equal(bands, run(packed, image, zoom))


def test_each_colour_gets_its_own_detail(isa, rng):
    skip = np.zeros((12, 3, 5, 5), np.int8)
    skip[:, 0, 2, 2] = np.arange(12)  # Red is 128, so each output's detail is its number.
    out = run(on_colours(network(rng, 3, 12, skip)), np.full((3, 5, 3), (128, 20, 60), np.uint8), 2, cell=1)
    block = np.arange(12).reshape(3, 2, 2).transpose(1, 2, 0) + np.array([128, 20, 60])
    np.testing.assert_array_equal(out, np.tile(block, (3, 5, 1)))


def test_routes_that_enlarge_differently_are_refused(rng):
    routes = [Route(PictureKind.GREY, 2), Route(PictureKind.RGB, 3)]
    for route in routes:
        detail = route.add(network(rng, 1, route.zoom**2), 0)
        route.results = [*route.add(EngineStage(Kind.ENLARGE, (route.zoom,)), 0, *detail)] * len(route.inputs)
        _native.Engine(Program([route]).pack())
    with pytest.raises(UsageError, match="damaged"):
        _native.Engine(Program(routes).pack())
