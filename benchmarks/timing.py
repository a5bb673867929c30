"""Timing several things side by side."""

import os
import platform
import random
import statistics
import sys
import time
import timeit
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from picosr import _native
from picosr.media import read_pixels
from picosr.models.model import Pixels

Key = TypeVar("Key")

_SETTLE_SECONDS = 0.01  # the peers' thread pools spin for a moment after their work


def thread_counts(clock: Callable[[], float]) -> tuple[int, ...]:
    """CPU time suits a busy machine, but says nothing of two threads."""
    return (1,) if clock is time.process_time else (1, 2)


def median_milliseconds(
    calls: Mapping[Key, Callable[[], object]], rounds: int, clock: Callable[[], float] = time.perf_counter
) -> dict[Key, float]:
    """Run the calls in turn, `rounds` times after one to warm up, so that a slow spell hits all alike.

    Each round has its own order. A virtual machine takes back free memory during a long call, and whichever
    comes next pays for a large output again.
    """
    times: dict[Key, list[float]] = {key: [] for key in calls}
    for seed in range(1 + rounds):
        for key, call in random.Random(seed).sample(list(calls.items()), len(calls)):
            time.sleep(_SETTLE_SECONDS)
            began = clock()
            call()
            times[key].append(1000 * (clock() - began))
    return {key: statistics.median(taken[1:]) for key, taken in times.items()}


def least_milliseconds(
    calls: Sequence[Callable[[], object]],
    rounds: int,
    clock: Callable[[], float] = time.process_time,
    repeats: int = 1,
) -> list[float]:
    """Each call's best time. They take turns, so that a slow spell hits all alike."""
    turns = [
        [min(timeit.repeat(call, timer=clock, repeat=repeats, number=1)) for call in calls]
        for _ in range(rounds)
    ]
    return [1000 * min(taken) for taken in zip(*turns, strict=True)]


class Ratio(NamedTuple):
    """A ratio of costs, where less is better. The aim is only printed. The guard is the documented figure
    with room for noise and for other CPUs, so a ratio over it is a regression."""

    what: str
    measured: float
    aim: float | None
    guard: float | None


def judge(ratios: Sequence[Ratio]) -> None:
    """Print the ratios, and exit with an error if one is over its guard."""
    print("\n| ratio | measured | aim | guard |\n| --- | ---: | ---: | ---: |")
    for what, measured, aim, guard in ratios:
        print(f"| {what} | {measured:.2f} | {aim or ''} | {guard or ''} |")
    if over := [ratio.what for ratio in ratios if ratio.guard and ratio.measured > ratio.guard]:
        sys.exit(f"slower than its guard: {'; '.join(over)}")


def hold_to(isa: str | None = None) -> str:
    """Use AVX2 where there is a choice, in the peers too. Call it before they are imported."""
    isa = isa or ("avx2" if "avx2" in _native.supported_isas() else _native.isa())
    _native.select_isa(isa)
    if isa == "avx2":
        os.environ.update(
            ONEDNN_MAX_CPU_ISA="AVX2", ATEN_CPU_CAPABILITY="avx2", OPENCV_CPU_DISABLE="AVX512-SKX"
        )
    return isa


def mirrored(pixels: Pixels, width: int, height: int) -> Pixels:
    """Enlarging a small picture would take away its detail, so this repeats it."""
    return np.ascontiguousarray(
        np.pad(pixels, ((0, height), (0, width), (0, 0)), "symmetric")[:height, :width]
    )


def photo(width: int, height: int) -> Pixels:
    """The example photo, mirrored out to size. A 4-D table's time depends on the picture."""
    return mirrored(read_pixels(Path(__file__).parents[1] / "examples/cat.png"), width, height)


def machine() -> str:
    """The processor, for the record."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    fields = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    model = f" (model {fields['model']})" if "model" in fields else ""
    return f"{fields.get('model name', platform.processor())}{model}, {os.cpu_count()} cores"
