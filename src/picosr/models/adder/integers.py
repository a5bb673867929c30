"""A layer in 8 bits, and how a float layer becomes one. `native/kernels/adder/adder.h` defines it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from picosr import _native
from picosr.models.adder.floats import FloatLayer, Floats
from picosr.models.adder.graph import Layer
from picosr.models.model import Pixels, Tensors, checked

MAX_TAPS = 4096
_MAX_WEIGHT, _TABLE, _FRACTION = 2047, 1024, 12
_DETAIL_STEP = 2.0**-16  # what a sum of the last layer is brought to


class Grid(NamedTuple):
    """A tensor's byte q stands for `low + q * step`."""

    low: float
    step: float


@dataclass(frozen=True)
class IntegerLayer:
    """The last layer has no use for its table, and gives floats."""

    layer: Layer
    weights: NDArray[Any]  # an adder's are int8, 128 below the bytes that they meet; a convolution's, int16
    gains: NDArray[np.int32]
    biases: NDArray[np.int64]
    term_gains: NDArray[np.int32]
    table: Pixels
    last: bool

    def tensors(self, prefix: str) -> Tensors:
        return {
            prefix + key: getattr(self, key) for key in ("weights", "gains", "biases", "term_gains", "table")
        }

    @classmethod
    def from_tensors(cls, layer: Layer, tensors: Tensors, prefix: str, *, last: bool, copies: int) -> Self:
        """Each input is `copies` bytes, which are summed."""
        shape = *layer.shape[:3], layer.inputs * copies
        kind = np.int8 if layer.adder else np.int16
        return cls(
            layer,
            checked(tensors, prefix + "weights", kind, shape, (-_MAX_WEIGHT, _MAX_WEIGHT)),
            checked(tensors, prefix + "gains", np.int32, (layer.outputs,)),
            checked(tensors, prefix + "biases", np.int64, (layer.outputs,)),
            checked(tensors, prefix + "term_gains", np.int32, (len(layer.terms),)),
            checked(tensors, prefix + "table", np.uint8, (_TABLE,)),
            last,
        )

    @cached_property
    def _packed(self) -> NDArray[Any]:
        flat = self.weights.reshape(len(self.weights), -1)
        if not self.layer.adder:
            return np.pad(flat, ((0, 0), (0, -flat.shape[1] % 16)))
        return packed_for_distances(flat.view(np.uint8) ^ np.uint8(128))

    def lowered(self, amounts: Floats) -> Self:
        """The last layer, with so much taken off each output."""
        steps = amounts.astype(np.float64) / _DETAIL_STEP
        return replace(self, biases=self.biases - _whole(steps * 4**_FRACTION, np.int64))

    def __call__(self, x: Pixels, terms: Sequence[Pixels]) -> NDArray[Any]:
        size = self.layer.size
        shape = x.shape[0] - size + 1, x.shape[1] - size + 1, self.layer.outputs
        if self.last:
            sums = np.empty(shape, np.int32)
            _native.adder_last_layer(x, size, self._packed, sums)
            detail = (sums * self.gains.astype(np.int64) + self.biases) >> 2 * _FRACTION
            return np.asarray(detail * _DETAIL_STEP, np.float32)
        out = np.empty(shape, np.uint8)
        weighted = list(zip(terms, self.term_gains.tolist(), strict=True))
        _native.adder_layer(x, size, self._packed, self.gains, self.biases, weighted, self.table, out)
        return out


def packed_for_distances(weights: Pixels) -> Pixels:
    """An adder's bytes, by output, in the order that `picosr_distances` reads them."""
    return weights.reshape(len(weights) // 8, 8, -1, 8).swapaxes(1, 2).copy()


def _whole(values: NDArray[np.float64], dtype: type[np.signedinteger]) -> NDArray[Any]:
    limit = 2.0 ** min(62, np.iinfo(dtype).bits - 1) - 1
    rounded: NDArray[Any] = np.rint(values).clip(-limit, limit).astype(dtype)
    return rounded


def _round_filter(floats: FloatLayer, grid: Grid) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Whole weights, and the factor and offset that turn their sum into the float filter's result."""
    weights = floats.weights.reshape(len(floats.weights), -1).astype(np.float64)
    if floats.layer.adder:
        # Weights share the input's grid. One beyond it is always that much further off, which is a constant.
        # The offset takes that in, and the rounding too, so the result is exact where the input is zero.
        exact, zero = (weights - grid.low) / grid.step, np.clip(-grid.low / grid.step, 0, 255)
        within = np.rint(exact.clip(0, 255))
        excess = (np.abs(exact - zero) - np.abs(within - zero)).sum(1)
        return _whole(within - 128, np.int16).astype(np.int8), np.array(-grid.step), -grid.step * excess
    steps = np.maximum(np.abs(weights).max(1), 1e-12) / ((127 if floats.layer.inner else _MAX_WEIGHT) - 1)
    # Rounding the running sum keeps a filter that sums to zero so.
    whole = np.diff(np.rint(np.cumsum(weights / steps[:, None], 1)), prepend=0)
    return _whole(whole, np.int16), steps * grid.step, steps * grid.low * whole.sum(1)


def quantise(floats: FloatLayer, grids: Sequence[Grid], out: Grid | None) -> IntegerLayer:
    """`grids` are those of all tensors, and `out` is the result's, or None for the last layer."""
    layer = floats.layer
    weights, filter_factor, filter_offset = _round_filter(floats, grids[layer.sources[0]])
    factor, offset = floats.folded()
    offset = offset + factor * filter_offset + sum(gain * grids[index].low for index, gain in layer.terms)

    # The table covers what the activation maps into the result's range.
    table, low, step = np.zeros(_TABLE), 0.0, _DETAIL_STEP
    if out:
        alpha, low = float(floats.alpha), 0.0 if layer.relu else out.low
        # Where the table spans just the grid, three entries to a byte round as one rounding would. All 1023
        # would round small values down, and a chain of layers would add that up.
        entries = 3 * 255 if alpha == 1 else _TABLE - 1
        step = (max(out.low + 255 * out.step, low + 1e-6) ** (1 / alpha) - low) / entries
        table = (((low + step * np.arange(_TABLE)) ** alpha - out.low) / out.step).round().clip(0, 255)
    term_gains = np.array([gain * grids[index].step for index, gain in layer.terms])
    return IntegerLayer(
        layer,
        weights.reshape(layer.shape),
        _whole(factor * filter_factor / step * 4**_FRACTION, np.int32),
        _whole(((offset - low) / step + 0.5) * 4**_FRACTION, np.int64),
        _whole(term_gains / step * 2**_FRACTION, np.int32),
        table.astype(np.uint8),
        last=out is None,
    )
