"""Trains 4-D tables at x4 by both methods in equal CPU time, and scores them before and after fine-tuning.

python benchmarks/lut_methods.py --data DIR SETS/Set5 SETS/Set14 SETS/BSD100 [--seconds 60] [-o FILE]

Each run has one thread. The test sets choose nothing: they score the tables that each run ends with, and
those that the networks hand over.
"""

import argparse
import sys
import time
from pathlib import Path

import torch
from records import RECORDED, record

from picosr.train.checkpoint import Run
from picosr.train.dataset import load_dataset
from picosr.train.loop import Trainer
from picosr.train.lut.transfer import FINE_TUNING_FROM
from picosr.train.recipes import find_recipe

SCALE = 4
RUNS = (
    ("sr-lut-s", "direct"),
    ("sr-lut-s", "network"),
    ("sr-lut-deep", "network"),
    ("sr-lut-imdn", "network"),
    ("mulut-sdy-x2", "direct"),
    ("mulut-sdy-x2", "network"),
)


def train(name, method, data, seconds, datasets):
    """Yields each finished model with what sets it apart. Runs share `datasets`, by patch size."""
    recipe = find_recipe(name, method)
    run = Run(
        name,
        method,
        SCALE,
        [str(data)],
        seed=0,
        init=None,
        batch=recipe.batch,
        steps=None,
        minutes=seconds / 60,
    )
    torch.manual_seed(run.seed)
    form = recipe.build(SCALE)
    size = recipe.truth_size(SCALE, form.context)
    if size not in datasets:
        datasets[size] = load_dataset(run, recipe, size, print)
    trainer = Trainer(recipe, run, form, datasets[size])
    began = time.process_time()
    for _ in trainer.steps():
        run.seconds = time.process_time() - began  # so that other work on the machine costs no steps
        if method == "network" and run.progress >= FINE_TUNING_FROM and not form.transferred:
            form.advance(run.progress)
            yield form.freeze(name, {}), {"route": method, "finetuned": False}
    print(f"{name}, {method}: {run.step} steps", file=sys.stderr)
    yield form.freeze(name, {}), {"route": method} | ({"finetuned": True} if method == "network" else {})


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--data", type=Path, required=True, help="a folder of training images")
    parser.add_argument("--seconds", type=int, default=60, help="CPU time for each run")
    parser.add_argument("-o", "--output", type=Path, default=RECORDED)
    options = parser.parse_args()

    torch.set_num_threads(1)
    loaded = {}
    trained = [pair for run in RUNS for pair in train(*run, options.data, options.seconds, loaded)]
    record(
        options.output, options.sets, [(m, {"seconds": options.seconds, **traits}) for m, traits in trained]
    )


if __name__ == "__main__":
    main()
