"""Handing the pictures of one track to an `Enlarger`."""

from collections.abc import Callable
from dataclasses import replace

from picosr.media.options import Options
from picosr.media.outcome import Note
from picosr.media.video.conform import conform, conformed_size, needs_conforming
from picosr.media.video.track import Picture, Track
from picosr.pipeline.chroma import ChromaGrid
from picosr.pipeline.enlarger import Enlarger


class TrackJob:
    """Makes the pictures of the `original` track into those of `target`."""

    def __init__(self, original: Track, target: Track, options: Options, note: Note) -> None:
        self._original, self._target, self._note = original, target, note
        self.enlarger = Enlarger(options, moving=True)

    def suit(self, picture: Picture) -> Picture:
        """`picture` with its plan, and merged. Pictures must come in the order in which they are shown."""
        plan = self.enlarger.plan(conformed_size(picture, self._original, self._target), self._target.size)
        (width, height), size = self._original.size, self._target.size
        if picture.planes[0].size > max(width * height, size[0] * size[1]):
            self._note("the frames grow midway, and are shrunk to fit the result; give a larger --size")
        planes, layout = picture.planes, self._original.layout
        plan = self.enlarger.suit_planes(plan, planes, layout)
        plan, planes = self.enlarger.merger.planes(plan, planes, layout)
        return replace(picture, plan=plan, planes=planes)

    def run(self, picture: Picture, threads: int) -> Callable[[], Picture]:
        """Enlarge a picture that `suit` has given. Several threads may do so at once.

        The returned function gives the result. It waits for any earlier picture that this one repeats.
        """
        original, target, plan = self._original, self._target, picture.plan
        assert plan
        original = replace(original, siting=picture.siting) if picture.siting else original
        planes, step = picture.planes, original.layout.step
        if needs_conforming(picture, original, target):
            planes, step = conform(picture, original, target), (1, 1)
        grids = (
            ChromaGrid(plan.input_size, step, original.siting),
            ChromaGrid(target.size, target.layout.step, target.siting),
        )
        made, bare = (
            self.enlarger.run_planes(plan, planes, target.layout, grids, threads),
            replace(picture, planes=[]),
        )
        return lambda: replace(bare, planes=made.result())
