"""The CPU time of a clip in which a tenth of the area moves, against that of one in which all does.

    python benchmarks/repeats.py PICTURE [-m fast -m balanced -m auto] [--frames 60] [--scale 2] [--arrays]

PICTURE, mirrored out to 960x540 in 4:2:0, pans by two pixels a frame within the moving area. The clip goes
from Y4M through `upscale_video` to a pipe, or with `--arrays` as RGB through `upscale_frames`.
The first frame, which is always made whole, counts too.
"""

import io
import subprocess
from collections import deque
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from PIL import Image
from timing import Ratio, judge, least_milliseconds, machine, mirrored

from picosr import _native, upscale_frames
from picosr.media import read_pixels
from picosr.media.video import upscale_video
from picosr.models.model import Pixels

WIDTH, HEIGHT, AIM, GUARD = 960, 540, 0.35, 0.45
AREAS = {
    "all": np.s_[:, :],
    "box": np.s_[184:354, 328:632],
    "band": np.s_[242:296, :],
    "column": np.s_[:, 432:528],
}


def panned(pixels: Pixels, area: tuple[slice, slice], frames: int) -> list[Pixels]:
    made = [pixels.copy() for _ in range(frames)]
    for number, frame in enumerate(made):
        frame[area] = np.roll(pixels, (2 * number, 2 * number), (0, 1))[area]
    return made


def clip(rgb: Pixels, area: tuple[slice, slice], frames: int) -> bytes:
    parts = [f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F25:1 Ip C420mpeg2\n".encode()]
    for frame in panned(np.asarray(Image.fromarray(rgb).convert("YCbCr")), area, frames):
        parts += [b"FRAME\n", frame[..., 0].tobytes(), *(frame[::2, ::2, n].tobytes() for n in (1, 2))]
    return b"".join(parts)


def main(
    picture: Path,
    models: Annotated[list[str] | None, typer.Option("-m", "--model")] = None,
    frames: int = 60,
    scale: float = 2,
    threads: int = 1,
    rounds: int = 3,
    arrays: bool = False,
) -> None:
    """The best of the rounds counts."""
    pixels = mirrored(read_pixels(picture), WIDTH, HEIGHT)
    clips, ratios = [(panned if arrays else clip)(pixels, area, frames) for area in AREAS.values()], []
    print(f"{machine()}, {_native.isa()}\n\n| CPU ms a frame | {' | '.join(AREAS)} |")
    print("| --- |" + " ---: |" * len(AREAS))
    with subprocess.Popen("cat", stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as reader:

        def run(model: str, given: bytes | list[Pixels]) -> None:
            if isinstance(given, list):
                deque(upscale_frames(given, scale, model, threads), 0)
            else:
                upscale_video(io.BytesIO(given), reader.stdin, model=model, scale=scale, threads=threads)

        for model in models or ("fast", "balanced", "auto"):
            times = least_milliseconds([partial(run, model, given) for given in clips], rounds)
            print(f"| `{model}` | {' | '.join(f'{taken / frames:.1f}' for taken in times)} |")
            shares = list(zip(AREAS, np.divide(times, times[0]), strict=True))[1:]
            ratios += [Ratio(f"`{model}`, {name}", share, AIM, GUARD) for name, share in shares]
    judge(ratios)


if __name__ == "__main__":
    typer.run(main)
