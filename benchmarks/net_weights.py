"""Train the adaptive parts of the shipped table networks: the estimator, colour, directions and restoring.

    python benchmarks/net_weights.py TRAIN -o FOLDER [--length 1]

TRAIN holds the folders that `MIX` names. Each stage leaves a file in FOLDER/stages, and is passed over if
that is there. The upscalers keep the shipped bases, so their result for a pristine source stays as it is.
"""

import argparse
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import torch

import picosr
from picosr.data.sources.bank import Bank
from picosr.models.file import read_tensors, save_model
from picosr.models.model import Tensors
from picosr.models.net.adaptive import AdaptiveUpscaler
from picosr.train.checkpoint import Run
from picosr.train.dataset import TrainingSet, load_bank
from picosr.train.loop import Trainer
from picosr.train.net.estimator import estimator_batch
from picosr.train.net.parts import EstimatorPart, Part, part_of
from picosr.train.recipes import find_recipe

# Twentieths of the pictures. Synthetic ones are one more.
MIX = {"open": 9, "photos": 7, "art": 1, "screens": 1, "video": 1}
ESTIMATOR_STEPS = 30_000
COLOUR_STEPS = {2: 20_000, 1: 4_000}  # by scale; x2's serves x3 and x4
LUMA_STEPS = {  # by scale, from 1
    "fast": (8_000, 10_000, 2_000, 2_000),
    "balanced": (8_000, 24_000, 4_000, 4_000),
    "best": (6_000, 6_000, 2_000, 2_000),
}
RESTORING_STARTS = {
    "fast": ("fast", "directions", 2),
    "balanced": ("fast", "adaptive", 1),
    "best": ("balanced", "adaptive", 1),
}


class Stages:
    def __init__(self, train: Path, output: Path, length: float) -> None:
        self._data = [str(train / name) for name, times in MIX.items() for _ in range(times)]
        self._folder, self._length = output / "stages", length
        self._folder.mkdir(parents=True, exist_ok=True)
        self._dataset = cache(self._load)

    def _load(self) -> TrainingSet:
        """One bank serves every stage."""
        return load_bank(
            Run("fast", "colour", 2, self._data, 0, None, 1, None, 10), find_recipe("fast", "colour"), print
        )

    def path(self, name: str, route: str, scale: int) -> Path:
        return self._folder / f"{name}_{route}_x{scale}.safetensors"

    def run(
        self, name: str, route: str, scale: int, steps: int, prepare: Callable[[Part], None] = lambda _: None
    ) -> Tensors:
        path = self.path(name, route, scale)
        if not path.exists():
            recipe, steps = find_recipe(name, route), max(1, round(steps * self._length))
            torch.manual_seed(0)
            form = recipe.build(scale)
            assert isinstance(form, Part)
            prepare(form)
            run, began = Run(name, route, scale, [], 0, None, recipe.batch, steps, 10), time.process_time()
            trainer = Trainer(recipe, run, form, self._dataset())
            for _ in trainer.steps():
                pass
            model, bank = form.freeze(name, {}), trainer.dataset.patches
            if isinstance(form, EstimatorPart) and isinstance(bank, Bank):
                draws = (np.random.default_rng([1, number]) for number in range(1 + steps // 30))
                form.network.take_care(estimator_batch(bank, 400, rng) for rng in draws)
                save_model(form.freeze(name, {}), self.path(name, "careful", scale), overwrite=True)
            save_model(model, path)
            print(f"{path.stem}: {steps} steps in {time.process_time() - began:.0f} s", flush=True)
        return tensors_of(path)


def tensors_of(path: Path) -> Tensors:
    return read_tensors(path, "model", 1)[0]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("train", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--length", type=float, default=1, help="multiplies every stage's steps")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    stages = Stages(args.train, args.output, args.length)

    # The networks learn from the estimator's plain guesses, and are shipped with its careful ones.
    estimator = part_of(stages.run("fast", "estimator", 2, ESTIMATOR_STEPS), "estimator.")
    careful = part_of(tensors_of(stages.path("fast", "careful", 2)), "estimator.")
    colours = {
        scale: part_of(stages.run("fast", "colour", scale, steps, lambda f: f.carry(estimator)), "colour.")
        for scale, steps in COLOUR_STEPS.items()
    }
    for name, steps in LUMA_STEPS.items():
        for scale in (2, 3, 4, 1):

            def prepare(form: Part, name: str = name, scale: int = scale) -> None:
                if scale == 1:
                    form.start_from(picosr.load_model(stages.path(*RESTORING_STARTS[name])))
                elif scale > 2:
                    form.start_from(picosr.load_model(stages.path(name, "directions", 2)))
                form.carry(estimator)

            luma = stages.run(
                name, "directions" if scale > 1 else "adaptive", scale, steps[scale - 1], prepare
            )
            origin = {"recipe": name, "data": ", ".join([*MIX, "synthetic"])}
            tensors = {**luma, **colours[min(scale, 2)], **careful}
            model = AdaptiveUpscaler.from_tensors(tensors, name=name, scale=scale, origin=origin)
            save_model(model, args.output / f"{name}_x{scale}.safetensors", overwrite=True)


if __name__ == "__main__":
    main()
