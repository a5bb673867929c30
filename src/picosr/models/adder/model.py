"""Upscaling with an adder network or its baseline, a tile at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, product
from math import isqrt
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from picosr.models.adder.design import Design
from picosr.models.adder.floats import FloatLayer, Floats
from picosr.models.adder.graph import GREY, PLANS, UNIT, Graph, build_graph, joined_sets
from picosr.models.adder.integers import MAX_TAPS, Grid, IntegerLayer, quantise
from picosr.models.cost import Cost
from picosr.models.filters import apply_taps, resampling_taps
from picosr.models.model import LUMA, SCALES, Pixels, StoredModel, Tensors, checked

_TILE_BYTES = 1 << 23  # of the largest tensor, without its margins
# VDSR reads faint differences, which whole grey levels would drown. So in 8 bits each value of its input is
# 16 bytes, each rounded at another point, whose sum has 12 bits. They also span the enlargement's overshoot.
_FINE_BYTES, _FINE_LOW, _FINE_STEP = 16, -128, 2


@dataclass(frozen=True, eq=False, kw_only=True)
class AdderModel(StoredModel):
    """Runs in 8 bits if it has `integers`, and otherwise in float32.

    One with `integers` may lack `floats`.
    """

    family: ClassVar[str] = "adder"
    cuts_exactly: ClassVar[bool] = False  # NumPy may order a sum of floats by the size of its matrices.

    graph: Graph = field(repr=False)
    floats: tuple[FloatLayer, ...] = field(repr=False)
    integers: tuple[IntegerLayer, ...] = field(default=(), repr=False)

    def in_float(self) -> Self:
        """The same network before it was rounded, if it keeps that."""
        return replace(self, integers=(), stands_for=None) if self.floats else self

    def compact(self) -> Self:
        """Only what it runs with. It is then far smaller, but cannot be trained on."""
        return replace(self, floats=()) if self.integers else self

    @property
    def scales(self) -> tuple[int, ...]:
        return SCALES[self.task] if self.graph.design.every_scale else (self.scale,)

    def at_scale(self, scale: int) -> Self:
        return replace(self, scale=scale, graph=build_graph(self.graph.design, scale))

    def quantised(self, ranges: NDArray[np.floating]) -> Self:
        """In 8 bits, from the least and the greatest value of each layer's result."""
        layers, bounds = self.graph.layers, np.vstack([[0, 0], ranges]).astype(np.float64)
        grids = []
        for members in joined_sets(len(bounds), [layer.sources for layer in layers]):  # these share a grid
            low, high = bounds[members].min(), bounds[members].max()
            grids.append(Grid(low, max(high - low, 1e-3) / 255))
        low, step, copies = (_FINE_LOW, _FINE_STEP, _FINE_BYTES) if self.graph.enlarged else (0, 1, 1)
        grids[0] = Grid((low - GREY) / UNIT, step / copies / UNIT)
        outs = [*grids[1:-1], None]
        first, *rest = (quantise(f, grids, o) for f, o in zip(self.floats, outs, strict=True))
        return replace(self, integers=(replace(first, weights=first.weights.repeat(copies, 3)), *rest))

    def levelled(self) -> Self:
        """A first layer that sums to zero makes all flat input alike. This takes its detail off."""
        if not self.graph.zero_sum:
            return self
        flat = np.zeros((1, 1, 1), np.uint8)

        def detail(model: Self) -> Floats:
            *_, last = model._walk(model._inputs(flat, range(1), range(1))[1])
            shuffle = self.graph.layers[-1].shuffle
            return last[:shuffle, :shuffle].ravel()

        floats = (*self.floats[:-1], self.floats[-1].lowered(detail(self.in_float())))
        integers = (*self.integers[:-1], self.integers[-1].lowered(detail(self))) if self.integers else ()
        return replace(self, floats=floats, integers=integers)

    @property
    def border(self) -> int:
        return self.graph.border

    def cost(self) -> Cost:
        return self.graph.cost("int8" if self.integers else "float32")

    def run(self, image: Pixels, start: int, stop: int, out: Pixels) -> None:
        if self.graph.design.plan == "small" and image.shape[2] > 1:  # it is cheap enough for each colour
            for colour in range(image.shape[2]):
                self._run(image[..., colour, None], start, stop, out[..., colour, None])
        else:
            self._run(image, start, stop, out)

    def _run(self, image: Pixels, start: int, stop: int, out: Pixels) -> None:
        scale = self.scale
        for rows, columns in self._tiles(range(start, stop), range(image.shape[1])):
            base, given = self._inputs(image, rows, columns)
            for tensor in self._walk(given):
                detail = tensor
            detail = _centre(detail, *base.shape[:2]) * UNIT
            pixels = base + detail
            if pixels.shape[2] > image.shape[2]:
                pixels = pixels.mean(2, keepdims=True)
            top, left = (rows.start - start) * scale, columns.start * scale
            out[top : top + len(base), left : left + base.shape[1]] = np.floor(pixels + 0.5).clip(0, 255)

    def features(self, image: Pixels) -> Iterator[Floats]:
        """Each layer's H x W x channels maps of an image."""
        height, width, _ = image.shape
        tensors = self.in_float()._walk(self._inputs(image, range(height), range(width))[1])
        for tensor, zoom in zip(tensors, self.graph.zooms()[1:], strict=True):
            yield _centre(tensor, height * zoom, width * zoom).astype(np.float32, copy=False)

    def _tiles(self, rows: range, columns: range) -> Iterator[tuple[range, ...]]:
        widest = max(max(layer.inputs, layer.outputs) * zoom**2 for layer, zoom in self.graph.working())
        side = max(4 * self.border, isqrt(_TILE_BYTES // (widest * (1 if self.integers else 4))))

        def cut(span: range) -> list[range]:
            count = -(-len(span) // side)
            return [span[a:b] for a, b in pairwise(len(span) * i // max(1, count) for i in range(count + 1))]

        return product(cut(rows), cut(columns))

    def _inputs(self, image: Pixels, rows: range, columns: range) -> tuple[Floats, Floats]:
        """What a tile's detail is added to, and what the network reads, in grey levels with a margin."""
        graph, scale, border = self.graph, self.scale, self.border
        down, across = (
            np.arange(span.start - border, span.stop + border).clip(0, size - 1)
            for span, size in zip((rows, columns), image.shape, strict=False)
        )
        window = image[down[:, None], across].astype(np.float32)
        cubic = np.empty((len(down) * scale, len(across) * scale, image.shape[2]), np.float32)
        taps = (resampling_taps(len(axis), len(axis) * scale, "bicubic") for axis in (down, across))
        apply_taps(window, next(taps), next(taps), cubic)
        given, zoom = (cubic, scale) if graph.enlarged else (window, 1)
        given = _centre(given, len(rows) * zoom + 2 * graph.margin, len(columns) * zoom + 2 * graph.margin)
        if given.shape[2] > graph.colours:
            given = (given * LUMA).sum(2, keepdims=True)
        base = _centre(cubic, len(rows) * scale, len(columns) * scale)
        base = base if graph.on_bicubic else np.full_like(base, GREY)
        return base, given.repeat(graph.colours // given.shape[2], axis=2)

    def _first_tensor(self, given: Floats) -> NDArray[Any]:
        if not self.integers:
            return (given - GREY) / UNIT
        if self.integers[0].weights.shape[3] != _FINE_BYTES:
            return np.asarray(np.floor(given + 0.5).clip(0, 255), np.uint8)
        total = np.rint((given - _FINE_LOW) * (_FINE_BYTES / _FINE_STEP)).astype(np.int16)
        return np.asarray((total + np.arange(_FINE_BYTES, dtype=np.int16)) // _FINE_BYTES, np.uint8)

    def _walk(self, given: Floats) -> Iterator[NDArray[Any]]:
        """Each layer's result. Nothing is padded, so each is smaller than its input."""
        layers = self.graph.layers
        tensors: dict[int, NDArray[Any]] = {0: self._first_tensor(given)}
        steps: Sequence[FloatLayer | IntegerLayer] = self.integers or self.floats
        for index, (layer, step) in enumerate(zip(layers, steps, strict=True)):
            height, width, _ = tensors[layer.sources[-1]].shape  # the latest source is the smallest
            parts = [_centre(tensors[source], height, width) for source in layer.sources]
            height, width = height - layer.size + 1, width - layer.size + 1
            terms = [_centre(tensors[source], height, width) for source, _ in layer.terms]
            made = step(parts[0] if len(parts) == 1 else np.concatenate(parts, 2), terms)
            tensors = self.graph.needed(tensors, index)
            r = layer.shuffle
            shuffled = made.reshape(height, width, -1, r, r).transpose(0, 3, 1, 4, 2)
            tensors[index + 1] = np.ascontiguousarray(shuffled).reshape(height * r, width * r, -1)
            yield tensors[index + 1]

    def tensors(self) -> Tensors:
        plan, *numbers, published, every_scale = self.graph.design
        tensors = {"design": np.array([list(PLANS).index(plan), *numbers], np.int32)}
        if published or every_scale:
            tensors["form"] = np.array([published, every_scale], np.int32)
        for index, floats in enumerate(self.floats):
            tensors |= floats.tensors(f"floats.{index}.")
        for index, integers in enumerate(self.integers):
            tensors |= integers.tensors(f"integers.{index}.")
        return tensors

    @classmethod
    def from_tensors(cls, tensors: Tensors, *, name: str, scale: int, origin: Mapping[str, str]) -> Self:
        plan, channels, depth, *switches = checked(tensors, "design", np.int32, (6,), (0, 256)).tolist()
        if plan >= len(PLANS) or channels % 8 or not channels or not 0 < depth <= 64:
            raise ValueError(f"no network has plan {plan}, {channels} channels and depth {depth}")
        switches += checked(tensors, "form", np.int32, (2,), (0, 1)).tolist() if "form" in tensors else []
        graph = build_graph(Design(list(PLANS)[plan], channels, depth, *map(bool, switches)), scale)
        if graph.design.every_scale and not graph.enlarged:
            raise ValueError("only VDSR can serve every scale")
        if any(layer.size**2 * layer.inputs > MAX_TAPS for layer in graph.layers):
            raise ValueError(f"a filter has more than {MAX_TAPS} taps")
        numbered = list(enumerate(graph.layers))
        floats = tuple(
            FloatLayer.from_tensors(layer, tensors, f"floats.{i}.")
            for i, layer in numbered
            if "floats.0.weights" in tensors or "integers.0.weights" not in tensors
        )
        fine = graph.enlarged and np.shape(tensors.get("integers.0.weights", ()))[3:] == (_FINE_BYTES,)
        integers = tuple(
            IntegerLayer.from_tensors(
                layer,
                tensors,
                f"integers.{i}.",
                last=i == len(numbered) - 1,
                copies=_FINE_BYTES if fine and not i else 1,
            )
            for i, layer in numbered
            if "integers.0.weights" in tensors
        )
        model = cls(name=name, scale=scale, origin=origin, graph=graph, floats=floats, integers=integers)
        if stray := set(tensors) - set(model.tensors()):
            raise ValueError(f"tensor '{min(stray)}' is no part of this network")
        return model


def _centre(tensor: NDArray[Any], height: int, width: int) -> NDArray[Any]:
    top, left = (tensor.shape[0] - height) // 2, (tensor.shape[1] - width) // 2
    return tensor[top : top + height, left : left + width]
