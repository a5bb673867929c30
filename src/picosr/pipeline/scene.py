"""The source of a moving picture: steady through a scene, and found anew at a cut."""

from collections import deque
from collections.abc import Callable

import numpy as np

from picosr.models.model import Pixels
from picosr.models.source import Traits

# Motion is the `_difference` between two frames, and detail is that between the rows of one.
_CUT = 10 * 16  # so much more motion than in any of the last few frames is a cut
_RECENT = 3
_WILD = 30 * 16  # a frame with so much motion is always estimated. Right after a cut, it is another
_STIR = 8  # a frame whose detail has changed by one part in this many is estimated too
_PERIOD = 5  # frames between other estimates. It shares no factor with a codec's usual groups of 4 and 8

# The traits in use stay until the mean lies so far from them. A codec's marks vary most from frame to frame.
_SLACK = np.array(
    Traits(blur=14, aliasing=14, sharpening=14, light=14, noise=14, grain=14, jpeg=28, codec=28)
)
_JUMP = 4 * _SLACK  # an estimate that lies so far from the mean is of another source
_MEMORY = 8  # estimates in the running mean
_FRACTION = 256


def _difference(first: Pixels, second: Pixels) -> int:
    """The mean, in sixteenths of an 8-bit step, rounded up."""
    total = int((np.maximum(first, second) - np.minimum(first, second)).sum(dtype=np.uint32))
    return -(-16 * total // max(1, first.size))


class Scene:
    """Follows the frames of one track, in order. It uses only integers and never looks ahead."""

    def __init__(self, estimate: Callable[[Pixels], Traits]) -> None:
        self._estimate = estimate
        self._last: Pixels | None = None
        self._motions: deque[int] = deque(maxlen=_RECENT)
        self._mean = np.zeros(len(Traits._fields), np.int64)
        self._estimates = self._age = self._detail = 0
        self._traits = Traits()

    def follow(self, sample: Pixels) -> Traits:
        """The traits to use for the next frame, of which `sample` holds the tiles."""
        last, self._last = self._last, sample
        before, self._detail = self._detail, _difference(sample[1:], sample[:-1])
        if last is None or last.shape != sample.shape:
            return self._cut(sample)
        if not (motion := _difference(last, sample)):  # a repeated frame gives a repeated result
            return self._traits
        if motion > (max(self._motions) + _CUT if self._motions else _WILD):
            return self._cut(sample)
        self._motions.append(motion)
        self._age += 1
        if self._age >= _PERIOD or motion > _WILD or _STIR * abs(self._detail - before) > before:
            self._refine(self._estimate(sample))
        return self._traits

    def _cut(self, sample: Pixels) -> Traits:
        self._motions.clear()
        return self._begin(self._estimate(sample))

    def _begin(self, traits: Traits) -> Traits:
        self._traits, self._mean = traits, _FRACTION * np.array(traits, np.int64)
        self._estimates, self._age = 1, 0
        return traits

    def _refine(self, traits: Traits) -> None:
        gap = _FRACTION * np.array(traits, np.int64) - self._mean
        if (np.abs(gap) > _FRACTION * _JUMP).any():
            self._begin(traits)
            return
        self._estimates, self._age = min(self._estimates + 1, _MEMORY), 0
        self._mean += gap // self._estimates
        mean = (self._mean + _FRACTION // 2) // _FRACTION
        if (np.abs(mean - self._traits) > _SLACK).any():
            self._traits = Traits(*mean.clip(0, 255).tolist())
