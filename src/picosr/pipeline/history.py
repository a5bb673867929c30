"""Averaging a video's noise over time, before the model sees each frame.

The history is a running mean of the frames so far. It is moved to match each new frame, and the difference
between the two is split into three fine bands by direction, a low one, and the coarse part of that. In each
cell of 4x4 samples, each band is then a Kalman filter: the history takes a small share of a difference that
noise explains, and all of one that it does not. So an edge that did not match still loses the noise along it.
"""

from collections.abc import Sequence
from functools import reduce
from operator import iadd

import numpy as np
from numpy.typing import NDArray

from picosr import _native
from picosr.models.source import Traits
from picosr.pipeline.motion import STILL, Flow, cell_origins, find_flow, new_words, sides_of
from picosr.pipeline.plan import Size
from picosr.pipeline.planes import PixelFormat, Plane

Floats = NDArray[np.float32]

_LOW = 3  # The fine bands come before this one, and the coarse band after it.
# These are the shares of each kind of noise's variance that the fine bands and the low one hold.
_WHITE, _GRAIN = (0.141, 0.141, 0.141, 0.141), (0.01, 0.06, 0.06, 0.55)
_COARSE = 0.064  # The coarse band holds this share of the low band's noise.
# The traits say little of chroma. Its noise may be so many times theirs, or this share of luma's.
_COLOUR_SLACK, _COLOUR_FLOOR = 1.25, 0.3
_SUBSAMPLED = np.array([0.25, 0.25, 0.25, 0.5], np.float32)  # Its grain is finer in its own samples.

# The noise is read off this share of the cells, which match best. Their energy times a factor is the mean's.
_QUIET_SHARE, _LUMA_FACTOR, _COLOUR_FACTOR = 0.2, 1.5, 1.25
_MOST_HIDDEN = 16  # Detail hides noise from an estimate. Luma's variance may be so many times the traits'.
# A difference is such noise only if it is even, with a median under so many times the quiet cells' energy,
# and if it has this share of the fine energy of the frame's own flat cells.
_MOST_SPREAD, _LEAST_OF_DETAIL = 1.6, 0.15
_TOLERANCE = 1.1, 1.1, 1.1, 1.5, 1.5  # In each band, energy past so many times the noise's is a change.
_DISTRUST = 2.2  # A change counts so many times over, since no model can take out a ghost.
_LEAST_GAIN = 0.1  # The history is never trusted more than a mean of ten frames.
_NOISE_IN_ERROR = 0.85  # So much of the error in luma is noise, and the rest is detail that did not match.

_SILENT = 0.01  # Less energy than this is only rounding.
_STALE = 0.25  # A cell with so small a share of the noise's energy has kept its noise from the frame before.
_FROZEN, _FRESH = 0.5, 0.8  # Between these shares of the traits, noise goes from partly frozen to all fresh.
# At a cut, the low band and the coarse one have at least these gains in this share of the cells.
_CUT_LOW, _CUT_COARSE, _CUT_SHARE = 0.85, 0.97, 0.6
_MOST_MISFIT = 2  # Past this, no part of a frame matches within its noise, and merging would only blur it.
_LEAST_CHANGE = 0.25  # If less of a frame changes than this, its noise does not.
_PROBED_ROWS = 7  # That share is counted in one row of so many.
_DRIFT = 1.1  # The model is adapted anew only when the noise that is left has changed by this factor.


def _variances(white: int, grain: int) -> Floats:
    """What the traits of white noise and of grain mean for each band."""
    return np.array((white / 36) ** 4 * np.array(_WHITE) + (grain / 36) ** 4 * np.array(_GRAIN), np.float32)


def _quantiles(cells: Floats, *shares: float) -> list[Floats]:
    """Quantiles along the last axis. NumPy's own function takes several times as long."""
    places = [int(cells.shape[-1] * share) for share in shares]
    ranked = np.partition(cells, places, -1)
    return [ranked[..., place] for place in places]


def _rescaled(traits: Traits, luma: float, colour: float) -> Traits:
    """`traits` with those shares of their noise's variance, which goes by a trait's fourth power."""
    shares = {"noise": luma, "grain": luma, "colour_noise": colour, "colour_grain": colour}
    return traits._replace(
        **{name: min(255, round(getattr(traits, name) * left**0.25)) for name, left in shares.items()}
    )


class _Buffers:
    """One plane of the present frame and of the history, and room to work on them."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self.now, self.history, self.moved = (new_words(shape) for _ in range(3))
        self.means = np.empty([side // _native.HISTORY_CELL for side in sides_of(self.now)], np.float32)


class _Filter:
    """The Kalman filter of luma, or of both colour planes together. Arrays of cells have the bands first."""

    def __init__(self, planes: Sequence[_Buffers], step: Size, quiet_factor: float) -> None:
        self._planes, self.step, self._quiet_factor = planes, step, quiet_factor
        self.cells = planes[0].means.shape
        self._shown = np.zeros(_LOW + 1, np.float32)  # The last difference's sure noise.
        self.gains = np.ones((_native.HISTORY_BANDS, *self.cells), np.float32)
        """The share of the last difference that was taken, and so the history's variance over a frame's."""
        self.misfit = 0.0
        """The last difference's energy in the cells that matched best, over that of the noise."""

    def restart(self) -> None:
        self.gains[...] = 1
        for plane in self._planes:
            plane.history[...] = plane.now

    def compare(self, flow: Flow, origins: NDArray[np.int32], expected: Floats, hidden: float = 0) -> Floats:
        """Move the history, and measure how it differs. Gives each band's noise.

        That is at most what is `expected`, or `hidden` times as much where the frames leave no doubt.
        """
        energies = [np.empty_like(self.gains) for _ in self._planes]
        for plane, own in zip(self._planes, energies, strict=True):
            _native.warp_plane(plane.history, flow, *self.step, len(energies) == 1, plane.moved)
            _native.split_bands(plane.now, plane.moved, own, plane.means)
        self._energies = reduce(iadd, energies)
        self._error = self.gains.reshape(len(self.gains), -1).take(origins, 1, mode="clip")
        some = (self._energies[:-1, ::4, ::4] / (1 + self._error[:-1, ::4, ::4])).reshape(len(expected), -1)
        some = some[:, some[:_LOW].sum(0) > _SILENT]  # Black bars and clipped highlights have no noise.
        some = some if some.size else np.zeros((len(some), 1), np.float32)
        [quiet], most = _quantiles(some, _QUIET_SHARE), expected * len(energies)
        if hidden:  # More noise must show twice running, since a cut between textures looks like noise once.
            before, self._shown = self._shown, self._sure_noise(some, quiet)
            most = np.maximum(most, np.minimum(before, self._shown).clip(0, hidden * most.mean()))
        noise: Floats = np.minimum(quiet * self._quiet_factor, most).clip(_SILENT).astype(np.float32)
        self._energies *= np.array([*(1 / noise), 1 / (noise[_LOW] * _COARSE)], np.float32)[:, None, None]
        self.misfit = float(quiet.sum() / noise.sum())
        return noise

    def _sure_noise(self, cells: Floats, quiet: Floats) -> Floats:
        """The part of the `quiet` cells' energies that can only be noise, and not unmatched detail."""
        low, middle = _quantiles(cells.sum(0), _QUIET_SHARE, 0.5)
        if middle >= _MOST_SPREAD * low:
            return np.zeros_like(quiet)
        plane, own = self._planes[0], np.empty_like(self.gains)
        _native.split_bands(plane.now, np.zeros_like(plane.now), own, np.empty_like(plane.means))
        [detail] = _quantiles(own[:_LOW, ::4, ::4].sum(0).ravel(), _QUIET_SHARE)
        if quiet[:_LOW].sum() < _LEAST_OF_DETAIL * detail:
            return np.zeros_like(quiet)
        sides = quiet[1:].min()  # Noise is alike across and down, and is no weaker in a lower band.
        return np.array([quiet.min(), sides, sides, quiet[_LOW]], np.float32)

    def blend(self, strength: float) -> None:
        """Bring the history up to the present frame."""
        noise = self._error + np.float32(1)  # What the difference holds if nothing has changed.
        total = noise * np.array(_TOLERANCE, np.float32)[:, None, None]
        np.subtract(np.maximum(self._energies, total), total, out=total)
        total *= _DISTRUST
        total += noise
        np.subtract(1, np.divide(np.float32(strength), total, out=total), out=self.gains)
        self.gains.clip(_LEAST_GAIN, 1, out=self.gains)
        for plane in self._planes:
            _native.mix_bands(plane.now, plane.moved, self.gains, plane.means, plane.history)

    def noise_left(self) -> float:
        """The share of the noise's variance that the last blend has left in the fine bands.

        The mean is harmonic. It favours the flat cells, which keep least and where a denoiser does most.
        """
        gains, error, energies = (
            cells[:_LOW, ::3, ::3] for cells in (self.gains, self._error, self._energies)
        )
        left = np.where(energies < _STALE, 1, gains**2 + (1 - gains) ** 2 * error)
        return float(1 / (1 / left).mean(dtype=float))


class History:
    """Follows the frames of one size and format, in order. It never looks ahead.

    Only if the traits are `estimated` may it find more noise than they say.
    """

    def __init__(self, size: Size, format: PixelFormat, *, estimated: bool = True) -> None:
        self.size, self.format, self._hidden = size, format, _MOST_HIDDEN * estimated
        shapes = format.shapes(size)[: -1 if format.alpha else None]
        self._planes = luma, *colours = [_Buffers(shape) for shape in shapes]
        self._filters = [_Filter([luma], (1, 1), _LUMA_FACTOR)]
        if colours:
            self._filters.append(_Filter(colours, format.step, _COLOUR_FACTOR))
        self._given: Sequence[Plane] = ()
        self._made: list[Plane] = []
        self._flow = STILL
        self._left = np.ones(2)  # The model is told of these shares of the variance, in luma and in colour.

    def merge(self, planes: Sequence[Plane], traits: Traits, strength: float) -> tuple[list[Plane], Traits]:
        """Merge the history into a frame that has those `traits`. Gives its planes and their traits."""
        given = self._given
        changed = np.mean(given[0][::_PROBED_ROWS] != planes[0][::_PROBED_ROWS]) if given else 0
        # A repeated frame says nothing new, and gives a repeated result.
        if changed or not given or not all(map(np.array_equal, given, planes)):
            self._convert(planes, into_history=True)
            left = self._follow(traits, strength) if changed >= _LEAST_CHANGE else None
            if left is None:
                self._made, self._flow, self._left = list(planes), STILL, np.ones(2)
                for filter in self._filters:
                    filter.restart()
            else:
                self._made = [np.empty(plane.shape, plane.dtype) for plane in planes]
                self._convert(self._made, into_history=False)
                if max(*(left / self._left), *(self._left / left)) > _DRIFT:
                    self._left = left
        self._given = planes
        return self._made, _rescaled(traits, *self._left)

    def _convert(self, planes: Sequence[Plane], *, into_history: bool) -> None:
        """Take `planes` as the present frame, or else write the history into them."""
        planes = [plane if plane[0].flags.c_contiguous else np.ascontiguousarray(plane) for plane in planes]
        words = [plane.now if into_history else plane.history for plane in self._planes]
        convert = _native.take_planes if into_history else _native.give_planes
        if self.format.kind == "gbr":
            convert([planes[2], planes[0], planes[1]], self.format.bits, words)
        else:
            for plane, own in zip(planes, words, strict=True):
                convert([plane], self.format.bits, [own])

    def _follow(self, traits: Traits, strength: float) -> NDArray[np.float64] | None:
        """Merge the present frame. Gives the shares of its noise that are left, or `None` to start again."""
        luma, *colours = self._filters
        in_luma = _variances(traits.noise, traits.grain)
        in_colour = _variances(traits.colour_noise, traits.colour_grain)
        if self.format.kind == "gbr":
            # The mean of R, G and B has a quarter less of their own noise than luma.
            in_luma -= np.minimum(in_luma, in_colour) / 4
        self._flow = flow = find_flow(self._planes[0].now, self._planes[0].history, self._flow)
        origins = cell_origins(flow, luma.cells, luma.step)
        noise = luma.compare(flow, origins, in_luma, self._hidden)
        # A codec repeats much of the noise from frame to frame. No mean lessens that part.
        fresh = float(noise.sum() / max(_SILENT, in_luma.sum()))
        luma.blend(strength)
        renewed = (luma.gains[_LOW] > _CUT_LOW) & (luma.gains[-1] > _CUT_COARSE)
        if (
            fresh < _STALE
            or luma.misfit > _MOST_MISFIT
            or np.count_nonzero(renewed) > _CUT_SHARE * origins.size
        ):
            return None
        for colour in colours:
            if colour.step != luma.step:
                origins = cell_origins(flow, colour.cells, colour.step)
                in_colour = in_colour.sum() * _SUBSAMPLED
            colour.compare(flow, origins, np.maximum(_COLOUR_FLOOR * in_luma, _COLOUR_SLACK * in_colour))
            colour.blend(strength)
        frozen = (1 - fresh) * min(1, max(0, (_FRESH - fresh) / (_FRESH - _FROZEN)))
        shares = np.array([luma.noise_left() * _NOISE_IN_ERROR, self._filters[-1].noise_left()])
        shares[0] *= max(1, fresh) ** 0.5  # Telling the model all that the estimate missed would blur more.
        return np.asarray(frozen + (1 - frozen) * shares)
