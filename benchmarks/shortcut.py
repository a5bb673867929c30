"""x1.5 as one network, against the way through x2 and a resample: luma PSNR, and CPU time on one thread.

    python benchmarks/shortcut.py SETS/Set14 [-m fast] [--every 1]

Each picture is shrunk by 1.5. For H.264 it pans by two input pixels a frame, and the last frame is scored.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from timing import Ratio, judge, least_milliseconds, machine, mirrored

import picosr
from picosr.data.degrade import compress, crop_to_multiple
from picosr.data.sources.codecs import through_video, to_planes
from picosr.data.sources.optics import filtered, rounded
from picosr.measure.scores import plane_psnr
from picosr.media import list_images, read_pixels
from picosr.models.model import Pixels
from picosr.models.net.cells import RATIO
from picosr.pipeline.resample import resample

FRAMES, RIM, MOST_LOSS = 5, 6, 0.2


def cases(picture: Pixels) -> Iterator[tuple[str, Pixels, Pixels]]:
    """The name of each source, with the luma of its truth and of its input."""
    picture = crop_to_multiple(np.broadcast_to(np.atleast_3d(picture), (*picture.shape[:2], 3)), 6)
    truth, small = to_planes(picture).y, rounded(filtered(picture, RATIO))
    yield "bicubic", truth, to_planes(small).y
    yield "Lanczos", truth, to_planes(filtered(picture, RATIO, "lanczos")).y
    yield "soft", truth, to_planes(filtered(picture, RATIO, sigmas=(0.9, 0.9))).y
    yield "JPEG, quality 50", truth, to_planes(compress(small, 50)).y
    pan = [to_planes(small[:, 2 * n :][:, : small.shape[1] - 2 * (FRAMES - 1)]) for n in range(FRAMES)]
    for crf in 23, 30:
        yield (
            f"H.264, crf {crf}",
            truth[:, 3 * (FRAMES - 1) :],
            through_video(pan, "h264-repeatable", crf)[-1].y,
        )


def main(folder: Path, names: Annotated[list[str] | None, typer.Option("-m")] = None, every: int = 1) -> None:
    """`every` takes only one picture in so many."""
    names, pictures = names or ["fast"], [read_pixels(p) for p in list_images(folder)[::every]]
    loaded = [picosr.load_model(name, 2) for name in names]
    models = [way for model in loaded for way in (replace(model, cells=None), model)]
    ways = [partial(picosr.upscale, scale=1.5, model=model, threads=1) for model in models]
    scores: dict[str, list[list[float]]] = {}
    for name, truth, small in (case for picture in pictures for case in cases(picture)):
        made = [resample(small, truth.shape[::-1]), *(way(small) for way in ways)]
        inside = np.s_[RIM:-RIM, RIM:-RIM]
        scores.setdefault(name, []).append([plane_psnr(np.float32(truth[inside]), m[inside]) for m in made])

    print(f"{machine()}\n\n| input | Lanczos |", *(f"`{name}` through x2 | directly |" for name in names))
    print("| --- |" + " ---: |" * (1 + len(ways)))
    means = {name: np.mean(rows, axis=0) for name, rows in scores.items()}
    for name, row in means.items():
        print(f"| {name} |", *(f"{score:.2f} |" for score in row))
    frame = to_planes(mirrored(np.dstack([pictures[0]] * 3)[..., :3], 1280, 720)).y
    times = least_milliseconds([partial(way, frame) for way in ways], 5)
    print("| ms for 720p | |", *(f"{taken:.1f} |" for taken in times))
    losses = np.max([row[1::2] - row[2::2] for row in means.values()], axis=0)
    judge(
        [Ratio(f"most dB lost, `{n}`", x, MOST_LOSS, MOST_LOSS) for n, x in zip(names, losses, strict=True)]
    )


if __name__ == "__main__":
    typer.run(main)
