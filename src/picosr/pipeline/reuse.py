"""Taking from the previous frame's result whatever a frame repeats, with the bytes that making it would give.

What has changed is cut out with all the pixels that its result depends on, and is made as a picture of its
own. Cuts lie only where the part has the phases of the whole in every pass, resample and plane.
"""

from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import cached_property
from math import gcd, lcm
from threading import Lock
from typing import NamedTuple

import numpy as np

from picosr.pipeline.changes import Box, changed_boxes
from picosr.pipeline.plan import Plan, Size, after_pass
from picosr.pipeline.steps import Array

Planes = list[Array]
Targets = Sequence[Array]
Make = Callable[[Plan, Sequence[Array], range | None, Targets], Planes]
"""Runs a plan on planes, into any targets. Given a range, it need make only those rows of the result."""

_MOST_SHARE = 0.9  # Parts that add up to more of a frame than this save less than joining them costs.
# Once so many frames in a row have saved nothing, only one in `_SPACING` is searched, until one saves again.
# The spacing is prime, so that it cannot keep step with a cartoon's held pictures.
_PATIENCE, _SPACING = 8, 7


@dataclass(frozen=True)
class Work:
    """All but the pixels that decides a frame's result."""

    plan: Plan
    reach: int
    """How many input pixels away a pixel can still affect the result."""
    steps: tuple[Size, ...] = ((1, 1),)
    """The pixels that a sample of each plane covers, across and down."""
    result_steps: tuple[Size, ...] = ((1, 1),)
    others: Hashable = None
    """Whatever else the result depends on."""

    @cached_property
    def units(self) -> Size:
        """The frame can be cut at multiples of so many input pixels, across and down."""
        return self._unit(0), self._unit(1)

    def _unit(self, axis: int) -> int:
        plan, side = self.plan, self.plan.input_size[axis]
        if plan.wrap or not all(model.cuts_exactly for model in plan.passes):
            return side
        # A cut must fall on a multiple of each of these numbers, in a picture of that size.
        grids = [(plan.input_size, step[axis]) for step in self.steps]
        grids += [(plan.input_size, plan.cell or 1)]
        grids += [(plan.size, step[axis]) for step in self.result_steps]
        for model, size in zip(plan.passes, plan.sizes, strict=False):
            grids += [(size, model.alignment), (after_pass(size, model), 1)]
        return lcm(*(side * multiple // gcd(side * multiple, size[axis]) for size, multiple in grids))

    def grown(self, box: Box) -> Box:
        """`box` with all that is within reach of it, out to where the frame can be cut."""
        reach, units = self.reach, self.units
        starts = (max(0, start - reach) // unit * unit for start, unit in zip(box, units, strict=False))
        ends = zip(box[2:], units, self.plan.input_size, strict=True)
        return Box(*starts, *(min(side, -(-(end + reach) // unit) * unit) for end, unit, side in ends))

    def enlarged(self, box: Box, origin: Box = Box(0, 0, 0, 0)) -> Box:  # noqa: B008 (a tuple)
        """Where `box` lies in the result of a part that begins at `origin`."""
        sides = zip(box, 2 * origin[:2], 2 * self.plan.input_size, 2 * self.plan.size, strict=True)
        return Box(*((edge - start) * new // old for edge, start, old, new in sides))


class _Patch(NamedTuple):
    place: Box
    """Where it lies in the result."""
    planes: Planes


class _Frame(NamedTuple):
    work: Work
    planes: Sequence[Array]
    result: Future[Planes]


def _cut(planes: Sequence[Array], steps: Sequence[Size], box: Box) -> Planes:
    return [
        plane[box.top // down : -(-box.bottom // down), box.left // across : -(-box.right // across)]
        for plane, (across, down) in zip(planes, steps, strict=True)
    ]


def _size(box: Box) -> Size:
    return box.right - box.left, box.bottom - box.top


def _patches(work: Work, before: Sequence[Array], planes: Sequence[Array], make: Make) -> list[_Patch] | None:
    """The parts of a frame's result that may differ from the previous one's, or `None` if that is most."""
    places = [work.grown(box) for box in changed_boxes(before, planes, work.steps, 2 * work.reach)]
    parts, (width, height) = [work.grown(place) for place in places], work.plan.input_size
    if sum(across * down for across, down in map(_size, parts)) > _MOST_SHARE * width * height:
        return None
    patches = []
    for place, part in zip(places, parts, strict=True):
        plan = replace(work.plan, input_size=_size(part), size=_size(work.enlarged(part)))
        inside = work.enlarged(place, part)
        made = make(plan, _cut(planes, work.steps, part), range(inside.top, inside.bottom), ())
        patches.append(_Patch(work.enlarged(place), _cut(made, work.result_steps, inside)))
    return patches


def copied(planes: Planes, out: Targets) -> Planes:
    """`planes` in the arrays of `out`, or in new ones if it is empty."""
    copies = list(out) or [np.empty(plane.shape, plane.dtype) for plane in planes]
    for copy, plane in zip(copies, planes, strict=True):
        copy[...] = plane
    return copies


def _joined(previous: Planes, patches: list[_Patch], steps: Sequence[Size], out: Targets) -> Planes:
    if not patches and not out:
        return previous
    planes = copied(previous, out)
    for patch in patches:
        for place, part in zip(_cut(planes, steps, patch.place), patch.planes, strict=True):
            place[...] = part
    return planes


class Reuse:
    """Holds the frame that was begun last, with its result. Nobody may change the arrays of either.

    Any number of threads may be in `begin`, with frames in any order. That decides only how much repeats.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._last: _Frame | None = None
        self._misses = 0

    def begin(self, work: Work, planes: Sequence[Array], make: Make, out: Targets = ()) -> Future[Planes]:
        """Make what is new in a frame. The result is ready once the previous frame's is, too.

        No thread waits for another. Whichever of the two frames ends later joins their pixels.
        """
        result: Future[Planes] = Future()
        with self._lock:
            previous, self._last = self._last, _Frame(work, planes, result)
            searches = self._misses < _PATIENCE or self._misses % _SPACING == 0
            self._misses += 1

        def fail(error: BaseException) -> None:
            self._last = None
            result.set_exception(error)

        def join(earlier: Future[Planes]) -> None:
            try:
                result.set_result(_joined(earlier.result(), patches or [], work.result_steps, out))
            except BaseException as error:
                fail(error)

        try:
            is_alike = searches and previous and previous.work == work
            patches = _patches(work, previous.planes, planes, make) if previous and is_alike else None
            if previous and patches is not None:
                self._misses = 0
                previous.result.add_done_callback(join)
            else:
                del previous  # Its memory is free for this frame's result.
                result.set_result(make(work.plan, planes, None, out))
        except BaseException as error:
            fail(error)
            raise
        return result
