"""The routes that enlarge by 1.5 in one pass, with a network that takes a cell of 2x2 pixels to 3x3."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from picosr.models.cost import Cost
from picosr.models.packed import EngineStage, Kind, PictureKind, Route

CELL, ZOOM = 2, 3
RATIO = Fraction(ZOOM, CELL)
FILTER = np.array([[-3, 11, 61, -7, 2, 0], [2, -9, 39, 39, -9, 2], [0, 2, -7, 61, 11, -3]], np.int8)
"""The Lanczos filter that the network's detail is added to, as `native/stages/resize/resize.h` takes it."""
_PRODUCTS = FILTER.size * (CELL + ZOOM)
FILTER_COST = Cost({"int32": _PRODUCTS}, {"int16": _PRODUCTS}, FILTER.shape[1])
MOST_BLUR = 25
"""Above this trait of blur, the network falls more than 0.2 dB behind the way through x2."""
PADDING = 1
"""Past an edge, the planes of the sites repeat the outer cell. A cell of padding makes that one flat."""

_SPLIT, _LUMA = EngineStage(Kind.SPLIT, outputs=CELL**2), EngineStage(Kind.LUMA)
_RESIZE = EngineStage(Kind.RESIZE, (ZOOM,), (FILTER,))


def on_sites(network: EngineStage) -> EngineStage:
    """Sets the last of a network's seven sizes, so that blending keeps the differences between its planes."""
    return replace(network, sizes=(*bytes(network.sizes).ljust(6, b"\0"), 1))


def cell_route(takes: PictureKind, network: EngineStage) -> Route:
    """The network reads the four sites of luma, and its detail is added to each colour."""
    route = Route(takes, ZOOM, CELL)
    channels = [route.add(_SPLIT, plane) for plane in route.inputs]
    sites = zip(*channels, strict=True)
    luma = channels[0] if len(channels) == 1 else [route.add(_LUMA, *site)[0] for site in sites]
    detail = route.add(network, *luma)
    route.results = [route.add(_RESIZE, plane, *detail)[0] for plane in route.inputs]
    return route
