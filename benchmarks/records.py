"""Scores models that do not ship, into the file that the results page reads.

    python benchmarks/records.py SETS... --adders FILE...
    python benchmarks/records.py SETS... --tables DIR [--seconds 60]

The first scores adder networks and their baselines. Those of the ablation run in float32, as the paper's do.
The second trains 4-D tables at x4 on DIR by both methods, in equal CPU time on one thread.
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev

import torch

import picosr
from picosr.data.datasets import find_dataset
from picosr.measure.evaluate import evaluate
from picosr.measure.protocol import Upscaling
from picosr.models.model import Model
from picosr.train.adder.recipes import OUR_METHODS
from picosr.train.checkpoint import Run
from picosr.train.dataset import load_dataset
from picosr.train.loop import Trainer
from picosr.train.lut.transfer import FINE_TUNING_FROM
from picosr.train.recipes import RECIPES

TABLES = ("sr-lut-s", "sr-lut-deep", "sr-lut-imdn", "mulut-sdy-x2")
Scored = tuple[Model, Mapping[str, object]]  # a model, and what sets its run apart


def adders(files: Sequence[Path]) -> Iterator[Scored]:
    for model in map(picosr.load_model, files):
        name, origin = model.origin["recipe"], model.origin
        design, steps = model.graph.design, f"{origin['steps']} of batch {origin['batch']}"
        if origin["route"] not in (*OUR_METHODS, "paper"):
            name, model = f"{name}, {origin['route']}", model.in_float()
            steps += f", {design.depth} inner layers of {design.channels}"
        yield from ((replace(model.at_scale(scale), name=name), {"steps": steps}) for scale in model.scales)


def tables(data: Path, seconds: int) -> Iterator[Scored]:
    """The papers' method gives two models: before fine-tuning, and after it."""
    torch.set_num_threads(1)
    for recipe in (recipe for recipe in RECIPES if recipe.name in TABLES):
        run = Run(recipe.name, recipe.method, 4, [str(data)], 0, None, recipe.batch, None, seconds / 60)
        torch.manual_seed(run.seed)
        form, networks = recipe.build(4), recipe.method == "network"
        trainer = Trainer(
            recipe, run, form, load_dataset(run, recipe, recipe.truth_size(4, form.context), print)
        )
        facts, began = {"seconds": seconds, "route": recipe.method}, time.process_time()
        for _ in trainer.steps():
            run.seconds = time.process_time() - began  # so that other work on the machine costs no steps
            if networks and run.progress >= FINE_TUNING_FROM and not form.transferred:
                form.advance(run.progress)
                yield form.freeze(recipe.name, {}), facts | {"finetuned": False}
        yield form.freeze(recipe.name, {}), facts | ({"finetuned": True} if networks else {})


def record(path: Path, sets: Sequence[Path], runs: Sequence[Scored]) -> None:
    """Replace the records of these models.

    Runs that nothing sets apart are seeds of one: they get their mean, and their PSNR's standard deviation.
    """
    seeds = defaultdict(list)
    for model, facts in runs:
        seeds[model.name, model.scale, tuple(facts.items())].append(model)
    records = []
    for folder in sets:
        for (name, scale, facts), models in seeds.items():
            dataset = find_dataset(folder, scale)
            means = [result.mean for result in evaluate(dataset, Upscaling(scale), models)]
            psnrs, ssims = [mean.psnr for mean in means], [mean.ssim for mean in means]
            entry = {"model": name, "scale": scale, "dataset": dataset.standard_name}
            entry |= {"psnr": round(fmean(psnrs), 3), "ssim": round(fmean(ssims), 4)}
            entry |= {"spread": round(stdev(psnrs), 3)} if len(models) > 1 else {}
            records.append(entry | dict(facts))
    replaced = {(model.name, model.scale) for model, _ in runs}
    earlier = json.loads(path.read_text()) if path.exists() else []
    kept = [entry for entry in earlier if (entry["model"], entry["scale"]) not in replaced]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("[\n" + ",\n".join(map(json.dumps, kept + records)) + "\n]\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    kind = parser.add_mutually_exclusive_group(required=True)
    kind.add_argument("--adders", nargs="+", type=Path)
    kind.add_argument("--tables", type=Path)
    parser.add_argument("--seconds", type=int, default=60, help="the CPU time of each run")
    parser.add_argument("-o", "--output", type=Path, default=Path("docs/results/recorded.json"))
    options = parser.parse_args()
    scored = adders(options.adders) if options.adders else tables(options.tables, options.seconds)
    record(options.output, options.sets, list(scored))
