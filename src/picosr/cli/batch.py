"""Running a batch: several files at once, with progress, a line for each and a closing count."""

import os
import signal
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Lock

from picosr.cli.console import report_error, say
from picosr.cli.outputs import Batch, Job
from picosr.errors import InputError, PicosrError
from picosr.media.outcome import Progress

_MOST_AT_ONCE = 8  # each file under way holds a few bands
_WAKE_SECONDS = 0.05  # a signal that lands on another thread is handled only when this one wakes


@dataclass(frozen=True)
class Work:
    """One file to convert. `progress` raises when the run is being stopped."""

    source: Path
    target: Path
    threads: int
    progress: Progress
    note: Callable[[str], None]


Convert = Callable[[Work], str]
"""Writes the target, and returns a few words on what it did."""


@contextmanager
def progress_bar(parts: int) -> Iterator[Callable[[object], Progress]]:
    """A bar on a terminal. It gives a function that makes the `Progress` of each of its equal `parts`."""
    if not sys.stderr.isatty():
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
    """Let a plain `kill` remove temporary files, as Ctrl-C does, and drop Pillow's remarks on odd tags."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")
            yield
    finally:
        signal.signal(signal.SIGTERM, before)


def run_batch(
    batch: Batch,
    convert: Convert,
    *,
    overwrite: bool,
    threads: int,
    alone: Callable[[Path], bool] = lambda source: False,
) -> int:
    """Run the jobs whose targets are missing, and return the exit status. Those that run `alone` go last."""
    jobs = [job for job in batch.jobs if batch.single or overwrite or not _is_done(job)]
    counts, lock, stopping = Counter(failed=len(batch.refused)), Lock(), Event()
    for error in batch.refused:
        report_error(error)

    def run(job: Job, cores: int, shown: Progress) -> None:
        def progress(done: int, total: int | None) -> None:
            if stopping.is_set():
                raise CancelledError
            shown(done, total)

        notes: list[str] = []
        try:
            try:
                summary = convert(Work(job.source, job.target, cores, progress, notes.append))
            except MemoryError:
                raise InputError(
                    f"{job.source}: not enough memory; only enlarging to png, tif or jpg streams"
                ) from None
        except (PicosrError, OSError) as error:
            if batch.single:
                raise
            with lock:
                counts["failed"] += 1
                report_error(error)
        else:
            with lock:
                counts["done"] += 1
                say(f"{job.source} -> {job.target} ({summary})")
                for note in notes:
                    say(f"{job.source}: {note}")
        shown(1, 1)

    last = dict.fromkeys(job for job in jobs if alone(job.source))
    workers = max(1, min(threads, len(jobs) - len(last), _MOST_AT_ONCE))
    # Even one job runs on a worker: a signal would not reach this thread while an encoder held it.
    with progress_bar(len(jobs)) as part, ThreadPoolExecutor(workers, "picosr-file") as pool:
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
        say(_closing_count(batch, counts["done"], len(batch.jobs) - len(jobs), counts["failed"]))
    return 1 if counts["failed"] else 0


def _is_done(job: Job) -> bool:
    return os.path.isfile(job.target) and os.path.exists(job.source)  # noqa: PTH110, PTH113 (these never raise)


def _closing_count(batch: Batch, done: int, skipped: int, failed: int) -> str:
    line = f"{done} done"
    if skipped:
        line += f", {skipped} skipped (the output exists; --overwrite replaces it)"
    if failed:
        line += f", {failed} failed"
    passed = {"earlier result": batch.earlier_results, "other file": batch.other_files}
    listed = " and ".join(f"{count} {kind}{'s' * (count > 1)}" for kind, count in passed.items() if count)
    return f"{line}; passed over {listed}" if listed else line
