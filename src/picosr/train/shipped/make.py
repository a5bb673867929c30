"""Running the trainings behind the shipped files, in the order that they need each other."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from picosr.atomic import refuse_existing
from picosr.errors import InputError, UsageError
from picosr.models.file import read_model, save_model
from picosr.models.model import StoredModel
from picosr.train.checkpoint import checkpoint_path
from picosr.train.job import Report, run_job
from picosr.train.plan import TrainingJob
from picosr.train.shipped.files import ABLATION, FILES
from picosr.train.shipped.training import Training
from picosr.train.trainable import Trainable


@dataclass(frozen=True)
class _Runner:
    job: TrainingJob
    data: Path
    length: float
    report: Report
    note: Callable[[str], None]

    def _steps(self, run: Training) -> int:
        return max(1, round(run.steps * self.length))

    def _path(self, run: Training) -> Path:
        """The steps are in the name, so that a short trial's files never pass for those of a full run."""
        return self.job.output / "runs" / f"{run.name}_{self._steps(run)}.safetensors"

    def check(self, run: Training) -> None:
        for folder in run.folders:
            if not (self.data / folder).is_dir():
                raise InputError(f"{self.data}: has no folder '{folder}', which {run.name} learns from")

    def model(self, run: Training) -> StoredModel:
        """The result of a run, which is made unless its file is there."""
        if not (path := self._path(run)).exists():
            self._train(run, path)
        return read_model(path, run.recipe.name)

    def _train(self, run: Training, path: Path) -> None:
        init, kept = run.init and self.model(run.init), [(self.model(r), prefix) for r, prefix in run.keeps]

        def start(form: Trainable) -> None:
            if init:
                form.start_from(init)
            for model, prefix in kept:
                form.keep_from(model, prefix)

        self.note(f"{run.name}: {self._steps(run)} steps")
        path.parent.mkdir(parents=True, exist_ok=True)
        job = TrainingJob(
            recipe=run.recipe.name,
            route=run.recipe.method,
            output=path,
            log=path.with_suffix(".csv"),
            scale=run.scale,
            data=[self.data / folder for folder in run.folders],
            init=str(self._path(run.init)) if run.init else "none",
            steps=self._steps(run),
            seed=run.seed,
            width=run.width,
            batch=run.recipe.batch,
            rate=run.recipe.rate,
            resume=checkpoint_path(path).exists(),
            overwrite=True,
            threads=self.job.threads,
        )
        if not run_job(job, self.report, self.note, run.recipe, start):
            raise KeyboardInterrupt


def make_shipped(job: TrainingJob, length: float, report: Report, note: Callable[[str], None]) -> list[Path]:
    """Make the shipped files of the model that `job` names, or of "all", in the folder `job.output`.

    `length` multiplies every run's steps. Ctrl-C raises `KeyboardInterrupt`, and the same call goes on.
    """
    allowed = ("recipe", "output", "scale", "data", "resume", "overwrite", "threads")
    for option, value in vars(job).items():
        if option not in allowed and value not in (None, ()):
            raise UsageError(f"--shipped sets every run's options; leave out --{option}")
    if len(job.folders) != 1 or not 0 < length < float("inf"):
        raise UsageError("--shipped needs one --data folder, which holds `open`, and a --length above zero")
    runner = _Runner(job, job.folders[0], length, report, note)
    if job.recipe == "ablation":
        for run in ABLATION:
            runner.model(run)
        return [job.output / "runs"]
    files = {
        job.output / f"{file.name}.safetensors": file
        for file in FILES
        if job.recipe in ("all", file.run.recipe.name)
        and (job.scale is None or file.run.scale in (None, job.scale))
    }
    if not files:
        names = ", ".join(dict.fromkeys(file.run.recipe.name for file in FILES))
        raise UsageError(f"no such file is shipped; choose all, ablation or a shipped scale of {names}")
    for path, file in files.items():
        refuse_existing(path, job.overwrite)
        runner.check(file.run)
    models = [file.assemble(*map(runner.model, (file.run, *file.others))) for file in files.values()]
    for path, model in zip(files, models, strict=True):
        save_model(model, path, overwrite=job.overwrite)
    return list(files)
