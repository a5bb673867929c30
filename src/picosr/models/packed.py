"""A table model as the engine takes it. `native/engine/packed.h` defines the bytes."""

import struct
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, IntFlag
from typing import Any

from numpy.typing import NDArray

_MAGIC, _VERSION = b"picosr\r\n", 2
_CHECKSUM_AT, _SUMMED_AT, _ROUTES_AT, _ADAPTED_AT, _STAGES_AT, _HEADER_BYTES = 12, 16, 24, 26, 28, 29
_ROUTE, _RECORD = struct.Struct("6B3sB"), struct.Struct("<B7sII")
_ALIGNMENT = 64  # A table that straddles two cache lines costs two reads.

Plane = int
"""A plane's number within a route."""


class Kind(IntEnum):
    """The kinds of stage in `native/stages/kinds.h`. Each has a folder there, of its name."""

    LUMA = 1
    NET = 2
    ENLARGE = 3
    FILL = 4
    LUT = 5
    CELLS = 6
    KEEP = 7
    COLOUR = 8
    SPLIT = 9
    RESIZE = 10
    GUIDE = 11
    TINT = 12
    CORNERS = 13
    MIX = 14
    SHRINK = 15
    LIFT = 16


class PictureKind(IntEnum):
    """What a route takes, as a `picosr_format`. `MOSAIC` stands for every Bayer pattern."""

    GREY = 1
    GREY_ALPHA = 2
    RGB = 3
    RGBA = 4
    MOSAIC = 17
    YCBCR = 35


class When(IntFlag):
    """How far a model has been adapted. With `LUMA_ADAPTED`, the source's colours need no correcting.

    With the last two its denoiser runs, and with `ONLY_DENOISING` there is nothing to undo after that.
    """

    NOT_ADAPTED = 1
    ALL_ADAPTED = 2
    LUMA_ADAPTED = 4
    DENOISING = 8
    ONLY_DENOISING = 16


@dataclass(frozen=True, eq=False)
class EngineStage:
    """The kind's header says what its sizes and its data mean. Nodes that share a stage share its data."""

    kind: Kind
    sizes: tuple[int, ...] = ()
    data: tuple[NDArray[Any], ...] = ()
    outputs: int = 1


@dataclass
class Route:
    """How one kind of picture goes through stages. Each step turns cell x cell pixels into zoom x zoom."""

    takes: PictureKind
    zoom: int
    cell: int = 1
    when: When = ~When(0)
    nodes: list[tuple[EngineStage, tuple[Plane, ...]]] = field(default_factory=list)
    results: Sequence[Plane] = ()
    """The plane of each channel of the result. A fourth must be the plane after the third."""

    @property
    def inputs(self) -> range:
        """The first planes: the picture's channels, or the four sites of a mosaic's RGGB cell."""
        return range({PictureKind.YCBCR: 3, PictureKind.MOSAIC: 4}.get(self.takes, self.takes))

    def pack(self) -> bytes:
        planes = len(self.inputs), len(self.results), bytes(self.results[:3])
        return _ROUTE.pack(self.takes, self.when, self.cell, self.zoom, *planes, len(self.nodes))

    def add(self, stage: EngineStage, *inputs: Plane) -> range:
        """Run `stage` on those planes, and give the planes that it makes."""
        first = len(self.inputs) + sum(earlier.outputs for earlier, _ in self.nodes)
        self.nodes.append((stage, inputs))
        return range(first, first + stage.outputs)

    def chain(self, stages: Iterable[EngineStage], plane: Plane) -> Plane:
        """Take one plane through each of `stages` in turn."""
        for stage in stages:
            (plane,) = self.add(stage, plane)
        return plane


@dataclass(frozen=True)
class Denoising:
    """When a denoiser runs, its network's stage at each size, those that undo clipping, and its blend."""

    least: int
    networks: Sequence[EngineStage]
    unclipping: Sequence[EngineStage]
    blend: bytes

    def pack(self, stages: list[EngineStage]) -> bytes:
        lists = (bytes([len(some), *map(stages.index, some)]) for some in (self.networks, self.unclipping))
        return b"".join([bytes([self.least]), *lists, self.blend])


@dataclass(frozen=True)
class Adapter:
    """The estimator, and how each stage that adapts is blended, as `native/adapt/adapter.h` lays them out."""

    estimator: bytes
    blends: Mapping[EngineStage, bytes]
    denoising: Denoising | None = None

    def pack(self, stages: list[EngineStage]) -> bytes:
        blends = (bytes([stages.index(stage)]) + blend for stage, blend in self.blends.items())
        denoising = self.denoising.pack(stages) if self.denoising else b""
        return b"".join([self.estimator, bytes([len(self.blends)]), *blends, denoising])


@dataclass(frozen=True)
class Program:
    """A picture takes the first of the routes that suits it. All but YCbCr's must enlarge alike."""

    routes: Sequence[Route]
    padding: int = 0
    """The picture is extended by this many pixels, or cells, before any stage sees it."""
    adapter: Adapter | None = None

    @property
    def stages(self) -> list[EngineStage]:
        return list(dict.fromkeys(stage for route in self.routes for stage, _ in route.nodes))

    def pack(self) -> bytes:
        stages, routes = self.stages, self.routes
        nodes = b"".join(
            struct.pack("B8s", stages.index(stage), bytes(inputs))
            for route in routes
            for stage, inputs in route.nodes
        )
        size = _HEADER_BYTES + _ROUTE.size * len(routes) + _RECORD.size * len(stages) + len(nodes)
        listed, blocks = [], []
        for stage in stages:
            gap, length = -size % _ALIGNMENT, sum(array.nbytes for array in stage.data)
            listed.append(_RECORD.pack(stage.kind, bytes(stage.sizes), size + gap, length))
            blocks += [bytes(gap), *(array.tobytes() for array in stage.data)]
            size += gap + length
        adapter = self.adapter.pack(stages) if self.adapter else b""
        header = struct.pack("<IIBxxBB", size + len(adapter), size, len(routes), self.padding, len(stages))
        summed = b"".join([header, *map(Route.pack, routes), *listed, nodes, *blocks, adapter])
        return with_checksum(struct.pack("<8sII", _MAGIC, _VERSION, 0) + summed)


def with_checksum(packed: bytes) -> bytes:
    summed = packed[_SUMMED_AT:]
    return packed[:_CHECKSUM_AT] + struct.pack("<I", zlib.adler32(summed)) + summed


def how_adapted(packed: bytes) -> When:
    return When(1 << packed[_ADAPTED_AT])


def records(packed: bytes) -> list[tuple[Kind, bytes, int]]:
    """Each stage's kind, its sizes, and where its data begins."""
    first = _HEADER_BYTES + _ROUTE.size * packed[_ROUTES_AT]
    listed = packed[first : first + _RECORD.size * packed[_STAGES_AT]]
    return [(Kind(kind), sizes, offset) for kind, sizes, offset, _ in _RECORD.iter_unpack(listed)]
