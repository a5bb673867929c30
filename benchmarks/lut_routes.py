"""Trains 4-D tables at x4 by both routes in equal CPU time, and scores them before and after fine-tuning.

python benchmarks/lut_routes.py --data DIR SETS/Set5 SETS/Set14 SETS/BSD100 [--seconds 60] [-o FILE]

Each run has one thread. The test sets choose nothing: they score the tables that each run ends with, and
those that the networks hand over.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import torch

from picosr.measure.datasets import find_dataset
from picosr.measure.evaluate import evaluate
from picosr.measure.protocol import Upscaling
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


def train(name, route, data, seconds, datasets):
    """Yields each finished model with what sets it apart. Runs share `datasets`, by the size of their patches."""
    recipe = find_recipe(name, route)
    run = Run(name, route, SCALE, [str(data)], seed=0, init=None, steps=None, minutes=seconds / 60)
    torch.manual_seed(run.seed)
    form = recipe.build(SCALE)
    size = recipe.problem.truth_size(recipe.patch + 2 * form.context, SCALE)
    if size not in datasets:
        datasets[size] = load_dataset(run, recipe, size, print)
    trainer = Trainer(recipe, run, form, datasets[size])
    began = time.process_time()
    for _ in trainer.steps():
        run.seconds = time.process_time() - began  # so that other work on the machine costs no steps
        if route == "network" and run.progress >= FINE_TUNING_FROM and not form.transferred:
            form.advance(run.progress)
            yield form.freeze(name, {}), {"route": route, "finetuned": False}
    print(f"{name}, {route}: {run.step} steps", file=sys.stderr)
    yield form.freeze(name, {}), {"route": route} | ({"finetuned": True} if route == "network" else {})


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--data", type=Path, required=True, help="a folder of training images")
    parser.add_argument("--seconds", type=int, default=60, help="CPU time for each run")
    parser.add_argument("-o", "--output", type=Path, default=Path("docs/results/recorded.json"))
    options = parser.parse_args()
    datasets = [find_dataset(folder, SCALE) for folder in options.sets]

    torch.set_num_threads(1)
    loaded = {}
    trained = [pair for run in RUNS for pair in train(*run, options.data, options.seconds, loaded)]
    models, traits = zip(*trained, strict=True)
    records = [
        {
            "model": result.model.name,
            "scale": SCALE,
            "dataset": dataset.standard_name,
            "psnr": round(result.mean.psnr, 3),
            "ssim": round(result.mean.ssim, 4),
            "seconds": options.seconds,
            **trait,
        }
        for dataset in datasets
        for result, trait in zip(evaluate(dataset, Upscaling(SCALE), models, 1), traits, strict=True)
    ]

    # The file may also hold other families' records.
    earlier = json.loads(options.output.read_text()) if options.output.exists() else []
    kept = [record for record in earlier if record["model"] not in dict(RUNS)]
    options.output.parent.mkdir(parents=True, exist_ok=True)
    options.output.write_text("[\n" + ",\n".join(map(json.dumps, kept + records)) + "\n]\n")


if __name__ == "__main__":
    main()
