from typing import Any

import numpy as np
from numpy.typing import NDArray

class LutEngine:
    def __init__(self, stages: list[tuple[NDArray[np.int8], NDArray[np.int8]]], /) -> None: ...
    def run(self, image: NDArray[np.uint8], start: int, stop: int, out: NDArray[np.uint8], /) -> None: ...

def isa() -> str: ...
def select_isa(isa: str, /) -> None: ...
def supported_isas() -> list[str]: ...
def resample(
    image: NDArray[Any],
    row_indices: NDArray[np.int32],
    row_weights: NDArray[np.float32],
    column_indices: NDArray[np.int32],
    column_weights: NDArray[np.float32],
    out: NDArray[Any],
) -> None: ...
