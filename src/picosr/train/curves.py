"""A run's learning curves. They live in its checkpoint, so a resumed run's file has no gap and no repeat."""

from pathlib import Path
from statistics import fmean

from picosr.atomic import atomic_path
from picosr.report.rows import write_csv
from picosr.train.checkpoint import Run

_COLUMNS = ("step", "seconds", "rate", "loss", "validation_psnr")
_ROWS = 1000  # over a whole budget, besides those of validations


class Curves:
    def __init__(self, run: Run) -> None:
        self._run, self._next = run, 0.0
        self._losses: list[float] = []
        self._rate = 0.0

    def add_step(self, loss: float, rate: float) -> None:
        self._losses.append(loss)
        self._rate = rate
        if self._run.progress >= self._next:
            self._add_row()

    def add_validation(self, psnr: float) -> None:
        if self._losses:
            self._add_row()
        if self._run.curves:
            self._run.curves[-1][-1] = round(psnr, 4)

    def _add_row(self) -> None:
        """A row's loss is the mean since the row before."""
        run = self._run
        rate, loss = (float(f"{value:.6g}") for value in (self._rate, fmean(self._losses)))
        run.curves.append([run.step, round(run.seconds, 2), rate, loss, None])
        self._losses, self._next = [], run.progress + 1 / _ROWS

    def write(self, path: Path) -> None:
        with atomic_path(path, overwrite=True) as temporary, temporary.open("w", newline="") as file:
            write_csv([dict(zip(_COLUMNS, row, strict=True)) for row in self._run.curves], file)
