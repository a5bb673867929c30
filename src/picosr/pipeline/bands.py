"""Cutting an image into bands of rows and running them on threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from picosr.errors import UsageError
from picosr.models.model import Model, Pixels, enlarged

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


def _band_count(rows: range, width: int, threads: int | None) -> int:
    return max(1, min(thread_count(threads), len(rows), len(rows) * width // _MIN_BAND_PIXELS))


def for_each_band(work: Callable[[int, int], None], rows: range, width: int, threads: int | None) -> None:
    """Call `work(start, stop)` on one band of `rows` a thread. `work` must not call this function."""
    count = _band_count(rows, width, threads)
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


class _SharedBands:
    """The bands at work. Each is the row that its thread has reached, and the row where it will stop.

    A thread may pass a new stop before it sees it. Two threads then write the same bytes, which does no harm.
    """

    def __init__(self, border: int, width: int) -> None:
        self._bands: list[NDArray[np.int32]] = []
        self._lock, self._border = Lock(), border
        self._least = max(1, _MIN_BAND_PIXELS // width)

    def begin(self, start: int, stop: int) -> NDArray[np.int32]:
        self._bands.append(band := np.array([start, stop], np.int32))
        return band

    def take(self) -> range:
        """Take over the end of the longest band, split so that both threads should finish together."""
        with self._lock:
            longest = max(self._bands, key=lambda band: int(band[1] - band[0]))
            reached, stop = longest.tolist()
            if (count := (stop - reached - self._border) // 2) < self._least:
                return range(0)
            longest[1] = stop - count
            return range(stop - count, stop)


def run_model(
    model: Model, image: Pixels, threads: int | None, rows: range | None = None, out: Pixels | None = None
) -> Pixels:
    """Enlarge an H x W x C image of one or three channels, or only its `rows` with the rest as context."""
    height, width, channels = image.shape
    rows = range(height) if rows is None else rows
    ratio = model.ratio
    top = enlarged(rows.start, ratio)
    image = image if model.any_strides else np.ascontiguousarray(image)
    if out is None:
        out = np.empty((enlarged(rows.stop, ratio) - top, enlarged(width, ratio), channels), np.uint8)
    elif not (model.any_strides or out.flags.c_contiguous):
        out[...] = run_model(model, image, threads, rows)
        return out
    if _band_count(rows, width, threads) == 1:
        model.run(image, rows.start, rows.stop, out)
        return out

    shared = _SharedBands(model.border, width)

    def work(start: int, stop: int) -> None:
        own = range(start, stop)
        while own:  # Detail and cores are uneven, so a thread that comes free helps another.
            part = out[enlarged(own.start, ratio) - top : enlarged(own.stop, ratio) - top]
            model.run_shared(image, shared.begin(own.start, own.stop), part)
            own = shared.take()

    for_each_band(work, rows, width, threads)
    return out
