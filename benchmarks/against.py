"""Time this picosr beside another installed one, in turns, to see whether a change slowed anything.

python benchmarks/against.py OTHER/bin/python [--isa avx2] [--only TEXT]

Times are the least CPU milliseconds of one thread. It fails if anything is over 5% slower.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from inspect import signature

import numpy as np
from timing import machine, photo

import picosr
from picosr import _native

LIMIT = 1.05


def cases() -> dict[str, Callable[[], object]]:
    """They use the public interface alone, so that any version runs them."""
    made: dict[str, Callable[[], object]] = {}
    # Adapting to the source is work that an older version may not do, and has a limit of its own.
    pinned = {"source": "pristine"} if "source" in signature(picosr.upscale).parameters else {}
    upscale = partial(picosr.upscale, threads=1, **pinned)
    for scale in (2, 3, 4):
        rgb = photo(1920 // scale, 1080 // scale)
        for model in ("fast", "balanced", "best", "sr-lut-s", "mulut-sdy", "mulut-sdy-x2", "lanczos"):
            made[f"{model} x{scale}"] = partial(upscale, rgb, scale, model)
    for model in ("fast", "balanced", "mulut-sdy-x2"):
        made[f"{model} x2, grey"] = partial(upscale, photo(960, 540)[..., 1].copy(), 2, model)
        made[f"{model} x2, 32x32"] = partial(upscale, photo(32, 32), 2, model)
    made["fast x2, 4K"] = partial(upscale, photo(3840, 2160), 2, "fast")
    made["adder-small x2"] = partial(upscale, photo(240, 135), 2, "adder-small")
    mosaic = photo(1920, 1080)[..., 1].copy()
    for model in ("balanced", "mulut", "baseline-a", "baseline-b", "bilinear"):
        made[f"demosaic-{model}"] = partial(picosr.demosaic, mosaic, "RGGB", f"demosaic-{model}", 1)
    made["demosaic, 12 bits"] = partial(picosr.demosaic, mosaic.astype(np.uint16) * 15, threads=1)
    return made


def serve() -> None:
    """Time each case that standard input names."""
    known = cases()
    for name in sys.stdin:
        began = time.process_time()
        known[name.strip()]()
        print(1000 * (time.process_time() - began), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", help="the Python that has the other picosr")
    parser.add_argument("--isa", default=_native.isa())
    parser.add_argument("--only", default="", help="time the cases whose names hold this")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    environment = os.environ | {"PICOSR_ISA": options.isa}
    start = partial(
        subprocess.Popen, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    )
    # -E keeps this picosr's PYTHONPATH from the other one.
    with (
        start([sys.executable, __file__, "--serve"]) as ours,
        start([options.other, "-E", __file__, "--serve"]) as theirs,
    ):

        def timed(worker: subprocess.Popen[str], name: str) -> float:
            print(name, file=worker.stdin, flush=True)
            return float(worker.stdout.readline())

        print(f"{machine()}, {options.isa}\n\n| | this | other | ratio |\n| --- | ---: | ---: | ---: |")
        worst = 0.0
        for name in (name for name in cases() if options.only in name):
            this, other = np.min(
                [[timed(ours, name), timed(theirs, name)] for _ in range(options.rounds)], axis=0
            )
            print(f"| {name} | {this:.2f} | {other:.2f} | {this / other:.2f} |", flush=True)
            worst = max(worst, this / other)
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(serve() if sys.argv[1:] == ["--serve"] else main())
