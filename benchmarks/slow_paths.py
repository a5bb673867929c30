"""What each kind of array, each scale and the command's start cost, as ratios. Some have guards.

An array's figure is its CPU time for each output pixel on one thread, over that of RGB at x2 and 640x480.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from timing import Ratio, judge, least_milliseconds, machine, photo

import picosr
from picosr.models.model import Pixels

AIMS = {"32x32 RGBA, x2": 10}
ROUNDS, REPEATS = 5, 5  # a thumbnail is one of many, so the caches are warm for it


def with_disc(pixels: Pixels) -> Pixels:
    """`pixels` with an alpha that is a disc with a soft edge."""
    height, width = pixels.shape[:2]
    rows, columns = np.mgrid[:height, :width]
    inside = 0.4 * min(height, width) - np.hypot(rows - height / 2, columns - width / 2)
    return np.dstack([pixels, (inside * 64).clip(0, 255).astype(np.uint8)])


def array_ratios() -> list[Ratio]:
    rgb = photo(640, 480)
    cases = [
        ("RGB, x2", rgb, (1280, 960), 1),
        ("grey, x2", rgb[..., 1].copy(), (1280, 960), None),
        ("RGBA, x2", with_disc(rgb), (1280, 960), None),
        ("16 bits, x2", rgb * np.uint16(257), (1280, 960), None),
        ("float, x2", rgb / np.float32(255), (1280, 960), None),
        ("x3", rgb, (1920, 1440), None),
        ("x4", rgb, (2560, 1920), None),
        ("x1.5", rgb, (960, 720), None),
        ("32x32 RGBA, x2", with_disc(rgb[100:132, 100:132]), (64, 64), 25),
        ("RGBA, x1.5", with_disc(rgb), (960, 720), 5),
        ("x8 across, x1 down", rgb, (5120, 480), 4.5),
        ("x1 across, x8 down", rgb, (640, 3840), 4.5),
        ("x1.01", rgb, (646, 485), 3.5),
    ]
    calls = [partial(picosr.upscale, image, size=size, threads=1) for _, image, size, _ in cases]
    times = least_milliseconds(calls, ROUNDS, repeats=REPEATS)
    costs = [taken / (size[0] * size[1]) for taken, (_, _, size, _) in zip(times, cases, strict=True)]
    return [
        Ratio(case[0], cost / costs[0], AIMS.get(case[0]), case[3])
        for case, cost in zip(cases, costs, strict=True)
    ][1:]


def start_ratio() -> Ratio:
    """The whole command on a small PNG, over Python importing NumPy and pyvips, by the wall clock."""
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(photo(192, 128)).save(Path(folder, "a.png"))
        # Both run from compiled modules, as they do once installed.
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{folder}/cache"}
        run = partial(subprocess.run, cwd=folder, env=environment, check=True, capture_output=True)
        commands = (["-m", "picosr", "upscale", "a.png", "--overwrite"], ["-c", "import numpy, pyvips"])
        calls = [partial(run, [sys.executable, *command]) for command in commands]
        ours, imports = least_milliseconds(calls, ROUNDS, time.perf_counter, REPEATS)
    return Ratio("the command's start", ours / imports, 1.8, 2.6)


if __name__ == "__main__":
    print(machine())
    judge([*array_ratios(), start_ratio()])
