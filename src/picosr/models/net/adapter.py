"""The tensors that adapt a table network to its source. `native/adapt/adapter.h` defines what they mean."""

import struct
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from picosr import _native
from picosr.models.model import Tensors, checked
from picosr.models.net.network import Network
from picosr.models.source import MEASURED_SOURCES, Traits

TRAITS = len(Traits._fields)
_FIRST_TRAITS = 8  # Files from before the noise in colours was measured have these alone.
MAX_UNITS, MAX_DIRECTIONS, MAX_VALUE = 128, 8, 4095
_BLENDED = ("tables", "head", "tail", "skip")

Dense = NDArray[np.int16]
"""A row for each output: a weight for each input, in 1024ths, and then a bias."""


def under(tensors: Tensors, prefix: str) -> Tensors:
    """The tensors whose names begin with `prefix`, without it."""
    return {key.removeprefix(prefix): tensor for key, tensor in tensors.items() if key.startswith(prefix)}


def prefixed(tensors: Tensors, prefix: str) -> Tensors:
    return {prefix + key: tensor for key, tensor in tensors.items()}


def checked_dense(tensors: Tensors, key: str, inputs: int, outputs: range, *stack: int) -> Dense:
    layer = checked(tensors, key, np.int16, (*stack, None, inputs + 1), (-MAX_VALUE, MAX_VALUE))
    if layer.shape[-2] not in outputs or inputs > MAX_UNITS:
        raise ValueError(
            f"tensor '{key}' has {inputs} inputs and {layer.shape[-2]} outputs, which is out of range"
        )
    return layer


def reading_traits(tensors: Tensors, key: str, outputs: range) -> Dense:
    """A layer whose inputs are the traits. One of an older file gives the later traits no weight."""
    if key in tensors and tensors[key].shape[1:] == (_FIRST_TRAITS + 1,):
        tensors = {key: np.insert(tensors[key], [_FIRST_TRAITS] * (TRAITS - _FIRST_TRAITS), 0, axis=1)}
    return checked_dense(tensors, key, TRAITS, outputs)


def giving_traits(tensors: Tensors, key: str, inputs: int, *stack: int) -> Dense:
    """A layer whose outputs are the traits. One of an older file gives zero for the later traits."""
    if key in tensors and tensors[key].shape[-2:-1] == (_FIRST_TRAITS,):
        tensors = {key: np.insert(tensors[key], [_FIRST_TRAITS] * (TRAITS - _FIRST_TRAITS), 0, axis=-2)}
    return checked_dense(tensors, key, inputs, range(TRAITS, TRAITS + 1), *stack)


def pack_dense(layer: Dense) -> bytes:
    return bytes([len(layer)]) + layer.astype("<i2").tobytes()


def _network(tensors: Tensors, planes: int, outputs: int) -> Network:
    return Network.from_tensors(
        {key: tensors[key] for key in Network._fields if key in tensors}, planes, outputs
    )


class Blend(NamedTuple):
    """A network, and the basis weights (`directions`) that are added to it in amounts set by the traits."""

    base: Network
    hidden: Dense
    amounts: Dense
    directions: Tensors
    easing: Dense
    """How far the traits lower the thresholds of the base network's early exits."""

    @classmethod
    def from_tensors(cls, tensors: Tensors, planes: int, outputs: int) -> Self:
        base = _network(tensors, planes, outputs)
        hidden = reading_traits(tensors, "hidden", range(1, MAX_UNITS + 1))
        amounts = checked_dense(tensors, "amounts", len(hidden), range(1, MAX_DIRECTIONS + 1))
        shapes = {key: (len(amounts), *getattr(base, key).shape) for key in _BLENDED}
        directions = {key: checked(tensors, f"directions.{key}", np.int8, shapes[key]) for key in _BLENDED}
        easing = reading_traits(tensors, "easing", range(1, 2))
        return cls(base, hidden, amounts, directions, easing)

    def tensors(self) -> Tensors:
        dense = {"hidden": self.hidden, "amounts": self.amounts, "easing": self.easing}
        return {**self.base.tensors(), **dense, **prefixed(self.directions, "directions.")}

    def offset(self, traits: Traits) -> Self:
        """The same network, mixed as if every picture had that much more of each trait."""
        hidden = self.hidden.astype(np.int32)
        hidden[:, -1] += hidden[:, :-1] @ np.array(traits) >> 10
        return self._replace(hidden=hidden.clip(-MAX_VALUE, MAX_VALUE).astype(np.int16))

    def with_outputs(self, rows: list[int]) -> Self:
        """The same network, giving only those of its outputs."""
        base = self.base._replace(tail=self.base.tail[rows], skip=self.base.skip[rows])
        picked = {key: self.directions[key][:, rows] for key in ("tail", "skip")}
        return self._replace(base=base, directions={**self.directions, **picked})

    def pack(self) -> bytes:
        directions = np.hstack([self.directions[key].reshape(len(self.amounts), -1) for key in _BLENDED])
        return b"".join(map(pack_dense, (self.easing, self.hidden, self.amounts))) + directions.tobytes()


def pooled_size(units: int, outputs: int) -> int:
    """The tiles' `units` are pooled in two ways. The means of as many of their inputs as fit come after."""
    return min(MAX_UNITS, 2 * units + outputs + _native.MEASURES)


def _tile_units(outputs: int) -> range:
    return range(2, (MAX_UNITS - outputs) // 2 + 2)


def _with_measures(tensors: Tensors, outputs: int) -> Tensors:
    """An older file's estimator gives the measures no weight, and its `deeper` layer changes nothing."""
    tile = checked_dense(tensors, "tile", outputs, _tile_units(outputs))
    hidden = checked_dense(tensors, "hidden", 2 * (len(tile) - 1) + outputs, range(1, MAX_UNITS + 1))
    means = pooled_size(len(tile) - 1, outputs) + 1 - hidden.shape[1]
    return {
        **tensors,
        "tile": np.insert(tile, [-1] * _native.MEASURES, 0, axis=1),
        "hidden": np.insert(hidden, np.full(means, -1), 0, axis=1),
        "deeper": 1024 * np.eye(len(hidden), len(hidden) + 1, dtype=np.int16),
    }


class Estimator(NamedTuple):
    """Reads a picture's traits from a network on the luma of its tiles, and from the tiles' measures."""

    network: Network
    tile: Dense
    hidden: Dense
    deeper: Dense
    kinds: Dense
    """A last layer for each of `MEASURED_SOURCES`."""
    floors: NDArray[np.uint8]
    """The least `jpeg` trait of a file that states each quality."""

    @classmethod
    def from_tensors(cls, tensors: Tensors) -> Self:
        outputs = len(checked(tensors, "tail", np.int8, (None, None)))
        if outputs not in range(1, 17):
            raise ValueError(f"an estimator has 1 to 16 outputs, not {outputs}")
        tensors = tensors if "deeper" in tensors else _with_measures(tensors, outputs)
        tile = checked_dense(tensors, "tile", outputs + _native.MEASURES, _tile_units(outputs))
        hidden = checked_dense(
            tensors, "hidden", pooled_size(len(tile) - 1, outputs), range(1, MAX_UNITS + 1)
        )
        deeper = checked_dense(tensors, "deeper", len(hidden), range(len(hidden), len(hidden) + 1))
        kinds = giving_traits(tensors, "kinds", len(hidden), len(MEASURED_SOURCES))
        return cls(
            _network(tensors, 1, outputs),
            tile,
            hidden,
            deeper,
            kinds,
            checked(tensors, "floors", np.uint8, (101,)),
        )

    def tensors(self) -> Tensors:
        return {**self.network.tensors(), **{key: getattr(self, key) for key in self._fields[1:]}}

    def pinned(self, source: str) -> Self:
        """The same, but taking a picture to be of that kind unless it is told another."""
        return self._replace(kinds=self.kinds[[MEASURED_SOURCES.index(source), *range(1, len(self.kinds))]])

    def pack(self) -> bytes:
        stage = self.network.stage()
        data = b"".join(array.tobytes() for array in stage.data)
        layers = map(pack_dense, [self.tile, self.hidden, self.deeper, *self.kinds])
        return b"".join([struct.pack("<5BI", *stage.sizes, len(data)), data, *layers, self.floors.tobytes()])
