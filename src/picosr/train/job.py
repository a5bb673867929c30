"""A training job from its options to its model file, with checkpoints on the way."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch

from picosr.atomic import refuse_existing
from picosr.errors import UsageError
from picosr.models.catalogue import CATALOGUE, load_model
from picosr.models.file import save_model
from picosr.pipeline.bands import thread_count
from picosr.train.checkpoint import Checkpoint, Run, checkpoint_path, read_checkpoint, save_checkpoint
from picosr.train.dataset import load_dataset
from picosr.train.loop import Trainer
from picosr.train.recipes import find_recipe

_CHECKPOINT_SECONDS = (2.0, 30.0)  # the gap between checkpoints doubles from the first to the second


@dataclass(frozen=True)
class Job:
    """The options of `picosr train`. One left out takes the checkpoint's value, or else the default."""

    recipe: str
    output: Path
    scale: int | None = None
    route: str | None = None
    data: Sequence[Path] = ()
    steps: int | None = None
    minutes: float | None = None
    seed: int | None = None
    init: str | None = None
    resume: bool = False
    overwrite: bool = False
    threads: int | None = None


def _plan(job: Job, checkpoint: Checkpoint | None) -> Run:
    recipe = find_recipe(job.recipe, job.route)
    data = [str(folder.resolve()) for folder in job.data]
    if job.steps is not None and job.minutes is not None:
        raise UsageError("give --minutes or --steps, not both")
    if not all(budget is None or 0 < budget < float("inf") for budget in (job.steps, job.minutes)):
        raise UsageError("the budget must be above zero")
    if checkpoint:
        run = checkpoint.run
        asked = {"recipe": job.recipe, "route": job.route, "scale": job.scale, "seed": job.seed}
        for option, value in {**asked, "data": data or None}.items():
            if value is not None and value != (saved := getattr(run, option)):
                raise UsageError(f"{checkpoint.path}: its {option} is {saved}, not {value}; resume with that")
    else:
        scales = CATALOGUE[recipe.name].scales
        scale = scales[0] if job.scale is None else job.scale
        if scale not in scales:
            raise UsageError(f"{recipe.name} has no scale {scale}; choose from {', '.join(map(str, scales))}")
        run = Run(recipe.name, recipe.route, scale, data, job.seed or 0, job.init, None, recipe.minutes)
    if job.steps or job.minutes:
        run.steps, run.minutes = job.steps, job.minutes or run.minutes
    return run


def _prepare(run: Run, checkpoint: Checkpoint | None, note: Callable[[str], None]) -> Trainer:
    recipe = find_recipe(run.recipe, run.route)
    torch.manual_seed(run.seed)
    form = recipe.build(run.scale)
    if run.init and not checkpoint:
        form.start_from(load_model(run.init))
    size = recipe.problem.truth_size(recipe.patch + 2 * form.context, run.scale)
    trainer = Trainer(recipe, run, form, load_dataset(run, recipe, size, note))
    if checkpoint:
        checkpoint.restore(form, trainer.optimizer)
    return trainer


def _origin(trainer: Trainer, psnr: float) -> dict[str, str]:
    """What the model file says of its making. Folders go by their last name, to keep paths private."""
    run = trainer.run
    sources = [Path(folder).name for folder in run.data]
    origin = {
        "recipe": run.recipe,
        "route": run.route,
        "data": ", ".join(sources + ["synthetic"] * bool(trainer.recipe.synthetic or not sources)),
        "steps": str(run.step),
        "seconds": f"{run.seconds:.0f}",
        "seed": str(run.seed),
        "validation_psnr": f"{psnr:.3f}",
    }
    return origin | ({"init": Path(run.init).name} if run.init else {})


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Turn Ctrl-C and SIGTERM into a flag, so that they never cut an optimiser step in half."""
    stop = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def run_job(job: Job, report: Callable[[Run, float], None], note: Callable[[str], None]) -> bool:
    """Train, calling `report(run, validation_psnr)` after each step. False if it was stopped early."""
    path = checkpoint_path(job.output)
    checkpoint = read_checkpoint(path) if job.resume and path.exists() else None
    run = _plan(job, checkpoint)
    refuse_existing(job.output, job.overwrite)
    if path.exists() and not (job.resume or job.overwrite):
        raise UsageError(f"{path}: an unfinished run; pass --resume to go on or --overwrite to start again")
    if job.resume:
        note(f"resuming from step {run.step}" if checkpoint else f"{path}: not there, so starting afresh")
    torch.set_num_threads(thread_count(job.threads))
    trainer = _prepare(run, checkpoint, note)

    def save() -> float:
        if all(tensor.isfinite().all() for tensor in trainer.form.parameters()):
            save_checkpoint(path, run, trainer.form, trainer.optimizer)
        return trainer.validate(job.threads)

    with _stop_requests() as stop:
        psnr, saved, (gap, longest) = save(), time.monotonic(), _CHECKPOINT_SECONDS
        for _ in trainer.steps():
            if stop.is_set():
                save()
                return False
            if time.monotonic() - saved > gap:
                psnr, saved, gap = save(), time.monotonic(), min(2 * gap, longest)
            report(run, psnr)
        report(run, psnr := save())
        save_model(
            trainer.form.freeze(run.recipe, _origin(trainer, psnr)), job.output, overwrite=job.overwrite
        )
    path.unlink()
    return True
