"""Our own figures for the results page: measured now, or recorded from models that ship no weights."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from picosr.errors import InputError
from picosr.measure.energy import Energy, estimate
from picosr.measure.evaluate import Result
from picosr.measure.protocol import Score
from picosr.models.model import Model


@dataclass(frozen=True)
class Figures:
    """One model's mean scores by standard set. `origin` says how they were come by."""

    model: str
    scale: int
    origin: str
    scores: Mapping[str, Score]
    energy: Energy | None = None
    spreads: Mapping[str, float] = field(default_factory=dict)
    """The standard deviation of the PSNR, where a score is the mean over several seeds."""


def measured_figures(results: Sequence[Result]) -> list[Figures]:
    """The results that can be set beside published ones."""
    scores: dict[tuple[str, int], dict[str, Score]] = defaultdict(dict)
    for result in results:
        if result.benchmark and result.mean:
            scores[result.model.name, result.protocol.scale][result.benchmark] = result.mean
    models = {(r.model.name, r.model.scale): r.model for r in results if isinstance(r.model, Model)}
    return [Figures(*key, "measured", scores[key], estimate(models[key])) for key in scores]


def _finite(value: Any) -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError(f"a score is {value}")
    return number


def _runs(path: Path) -> dict[tuple[str, int], list[list[dict[str, Any]]]]:
    """The records by model and scale, then by run: a model's nth record for a set belongs to its nth run."""
    runs: dict[tuple[str, int], dict[int, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    seen: Counter[object] = Counter()
    try:
        for record in json.loads(path.read_bytes()):
            key = str(record.pop("model")), int(record.pop("scale"))
            record["score"] = Score(_finite(record.pop("psnr")), _finite(record.pop("ssim")))
            record |= {"spread": _finite(record["spread"])} if "spread" in record else {}
            runs[key][seen[key, record["dataset"]]].append(record)
            seen[key, record["dataset"]] += 1
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path}: expected a JSON list of objects with model, scale, dataset, psnr and ssim ({error})"
        ) from error
    return {key: list(numbered.values()) for key, numbered in runs.items()}


def recorded_figures(path: Path, skip: Container[tuple[str, int]]) -> list[Figures]:
    """The runs in a JSON file, each labelled by its steps and what sets it apart, less those in `skip`."""
    figures = []
    for key, runs in _runs(path).items():
        if key in skip:
            continue
        for run in runs:
            labels = [
                f"{name} {value}"
                for name, value in run[0].items()
                if name not in ("dataset", "score", "spread")
                and all(record.get(name) == value for record in run)
                and (name == "steps" or any(other[0].get(name) != value for other in runs))
            ]
            scores = {record["dataset"]: record["score"] for record in run}
            spreads = {record["dataset"]: record["spread"] for record in run if "spread" in record}
            figures.append(Figures(*key, ", ".join(["recorded", *labels]), scores, spreads=spreads))
    return figures
