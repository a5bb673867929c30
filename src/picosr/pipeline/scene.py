"""The source of a moving picture: steady through a scene, and found anew at a cut."""

from collections.abc import Callable

from picosr import _native
from picosr.models.model import Pixels
from picosr.models.source import Traits


class Scene:
    """Follows the frames of one track, in order. `native/adapt/scene.c` decides which to estimate."""

    def __init__(self, estimate: Callable[[Pixels], Traits]) -> None:
        self._estimate, self._scene = estimate, _native.Scene()

    def follow(self, sample: Pixels, in_colour: Callable[[], Pixels] | None = None) -> Traits:
        """The traits to use for the next frame, of which `sample` holds the tiles. If those are luma alone,
        `in_colour` makes the sample that an estimate reads, which few frames need."""
        if self._scene.follow(sample):
            self._scene.learn(self._estimate(in_colour() if in_colour else sample))
        return Traits(*self._scene.traits)
