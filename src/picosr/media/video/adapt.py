"""Finding the source of each picture of a video, in the order in which they are shown."""

from dataclasses import replace

import numpy as np

from picosr.media.options import Options
from picosr.media.outcome import Findings
from picosr.media.video.track import Picture, Track
from picosr.pipeline.sample import as_seen, sample_of
from picosr.pipeline.scene import Scene


class Follower:
    """Gives each picture of one track its traits."""

    def __init__(self, source: Track, target: Track, options: Options, findings: Findings) -> None:
        self._layout, self._findings = source.layout, findings
        self._plan = options.plan(source.upright().size, target.upright().size)
        self._scene = Scene(self._plan.estimate)

    def __call__(self, picture: Picture) -> Picture:
        if not self._plan.adapts:
            return picture
        layout = self._layout
        shown = ([2, 0, 1] if layout.kind == "gbr" else [0]) + [3] * layout.alpha
        sample = np.dstack([sample_of(picture.planes[index]) for index in shown])
        traits = self._scene.follow(as_seen(sample, layout.samples))
        self._findings.add(self._plan, traits)
        return replace(picture, traits=traits)
