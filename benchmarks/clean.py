"""What the default calls do to clean pictures of odd kinds, and to photos, in RGB PSNR.

python benchmarks/clean.py SETS/Kodak [MODEL]
"""

from pathlib import Path

import numpy as np
import typer

import picosr
from picosr.data.degrade import crop_to_multiple, shrink
from picosr.data.patterns import PATTERNS, dithered, out_of_focus
from picosr.measure.scores import plane_psnr
from picosr.measure.yardstick import lanczos4
from picosr.media import list_images, read_pixels
from picosr.models.model import Pixels

SIDE, COUNT, RESTORED, SLACK = 256, 24, 45, 0.3
EXACT = 60  # Above this many dB, a difference is one of rounding.


def psnr(truth: Pixels, answer: Pixels) -> float:
    return min(EXACT, plane_psnr(truth.astype(np.float32), answer))


def shortfall(truth: Pixels, model: str | None) -> float:
    """How far the default enlargement is below the better of `pristine` and Lanczos."""
    small = shrink(truth, 2)
    rivals = picosr.upscale(small, 2, model, source="pristine"), lanczos4(small, 2)
    return max(psnr(truth, rival) for rival in rivals) - psnr(truth, picosr.upscale(small, 2, model))


def main(folder: Path, model: str | None = typer.Argument(None)) -> None:
    rng = np.random.default_rng(0)
    photos = [crop_to_multiple(read_pixels(path), 2) for path in list_images(folder)]
    squares = [photo[:SIDE, :SIDE] for photo in photos]
    kinds = {"photos": photos} | {
        name: [make(SIDE, rng) for _ in range(COUNT)] for name, make in PATTERNS.items()
    }
    kinds |= {make.__name__: [make(square, rng) for square in squares] for make in (dithered, out_of_focus)}
    print(f"| kind | restored above {RESTORED} dB | worst | enlarged within {SLACK} dB | worst |")
    print("| --- |" + " ---: |" * 4)
    for name, pictures in kinds.items():
        kept = np.array([psnr(picture, picosr.restore(picture, model)) for picture in pictures])
        lost = np.array([shortfall(picture, model) for picture in pictures])
        print(f"| {name} | {(kept > RESTORED).mean():.0%} | {kept.min():.1f} ", end="")
        print(f"| {(lost <= SLACK).mean():.0%} | {-lost.max():.2f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
