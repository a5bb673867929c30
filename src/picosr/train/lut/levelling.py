"""Taking the offset out of flat areas. The loss hardly sees a level or two there, but an eye may."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from picosr.models.lut.model import LutModel
from picosr.models.lut.stage import Stage, levels
from picosr.train.lut.chain import LAST_GAIN, MIDDLE_BIAS
from picosr.train.lut.rounding import flat_rows, round_tables


def _shares(stage: Stage, pixels: NDArray[np.float64]) -> NDArray[np.float64]:
    """How much a flat area of each value reads of each row of four equal pixels."""
    shares: NDArray[np.float64] = 1 - np.abs(
        pixels[:, None] / 2**stage.interval - np.arange(levels(stage.interval))
    )
    return shares.clip(0)


def levelled(model: LutModel) -> LutModel:
    """Move the last stage's rows of four equal pixels, so that each grey comes out nearest to itself."""

    def mean_entries(stage: Stage, pixels: NDArray[np.float64]) -> NDArray[np.float64]:
        rows: NDArray[np.float64] = stage.tables[:, flat_rows(stage.tables.shape[1])].mean((0, 2, 3))
        return _shares(stage, pixels) @ rows

    *middle, last = model.stages
    pixels = greys = np.arange(256.0)
    for stage in middle:
        pixels = np.rint(mean_entries(stage, pixels) + MIDDLE_BIAS).clip(0, 255)
    errors = (mean_entries(last, pixels) * LAST_GAIN).clip(0, 255) - greys
    offsets = np.linalg.lstsq(_shares(last, pixels), errors / LAST_GAIN, rcond=0.05)[0]
    tables = last.tables.astype(np.float32)
    tables[:, flat_rows(tables.shape[1])] -= offsets[:, None, None]
    return replace(model, stages=(*middle, Stage(last.patterns, round_tables(tables))))
