"""A training job from its options to its model file, with checkpoints on the way."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import torch

from picosr.atomic import refuse_existing
from picosr.data.datasets import untagged_scale
from picosr.data.layouts import absolute
from picosr.data.pairs import Paired
from picosr.data.sources.field import check_row
from picosr.errors import UsageError
from picosr.models.catalogue import CATALOGUE, load_model
from picosr.models.file import save_model
from picosr.pipeline.bands import thread_count
from picosr.train.checkpoint import Checkpoint, Run, checkpoint_path, read_checkpoint, save_checkpoint
from picosr.train.curves import Curves
from picosr.train.dataset import find_samples, load_bank, load_dataset
from picosr.train.loop import Trainer
from picosr.train.recipes import find_recipe
from picosr.train.shapes import asked_recipe, held_recipe
from picosr.train.team import Team, join_team
from picosr.train.trainable import BankTrainable

_CHECKPOINT_SECONDS = (2.0, 30.0)  # the gap between checkpoints doubles from the first to the second
_VALIDATING_SHARE = 0.03  # of the time, at most: a full-size network takes long to validate

PathName = str | PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Job:
    """The options of `picosr train`. One left out takes the checkpoint's value, or else the default."""

    recipe: str
    output: Path
    scale: int | None = None
    route: str | None = None
    data: PathName | Sequence[PathName] = ()
    low: PathName | None = None
    degrade: str | Sequence[str] = ()
    validate: PathName | None = None
    log: PathName | None = None
    steps: int | None = None
    minutes: float | None = None
    seed: int | None = None
    init: str | None = None
    resume: bool = False
    overwrite: bool = False
    threads: int | None = None
    batch: int | None = None
    rate: float | None = None
    width: int | None = None
    depth: int | None = None


def _resolved(path: PathName | None) -> str | None:
    return None if path is None else str(Path(path).resolve())


def _choose_inputs(run: Run, job: Job, degrade: list[str]) -> None:
    """Settle whether a new run learns from its recipe's degradation, from the suite's, or from pairs."""
    if run.scale == 1 and (degrade or job.low):
        raise UsageError(f"--low and --degrade are for upscaling; leave them out of {run.recipe}")
    if job.low and (degrade or len(run.data) != 1):
        raise UsageError("--low goes with one --data folder, which holds its ground truth, and no --degrade")
    for name in degrade:
        check_row(name)
    run.low, run.degrade = _resolved(job.low), degrade
    found = (s for folder in run.data for s in find_samples(run, folder, supplied=True, note=lambda _: None))
    run.paired = bool(degrade) or (run.scale > 1 and any(sample.supplied for sample in found))


def _plan(job: Job, checkpoint: Checkpoint | None) -> Run:
    recipe = find_recipe(job.recipe, job.route)
    folders = [job.data] if isinstance(job.data, str | PathLike) else job.data
    data = [str(absolute(Path(folder))) for folder in folders]
    degrade = [job.degrade] if isinstance(job.degrade, str) else list(job.degrade)
    if job.steps is not None and job.minutes is not None:
        raise UsageError("give --minutes or --steps, not both")
    if not all(budget is None or 0 < budget < float("inf") for budget in (job.steps, job.minutes, job.rate)):
        raise UsageError("the budget and the rate must be above zero")
    if checkpoint:
        run = checkpoint.run
        named = data if data and list(map(_resolved, data)) != list(map(_resolved, run.data)) else None
        fixed = ("recipe", "route", "scale", "seed", "batch", "width", "depth")
        asked = {option: getattr(job, option) for option in fixed}
        for option, value in (
            asked | {"data": named, "low": _resolved(job.low), "degrade": degrade or None}
        ).items():
            if value is not None and value != (saved := getattr(run, option)):
                held = "the recipe's" if saved is None else saved
                raise UsageError(f"{checkpoint.path}: its {option} is {held}, not {value}; resume with that")
    else:
        entry = CATALOGUE[recipe.name]
        scale = job.scale
        if scale is None and len(data) == 1 and entry.task == "upscale" and not degrade:
            scale = untagged_scale(Path(data[0]), Path(job.low) if job.low else None)
        entry.check_scale(scale := entry.scales[0] if scale is None else scale)
        batch = job.batch or recipe.batch
        run = Run(
            recipe.name,
            recipe.route,
            scale,
            data,
            job.seed or 0,
            job.init or recipe.init,
            batch,
            None,
            recipe.minutes,
        )
        run.width, run.depth, run.scale_named = job.width, job.depth, job.scale is not None
        _choose_inputs(run, job, degrade)
        if job.route is None and not run.paired and (job.init or scale == 1):
            run.route = recipe.later_route or run.route
    run.validate = _resolved(job.validate) or run.validate
    run.rate = job.rate or run.rate
    if job.steps or job.minutes:
        run.steps, run.minutes = job.steps, job.minutes or run.minutes
    return run


def _open(job: Job, note: Callable[[str], None]) -> tuple[Run, Checkpoint | None]:
    """The run that the options ask for, and its checkpoint, once nothing stands in its way."""
    path = checkpoint_path(job.output)
    checkpoint = read_checkpoint(path) if job.resume and path.exists() else None
    run = _plan(job, checkpoint)
    refuse_existing(job.output, job.overwrite)
    if path.exists() and not (job.resume or job.overwrite):
        raise UsageError(f"{path}: an unfinished run; pass --resume to go on or --overwrite to start again")
    if job.log and _resolved(job.log) != run.log:
        run.log = _resolved(job.log)
        if run.log in (_resolved(job.output), _resolved(path)):
            raise UsageError(f"{job.log}: the run writes its model there; give --log another name")
        refuse_existing(Path(job.log), job.overwrite)
    if job.resume:
        note(f"resuming from step {run.step}" if checkpoint else f"{path}: not there, so starting afresh")
    return run, checkpoint


def _prepare(run: Run, checkpoint: Checkpoint | None, team: Team, note: Callable[[str], None]) -> Trainer:
    recipe = held_recipe(checkpoint) if checkpoint else asked_recipe(run)
    if recipe.at_one_scale and (run.scale_named or run.paired):
        recipe = recipe.at_one_scale
    if run.paired:
        recipe = replace(recipe, degradation=Paired(getattr(recipe.degradation, "colour", False)))
    torch.manual_seed(run.seed)
    form = recipe.build(run.scale)
    if run.init and not checkpoint:
        shipped = run.init in CATALOGUE and CATALOGUE[run.init].trained(run.scale)
        form.start_from(load_model(run.init, run.scale if shipped else None))
    if not isinstance(form, BankTrainable):
        dataset = load_dataset(run, recipe, recipe.truth_size(run.scale, form.context), note)
    elif run.paired:
        raise UsageError(f"route {run.route} makes its own inputs; for pairs or --degrade, leave out --route")
    else:
        dataset = load_bank(run, recipe, note)
    trainer = Trainer(recipe, run, form, dataset, team)
    if checkpoint:
        checkpoint.restore(form, trainer.optimizer)
    return trainer


def _origin(trainer: Trainer, psnr: float) -> dict[str, str]:
    """What the model file says of its making. Folders go by their last name, to keep paths private."""
    run = trainer.run
    sources = [Path(folder).name for folder in run.data]
    synthetic = not sources or (trainer.recipe.synthetic and (run.degrade or not run.paired))
    origin = {
        "recipe": run.recipe,
        "route": run.route,
        "data": ", ".join(sources + ["synthetic"] * bool(synthetic)),
        "steps": str(run.step),
        "batch": str(run.batch),
        "seconds": f"{run.seconds:.0f}",
        "seed": str(run.seed),
        "validation_psnr": f"{psnr:.3f}",
    }
    origin |= {"rate": f"{run.rate:g}"} if run.rate else {}
    origin |= {"degradation": ", ".join(run.degrade) or "pairs"} if run.paired else {}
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


def _train(job: Job, trainer: Trainer, report: Callable[[Run, float], None]) -> bool:
    run, team, path = trainer.run, trainer.team, checkpoint_path(job.output)
    gap, longest = _CHECKPOINT_SECONDS
    psnr = save_at = validate_at = 0.0
    curves = Curves(run)

    def save() -> None:
        nonlocal save_at, gap
        if team.first:
            save_checkpoint(path, run, trainer.form, trainer.optimizer)
            if run.log:
                curves.write(Path(run.log))
        save_at, gap = time.monotonic() + gap, min(2 * gap, longest)

    def validate() -> None:
        nonlocal psnr, validate_at
        began = time.monotonic()
        psnr = trainer.validate(job.threads) if team.first else psnr
        curves.add_validation(psnr)
        validate_at = began + (time.monotonic() - began) / _VALIDATING_SHARE

    with _stop_requests() as stop:
        save()
        for loss in trainer.steps():
            curves.add_step(loss, trainer.optimizer.param_groups[0]["lr"])
            if team.greatest(stop.is_set()):
                save()
                return False
            if time.monotonic() > save_at or not validate_at:
                save()
                if time.monotonic() > validate_at and run.progress < 1:
                    validate()
            if validate_at:
                report(run, psnr)
        save()
        validate()
        report(run, psnr)
        if team.first:
            model = trainer.form.freeze(run.recipe, _origin(trainer, psnr))
            save_model(model, job.output, overwrite=job.overwrite)
            if run.log:
                curves.write(Path(run.log))
            path.unlink()
    return True


def run_job(job: Job, report: Callable[[Run, float], None], note: Callable[[str], None]) -> bool:
    """Train, calling `report(run, validation_psnr)` after each step. False if it was stopped early."""
    with join_team(job.recipe, portable=find_recipe(job.recipe).portable, note=note) as team:
        if not team.first:
            report, note = lambda *_: None, lambda _: None
        run, checkpoint = team.from_first(lambda: _open(job, note))
        torch.set_num_threads(job.threads or max(1, thread_count(None) // team.on_this_machine))
        return _train(job, _prepare(run, checkpoint, team, note), report)
