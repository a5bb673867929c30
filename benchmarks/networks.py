"""Which levels, width and depth give a table network the most dB for a millisecond. Prints a Markdown table.

python benchmarks/networks.py DATA_DIR [--steps 1000]

Each shape trains at x2 for the same steps on the same patches, and is scored on the images set aside.
"""

import argparse
from dataclasses import replace
from functools import partial
from statistics import fmean

import numpy as np
import torch
from timing import hold_to, machine, median_milliseconds

import picosr
from picosr.train.checkpoint import Run
from picosr.train.dataset import TrainingSet, load_dataset
from picosr.train.loop import Trainer
from picosr.train.net.network import HEAD_UNIT, SKIP_UNIT, TAIL_UNIT, TrainableNetwork, hinges
from picosr.train.net.upscaler import TrainableUpscaler
from picosr.train.recipes import find_recipe

SHAPES = [(16, 5), (16, 8), (16, 19), (24, 5), (24, 9), (32, 5), (32, 30)]
UNROUNDED = (16, 8)


class Unrounded(TrainableNetwork):
    """The same network with nothing rounded: a bound on what any number of levels could gain."""

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        windows = inputs[:, 0].unfold(1, 32, 1).unfold(2, 32, 1)
        inner = windows[:, 1:4, 1:4].flatten(1, 2)
        loss = (inner.amax(1, keepdim=True) - inner.amin(1, keepdim=True) + 32) / 112

        def mix(weights: torch.Tensor, planes: torch.Tensor) -> torch.Tensor:
            return torch.bmm(weights.expand(len(planes), -1, -1), planes.flatten(2)).unflatten(2, (32, 32))

        head, skip = (weights - weights.mean(1, keepdim=True) for weights in (self.head, self.skip))
        state = mix(head * HEAD_UNIT / 32, inner / loss)
        for weights, moves in zip(self.hinges, self.shifts.tolist(), strict=True):
            planes = zip(state.unbind(1), moves, strict=True)
            state = torch.stack([torch.nn.functional.pad(p, (-x, x, -y, y)) for p, (y, x) in planes], 1)
            state = state + mix(weights, hinges(state.flatten(2), axis=2).flatten(1, 2))
        return mix(self.tail * TAIL_UNIT / 256, state) * loss + mix(
            skip * SKIP_UNIT / 128, windows.flatten(1, 2)
        )


@torch.no_grad()
def validation_psnr(form: TrainableUpscaler, dataset: TrainingSet) -> float:
    """On green, tile by tile, so that the unrounded form can be scored in the same way."""
    scores = []
    for image, _ in dataset.validation:
        truth = picosr.measure.crop_to_multiple(image[..., 1], 2)
        tiles = torch.tensor(picosr.shrink(truth, 2)).float().unfold(0, 36, 20).unfold(1, 36, 20)
        right = torch.tensor(truth).float().unfold(0, 72, 40).unfold(1, 72, 40).reshape(-1, 1, 72, 72)
        answer = form(tiles.reshape(-1, 1, 36, 36)).round().clamp(0, 255)
        error = answer[..., 12:-12, 12:-12] - right[..., 16:-16, 16:-16]
        scores.append(10 * np.log10(255**2 / error.square().mean().item()))
    return fmean(scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("--steps", type=int, default=1000)
    options = parser.parse_args()
    torch.set_num_threads(1)
    recipe = replace(find_recipe("fast", "direct"), batch=8, rate=3e-3)
    run = Run(recipe.name, recipe.method, 2, [options.data], 0, None, recipe.batch, options.steps, 0)
    dataset = load_dataset(run, recipe, recipe.degradation.truth_size(36, 2), print)

    def trained(
        channels: int, layers: int, kind: type[TrainableNetwork] = TrainableNetwork
    ) -> TrainableUpscaler:
        form = TrainableUpscaler(channels, layers, 2)
        torch.manual_seed(0)
        form.network = kind(1, channels, layers, 4)
        for _ in Trainer(recipe, replace(run), form, dataset).steps():
            pass
        return form

    forms = {shape: trained(*shape) for shape in SHAPES}
    unrounded = validation_psnr(trained(*UNROUNDED, Unrounded), dataset)
    scores = {shape: validation_psnr(form, dataset) for shape, form in forms.items()}
    isa = hold_to()
    image = np.random.default_rng(0).integers(256, size=(540, 960, 3), dtype=np.uint8)
    calls = {
        shape: partial(picosr.upscale, image, 2, form.freeze("", {}), 1) for shape, form in forms.items()
    }
    times = median_milliseconds(calls, 9)

    print(f"{machine()}, {isa}, one thread, 960x540 RGB to 1080p\n")
    print("| levels | channels | layers | ms | dB |\n|" + " ---: |" * 5)
    for shape in SHAPES:
        print(f"| 16 | {shape[0]} | {shape[1]} | {times[shape]:.1f} | {scores[shape]:.2f} |")
    print(f"| unrounded | {UNROUNDED[0]} | {UNROUNDED[1]} | | {unrounded:.2f} |")


if __name__ == "__main__":
    main()
