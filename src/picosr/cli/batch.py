"""Running a batch: several files at once, with progress, a line for each and a closing count."""

import os
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Lock
from typing import NamedTuple

from picosr.cli.console import muting_libraries, muting_output, report_error, say
from picosr.cli.outputs import Batch, FileJob
from picosr.errors import InputError, PicosrError
from picosr.media.file import is_unfinished
from picosr.media.outcome import Progress

_MOST_AT_ONCE = 8  # each file under way holds a few bands
_FILES_EACH = 5  # that a job may hold open: its two, and those of a library or a temporary copy
_WAKE_SECONDS = 0.05  # a signal that lands on another thread is handled only when this one wakes


class Work(NamedTuple):
    """One file to convert. `progress` raises when the run is being stopped."""

    input: Path
    target: Path
    threads: int
    progress: Progress
    note: Callable[[str], None]
    overwrite: bool


Convert = Callable[[Work], str]
"""Writes the target, and returns a few words on what it did."""


@contextmanager
def progress_bar(parts: int) -> Iterator[Callable[[object], Progress]]:
    """A bar on a terminal. It gives a function that makes the `Progress` of each of its equal `parts`."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda part: lambda done, total: None
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeRemainingColumn(),
        rich.TextColumn("{task.description}"),
    )
    console, shares = Console(stderr=True, soft_wrap=True), dict[object, float]()
    with rich.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        console.show_cursor()  # a signal may end the process before the bar can put it back
        task = bar.add_task("", total=parts)

        def advance(part: object, done: int, total: int | None) -> None:
            share = done / total if total else 0
            bar.update(
                task, advance=share - shares.get(part, 0), description="" if total else f"{done} frames"
            )
            shares[part] = share

        yield lambda part: lambda done, total: advance(part, done, total)


@contextmanager
def converting() -> Iterator[None]:
    """Quieten the libraries, whose warnings would stand among the lines about each file."""
    with warnings.catch_warnings(), muting_libraries():
        warnings.filterwarnings("ignore", module="PIL")
        yield


def _most_at_once() -> int:
    if sys.platform == "win32":
        return _MOST_AT_ONCE
    import resource

    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return _MOST_AT_ONCE if files < 0 else min(_MOST_AT_ONCE, files // _FILES_EACH - 1)


def _failure(job: FileJob, error: Exception) -> Exception:
    """`error` as one that names its file."""
    if isinstance(error, MemoryError):
        return InputError(f"{job.input}: not enough memory; only enlarging to png, tif or jpg streams")
    if isinstance(error, PicosrError) or (isinstance(error, OSError) and error.filename):
        return error
    cause = error.strerror if isinstance(error, OSError) and error.strerror else repr(error)
    return InputError(f"{job.input}: failed ({cause})")


def run_batch(
    batch: Batch,
    convert: Convert,
    *,
    overwrite: bool,
    threads: int,
    alone: Callable[[Path], bool] = lambda path: False,
) -> int:
    """Run the jobs whose targets are missing or unfinished, and return the exit status.

    Those that run `alone` go last.
    """
    jobs = batch.jobs
    counts, lock, stopping = Counter(failed=len(batch.refused)), Lock(), Event()
    for error in batch.refused:
        report_error(error)

    def run(job: FileJob, cores: int, shown: Progress) -> None:
        def progress(done: int, total: int | None) -> None:
            if stopping.is_set():
                raise CancelledError
            shown(done, total)

        notes: list[str] = []
        try:
            resumed = not (batch.single or overwrite) and _has_result(job)
            if resumed and not is_unfinished(job.target):
                with lock:
                    counts["skipped"] += 1
                shown(1, 1)
                return
            if resumed:
                notes.append("its earlier result was empty or cut short, and is made again")
            summary = convert(
                Work(job.input, job.target, cores, progress, notes.append, overwrite or resumed)
            )
        except Exception as raised:  # whatever is wrong with one file, the others are still done
            if stopping.is_set() or (batch.single and not isinstance(raised, MemoryError)):
                raise
            error = _failure(job, raised)
            if batch.single:
                raise error from None
            with lock:
                counts["failed"] += 1
                report_error(error)
        else:
            with lock:
                counts["done"] += 1
                say(f"{job.input} -> {job.target} ({summary})")
                for note in notes:
                    say(f"{job.input}: {note}")
        shown(1, 1)

    last = dict.fromkeys(job for job in jobs if alone(job.input))
    missing = sum(job not in last and (overwrite or not _has_result(job)) for job in jobs)
    workers = max(1, min(threads, missing or len(jobs) - len(last), _most_at_once()))
    # Even one job runs on a worker: a signal would not reach this thread while an encoder held it.
    with muting_output(), progress_bar(len(jobs)) as part, ThreadPoolExecutor(workers, "picosr-file") as pool:
        try:
            for future in [
                pool.submit(run, job, threads // workers, part(job)) for job in jobs if job not in last
            ]:
                while not wait([future], _WAKE_SECONDS).done:
                    pass
                future.result()
            for job in last:
                run(job, threads, part(job))
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)
    if not batch.single:
        say(_closing_count(batch, counts["done"], counts["skipped"], counts["failed"]))
    return 1 if counts["failed"] else 0


def _has_result(job: FileJob) -> bool:
    return os.path.isfile(job.target) and os.path.exists(job.input)  # noqa: PTH110, PTH113 (these never raise)


def _closing_count(batch: Batch, done: int, skipped: int, failed: int) -> str:
    line = f"{done} done"
    if skipped:
        line += f", {skipped} skipped (the output exists; --overwrite replaces it)"
    if failed:
        line += f", {failed} failed"
    passed = {"earlier result": batch.earlier_results, "other file": batch.other_files}
    listed = " and ".join(f"{count} {kind}{'s' * (count > 1)}" for kind, count in passed.items() if count)
    return f"{line}; passed over {listed}" if listed else line
