"""Cutting an image into bands of rows and running them on threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise

import numpy as np

from picosr.errors import UsageError
from picosr.models.model import Model, Pixels

# Below this, handing a band to another thread costs more than the band.
_MIN_BAND_PIXELS = 1 << 13
_CHUNK_PIXELS = 1 << 15


def thread_count(threads: int | None) -> int:
    """`threads`, or every core that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not isinstance(threads, int | np.integer) or threads < 1:
        raise UsageError(f"threads must be a whole number of at least 1, not {threads!r}")
    return int(threads)


@cache
def _pool(pid: int) -> ThreadPoolExecutor:
    """One pool a process: a forked child inherits its parent's pool but none of its threads."""
    return ThreadPoolExecutor(os.cpu_count(), "picosr")


def for_each_band(work: Callable[[int, int], None], rows: range, width: int, threads: int | None) -> None:
    """Call `work(start, stop)` on one band of `rows` a thread. `work` must not call this function."""
    count = max(1, min(thread_count(threads), len(rows), len(rows) * width // _MIN_BAND_PIXELS))
    first, *rest = pairwise(rows.start + len(rows) * i // count for i in range(count + 1))
    futures = [_pool(os.getpid()).submit(work, *band) for band in rest]
    try:
        work(*first)
    finally:
        wait(futures)
    for future in futures:
        future.result()


def for_each_chunk(work: Callable[[slice], None], height: int, width: int, threads: int | None) -> None:
    """Call `work(rows)` on a few rows at a time, so that NumPy's temporary arrays stay in the cache."""
    step = max(1, _CHUNK_PIXELS // width)

    def band(start: int, stop: int) -> None:
        for top in range(start, stop, step):
            work(slice(top, min(top + step, stop)))

    for_each_band(band, range(height), width, threads)


def run_model(
    model: Model, image: Pixels, threads: int | None, rows: range | None = None, out: Pixels | None = None
) -> Pixels:
    """Enlarge an H x W x C image of one or three channels, or only its `rows` with the rest as context."""
    height, width, channels = image.shape
    rows = range(height) if rows is None else rows
    scale, top = model.scale, rows.start
    image = image if model.any_strides else np.ascontiguousarray(image)
    if out is None:
        out = np.empty((len(rows) * scale, width * scale, channels), np.uint8)
    elif not (model.any_strides or out.flags.c_contiguous):
        out[...] = run_model(model, image, threads, rows)
        return out

    def work(start: int, stop: int) -> None:
        model.run(image, start, stop, out[(start - top) * scale : (stop - top) * scale])

    for_each_band(work, rows, width, threads)
    return out
