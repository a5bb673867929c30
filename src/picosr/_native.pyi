from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

class Engine:
    packed: bytes
    adapt_size: int
    def __init__(self, packed: bytes, /) -> None: ...
    @property
    def border(self) -> int: ...
    def estimate(self, image: NDArray[np.uint8], source: int, jpeg_quality: int, /) -> list[int]: ...
    def adapt(self, traits: Sequence[int], strength: int, /) -> Engine: ...
    def result_side(self, side: int, /) -> int: ...
    def buffer_size(self, width: int, format: int, prepared: bool, /) -> int: ...
    def run_shared(
        self, image: NDArray[np.uint8], band: NDArray[np.int32], out: NDArray[np.uint8], /
    ) -> None: ...
    def run(
        self, image: NDArray[np.uint8], format: int, start: int, stop: int, out: NDArray[np.uint8], /
    ) -> None: ...

class Scene:
    @property
    def traits(self) -> list[int]: ...
    def follow(self, frame: NDArray[np.uint8], /) -> bool: ...
    def learn(self, estimate: Sequence[int], /) -> None: ...

FAINT: int

def fill_margin(border: int, /) -> int: ...
def fill_hidden(colour: NDArray[np.uint8], alpha: NDArray[Any], border: int, /) -> None: ...
def keep_level(alpha: NDArray[Any], start: int, scale: int, out: NDArray[Any], /) -> None: ...
def visible_tiles(sample: NDArray[np.uint8], out: NDArray[np.uint8], /) -> bool: ...

class RowMixer:
    def __init__(
        self, starts: NDArray[np.int32], sources: NDArray[np.int32], weights: NDArray[np.float32], /
    ) -> None: ...
    def forward(
        self, rows: NDArray[np.float32], base: NDArray[np.int8] | None, out: NDArray[np.float32], /
    ) -> None: ...
    def backward(
        self, gradient: NDArray[np.float32], clipped: NDArray[np.float32] | None, out: NDArray[np.float32], /
    ) -> None: ...

def lut_look_up(
    planes: NDArray[np.uint8],
    patterns: NDArray[np.int8],
    table: NDArray[np.float32],
    gain: float,
    out: NDArray[np.float32],
    /,
) -> None: ...
def lut_look_up_backward(
    planes: NDArray[np.uint8],
    patterns: NDArray[np.int8],
    table: NDArray[np.float32],
    gain: float,
    gradient: NDArray[np.float32],
    table_gradient: NDArray[np.float32],
    plane_gradient: NDArray[np.float32] | None,
    /,
) -> None: ...
def mosaic_bilinear(
    mosaic: NDArray[Any], red: tuple[int, int], start: int, stop: int, out: NDArray[Any], /
) -> None: ...
def mosaic_deepen(
    mosaic: NDArray[Any],
    red: tuple[int, int],
    start: int,
    stop: int,
    out: NDArray[Any],
    codes: NDArray[np.uint8],
    coding: tuple[Any, ...],
    unbiased: NDArray[np.float32] | None,
    /,
) -> None: ...
def mosaic_encode(
    mosaic: NDArray[Any], red: tuple[int, int], coding: tuple[Any, ...], codes: NDArray[np.uint8], /
) -> None: ...
def mosaic_suspects(
    codes: NDArray[np.uint8], red: tuple[int, int], start: int, stop: int, sigma: int, /
) -> bytes: ...

NET_PATCH_SIDE: int
NET_STATE_STRIDE: int

def net_filter(crisp: bool, scale: int, /) -> list[tuple[int, int, int, int, int]]: ...
def net_forward(
    net: tuple[NDArray[Any], ...],
    inputs: NDArray[np.uint8],
    states: NDArray[np.int8],
    detail: NDArray[np.float32],
    /,
) -> None: ...
def net_backward(
    net: tuple[NDArray[Any], ...],
    inputs: NDArray[np.uint8],
    states: NDArray[np.int8],
    slopes: NDArray[np.float32],
    detail_gradient: NDArray[np.float32],
    out: NDArray[np.float32],
    /,
) -> None: ...
def adder_layer(
    x: NDArray[np.uint8],
    size: int,
    weights: NDArray[np.uint8] | NDArray[np.int16],
    gains: NDArray[np.int32],
    biases: NDArray[np.int64],
    terms: Sequence[tuple[NDArray[np.uint8], int]],
    table: NDArray[np.uint8],
    out: NDArray[np.uint8],
    /,
) -> None: ...
def adder_last_layer(
    x: NDArray[np.uint8], size: int, weights: NDArray[np.int16], out: NDArray[np.int32], /
) -> None: ...
def adder_forward(
    x: NDArray[np.float32],
    weights: NDArray[np.float32],
    stride: Sequence[int],
    padding: Sequence[int],
    start: int,
    stop: int,
    y: NDArray[np.float32],
    /,
) -> None: ...

BLOCK_UNIT: int
BLOCK_MAX_OUTPUTS: int
BLOCK_MIN_WIDTH: int
_Kept = tuple[NDArray[np.uint8], NDArray[np.float32], float, float]
_Ends = tuple[NDArray[np.float32], NDArray[np.float32], float, NDArray[np.float32] | None, bool, float]

def block_measure(
    kept: _Kept,
    x: NDArray[np.float32],
    weights: NDArray[np.uint8],
    totals: NDArray[np.float64],
    start: int,
    stop: int,
) -> None: ...
def block_finish(kept: _Kept, ends: _Ends, y: NDArray[np.float32], start: int, stop: int) -> None: ...
def block_unfinish(
    kept: _Kept,
    ends: _Ends,
    of_y: NDArray[np.float32],
    of_z: NDArray[np.float32],
    totals: NDArray[np.float64],
    start: int,
    stop: int,
) -> None: ...
def block_spread(
    kept: _Kept,
    of_z: NDArray[np.float32],
    factors: NDArray[np.float32],
    shortcut: float,
    weights: NDArray[np.uint8],
    unit: float,
    reach: int,
    products: NDArray[np.float32],
    of_x: NDArray[np.float32],
    start: int,
    stop: int,
) -> None: ...
def adder_backward(
    x: NDArray[np.float32],
    weights: NDArray[np.float32],
    of_y: NDArray[np.float32],
    stride: Sequence[int],
    padding: Sequence[int],
    start: int,
    stop: int,
    of_x: NDArray[np.float32],
    /,
) -> None: ...
def sample_place(side: int, index: int, /) -> int: ...
def isa() -> str: ...
def select_isa(isa: str, /) -> None: ...
def supported_isas() -> list[str]: ...

STRETCH_TAPS: int

def stretch(
    image: NDArray[np.uint8],
    row_indices: NDArray[np.int32],
    row_weights: NDArray[np.float32],
    column_indices: NDArray[np.int32],
    column_weights: NDArray[np.float32],
    out: NDArray[np.uint8],
    /,
) -> None: ...
def resample(
    image: NDArray[Any],
    row_indices: NDArray[np.int32],
    row_weights: NDArray[np.float32],
    column_indices: NDArray[np.int32],
    column_weights: NDArray[np.float32],
    out: NDArray[Any],
    /,
) -> None: ...
