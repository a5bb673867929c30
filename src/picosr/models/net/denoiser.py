"""The denoiser: one table network on three colour planes, which runs at each size of a pyramid.

The smallest size is cleaned first. What changed there is carried up to the next size before the network sees
it, so the network only ever has fine noise to remove. `native/adapt/denoise.h` suits it to each size's noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picosr.models.model import LUMA, Tensors, checked
from picosr.models.net.adapter import Blend, under
from picosr.models.packed import Denoising, EngineStage, Kind, Plane, Route

MOST_SIZES = 4
GRID = 2 ** (MOST_SIZES - 1)
"""A pixel of the smallest size covers so many of the picture's, across and down."""
LEAST_NOISINESS = 45
"""The least trait of noise that is worth the denoiser's time. It is a sigma of about 1.6 in luma."""

TO_PLANES = np.array([[1 / 3, 1 / 3, 1 / 3], [1 / 2, 0, -1 / 2], [1 / 4, -1 / 2, 1 / 4]])
"""From RGB to the network's planes. Their mean has a quarter less of white noise's power than luma has."""

_BLUE, _RED = np.eye(3)[[2, 0]] - LUMA
_FROM_YCBCR = TO_PLANES @ np.linalg.inv([LUMA, _BLUE / (2 * _BLUE[2]), _RED / (2 * _RED[0])])
_SHRINK, _LIFT = EngineStage(Kind.SHRINK), EngineStage(Kind.LIFT)


def _mix(matrix: NDArray[np.floating], *, detail: bool = False, outputs: int = 3) -> EngineStage:
    """The first stage of a route adds no detail, and mirrors the picture past its edges."""
    data = np.zeros(1, np.uint8), np.rint(16384 * matrix).astype("<i2")
    return EngineStage(Kind.MIX, (outputs, detail, not detail), data, outputs)


_ADD_DETAIL = _mix(np.eye(3), detail=True)
_RGB_IN, _RGB_OUT = _mix(TO_PLANES), _mix(np.linalg.inv(TO_PLANES), detail=True)
_YCBCR_IN, _YCBCR_OUT = _mix(_FROM_YCBCR), _mix(np.linalg.inv(_FROM_YCBCR), detail=True)
_GREY_OUT = _mix(np.eye(3), detail=True, outputs=1)


@dataclass(frozen=True, eq=False)
class Denoiser:
    blend: Blend
    sizes: int
    """How many sizes the network runs at, the picture's own among them."""

    @classmethod
    def of_model(cls, model_tensors: Tensors) -> Self | None:
        """The denoiser among a model's tensors, if there is one."""
        if not (tensors := under(model_tensors, "denoiser.")):
            return None
        (sizes,) = checked(tensors, "sizes", np.uint8, (1,), (1, MOST_SIZES))
        return cls(Blend.from_tensors(tensors, 3, 3), int(sizes))

    def tensors(self) -> Tensors:
        return {**self.blend.tensors(), "sizes": np.array([self.sizes], np.uint8)}

    @cached_property
    def _networks(self) -> list[EngineStage]:
        """Each size has a stage of its own, since each is blended for its own noise."""
        return [self.blend.base.stage() for _ in range(self.sizes)]

    def lifted(self, route: Route, planes: Sequence[Plane], size: int = 0) -> list[Plane]:
        """The network's input at a size: those planes, with the noise of all the smaller sizes taken out."""
        if size + 1 == self.sizes:
            return list(planes)
        before = [route.add(_SHRINK, plane)[0] for plane in planes]
        after = self._cleaned(route, before, _ADD_DETAIL, size + 1)
        return [route.add(_LIFT, *three)[0] for three in zip(planes, before, after, strict=True)]

    def _cleaned(self, route: Route, planes: Sequence[Plane], last: EngineStage, size: int = 0) -> range:
        lifted = self.lifted(route, planes, size)
        return route.add(last, *lifted, *route.add(self._networks[size], *lifted))

    @staticmethod
    def planes_of(route: Route, channels: range, *, ycbcr: bool = False) -> range:
        """The network's planes, from grey, RGB or YCbCr."""
        return route.add(_YCBCR_IN if ycbcr else _RGB_IN, *list(channels) * (3 // len(channels)))

    def connect(self, route: Route, planes: range, *, ycbcr: bool = False) -> range:
        """Add the stages that clean grey, RGB or YCbCr `planes`, and give the clean ones."""
        last = _GREY_OUT if len(planes) == 1 else _YCBCR_OUT if ycbcr else _RGB_OUT
        return self._cleaned(route, self.planes_of(route, planes, ycbcr=ycbcr), last)

    def adapter(self, least: int = LEAST_NOISINESS) -> Denoising:
        """The denoiser runs on pictures whose noisiness is at least `least`."""
        return Denoising(least, self._networks, [_RGB_OUT, _GREY_OUT], self.blend.pack())
