"""The figures of `published.toml`: what papers report, and never what this project measured."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from picosr.data.datasets import STANDARD_SETS


@dataclass(frozen=True)
class Published:
    """One row of a paper's table. `model` is picosr's name for the method, where it has one."""

    citation: str
    method: str
    scale: int
    psnr: Mapping[str, float]
    ssim: Mapping[str, float]
    model: str | None = None
    ablation: str | None = None
    picojoules: float | None = None
    multiplications: float | None = None
    additions: float | None = None
    table_bytes: float | None = None
    receptive_field: int | None = None
    in_float: bool = False

    @property
    def ours(self) -> str | None:
        """The model that repeats this row. An ablation has a route in its name, as in "adder-vdsr, plain"."""
        return self.model or self.ablation


@dataclass(frozen=True)
class PublishedTable:
    citation: str
    about: str
    rows: tuple[Published, ...]
    reproduced: bool


@dataclass(frozen=True)
class PublishedPicture:
    set: str
    names: Sequence[str]
    scores: Sequence[tuple[float, float]] = ()


@dataclass(frozen=True)
class PublishedFigure:
    """A figure of pictures. `published.toml` explains the fields."""

    citation: str
    about: str
    scale: int
    models: Sequence[Sequence[str]]
    pictures: Sequence[PublishedPicture]
    features: bool = False


@cache
def _document() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def _row(table: dict[str, Any], row: dict[str, Any]) -> Published:
    fields = dict(row)
    scores = {name: fields.pop(name) for name in STANDARD_SETS if name in fields}
    table_bytes = fields.pop("table_mib", 0) * 2**20 + fields.pop("table_kib", 0) * 2**10
    return Published(
        citation=table["citation"],
        in_float=table.get("in_float", False),
        psnr={name: score[0] for name, score in scores.items()},
        ssim={name: score[1] for name, score in scores.items() if len(score) > 1},
        table_bytes=table_bytes or None,
        **fields,
    )


@cache
def published_tables() -> tuple[PublishedTable, ...]:
    """Every table, row for row."""
    return tuple(
        PublishedTable(
            t["citation"], t["about"], tuple(_row(t, r) for r in t["rows"]), t.get("reproduced", True)
        )
        for t in _document()["tables"]
    )


def published_figures() -> list[PublishedFigure]:
    return [
        PublishedFigure(
            **{**figure, "pictures": [PublishedPicture(**picture) for picture in figure["pictures"]]}
        )
        for figure in _document()["figures"]
    ]


def published_scores(dataset: str, scale: int) -> list[Published]:
    """One row a method for a standard set. Where two tables list a method, the one with SSIM is taken."""
    rows = [r for t in published_tables() for r in t.rows if r.scale == scale and dataset in r.psnr]
    return list({row.method: row for row in sorted(rows, key=lambda row: dataset in row.ssim)}.values())


def published_prices(operation: str) -> dict[str, float]:
    """The picojoules of an "addition" or a "multiplication", by data type."""
    return dict(_document()["operations"][operation])
