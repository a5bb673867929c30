"""The packed model with which `auto` reads a picture. `native/inspect/choose.c` chooses by what it gives."""

from functools import cache
from typing import NamedTuple, cast

import numpy as np

from picosr import _native
from picosr.models.catalogue import load_model
from picosr.models.net.redrawing import RedrawingUpscaler
from picosr.models.packed import Adapter, PictureKind, Program
from picosr.models.source import Traits

_READER = "drawing-fast"  # Every redrawing model has the same estimator, and this file is the smallest.


class Signs(NamedTuple):
    """Each is from 0 to 255. The engine takes them in this order."""

    drawn: int = 0
    """How likely the picture is to be a drawing, a screenshot or text."""
    worn: int = 0
    """How likely it is to have lost its fine detail to blur, noise or compression."""
    roughest: int = 0
    """The greater of the traits `noise` and `grain`."""
    noise: int = 0
    jpeg: int = 0
    codec: int = 0
    """These three are the traits of those names."""


@cache
def chooser() -> _native.Engine:
    """The estimator, with the layer that gives the signs in place of those that give the traits."""
    model = cast(RedrawingUpscaler, load_model(_READER, 2))
    kinds = np.array([model.choice] * len(model.estimator.kinds))
    for name in set(Signs._fields) & set(Traits._fields):
        kinds[:, Signs._fields.index(name)] = model.estimator.kinds[0, Traits._fields.index(name)]
    estimator = model.estimator._replace(kinds=kinds)
    return _native.Engine(
        Program([model.route(PictureKind.GREY)], adapter=Adapter(estimator.pack(), {})).pack()
    )
