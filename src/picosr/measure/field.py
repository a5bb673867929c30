"""The field suite's scores: gains over Lanczos on the kinds of file that people have.

Each input is written as the file that a user would hold, and enlarged by `upscale_file`, as users do.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from picosr.atomic import temporary_folder
from picosr.data.datasets import find_dataset
from picosr.data.degrade import crop_to_multiple
from picosr.data.sources.codecs import Planes, read_video
from picosr.data.sources.field import CLIPS, ROWS, check_row, clip_size, pan
from picosr.data.sources.files import save_clip, save_still
from picosr.errors import InputError, UsageError, require_extra
from picosr.measure.methods import Function, Method, Outputs, check_source
from picosr.measure.scores import Plane, chroma, luma, plane_psnr
from picosr.measure.yardstick import lanczos4
from picosr.media import read_pixels
from picosr.media.file import upscale_file
from picosr.models.adapting import AdaptiveModel
from picosr.models.model import Model, Pixels
from picosr.pipeline.bands import thread_count

_LEAST_SIDE = 64
# By default a sharpened picture keeps its look, while this row's truth is the picture without it.
_ROW_SOURCES = {"sharpened": "sharp"}

FileMethod = Model | Function | None
"""None is whatever a file gets by default."""


class FieldScore(NamedTuple):
    luma: float
    colour: float
    """PSNR over both colour planes. A grey picture has none, and gets NaN."""
    flicker: float | None
    """For a clip, the root mean square error of the change in luma from frame to frame."""


@dataclass(frozen=True)
class FieldResult:
    """One method on one row. For each picture, its score and that of Lanczos."""

    model: str
    dataset: str
    scale: int
    row: str
    scores: dict[Path, tuple[FieldScore, FieldScore]]


def _scorer(truth: tuple[Plane, Plane], shave: int) -> Callable[[tuple[Plane, Plane]], FieldScore]:
    """Luma is frames x H x W, and colour is frames x 2 x H x W."""
    kept = (..., slice(shave, -shave), slice(shave, -shave))
    y, colour = (planes[kept] for planes in truth)
    grey = np.ptp(colour) < 0.01

    def score(answer: tuple[Plane, Plane]) -> FieldScore:
        changes = np.diff(answer[0][kept] - y, axis=0)
        return FieldScore(
            plane_psnr(y, answer[0][kept]),
            np.nan if grey else plane_psnr(colour, answer[1][kept]),
            float(np.square(changes).mean(dtype=np.float64) ** 0.5) if len(changes) else None,
        )

    return score


def _of_still(image: Pixels) -> tuple[Plane, Plane]:
    return luma(image)[None], chroma(image)[None]


def _of_clip(frames: Sequence[Planes]) -> tuple[Plane, Plane]:
    return np.array([f.y for f in frames], np.float32), np.array([f[1:] for f in frames], np.float32)


def _enlarged(function: Function, image: Pixels, scale: int) -> Pixels:
    return function.solve(image, scale, (image.shape[0] * scale, image.shape[1] * scale))


def _answers(
    path: Path, methods: Sequence[FileMethod], scale: int, source: str, clip: bool, threads: int
) -> Iterator[tuple[Plane, Plane]]:
    """What each method makes of a file. A function gets a clip's planes one by one."""
    for method in methods:
        if not isinstance(method, Function):
            target = path.with_name("large.y4m" if clip else "large.ppm")
            kind = source if isinstance(method, AdaptiveModel | None) else "auto"
            upscale_file(path, target, scale, method, threads, source_kind=kind, overwrite=True)
            yield _of_clip(read_video(target)) if clip else _of_still(read_pixels(target))
        elif clip:
            yield _of_clip([Planes(*(_enlarged(method, p, scale) for p in f)) for f in read_video(path)])
        else:
            yield _of_still(_enlarged(method, read_pixels(path), scale))


def _score_picture(
    path: Path, methods: Sequence[FileMethod], scale: int, source: str, rows: Sequence[str], threads: int
) -> dict[str, list[FieldScore]]:
    """For each row, the score of Lanczos and then those of the methods. Only a wide picture makes a clip."""
    truth = read_pixels(path)
    height, width = truth.shape[:2]
    if min(height, width) < _LEAST_SIDE:
        raise InputError(f"{path}: the field suite needs {_LEAST_SIDE}x{_LEAST_SIDE} pixels; remove it")
    truth = crop_to_multiple(truth, 2 * scale)
    frames = pan(truth, clip_size(truth, scale)) if width > height and CLIPS.keys() & rows else []
    score_still, scores = _scorer(_of_still(truth), scale), {}
    with temporary_folder() as folder:
        for row in rows:
            if row not in CLIPS:
                file, score = save_still(truth, row, scale, folder), score_still
            elif frames:
                file, score = save_clip(frames, row, scale, folder), _scorer(_of_clip(frames), scale)
            else:
                continue
            everyone = [Function("Lanczos", lanczos4), *methods]
            kind = _ROW_SOURCES.get(row, source) if source == "auto" else source
            scores[row] = list(map(score, _answers(file, everyone, scale, kind, row in CLIPS, threads)))
    return scores


def score_field(
    folder: Path,
    methods: Sequence[Method | None],
    scale: int = 2,
    rows: Sequence[str] = (),
    threads: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    source: str = "auto",
) -> list[FieldResult]:
    """Score `rows`, or all of them, on a folder's pictures. Of Kodak, that is every third."""
    enlargers = [method for method in methods if not isinstance(method, Outputs)]
    if len(enlargers) < len(methods):
        raise UsageError("a folder of outputs answers only one kind of input; score it without --field")
    check_source(source, methods)
    rows = [check_row(row) for row in dict.fromkeys(rows or ROWS)]
    if CLIPS.keys() & rows:
        require_extra("video", "av", "scoring the suite's H.264 rows")
    dataset = find_dataset(folder, scale, supplied=False)
    paths = [sample.truth for sample in dataset.samples][:: 3 if dataset.standard_name == "Kodak" else 1]
    cores = thread_count(threads)
    workers = min(cores, len(paths))
    pool, found = ThreadPoolExecutor(workers), {}
    try:
        jobs = pool.map(
            lambda path: _score_picture(path, enlargers, scale, source, rows, cores // workers), paths
        )
        for path, scores in zip(paths, jobs, strict=True):
            found[path] = scores
            progress(len(found), len(paths))
    finally:
        pool.shutdown(cancel_futures=True)
    if not any(found.values()):
        raise InputError(f"{folder}: clips are made of wide pictures, and it has none")
    return [
        FieldResult(method.name if method else "default", dataset.name, scale, row, pairs)
        for index, method in enumerate(enlargers, 1)
        for row in rows
        if (pairs := {path: (own[row][index], own[row][0]) for path, own in found.items() if row in own})
    ]
