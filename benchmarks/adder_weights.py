"""Train the full-size adder networks, their twins and the ablation, one stage at a time.

    python benchmarks/adder_weights.py TRAIN -o FOLDER [--length 1]

A stage ends after 140 minutes with status 130, and the same command goes on from its checkpoint. The status
is 0 once every run is done. FOLDER/ship then holds the files for `src/picosr/models/weights`, FOLDER/ablation
those for `adder_records.py`, and each run's curves lie beside its file.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import picosr
from picosr.models.file import save_model

SEEDS = (0, 1, 2)


class Training(NamedTuple):
    file: str
    recipe: str
    steps: int
    options: str = ""
    init: str | None = None


def trainings() -> Iterator[Training]:
    """A twin comes before the adder network that it teaches."""
    # At half its width VDSR takes a third of the time, and both full networks can start from that.
    narrow = "--route tied --width 32"
    yield Training("stages/vdsr-first", "vdsr", 15_000, narrow)
    yield Training(
        "stages/vdsr-32", "vdsr", 30_000, f"{narrow} --seed 1 --batch 12 --rate 1.5e-3", "stages/vdsr-first"
    )
    yield Training("full/vdsr", "vdsr", 5500, "--route tied --seed 2 --rate 5e-4", "stages/vdsr-32")
    yield Training(
        "full/adder-vdsr",
        "adder-vdsr",
        31_000,
        "--route converted-tied --seed 2 --batch 12",
        "stages/vdsr-32",
    )
    yield Training("full/carn-1of4_x2", "carn-1of4", 9000)
    yield Training("stages/adder-carn", "adder-carn-1of4", 5000, "--route tied", "full/carn-1of4_x2")
    yield Training(
        "full/adder-carn-1of4_x2", "adder-carn-1of4", 13_000, "--seed 1 --rate 8e-3", "stages/adder-carn"
    )
    # The paper's VDSR at x2, at a quarter of its width. Every route has a seed before any has the next.
    routes = [("adder-vdsr", route) for route in ("plain", "no-shortcut", "no-power", "paper-form")]
    for seed in SEEDS:
        for recipe, route in (*routes, ("vdsr", "paper-form")):
            options = f"-s 2 --route {route} --seed {seed} --width 16"
            yield Training(f"ablation/{recipe}_{route}_{seed}", recipe, 2500, options)


def run(training: Training, arguments: argparse.Namespace, seconds: float) -> int:
    """The command's status. When the time is up, it is asked to write its checkpoint and stop."""
    steps = max(1, round(training.steps * arguments.length))
    command = [
        sys.executable,
        "-m",
        "picosr",
        "train",
        training.recipe,
        *training.options.split(),
        "--resume",
    ]
    command += ["--init", f"{training.init}.safetensors"] if training.init else []
    command += ["--steps", str(steps), "-o", f"{training.file}.safetensors", "--log", f"{training.file}.csv"]
    command += ["--data", str(arguments.train.resolve() / "open")]
    command += ["--threads", str(arguments.threads)] if arguments.threads else []
    print(f"{training.file}: {steps} steps", file=sys.stderr)
    with subprocess.Popen(command, cwd=arguments.output) as process:
        try:
            return process.wait(seconds)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            process.terminate()
            return 130 if process.wait() else 0


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("train", type=Path, help="the folder that holds `open`")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=140, help="the length of this stage")
    parser.add_argument("--length", type=float, default=1, help="a factor for every run's steps")
    parser.add_argument("--only", default="", metavar="TEXT", help="the runs whose file has this in its path")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    end = time.monotonic() + 60 * arguments.minutes
    for folder in "stages", "full", "ablation", "ship":
        (arguments.output / folder).mkdir(parents=True, exist_ok=True)
    for training in (training for training in trainings() if arguments.only in training.file):
        path = arguments.output / f"{training.file}.safetensors"
        if not path.exists() and (status := run(training, arguments, max(0, end - time.monotonic()))):
            sys.exit(status)
        if path.parent.name == "full":
            # The wheel has room for one VDSR's floats, and the twin's can teach.
            model = picosr.load_model(path)
            shipped = model.compact() if path.stem == "adder-vdsr" else model
            save_model(shipped, arguments.output / "ship" / path.name, overwrite=True)


if __name__ == "__main__":
    main()
