"""`restore` on noise, on JPEG and on a camera's noise, not told which, and its time against non-local means.

The second folder has noisy pictures in `LR`, and their ground truth in `HR`.

python benchmarks/restoring.py SETS/Kodak SETS/Camera
"""

from functools import partial
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
import typer
from timing import machine, median_milliseconds

import picosr
from picosr.data.degrade import compress
from picosr.data.sources.optics import rounded
from picosr.measure.scores import plane_psnr
from picosr.media import list_images, read_pixels

SIGMAS, QUALITIES = (15, 25, 50), (10, 20, 30, 40)


def main(folder: Path, camera: Path) -> None:
    truths = [read_pixels(path) for path in list_images(folder)]
    rng = np.random.default_rng(0)
    noisy = [[rounded(truth + rng.normal(0, sigma, truth.shape)) for truth in truths] for sigma in SIGMAS]
    shots, means = ([read_pixels(path) for path in list_images(camera / part)] for part in ("LR", "HR"))
    scored = [(means, shots), *((truths, given) for given in noisy)]
    lossy = [[compress(truth, quality) for truth in truths] for quality in QUALITIES]

    cv2.setNumThreads(1)
    calls = {name: partial(picosr.restore, noisy[1][0], name, 1) for name in ("fast", "balanced", "best")}
    peer = partial(cv2.fastNlMeansDenoisingColored, noisy[1][0], None, 10, 10)
    times = median_milliseconds({**calls, "peer": peer}, 3)

    heads = [
        "camera",
        *(f"sigma {sigma}" for sigma in SIGMAS),
        *(f"JPEG {quality}" for quality in QUALITIES),
        "time",
    ]
    print(f"{machine()}\n\n| | " + " | ".join(heads) + " |\n| --- |" + " ---: |" * len(heads))
    for name in calls:
        cells = []
        for clean, given in scored:
            pairs = zip(clean, given, strict=True)
            cells.append(f"{fmean(plane_psnr(np.float32(t), picosr.restore(g, name)) for t, g in pairs):.2f}")
        for given in lossy:
            pairs = zip(truths, given, strict=True)
            cells.append(
                f"{fmean(picosr.psnr(t, picosr.restore(g, name)) - picosr.psnr(t, g) for t, g in pairs):+.2f}"
            )
        print(f"| `{name}` | " + " | ".join(cells) + f" | {times[name] / times['peer']:.3f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
