"""A layer in float32, as it was trained."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picosr import _native
from picosr.models.adder.graph import Layer
from picosr.models.model import Tensors, checked

Floats = NDArray[np.float32]


def checked_floats(tensors: Tensors, key: str, shape: tuple[int, ...]) -> Floats:
    tensor = checked(tensors, key, np.float32, shape)
    if not np.isfinite(tensor).all():
        raise ValueError(f"tensor '{key}' holds values that are not finite")
    return tensor


@dataclass(frozen=True)
class FloatLayer:
    layer: Layer
    weights: Floats
    norm: Floats
    """Batch norm's mean, deviation, scale and bias, by output. A convolution's are 0, 1, 1 and its bias."""
    alpha: Floats

    def tensors(self, prefix: str) -> Tensors:
        return {prefix + key: getattr(self, key) for key in ("weights", "norm", "alpha")}

    @classmethod
    def from_tensors(cls, layer: Layer, tensors: Tensors, prefix: str) -> Self:
        shapes = {"weights": layer.shape, "norm": (4, layer.outputs), "alpha": ()}
        weights, norm, alpha = (checked_floats(tensors, prefix + key, shape) for key, shape in shapes.items())
        if alpha <= 0 or (norm[1] <= 0).any():
            raise ValueError(f"'{prefix}alpha' and the deviations in '{prefix}norm' must be above zero")
        return cls(layer, weights, norm, alpha.reshape(()))

    def folded(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Batch norm and the layer's gain, as a factor and an offset for the filter's result."""
        mean, deviation, scale, bias = self.norm.astype(np.float64)
        return self.layer.gain * scale / deviation, self.layer.gain * (bias - mean * scale / deviation)

    def lowered(self, amounts: Floats) -> Self:
        """The last layer, with so much taken off each output."""
        return replace(self, norm=np.vstack([self.norm[:3], self.norm[3] - amounts]))

    def __call__(self, x: Floats, terms: Sequence[Floats]) -> Floats:
        layer = self.layer
        height, width = (side - layer.size + 1 for side in x.shape[:2])
        out = np.zeros((height, width, layer.outputs), np.float32)
        if layer.adder:
            _native.adder_forward(x[None], self.weights, (1, 1), (0, 0), 0, height * width, out[None])
        else:
            for dy, dx in np.ndindex(layer.size, layer.size):
                out += x[dy : dy + height, dx : dx + width] @ self.weights[:, dy, dx].T
        factor, offset = self.folded()
        out *= factor.astype(np.float32)
        out += offset.astype(np.float32)
        for term, (_, gain) in zip(terms, layer.terms, strict=True):
            out += term * gain
        if layer.relu:
            np.maximum(out, 0, out=out)
        if layer.power:
            out **= self.alpha
        return out
