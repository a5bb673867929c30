"""Scoring models over a test set."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from picosr.data.datasets import Dataset, Sample
from picosr.errors import InputError
from picosr.measure.methods import Method, Outputs, answer_of
from picosr.measure.protocol import Protocol, Score
from picosr.media import read_pixels
from picosr.pipeline.bands import thread_count


@dataclass(frozen=True)
class Result:
    """One model's scores on a set, by ground-truth file."""

    model: Method
    dataset: Dataset
    protocol: Protocol
    scores: Mapping[Path, Score]

    @property
    def mean(self) -> Score | None:
        """None if any image failed: a mean over the rest would pass for the set's."""
        if len(self.scores) < len(self.dataset.samples):
            return None
        scores = self.scores.values()
        return Score(fmean(score.psnr for score in scores), fmean(score.ssim for score in scores))

    @property
    def benchmark(self) -> str | None:
        """The standard set whose published figures these can be set beside, if any."""
        return self.dataset.standard_name if self.protocol.standard and not self.dataset.inputs else None

    @property
    def degradation(self) -> str:
        """How the inputs were made, or the folder that they came from."""
        label = self.protocol.degradation.label
        return label.replace("bicubic", f"{self.dataset.inputs}/") if self.dataset.inputs else label


def _score(sample: Sample, protocol: Protocol, models: Sequence[Method], threads: int) -> list[Score]:
    truth = read_pixels(sample.truth)
    supplied = read_pixels(sample.supplied) if sample.supplied else None
    try:
        problem = protocol.pose(truth, supplied)
    except InputError as error:
        files = f"{sample.truth} and {sample.supplied}" if sample.supplied else sample.truth
        raise InputError(f"{files}: {error}; replace or remove it") from error
    return [
        problem.score(answer_of(model, protocol, problem.given, sample.truth, threads)) for model in models
    ]


def _raise(error: Exception | None) -> None:
    if error:
        raise error


def evaluate(
    dataset: Dataset,
    protocol: Protocol,
    models: Sequence[Method],
    threads: int | None = None,
    on_image: Callable[[Exception | None], None] = _raise,
) -> list[Result]:
    """Score each model. Every image is read and degraded once, for all of them.

    `on_image` hears of each finished image, with the error if it failed. By default that error is raised.
    """
    truths = [sample.truth for sample in dataset.samples]
    models = [m.paired(truths, dataset.name, protocol.scale) if isinstance(m, Outputs) else m for m in models]
    cores = thread_count(threads)
    workers = min(cores, len(dataset.samples))
    scores: dict[Path, list[Score]] = {}
    pool = ThreadPoolExecutor(workers)
    try:
        futures = {
            s.truth: pool.submit(_score, s, protocol, models, cores // workers) for s in dataset.samples
        }
        for path, future in futures.items():
            try:
                scores[path] = future.result()
            except (InputError, OSError) as error:
                on_image(error)
            else:
                on_image(None)
    finally:
        pool.shutdown(cancel_futures=True)
    return [
        Result(model, dataset, protocol, {path: row[index] for path, row in scores.items()})
        for index, model in enumerate(models)
    ]
