"""Enlarging one picture: luma through the model, and chroma corrected and then resampled."""

from dataclasses import replace

import numpy as np

from picosr.media.options import Options
from picosr.media.video.chroma import Grid, resample_chroma
from picosr.media.video.conform import conform, needs_conforming
from picosr.media.video.correct import corrected_chroma
from picosr.media.video.track import Picture, Plane, Track
from picosr.pipeline.stream import run_plan


def enlarge(picture: Picture, source: Track, target: Track, options: Options, threads: int) -> Picture:
    """A picture of `source` as a picture of `target`."""
    planes, step, layout = picture.planes, source.layout.step, target.layout
    if needs_conforming(picture, source, target):
        planes, step = conform(picture, source, target), (1, 1)
    size = planes[0].shape[1], planes[0].shape[0]
    plan = replace(options.plan(size, target.size), traits=picture.traits)
    model, samples, peak = plan.adapted, layout.samples, (1 << layout.bits) - 1

    def chroma(plane: Plane, grid: Grid) -> Plane:
        wanted = Grid(target.size, layout.step, target.siting)
        out = plane if grid == wanted else resample_chroma(plane, grid, wanted, plan.wrap)
        return out if layout.bits == 8 else np.minimum(out, peak)

    if layout.kind == "gbr" and model:  # as a still is, since the source was estimated from luma
        green, blue, red, *alpha = planes
        pixels = run_plan(plan, np.stack((red, green, blue, *alpha), axis=2), samples, threads)
        return replace(picture, planes=[pixels[..., channel] for channel in (1, 2, 0, 3)[: len(planes)]])
    if layout.kind == "yuv" and model and model.corrects_chroma:
        corrected = corrected_chroma(model, planes, step, layout.bits, plan.wrap, threads)
        planes = [planes[0], *corrected, *planes[3:]]
    plans = [plan, *[replace(plan, traits=None)] * 2]  # what was found in luma does not hold for chroma

    if layout.alpha:  # each plane goes with the alpha, so that hidden colour cannot bleed
        pairs = [run_plan(plans[n], np.dstack((planes[n], planes[3])), samples, threads) for n in range(3)]
        out = [pair[..., 0] for pair in pairs] + [pairs[0][..., 1]]
        if layout.step != (1, 1):
            out[1:3] = [chroma(plane, Grid(target.size)) for plane in out[1:3]]
    else:
        sharp = 3 if layout.kind == "gbr" else 1
        out = [run_plan(plan, plane[..., None], samples, threads)[..., 0] for plane in planes[:sharp]]
        out += [chroma(plane, Grid(size, step, source.siting)) for plane in planes[sharp:]]
    return replace(picture, planes=out)
