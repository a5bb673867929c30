"""Every demosaicer beside OpenCV's on a 1080p frame, interleaved in one run. Prints a Markdown table.

python benchmarks/demosaic.py [--isa avx2]
"""

from functools import partial

import numpy as np
import typer
from timing import Ratio, hold_to, judge, machine, median_milliseconds, photo

import picosr
from picosr.models.catalogue import DEFAULT_DEMOSAICER, trained_models
from picosr.models.demosaic.bayer import mosaic_of


def main(isa: str | None = None) -> None:
    """The instruction set is avx2 by default, where the CPU has it."""
    isa = hold_to(isa)
    import cv2

    cv2.setNumThreads(2)
    mosaic = mosaic_of(photo(1920, 1080))
    deep = np.rint((mosaic / 255) ** 2.2 * 4095).astype(np.uint16)
    light = mosaic_of((photo(1920, 1080) / 255) ** 2.2 / [2, 1, 1.5])
    bare = (1024 + 32 * np.random.default_rng(0).poisson(470 * light)).clip(0, 16383).astype(np.uint16)
    names = [model.name for model in trained_models(1)]
    default = f"`{DEFAULT_DEMOSAICER}`"
    depths = [default, f"{default}, 12 bits", f"{default}, 14 bits, bare and noisy"]
    calls = {f"`{name}`": partial(picosr.demosaic, mosaic, "RGGB", name, 2) for name in names} | {
        depths[1]: partial(picosr.demosaic, deep, threads=2),
        depths[2]: partial(picosr.demosaic, bare, threads=2),
        "OpenCV bilinear": partial(cv2.cvtColor, mosaic, cv2.COLOR_BayerRGGB2RGB),
        "OpenCV VNG": partial(cv2.cvtColor, mosaic, cv2.COLOR_BayerRGGB2RGB_VNG),
    }
    times = median_milliseconds(calls, 21)
    print(f"{machine()}, {isa}, two threads\n\n| method | ms | against VNG |\n| --- | ---: | ---: |")
    for name in sorted(times, key=times.get):
        print(f"| {name} | {times[name]:.1f} | {times[name] / times['OpenCV VNG']:.2f} |")
    judge([Ratio(f"{name} against VNG", times[name] / times["OpenCV VNG"], 1, 2) for name in depths])


if __name__ == "__main__":
    typer.run(main)
