"""Rounding trained tables to int8."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from picosr.models.lut.model import LutModel
from picosr.models.lut.stage import INTERVAL_OF_ROWS, Stage, levels
from picosr.train.rounding import round_keeping_sums


def flat_rows(rows: int) -> NDArray[np.intp]:
    """Which of a table's `rows` are those of four equal pixels."""
    return np.arange(0, rows, (rows - 1) // (levels(INTERVAL_OF_ROWS[rows]) - 1))


def round_tables(tables: NDArray[np.float32]) -> NDArray[np.int8]:
    """Round a stage's patterns x rows x scale x scale entries.

    In a smooth area every pattern and rotation reads the same rows, those of four equal pixels, so their
    errors would add up to a visible offset. There, the entries that meet in one pixel are rounded together.
    """
    count, rows, scale, _ = tables.shape
    exact = tables.reshape(count, rows, -1).clip(-128, 127)
    rounded = np.rint(exact)
    flat = flat_rows(rows)
    block = np.arange(scale**2).reshape(scale, scale)
    orbit_of = np.min([np.rot90(block, turns) for turns in range(4)], axis=0).ravel()
    for orbit in np.unique(orbit_of):
        together = np.ix_(np.arange(count), flat, orbit_of == orbit)
        by_row = exact[together].swapaxes(0, 1)
        kept = round_keeping_sums(by_row.reshape(len(flat), -1))
        rounded[together] = kept.reshape(by_row.shape).swapaxes(0, 1)
    return np.ascontiguousarray(rounded.reshape(tables.shape), np.int8)


def straightened(model: LutModel) -> LutModel:
    """Make the model file zip better, by moving entries that matter little.

    The file holds each entry less the one a step darker along all four axes. Where that difference is near
    the usual one, it is made the usual one. An entry may move by 1 for every 48 levels that its four pixels
    span, so quiet areas keep theirs.
    """
    stages = []
    for stage in model.stages:
        side, tables = levels(stage.interval), stage.tables.astype(np.int16)
        points = np.indices((side,) * 4).reshape(4, -1)
        darkest, slack = points.min(0), (np.ptp(points, axis=0) << stage.interval) // 48
        step = flat_rows(side**4)[1]
        inner = np.flatnonzero(darkest)
        usual = int(np.median(tables[:, inner] - tables[:, inner - step]))
        for level in range(1, side):
            rows = np.flatnonzero(darkest == level)
            straight = (tables[:, rows - step] + usual).clip(-128, 127)
            near = abs(tables[:, rows] - straight) <= slack[rows, None, None]
            tables[:, rows] = np.where(near, straight, tables[:, rows])
        stages.append(Stage(stage.patterns, np.ascontiguousarray(tables, np.int8)))
    return replace(model, stages=tuple(stages))
