from typing import Any

import numpy as np
from numpy.typing import NDArray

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
