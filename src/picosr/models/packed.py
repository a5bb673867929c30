"""A table model as the engine takes it. `native/engine/packed.h` defines the bytes."""

import struct
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from numpy.typing import NDArray

_MAGIC, _VERSION = b"picosr\r\n", 1
_HEADER_BYTES, _ROUTES = 45, 4
_CHECKSUM_AT, _SUMMED_AT, _ADAPTED_AT, _STAGES_AT = 12, 16, 26, 28
_ALL_ADAPTED = 1
_RECORD = struct.Struct("<B7sII")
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


@dataclass(frozen=True, eq=False)
class EngineStage:
    """The kind's header says what its sizes and its data mean. Nodes that share a stage share its data."""

    kind: Kind
    sizes: tuple[int, ...] = ()
    data: tuple[NDArray[Any], ...] = ()
    outputs: int = 1


@dataclass
class Route:
    """How one format of picture goes through stages. The picture's own planes are the first ones."""

    planes: int
    nodes: list[tuple[EngineStage, tuple[Plane, ...]]] = field(default_factory=list)
    results: Sequence[Plane] = ()

    def add(self, stage: EngineStage, *inputs: Plane) -> range:
        """Run `stage` on those planes, and give the planes that it makes."""
        self.nodes.append((stage, inputs))
        self.planes += stage.outputs
        return range(self.planes - stage.outputs, self.planes)

    def chain(self, stages: Iterable[EngineStage], plane: Plane) -> Plane:
        """Take one plane through each of `stages` in turn."""
        for stage in stages:
            (plane,) = self.add(stage, plane)
        return plane


@dataclass(frozen=True)
class Adapter:
    """The estimator, and how each stage that adapts is blended, as `native/adapt/adapter.h` lays them out."""

    estimator: bytes
    blends: Mapping[EngineStage, bytes]

    def pack(self, stages: list[EngineStage]) -> bytes:
        blends = (bytes([stages.index(stage)]) + blend for stage, blend in self.blends.items())
        return b"".join([self.estimator, bytes([len(self.blends)]), *blends])


@dataclass(frozen=True)
class Program:
    """An upscaler has routes for grey and RGB and, if it adapts, for adapted RGB and for YCbCr.

    A demosaicer has one, for RGGB cells.
    """

    routes: Sequence[Route]
    scale: int
    demosaics: bool = False
    padding: int = 0
    """The picture is extended by this many pixels, or cells, before any stage sees it."""
    adapter: Adapter | None = None

    @property
    def stages(self) -> list[EngineStage]:
        return list(dict.fromkeys(stage for route in self.routes for stage, _ in route.nodes))

    def pack(self) -> bytes:
        stages, routes = self.stages, [*self.routes, *[Route(0)] * (_ROUTES - len(self.routes))]
        nodes = b"".join(
            struct.pack("B8s", stages.index(stage), bytes(inputs))
            for route in routes
            for stage, inputs in route.nodes
        )
        size, listed, blocks = _HEADER_BYTES + _RECORD.size * len(stages) + len(nodes), [], []
        for stage in stages:
            gap, length = -size % _ALIGNMENT, sum(array.nbytes for array in stage.data)
            listed.append(_RECORD.pack(stage.kind, bytes(stage.sizes), size + gap, length))
            blocks += [bytes(gap), *(array.tobytes() for array in stage.data)]
            size += gap + length
        adapter = self.adapter.pack(stages) if self.adapter else b""
        fields = (size + len(adapter), size, self.demosaics, self.scale, False, self.padding, len(stages))
        summed = b"".join(
            [
                struct.pack("<II5B", *fields),
                *(struct.pack("B3s", len(route.nodes), bytes(route.results)) for route in routes),
                *listed,
                nodes,
                *blocks,
                adapter,
            ]
        )
        return with_checksum(struct.pack("<8sII", _MAGIC, _VERSION, 0) + summed)


def with_checksum(packed: bytes) -> bytes:
    summed = packed[_SUMMED_AT:]
    return packed[:_CHECKSUM_AT] + struct.pack("<I", zlib.adler32(summed)) + summed


def corrects_colour(packed: bytes) -> bool:
    """Whether the model has been adapted to a source whose colours need correcting."""
    return packed[_ADAPTED_AT] == _ALL_ADAPTED


def records(packed: bytes) -> list[tuple[Kind, bytes, int]]:
    """Each stage's kind, its sizes, and where its data begins."""
    listed = packed[_HEADER_BYTES : _HEADER_BYTES + _RECORD.size * packed[_STAGES_AT]]
    return [(Kind(kind), sizes, offset) for kind, sizes, offset, _ in _RECORD.iter_unpack(listed)]
