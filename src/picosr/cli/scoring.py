"""Scoring folders for a command."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from picosr.cli.console import report_error
from picosr.data.datasets import find_dataset
from picosr.errors import InputError
from picosr.measure.evaluate import Result, evaluate
from picosr.measure.protocol import Protocol
from picosr.models.model import Model


def score_folders(
    folders: Sequence[Path], plan: Mapping[Protocol, Sequence[Model]], threads: int | None
) -> tuple[list[Result], bool]:
    """Score every folder under a progress bar, reporting what fails. Also tell whether anything did."""

    failures: set[str] = set()

    def fail(error: Exception) -> None:
        if str(error) not in failures:  # a bad file is met again at every scale
            failures.add(str(error))
            report_error(error)

    jobs = []
    for folder in dict.fromkeys(folders):
        for protocol, models in plan.items():
            try:
                jobs.append(
                    (find_dataset(folder, protocol.scale, supplied=protocol.takes_supplied), protocol, models)
                )
            except (InputError, OSError) as error:
                fail(error)

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:
        bar = progress.add_task("Scoring", total=sum(len(dataset.samples) for dataset, *_ in jobs))

        def on_image(error: Exception | None) -> None:
            progress.advance(bar)
            if error:
                fail(error)

        results = [result for job in jobs for result in evaluate(*job, threads, on_image)]
    return results, bool(failures)
