"""`picosr train`."""

import math
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from picosr.cli.console import say
from picosr.cli.options import (
    Degrade,
    Low,
    Threads,
)
from picosr.errors import UsageError, require_extra

if TYPE_CHECKING:
    from picosr.train.checkpoint import Run


def train(
    recipe: Annotated[str, Argument(help="The model to train, as 'picosr models' names it.")],
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")],
    scale: Annotated[int | None, Option("--scale", "-s", help="2 (the default), 3 or 4; 1 restores.")] = None,
    data: Annotated[
        list[Path] | None,
        Option(help="A folder of images or pairs; repeat for more. Without it, synthetic images."),
    ] = None,
    low: Low = None,
    degrade: Degrade = None,
    validate: Annotated[
        Path | None,
        Option(metavar="DIR", help="The images or pairs to validate on; a few of --data by default."),
    ] = None,
    log: Annotated[Path | None, Option(metavar="FILE", help="Write the learning curves as CSV.")] = None,
    minutes: Annotated[float | None, Option(help="The budget in minutes.")] = None,
    steps: Annotated[int | None, Option(help="The budget in steps, which makes a run repeatable.")] = None,
    seed: Annotated[int | None, Option(min=0, max=2**32, help="The random seed; 0 by default.")] = None,
    batch: Annotated[int | None, Option(min=1, help="Patches a step; the recipe's by default.")] = None,
    rate: Annotated[float | None, Option(help="The peak learning rate; the recipe's by default.")] = None,
    width: Annotated[int | None, Option(help="A network's channels; the recipe's by default.")] = None,
    depth: Annotated[
        int | None, Option(help="A network's layers or blocks; the recipe's by default.")
    ] = None,
    route: Annotated[
        str | None,
        Option(
            help="For table networks: adaptive, directions, colour, denoiser, cells, cell-base, estimator "
            "or direct. For 4-D tables: direct or network. For adders: direct, tied, converted, "
            "converted-tied, paper, paper-form, no-power, no-shortcut or plain. "
            "For demosaic-balanced: direct or noisy."
        ),
    ] = None,
    init: Annotated[
        str | None,
        Option(help="A trained model to start from, or 'none'. A tier starts from the shipped one."),
    ] = None,
    shipped: Annotated[
        bool,
        Option(
            "--shipped",
            help="Remake that model's shipped files, or 'all', from the open data, in the folder -o.",
        ),
    ] = False,
    length: Annotated[float | None, Option(help="With --shipped, a factor for every run's steps.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the output's checkpoint.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output and its checkpoint.")] = False,
    threads: Threads = None,
) -> None:
    """Train a model on folders of images."""
    given = dict(locals())
    require_extra("train", "torch", "training")
    from rich.console import Console
    from rich.progress import Progress

    from picosr.train.job import run_job
    from picosr.train.plan import TrainingJob
    from picosr.train.shipped.make import make_shipped

    if length is not None and not shipped:
        raise UsageError("--length goes with --shipped; give --minutes or --steps")

    job = TrainingJob(**{f.name: given[f.name] for f in fields(TrainingJob) if given[f.name] is not None})
    bar = Progress(console=Console(stderr=True), transient=True)
    task = bar.add_task("", total=1.0)
    logged = float("nan")

    def report(run: "Run", psnr: float) -> None:
        nonlocal logged
        status = f"step {run.step}, validation {psnr:.3f} dB"
        status += f" (shipped: {run.shipped_psnr:.3f})" if run.shipped_psnr else ""
        if bar.console.is_terminal:
            bar.start()
            bar.update(task, completed=run.progress, description=status)
        elif psnr != logged:  # a log gets a line for each validation instead of the bar
            say(f"{run.progress:4.0%} {status}")
        logged = psnr

    written = [output]
    try:
        if shipped:
            written = make_shipped(job, 1 if length is None else length, report, say)
        finished = shipped or run_job(job, report, say)
    except KeyboardInterrupt:
        finished = False
    finally:
        if bar.live.is_started:
            bar.stop()
    if not finished:
        say("stopped; run the same command with --resume to go on")
        raise typer.Exit(130)
    if shipped:
        say(f"wrote {', '.join(map(str, written))}")
    elif not math.isnan(logged):  # under torchrun, only the first process hears of the run
        say(f"wrote {output}, validation {logged:.2f} dB")
