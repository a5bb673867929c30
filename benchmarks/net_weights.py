"""Train the shipped table networks: their bases, the estimator, colour, the directions and restoring.

    python benchmarks/net_weights.py TRAIN -o FOLDER [--length 1] [--only STAGE ...]

TRAIN holds the folders that `MIX` names. Each stage leaves a file in FOLDER/stages, and is passed over if
that is there. A stage first runs those that it starts from. Each takes one core for under 150 minutes.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import torch

from picosr.data.shrinking import Shrinking
from picosr.data.sources.bank import Bank
from picosr.models.file import read_model, save_model
from picosr.models.model import StoredModel, Tensors
from picosr.models.net.adapter import MAX_VALUE
from picosr.models.net.adaptive import AdaptiveUpscaler
from picosr.models.net.upscaler import NetUpscaler
from picosr.models.source import Traits
from picosr.train.checkpoint import Run
from picosr.train.dataset import TrainingSet, load_bank, load_dataset
from picosr.train.loop import Trainer
from picosr.train.net.estimator import estimator_batch
from picosr.train.net.parts import EstimatorPart, Part, part_of
from picosr.train.recipes import find_recipe
from picosr.train.trainable import Trainable

TIERS = ("fast", "balanced", "best")
# Twentieths of the pictures for the adaptive parts. Synthetic ones are one more. The bases have only `open`.
MIX = {"open": 9, "photos": 7, "art": 1, "screens": 1, "video": 1}
# The directions deal with other filters, so a base sees few of them.
SHRINKING = Shrinking(("bicubic",) * 18 + ("box", "lanczos"), gamma=1.5)

# Each stage's thousands of steps, by scale from 1. A base learns in rounds, each from the one before.
STEPS = {
    "first": {"fast": (0, 169, 8, 7), "balanced": (0, 132, 12, 12), "best": (0, 84, 9, 17)},
    "second": {"best": (0, 58, 4.5, 9)},
    "base": {"fast": (0, 26, 11, 13), "balanced": (0, 54, 8, 12), "best": (0, 17, 6, 20)},
    "estimator": {"fast": (0, 30, 0, 0)},
    "colour": {"fast": (4, 12, 0, 0)},
    "rough": {"fast": (4, 0, 0, 0), "balanced": (3, 0, 0, 0), "best": (4, 0, 0, 0)},
    "restoring": {"fast": (7, 0, 0, 0), "balanced": (8, 0, 0, 0), "best": (9, 0, 0, 0)},
    "early": {"fast": (0, 10, 0, 0), "balanced": (0, 24, 0, 0), "best": (0, 2.4, 0, 0)},
    "directions": {"fast": (0, 9, 2, 1.6), "balanced": (0, 18, 1.6, 1.3), "best": (0, 4, 1, 1)},
}
ROUTES = {
    "first": "direct",
    "second": "direct",
    "base": "direct",
    "rough": "adaptive",
    "restoring": "adaptive",
    "early": "directions",
}
BASE_RATES = {"fast": 1.6e-3, "balanced": 1.3e-3, "best": 7e-4}
# The networks learn to make up for some of the estimator's care, so `auto`'s guesses are trimmed afterwards.
# Each has a factor, and then an amount to take off.
TRIMS = {"blur": (1.3, 0), "sharpening": (0.8, 9), "grain": (0.85, 0)}


def trimmed(estimator: Tensors) -> Tensors:
    kinds = estimator["estimator.kinds"].astype(float)
    for trait, (factor, less) in TRIMS.items():
        row = kinds[0, Traits._fields.index(trait)]
        row *= factor
        row[-1] -= less
    return {**estimator, "estimator.kinds": kinds.round().clip(-MAX_VALUE, MAX_VALUE).astype(np.int16)}


class Stages:
    def __init__(self, train: Path, output: Path, length: float) -> None:
        self._train, self._folder, self._length = train, output / "stages", length
        self._folder.mkdir(parents=True, exist_ok=True)
        self._bank, self._patches = cache(self._load_bank), cache(self._load_patches)

    def _load_bank(self) -> TrainingSet:
        data = [str(self._train / name) for name, times in MIX.items() for _ in range(times)]
        return load_bank(
            Run("fast", "colour", 2, data, 0, None, 1, None, 10), find_recipe("fast", "colour"), print
        )

    def _load_patches(self, scale: int) -> TrainingSet:
        run = Run("fast", "direct", scale, [str(self._train / "open")], 0, None, 1, None, 10)
        recipe = find_recipe("fast", "direct")
        return load_dataset(run, recipe, recipe.truth_size(scale, 2), print)

    def _path(self, stage: str, name: str, scale: int) -> Path:
        return self._folder / f"{stage}_{name}_x{scale}.safetensors"

    def model(self, stage: str, name: str = "fast", scale: int = 2) -> StoredModel:
        """The result of a stage, which is run if need be."""
        path = self._path(stage, name, scale)
        if not path.exists():
            self._run(stage, name, scale)
        return read_model(path, name)

    def _start(self, form: Trainable, stage: str, name: str, scale: int) -> None:
        before = TIERS[TIERS.index(name) - 1]
        starts: dict[str, Callable[[], StoredModel | None]] = {
            "first": lambda: self.model("first", name) if scale > 2 else None,
            "second": lambda: self.model("first", name, scale),
            "base": lambda: self.model("second" if name == "best" else "first", name, scale),
            "rough": lambda: self.model("rough", before, 1) if name != "fast" else self.model("first"),
            "restoring": lambda: self.model("rough", name, 1),
            "directions": lambda: self.model("directions" if scale > 2 else "early", name),
        }
        if start := starts.get(stage, lambda: None)():
            form.start_from(start)
        if isinstance(form, Part) and stage != "estimator":
            form.carry(part_of(self.model("estimator").tensors(), "estimator."))
            if scale > 1:
                form.carry(self.model("first" if stage == "early" else "base", name, scale).tensors())

    def _run(self, stage: str, name: str, scale: int) -> None:
        route = ROUTES.get(stage, stage)
        recipe = find_recipe(name, route)
        if route == "direct":
            recipe = replace(
                recipe, degradation=SHRINKING, rate=BASE_RATES[name] if stage == "base" else recipe.rate
            )
        steps = max(1, round(1000 * STEPS[stage][name][scale - 1] * self._length))
        torch.manual_seed(0)
        form = recipe.build(scale)
        self._start(form, stage, name, scale)
        run = Run(name, route, scale, [], list(STEPS).index(stage), None, recipe.batch, steps, 10)
        dataset, began = self._patches(scale) if route == "direct" else self._bank(), time.process_time()
        for _ in Trainer(recipe, run, form, dataset).steps():
            pass
        bank = dataset.patches
        if isinstance(form, EstimatorPart) and isinstance(bank, Bank):
            draws = (np.random.default_rng([1, number]) for number in range(1 + steps // 30))
            form.network.take_care(estimator_batch(bank, 400, rng) for rng in draws)
        save_model(form.freeze(name, {}), self._path(stage, name, scale))
        print(f"{stage} {name} x{scale}: {steps} steps in {time.process_time() - began:.0f} s", flush=True)

    def shipped(self, name: str, scale: int) -> NetUpscaler:
        """The colour network of x2 serves x3 and x4."""
        tensors: Tensors = {
            **self.model("directions" if scale > 1 else "restoring", name, scale).tensors(),
            **part_of(self.model("colour", "fast", min(scale, 2)).tensors(), "colour."),
            **trimmed(part_of(self.model("estimator").tensors(), "estimator.")),
        }
        origin = {"recipe": name, "data": ", ".join([*MIX, "synthetic"])}
        return AdaptiveUpscaler.from_tensors(tensors, name=name, scale=scale, origin=origin)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("train", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--length", type=float, default=1, help="multiplies every stage's steps")
    parser.add_argument(
        "--only", nargs="+", metavar="STAGE", help="such as base_fast_x2, to share out the work"
    )
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    stages = Stages(args.train, args.output, args.length)
    for stage, name, scale in (text.split("_") for text in args.only or ()):
        stages.model(stage, name, int(scale.removeprefix("x")))
    for name in () if args.only else TIERS:
        for scale in (2, 3, 4, 1):
            save_model(
                stages.shipped(name, scale), args.output / f"{name}_x{scale}.safetensors", overwrite=True
            )


if __name__ == "__main__":
    main()
