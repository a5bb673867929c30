"""Timing several things side by side."""

import os
import platform
import statistics
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

Key = TypeVar("Key")

_SETTLE_SECONDS = 0.01  # the peers' thread pools spin for a moment after their work


def median_milliseconds(calls: Mapping[Key, Callable[[], object]], rounds: int) -> dict[Key, float]:
    """Run the calls in turn, `rounds` times after one to warm up, so that a slow spell hits them all alike."""
    times: dict[Key, list[float]] = {key: [] for key in calls}
    for _ in range(1 + rounds):
        for key, call in calls.items():
            time.sleep(_SETTLE_SECONDS)
            began = time.perf_counter()
            call()
            times[key].append(1000 * (time.perf_counter() - began))
    return {key: statistics.median(taken[1:]) for key, taken in times.items()}


def machine() -> str:
    """The processor, for the record."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    fields = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    model = f" (model {fields['model']})" if "model" in fields else ""
    return f"{fields.get('model name', platform.processor())}{model}, {os.cpu_count()} cores"
