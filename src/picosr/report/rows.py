"""Scores as rows of plain values, for tables, CSV and JSON."""

import csv
import math
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, TextIO

from picosr.measure.evaluate import Result
from picosr.measure.protocol import Score
from picosr.measure.published import Published, published_scores
from picosr.media.folders import display_name

if TYPE_CHECKING:
    from picosr.measure.field import FieldResult

Row = dict[str, Any]


def with_prefix(value: float) -> str:
    """Four digits and a metric prefix, as the papers write counts and picojoules: 233.6 M."""
    for factor, prefix in (1e9, " G"), (1e6, " M"), (1e3, " k"):
        if value >= factor:
            return f"{value / factor:.{1 if value >= 100 * factor else 2}f}{prefix}"
    return f"{value:.0f}"


def memory(size: float) -> str:
    if not size:
        return "0"
    return f"{size / 2**20:.3f} MiB" if size >= 2**20 else f"{size / 2**10:.1f} KiB"


def _row(result: Result, score: Score | None, paper: Published | None, image: str | None = None) -> Row:
    return {
        "model": paper.method if paper and not score else result.model.name,
        "dataset": result.dataset.name,
        "scale": result.protocol.scale,
        "image": image,
        "images": 1 if image else len(result.dataset.samples),
        "degradation": result.degradation,
        "source": result.protocol.source_for(result.model) if score else None,
        "psnr": score.psnr if score else None,
        "ssim": score.ssim if score else None,
        "published_psnr": paper.psnr.get(result.benchmark or "") if paper else None,
        "published_ssim": paper.ssim.get(result.benchmark or "") if paper else None,
        "published_in": paper.citation if paper else None,
    }


def score_rows(results: Sequence[Result], *, per_image: bool = False, published: bool = False) -> list[Row]:
    """A row for each mean, whose `image` is None. With `published`, also one for each paper's other methods.

    `psnr` and `ssim` only ever hold what was measured.
    """
    rows = []
    for _, same_set in groupby(results, lambda result: (result.dataset, result.protocol)):
        group = list(same_set)
        papers = published_scores(group[0].benchmark or "", group[0].protocol.scale)
        for result in group:
            if per_image:
                rows += [_row(result, s, None, display_name(path)) for path, s in result.scores.items()]
            if result.mean:
                paper = next((paper for paper in papers if paper.model == result.model.name), None)
                rows.append(_row(result, result.mean, paper))
        if published:
            shown = {result.model.name for result in group if result.mean}
            rows += [_row(group[0], None, paper) for paper in papers if paper.model not in shown]
    return rows


def _gain(ours: float, yardstick: float) -> float:
    return 0.0 if ours == yardstick else ours - yardstick  # both may be infinite


def _field_row(result: "FieldResult", paths: Sequence[Path], image: str | None) -> Row:
    scores = [result.scores[path] for path in paths]
    gains = [_gain(ours.luma, theirs.luma) for ours, theirs in scores]
    colour = [_gain(ours.colour, theirs.colour) for ours, theirs in scores if not math.isnan(ours.colour)]
    flicker = [(ours.flicker or 0) / theirs.flicker for ours, theirs in scores if theirs.flicker]
    return {
        "model": result.model,
        "dataset": result.dataset,
        "scale": result.scale,
        "image": image,
        "images": len(paths),
        "degradation": result.row,
        "psnr": fmean(ours.luma for ours, _ in scores),
        "luma_gain": fmean(gains),
        "colour_gain": fmean(colour) if colour else None,
        "worst_luma_gain": min(gains),
        "worst_colour_gain": min(colour, default=None),
        "worst_image": display_name(paths[gains.index(min(gains))]),
        "flicker": fmean(flicker) if flicker else None,
    }


def field_rows(results: "Sequence[FieldResult]", *, per_image: bool = False) -> list[Row]:
    """A row for each method and source. Gains are in dB over Lanczos, and flicker is a multiple of its."""
    rows = []
    for result in results:
        rows += [_field_row(result, [path], display_name(path)) for path in result.scores if per_image]
        rows.append(_field_row(result, list(result.scores), None))
    return rows


def json_safe(rows: Sequence[Row]) -> list[Row]:
    """JSON has no infinity, so the PSNR of a perfect answer becomes null."""
    return [
        {key: None if value in (math.inf, -math.inf) else value for key, value in row.items()} for row in rows
    ]


def write_csv(rows: Sequence[Row], file: TextIO) -> None:
    """Write rows as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def cell(value: object) -> object:
        risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if risky else value

    # Quoting all text also keeps it whole where a spreadsheet splits at semicolons or tabs.
    writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    if rows:
        print(*rows[0], sep=",", file=file)
    writer.writerows(map(cell, row.values()) for row in rows)
