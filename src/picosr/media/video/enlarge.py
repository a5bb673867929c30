"""Enlarging one picture: luma through the model, chroma by a resample."""

from dataclasses import replace

import numpy as np

from picosr.media.options import Options
from picosr.media.video.chroma import Grid, resample_chroma
from picosr.media.video.conform import conform, needs_conforming
from picosr.media.video.track import Picture, Plane, Track
from picosr.pipeline.depth import Levels
from picosr.pipeline.stages import Samples
from picosr.pipeline.stream import run_plan


def enlarge(picture: Picture, source: Track, target: Track, options: Options, threads: int) -> Picture:
    """A picture of `source` as a picture of `target`."""
    planes, step, layout = picture.planes, source.layout.step, target.layout
    if needs_conforming(picture, source, target):
        planes, step = conform(picture, source, target), (1, 1)
    size = planes[0].shape[1], planes[0].shape[0]
    plan = options.plan(size, target.size)
    peak = (1 << layout.bits) - 1
    samples = Samples(layout.alpha, Levels(0, peak) if layout.bits > 8 else None)

    def chroma(plane: Plane, grid: Grid) -> Plane:
        out = resample_chroma(plane, grid, Grid(target.size, layout.step, target.siting), plan.wrap)
        return out if layout.bits == 8 else np.minimum(out, peak, out=out)

    if layout.alpha:  # each plane goes with the alpha, so that hidden colour cannot bleed
        pairs = [run_plan(plan, np.dstack((plane, planes[3])), samples, threads) for plane in planes[:3]]
        out = [pair[..., 0] for pair in pairs] + [pairs[0][..., 1]]
        if layout.step != (1, 1):
            out[1:3] = [chroma(plane, Grid(target.size)) for plane in out[1:3]]
    else:
        sharp = 3 if layout.kind == "gbr" else 1
        out = [run_plan(plan, plane[..., None], samples, threads)[..., 0] for plane in planes[:sharp]]
        out += [chroma(plane, Grid(size, step, source.siting)) for plane in planes[sharp:]]
    return replace(picture, planes=out)
