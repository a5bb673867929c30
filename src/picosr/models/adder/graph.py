"""The architectures, as lists of layers. Training, both kinds of inference and the counts all walk these."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from picosr.models.adder.design import Design
from picosr.models.cost import Cost, DataType, Reads

T = TypeVar("T")

GREY, UNIT = 128, 32
"""A network reads `(pixel - GREY) / UNIT`, and its last layer writes in the same unit."""


@dataclass(frozen=True)
class Layer:
    """Tensor 0 is the input, and layer i makes tensor i + 1:

    shuffle(activation(gain * (filter(sources) + sources, if shortcut) + residual))
    """

    sources: tuple[int, ...]
    inputs: int
    outputs: int
    size: int = 3
    adder: bool = False
    shortcut: bool = False
    gain: float = 1.0
    residual: int | None = None
    relu: bool = False
    power: bool = False
    shuffle: int = 1

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """The shape of the layer's weights, with channels last."""
        return self.outputs, self.size, self.size, self.inputs

    @property
    def inner(self) -> bool:
        """Whether it neither reads nor gives colours. Only such a layer has 8-bit weights, or adders."""
        return min(self.inputs, self.outputs // self.shuffle**2) >= 8

    @property
    def terms(self) -> list[tuple[int, float]]:
        """The tensors added to the filter's result, and their factors."""
        own = [(self.sources[0], self.gain)] if self.shortcut else []
        return own + ([] if self.residual is None else [(self.residual, 1.0)])


@dataclass(frozen=True)
class Graph:
    design: Design
    scale: int
    layers: tuple[Layer, ...]
    enlarged: bool
    """Whether the input is enlarged by bicubic interpolation first."""

    @property
    def colours(self) -> int:
        """1 for a plane or 3 for RGB."""
        return self.layers[0].inputs

    @property
    def on_bicubic(self) -> bool:
        """Whether it adds detail to the bicubic enlargement. The published EDSR and CARN add to grey."""
        return self.colours == 1 or not self.design.published

    @property
    def zero_sum(self) -> bool:
        """Whether each filter of the first layer sums to zero, and so gives nothing on flat input."""
        return self.colours == 1 and not self.design.published

    @property
    def near_identity(self) -> bool:
        """Whether it is our variant of VDSR, whose inner layers each start near the identity and stay so."""
        return self.enlarged and not self.design.published

    def zooms(self) -> list[int]:
        """Each tensor's pixels across one input pixel."""
        zooms = [self.scale if self.enlarged else 1]
        for layer in self.layers:
            zooms.append(zooms[layer.sources[0]] * layer.shuffle)
        return zooms

    def working(self) -> Iterator[tuple[Layer, int]]:
        """Each layer with the zoom that its filter runs at."""
        zooms = self.zooms()
        return ((layer, zooms[layer.sources[0]]) for layer in self.layers)

    @cached_property
    def _last_readers(self) -> dict[int | None, int]:
        """For each tensor, the layer after which it is not needed."""
        return {s: index for index, layer in enumerate(self.layers) for s in (*layer.sources, layer.residual)}

    def needed(self, tensors: Mapping[int, T], index: int) -> dict[int, T]:
        """Those of `tensors` that a layer after that one reads."""
        return {source: tensor for source, tensor in tensors.items() if self._last_readers[source] > index}

    @property
    def margin(self) -> int:
        """The pixels of tensor 0 that the layers use up on each side."""
        first = self.zooms()[0]
        return -(
            -sum(layer.size // 2 * first * self.scale // zoom for layer, zoom in self.working()) // self.scale
        )

    @property
    def border(self) -> int:
        return -(-self.margin // self.scale) + 2 if self.enlarged else max(2, self.margin)

    def cost(self, dtype: DataType = "float32") -> Cost:
        """The filters' terms, as the paper counts them: an adder's is two additions."""
        cost = Cost({}, {}, receptive_field=2 * self.border + 1, planes=self.colours)
        for layer, zoom in self.working():
            weights = layer.size**2 * layer.inputs * layer.outputs
            kind: DataType = "int16" if dtype == "int8" and not layer.inner else dtype
            terms, size = weights * zoom**2, {"int8": 1, "int16": 2}.get(kind, 4)
            cost += Cost(
                additions={kind: terms * (1 + layer.adder)},
                multiplications={} if layer.adder else {kind: terms},
                receptive_field=1,
                weight_reads=(Reads(terms, size, weights * size, kind),),
            )
        return cost


class _Builder:
    def __init__(self, design: Design, colours: int) -> None:
        self.design = design
        self.layers: list[Layer] = []
        self.channels = [colours]

    def add(
        self,
        *sources: int,
        outputs: int | None = None,
        size: int = 3,
        relu: bool = False,
        gain: float = 1.0,
        residual: int | None = None,
        shuffle: int = 1,
    ) -> int:
        """`outputs` counts channels after the shuffle. The first and last layers stay convolutions."""
        design, inputs = self.design, sum(self.channels[source] for source in sources)
        outputs = outputs or design.channels
        layer = Layer(
            sources,
            inputs,
            outputs * shuffle**2,
            size,
            gain=gain,
            residual=residual,
            relu=relu,
            shuffle=shuffle,
        )
        adder = design.adder and layer.inner
        shortcut = adder and design.shortcut and inputs == layer.outputs
        self.layers.append(
            replace(layer, adder=adder, shortcut=shortcut, power=adder and design.power and relu)
        )
        self.channels.append(outputs)
        return len(self.layers)

    def chain(self) -> int:
        x = 0
        for _ in range(1 + self.design.depth):
            x = self.add(x, relu=True)
        return x

    def cascade(self, x: int, count: int, block: Callable[[int], int]) -> int:
        """CARN's: a 1x1 layer after each block merges the input and every block's output so far."""
        kept = [x]
        for _ in range(count):
            kept.append(block(x))
            x = self.add(*kept, size=1, relu=True)
        return x

    def finish_rgb(self, x: int, scale: int, *, relu: bool) -> None:
        for step in (2, 2) if scale == 4 else (scale,):
            x = self.add(x, shuffle=step, relu=relu)
        self.add(x, outputs=3)


def _vdsr(net: _Builder, scale: int) -> None:
    net.add(net.chain(), outputs=1)


def _small(net: _Builder, scale: int) -> None:
    net.add(net.chain(), outputs=1, shuffle=scale)


def _edsr(net: _Builder, scale: int) -> None:
    x = head = net.add(0)
    for _ in range(net.design.depth):
        x = net.add(net.add(x, relu=True), gain=0.1, residual=x)
    net.finish_rgb(net.add(x, residual=head), scale, relu=False)


def _carn(net: _Builder, scale: int) -> None:
    def residual(x: int) -> int:
        return net.add(net.add(x, relu=True), relu=True, residual=x)

    x = net.cascade(net.add(0), net.design.depth, lambda x: net.cascade(x, 3, residual))
    net.finish_rgb(x, scale, relu=True)


# A model file names a plan by its place here, so new ones go last.
PLANS = {"vdsr": (_vdsr, 1), "edsr": (_edsr, 3), "carn": (_carn, 3), "small": (_small, 1)}


def build_graph(design: Design, scale: int) -> Graph:
    plan, colours = PLANS[design.plan]
    net = _Builder(design, colours)
    plan(net, scale)
    return Graph(design, scale, tuple(net.layers), enlarged=design.plan == "vdsr")


def joined_sets(count: int, groups: Sequence[Sequence[int]]) -> list[list[int]]:
    """For each of `count` tensors, all that a chain of `groups` joins it to."""
    sets = [{index} for index in range(count)]
    for group in groups:
        joined = set().union(*(sets[index] for index in group))
        for index in joined:
            sets[index] = joined
    return [sorted(members) for members in sets]
