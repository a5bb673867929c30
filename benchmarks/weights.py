"""Make every shipped weight file from the open data.

    python benchmarks/weights.py TRAIN -o FOLDER [--length 1]

TRAIN holds `open`, `photos`, `art`, `screens` and `video`. FOLDER gets the files for
`src/picosr/models/weights`. Every run takes one core for under 150 minutes, and is passed over once its file
is there, so the same command goes on after a stop.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from picosr.train import train


class Run(NamedTuple):
    file: str
    """The recipe and the scale, after any folder."""
    steps: int
    init: str | None = None
    route: str | None = None


# These are the models that `picosr train` makes as it stands. The others have scripts of their own.
RUNS = (
    Run("tiny_x2", 36_000),
    Run("tiny_x3", 19_000, "tiny_x2"),
    Run("sr-lut-s_x2", 2500),
    Run("sr-lut-s_x3", 2000),
    Run("sr-lut-s_x4", 2000),
    Run("adder-small_x2", 10_000),
    Run("adder-small_x3", 3000, "adder-small_x2"),
    Run("adder-small_x4", 4000, "adder-small_x3"),
    Run("conv-small_x2", 10_000),
    Run("stages/demosaic-balanced_x1", 30_000),
    Run("demosaic-balanced_x1", 46_000, "stages/demosaic-balanced_x1", "noisy"),
    Run("demosaic-mulut_x1", 4000),
    Run("demosaic-baseline-a_x1", 1200),
    Run("demosaic-baseline-b_x1", 1200),
)
SCRIPTS = ("adder_weights.py", "lut_weights.py", "net_weights.py")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("train", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--length", type=float, default=1, help="multiplies every run's steps")
    args = parser.parse_args()
    (args.output / "stages").mkdir(parents=True, exist_ok=True)
    for run in RUNS:
        path = args.output / f"{run.file}.safetensors"
        if path.exists():
            continue
        recipe, scale = path.stem.split("_x")
        train(
            recipe,
            path,
            scale=int(scale),
            data=args.train / "open",
            steps=max(1, round(run.steps * args.length)),
            init=run.init and str(args.output / f"{run.init}.safetensors"),
            route=run.route,
            resume=Path(f"{path}.checkpoint").exists(),
            threads=1,
        )
        print(run.file, flush=True)
    for script in SCRIPTS:
        options = [str(args.train), "-o", str(args.output), "--length", str(args.length)]
        subprocess.run([sys.executable, Path(__file__).with_name(script), *options], check=True)
    for path in (args.output / "ship").iterdir():
        shutil.copy(path, args.output)


if __name__ == "__main__":
    main()
