"""A training job from its options to its model file, with checkpoints on the way."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import torch

from picosr.data.pairs import Paired
from picosr.data.sources.bank import Bank
from picosr.errors import UsageError
from picosr.models.catalogue import load_model
from picosr.models.file import save_model
from picosr.pipeline.bands import thread_count
from picosr.train.checkpoint import Checkpoint, Run, checkpoint_path, save_checkpoint
from picosr.train.curves import Curves
from picosr.train.dataset import load_bank, load_dataset, load_worn
from picosr.train.forms import build_form, record_of
from picosr.train.loop import Trainer
from picosr.train.plan import TrainingJob, has_weights, open_run
from picosr.train.recipe import Recipe
from picosr.train.recipes import find_recipe
from picosr.train.team import Team, join_team
from picosr.train.trainable import BankTrainable, Trainable

_CHECKPOINT_SECONDS = (2.0, 30.0)  # the gap between checkpoints doubles from the first to the second
_VALIDATING_SHARE = 0.03  # of the time, at most: a full-size network takes long to validate


Start = Callable[[Trainable], None]
Report = Callable[[Run, float], None]


def _start(run: Run, recipe: Recipe) -> Start:
    """A form takes the parts that it only carries from the shipped model, and then what fits of `--init`."""

    def start(form: Trainable) -> None:
        if recipe.tuning and has_weights(run.recipe, run.scale):
            form.keep_from(load_model(run.recipe, run.scale))
        if run.init:
            form.start_from(load_model(run.init, run.scale if has_weights(run.init, run.scale) else None))

    return start


def _new_form(run: Run, recipe: Recipe, start: Start) -> Trainable:
    """Records the form in `run`. A shape that no model file can hold is refused."""
    shape = {key: value for key, value in (("width", run.width), ("depth", run.depth)) if value}
    run.form = record_of(recipe.form_at(run.scale)) | shape
    start(form := build_form(run.form))
    run.form |= form.added_keywords()
    try:
        if shape:
            model = form.freeze(recipe.name, {})
            model.from_tensors(model.tensors(), name=model.name, scale=model.scale, origin={})
    except ValueError as error:
        raise UsageError(f"{recipe.name} cannot have that shape: {error}") from error
    return form


def _prepare(
    run: Run,
    recipe: Recipe,
    start: Start,
    checkpoint: Checkpoint | None,
    team: Team,
    note: Callable[[str], None],
) -> Trainer:
    if recipe.at_one_scale and (run.scale_named or run.paired):
        recipe = recipe.at_one_scale
    if run.paired:
        recipe = replace(recipe, degradation=Paired(getattr(recipe.degradation, "colour", False)))
    torch.manual_seed(run.seed)
    form = checkpoint.build() if checkpoint else _new_form(run, recipe, start)
    if not isinstance(form, BankTrainable):
        dataset = load_dataset(run, recipe, recipe.truth_size(run.scale, form.context), note)
    elif run.paired:
        cure = "leave out --route" if find_recipe(run.recipe).for_pairs else "train a tier, such as balanced"
        raise UsageError(f"--route {run.method} makes its own inputs; for pairs or --degrade, {cure}")
    elif type(form).bank is Bank:
        dataset = load_bank(run, recipe, note)
    else:
        dataset = load_worn(run, recipe, type(form).bank, note)
    trainer = Trainer(recipe, run, form, dataset, team)
    if checkpoint:
        checkpoint.restore(form, trainer.optimizer)
    return trainer


def _origin(trainer: Trainer, psnr: float) -> dict[str, str]:
    """What the model file says of its making. Folders go by their last name, to keep paths private."""
    run = trainer.run
    folders = list(dict.fromkeys(Path(folder).name for folder in run.data))
    synthetic = not folders or (trainer.recipe.synthetic and (run.degrade or not run.paired))
    origin = {
        "recipe": run.recipe,
        "route": run.method,
        "data": ", ".join(folders + ["synthetic"] * bool(synthetic)),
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


def _train(job: TrainingJob, trainer: Trainer, report: Report, note: Callable[[str], None]) -> bool:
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
        psnr = trainer.validate(trainer.form.freeze(run.recipe, {}), job.threads) if team.first else psnr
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
        trainer.finish()
        validate()
        report(run, psnr)
        if team.first:
            model = trainer.form.freeze(run.recipe, _origin(trainer, psnr))
            save_model(model, job.output, overwrite=job.overwrite)
            if run.log:
                curves.write(Path(run.log))
            path.unlink()
            if shipped := run.shipped_psnr:
                verdict = ", which is better" if round(psnr - shipped, 2) < 0 else ""
                note(f"validation: {psnr:.2f} dB, and {shipped:.2f} dB for the shipped {run.recipe}{verdict}")
    return True


def _compare_with_shipped(trainer: Trainer, threads: int | None, note: Callable[[str], None]) -> None:
    """Score the shipped model, and say what the new one will lack of it."""
    run = trainer.run
    run.shipped_psnr = trainer.validate(load_model(run.recipe, run.scale), threads)
    if not isinstance(trainer.form, BankTrainable):
        note(f"unlike the shipped {run.recipe}, this model will not adapt: it suits only inputs like its own")
    if not run.init:
        note(f"starting from random weights, so it takes hours to reach the shipped {run.recipe}")
    if not run.data:
        note("with no --data it learns from synthetic images alone, and so gets worse on photos")


def run_job(
    job: TrainingJob,
    report: Report,
    note: Callable[[str], None],
    recipe: Recipe | None = None,
    start: Start | None = None,
) -> bool:
    """Train, calling `report(run, validation_psnr)` after each step. False if it was stopped early.

    `recipe` takes the place of the one that the job names. `start` gives a new form its first weights, and
    then no shipped model is read.
    """
    with join_team(job.recipe, portable=find_recipe(job.recipe).portable, note=note) as team:
        if not team.first:
            report, note = lambda *_: None, lambda _: None
        run, checkpoint = team.from_first(lambda: open_run(job, note))
        torch.set_num_threads(job.threads or max(1, thread_count(None) // team.on_this_machine))
        recipe = recipe or find_recipe(run.recipe, run.method)
        trainer = _prepare(run, recipe, start or _start(run, recipe), checkpoint, team, note)
        if recipe.tuning and not start and has_weights(run.recipe, run.scale):
            _compare_with_shipped(trainer, job.threads, note)
        return _train(job, trainer, report, note)
