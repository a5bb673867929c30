"""An estimator's batches: the tiles of specimens, as the engine reads them."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray

from picosr import _native
from picosr.data.sources.specimens import Specimen, Specimens
from picosr.models.model import Pixels
from picosr.train.net.estimator import TILE, TrainableEstimator, turned

_GRIDS = (1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 6, 6)  # A batch's pictures have so many tiles along each side.
_MOST = max(_GRIDS)
_KEPT_WHOLE, _KEPT_AS_READ = 48_000, 120_000  # A specimen takes about 60 KB, and its readings 6 KB.


def read_tiles(pictures: Sequence[Pixels], grid: int, rng: Generator) -> tuple[Pixels, NDArray[np.int32]]:
    """The luma and the measures of a grid of tiles from each square H x W x C picture. Others are repeated in
    place of the tiles that lie in margins."""
    lumas = np.empty((len(pictures), _MOST**2, TILE, TILE), np.uint8)
    measures = np.empty((*lumas.shape[:2], _native.MEASURES), np.int32)
    for picture, luma, measure in zip(pictures, lumas, measures, strict=True):
        starts = (np.arange(grid) + rng.random((2, 1))) * (len(picture) - TILE + 1) / grid
        down, across = (starts.astype(int)[..., None] + np.arange(TILE)).reshape(2, -1)
        sample = turned(picture[down].take(across, 1).transpose(2, 0, 1), int(rng.integers(8)))
        if (count := _native.read_tiles(sample.transpose(1, 2, 0), luma, measure)) < grid**2:
            for found in luma, measure:
                found[: grid**2] = found[np.arange(grid**2) % count]
    return lumas[:, : grid**2].copy(), measures[:, : grid**2].copy()


class Readings:
    """Gives the arguments of `estimator`, and then their targets. An estimator whose table network is fixed
    reads each specimen once, and so learns from ten times as many in the same time."""

    def __init__(
        self,
        estimator: TrainableEstimator,
        targets: Callable[[Specimen], NDArray[np.float32]],
        drawn: Collection[str] = (),
    ) -> None:
        self._estimator, self._targets, self._drawn = estimator, targets, drawn
        self._made: dict[int, Specimen] = {}
        self._read: dict[int, tuple[NDArray[Any], ...]] = {}

    def batch(self, bank: Specimens, count: int, rng: Generator) -> tuple[NDArray[Any], ...]:
        grid = int(rng.choice(_GRIDS))
        kept = _KEPT_AS_READ if self._estimator.is_fixed else _KEPT_WHOLE
        numbers = rng.integers(kept, size=max(1, count // min(max(4, grid**2), 16))).tolist()
        if not self._estimator.is_fixed:
            self._made |= {n: bank.make(n, self._drawn) for n in numbers if n not in self._made}
            made = [self._made[number] for number in numbers]
            return *read_tiles([s.pixels for s in made], grid, rng), np.array(list(map(self._targets, made)))
        tiles = rng.permutation(_MOST**2)[: grid**2]
        sums, measures, targets = map(np.array, zip(*(self._once(bank, n) for n in numbers), strict=True))
        # The first measure says how many tiles were read.
        blank = np.zeros((TILE, TILE, 1), np.uint8)
        measures[..., 0] = measures[..., 0].clip(max=read_tiles([blank], grid, rng)[1][0, 0, 0])
        return sums[:, tiles], measures[:, tiles], targets

    @torch.no_grad()
    def _once(self, bank: Specimens, number: int) -> tuple[NDArray[Any], ...]:
        if number not in self._read:
            specimen = bank.make(number, self._drawn)
            lumas, measures = read_tiles([specimen.pixels], _MOST, np.random.default_rng(number))
            sums = self._estimator.fixed_sums(lumas[0])
            self._read[number] = sums, measures[0].astype(np.int16), self._targets(specimen)
        return self._read[number]
