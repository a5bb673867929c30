"""Scoring folders for a command."""

from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from picosr.cli.batch import progress_bar
from picosr.cli.console import report_error, say
from picosr.data.datasets import find_dataset
from picosr.errors import InputError
from picosr.measure.evaluate import Result, evaluate
from picosr.measure.methods import Method
from picosr.measure.protocol import Protocol


def score_folders(
    folders: Sequence[Path],
    plan: Mapping[Protocol, Sequence[Method]],
    threads: int | None,
    low: Path | None = None,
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
                dataset = find_dataset(folder, protocol.scale, supplied=protocol.takes_supplied, low=low)
                jobs.append((dataset, protocol, models))
            except (InputError, OSError) as error:
                fail(error)

    for note in dict.fromkeys(note for dataset, *_ in jobs for note in dataset.notes):
        say(note)

    done, total = count(1), sum(len(dataset.samples) for dataset, *_ in jobs)
    with progress_bar(1) as part:

        def on_image(error: Exception | None) -> None:
            part("all")(next(done), total)
            if error:
                fail(error)

        results = []
        for job in jobs:
            try:
                results += evaluate(*job, threads, on_image)
            except InputError as error:  # a folder of outputs lacks a file
                fail(error)
    return results, bool(failures)
