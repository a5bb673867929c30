"""The options of `picosr train`, and the run that they ask for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from picosr.atomic import refuse_existing
from picosr.data.datasets import untagged_scale
from picosr.data.layouts import absolute
from picosr.data.sources.field import check_row
from picosr.errors import UsageError
from picosr.models.catalogue import CATALOGUE
from picosr.train.checkpoint import Checkpoint, Run, checkpoint_path, read_checkpoint
from picosr.train.dataset import find_samples
from picosr.train.recipe import Recipe
from picosr.train.recipes import find_recipe

_WIDTHS, _DEPTHS = range(8, 257, 8), range(1, 65)  # no family takes more, and some take less
PathName = str | PathLike[str]


@dataclass(frozen=True, kw_only=True)
class TrainingJob:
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

    @property
    def folders(self) -> list[Path]:
        return list(map(Path, [self.data] if isinstance(self.data, str | PathLike) else self.data))


def has_weights(name: str, scale: int) -> bool:
    return name in CATALOGUE and CATALOGUE[name].trained(scale)


def _resolved(path: PathName | None) -> str | None:
    return None if path is None else str(Path(path).resolve())


def _choose_inputs(run: Run, job: TrainingJob, degrade: list[str]) -> None:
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


def _choose_start(run: Run, recipe: Recipe, init: str | None) -> None:
    """Settle a new run's first weights. The shipped model serves unless the shape has no room for it."""
    if run.width not in (None, *_WIDTHS) or run.depth not in (None, *_DEPTHS):
        raise UsageError(f"a width is a multiple of 8 up to {_WIDTHS[-1]}, and a depth is 1 to {_DEPTHS[-1]}")
    usual = recipe.shapes.get(run.scale)
    if (run.width or run.depth) and not usual:
        raise UsageError(f"{recipe.name} has no width or depth to choose; leave them out")
    fits = not usual or (run.width in (None, usual.width) and (run.depth or usual.depth) >= usual.depth)
    if init is None and recipe.tuning and fits and has_weights(recipe.name, run.scale):
        init = recipe.name
    run.init = (None if init == "none" else init) or recipe.init
    if recipe.tuning and run.init == recipe.name and not (usual and (run.depth or 0) > usual.depth):
        run.rate = recipe.tuning * recipe.rate


def _plan(job: TrainingJob, checkpoint: Checkpoint | None) -> Run:
    recipe = find_recipe(job.recipe, job.route)
    data = [str(absolute(folder)) for folder in job.folders]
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
        asked |= {"data": named, "low": _resolved(job.low), "degrade": degrade or None}
        for option, value in asked.items():
            saved = run.method if option == "route" else getattr(run, option)
            if value is not None and value != saved:
                held = "the recipe's" if saved is None else saved
                raise UsageError(f"{checkpoint.path}: its {option} is {held}, not {value}; resume with that")
    else:
        entry = CATALOGUE[recipe.name]
        scale = job.scale
        if scale is None and len(data) == 1 and entry.task == "upscale" and not degrade:
            scale = untagged_scale(Path(data[0]), Path(job.low) if job.low else None)
        entry.check_scale(scale := entry.scales[0] if scale is None else scale)
        run = Run(recipe.name, recipe.method, scale, data, job.seed or 0, None, 0, None, recipe.minutes)
        run.width, run.depth, run.scale_named = job.width, job.depth, job.scale is not None
        _choose_inputs(run, job, degrade)
        if run.paired and job.route is None:
            recipe = find_recipe(recipe.name, recipe.for_pairs)
        run.method, run.batch = recipe.method, job.batch or recipe.batch
        _choose_start(run, recipe, job.init)
    run.validate = _resolved(job.validate) or run.validate
    run.rate = job.rate or run.rate
    if job.steps or job.minutes:
        run.steps, run.minutes = job.steps, job.minutes or run.minutes
    return run


def open_run(job: TrainingJob, note: Callable[[str], None]) -> tuple[Run, Checkpoint | None]:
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
