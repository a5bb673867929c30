"""Adder VDSR beside its baseline: a training step's time and memory, and inference. Prints a Markdown table.

python benchmarks/adder.py [--batch 16] [--gpu]

With --gpu, it times the training step there, in Triton and cuDNN. The CPU's memory is measured on Linux only.
"""

import multiprocessing
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import typer
from timing import Ratio, hold_to, judge, machine, median_milliseconds, photo

import picosr

MODELS = ("adder-vdsr", "vdsr")
SIZE = (480, 270)  # of the output; the time is proportional to it


def trainer(name: str, batch: int, device: str):
    import torch

    from picosr.train.checkpoint import Run
    from picosr.train.dataset import load_dataset
    from picosr.train.loop import Trainer
    from picosr.train.recipes import find_recipe
    from picosr.train.team import Team

    torch.set_num_threads(2)
    recipe = find_recipe(name, "paper")  # every layer works from the first step
    run, form = Run(name, recipe.method, 2, [], 0, None, batch, 100, 0), recipe.build(2)
    dataset = load_dataset(run, recipe, recipe.truth_size(2, form.context), print)
    return Trainer(recipe, run, form, dataset, Team(device=device))


def stepper(trained) -> Callable[[], None]:
    import torch

    steps = trained.steps()

    def step() -> None:
        next(steps)
        if trained.team.device != "cpu":
            torch.cuda.synchronize()

    return step


def step_megabytes(name: str, batch: int, device: str) -> float:
    """How far a step raises the peak above what a step of one patch leaves behind."""
    import torch

    def kilobytes(field: str) -> int:
        return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    trained = trainer(name, 1, device)
    (step := stepper(trained))()
    trained.run.batch = batch
    if device != "cpu":
        step()
        return torch.cuda.max_memory_allocated() / 1e6
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = kilobytes("VmRSS")
    step()
    return (kilobytes("VmHWM") - before) * 1024 / 1e6


def main(batch: int = 16, gpu: bool = False) -> None:
    isa, device = hold_to(), "cuda" if gpu else "cpu"
    os.environ["PICOSR_ISA"] = isa
    os.environ["MALLOC_MMAP_THRESHOLD_"] = "65536"  # so that in those processes freed maps leave the count
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        memory = pool.starmap(step_megabytes, [(name, batch, device) for name in MODELS], 1)

    trainers = {name: trainer(name, batch, device) for name in MODELS}
    steps = {name: stepper(trained) for name, trained in trainers.items()}
    times = median_milliseconds(steps, 5)
    rows = [
        (f"Training step of {batch} patches, ms", *times.values(), 2.5),
        ("Its memory, MB", *memory, 1.5),
    ]
    if not gpu:
        import peers

        plane = np.ascontiguousarray(photo(*SIZE)[..., 1])
        model = trainers["adder-vdsr"].form.freeze("adder-vdsr", {})
        calls = {
            "int8": partial(picosr.upscale, picosr.shrink(plane, 2), 2, model, 2),
            "baseline": peers.vdsr(plane, 2),
        }
        what = "One plane of {}x{}: int8, against float32 in OpenVINO, ms".format(*SIZE)
        rows.append((what, *median_milliseconds(calls, 5).values(), 0.67))

    print(f"{machine()}, {'GPU' if gpu else isa + ', two threads'}\n")
    print("| | `adder-vdsr` | `vdsr` |\n| --- | ---: | ---: |")
    for what, adder, baseline, _ in rows:
        print(f"| {what} | {adder:.0f} | {baseline:.0f} |")
    judge([Ratio(what, adder / baseline, None, guard) for what, adder, baseline, guard in rows])


if __name__ == "__main__":
    typer.run(main)
