"""Whether a soft source is enlarged as well, and sooner, by running the network at half its size.

    python benchmarks/soft.py FOLDER [-m balanced] [--count 8]

Each picture's luma is blurred by a Gaussian and halved, and then enlarged by 2 in each of these ways. A time
is a share of the usual way's CPU time.
"""

from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from PIL import Image, ImageFilter
from timing import least_milliseconds, machine

from picosr import _native, psnr, shrink, upscale
from picosr.media import list_images, read_pixels
from picosr.models.model import Pixels
from picosr.pipeline.resample import resample

SIGMAS = 1.3, 2.6, 4


def resized(pixels: Pixels, scale: float) -> Pixels:
    size = round(pixels.shape[1] * scale), round(pixels.shape[0] * scale)
    return resample(pixels, size, "lanczos")


def usual(given: Pixels, model: str) -> Pixels:
    return upscale(given, 2, model, 1)


def halved(given: Pixels, model: str) -> Pixels:
    return upscale(resized(given, 0.5), 4, model, 1)


def lifted(given: Pixels, model: str) -> Pixels:
    """What halving loses is interpolated and added back."""
    half = resized(given, 0.5)
    lost = resized(given, 2).astype(np.int16) - resized(half, 4)
    return (upscale(half, 4, model, 1) + lost).clip(0, 255).astype(np.uint8)


def split(given: Pixels, model: str) -> Pixels:
    """`fast` runs at full size, and what the deeper model adds to it is found at half size."""
    half = resized(given, 0.5)
    deep, shallow = (resized(usual(half, name), 2) for name in (model, "fast"))
    return (usual(given, "fast") + (deep.astype(np.int16) - shallow)).clip(0, 255).astype(np.uint8)


def main(
    folder: Path, model: Annotated[str, typer.Option("-m", "--model")] = "balanced", count: int = 8
) -> None:
    ways = {way.__name__: partial(way, model=model) for way in (usual, halved, lifted, split)}
    ways["`fast`"] = partial(usual, model="fast")
    paths = list_images(folder)
    greys = [Image.fromarray(read_pixels(path)).convert("L") for path in paths[:: -(-len(paths) // count)]]
    greys = [grey.crop((0, 0, grey.width // 4 * 4, grey.height // 4 * 4)) for grey in greys]
    print(f"{machine()}, {_native.isa()}\n\n| sigma | {' | '.join(ways)} |\n|{' ---: |' * (1 + len(ways))}")
    for sigma in SIGMAS:
        scores, times = np.zeros(len(ways)), np.zeros(len(ways))
        for grey in greys:
            given = shrink(np.asarray(grey.filter(ImageFilter.GaussianBlur(sigma))), 2)[..., None]
            scores += [psnr(way(given)[..., 0], np.asarray(grey)) / len(greys) for way in ways.values()]
            times += least_milliseconds([partial(way, given) for way in ways.values()], 3)
        cells = (f"{score:.2f} dB, {time / times[0]:.2f}" for score, time in zip(scores, times, strict=True))
        print(f"| {sigma} | {' | '.join(cells)} |")


if __name__ == "__main__":
    typer.run(main)
