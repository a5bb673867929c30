"""`picosr eval`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from picosr.cli.console import print_json, print_table
from picosr.cli.options import (
    Jpeg,
    Json,
    Models,
    Overwrite,
    Pattern,
    Scales,
    Shrink,
    TaskName,
    Threads,
)
from picosr.cli.selection import USUAL_MODELS, select_models, select_protocol, select_task
from picosr.errors import UsageError

if TYPE_CHECKING:
    from picosr.report.rows import Row


def _print_scores(rows: "Sequence[Row]") -> None:
    def number(value: float | None, digits: int) -> str:
        return "" if value is None else f"{value:.{digits}f}"

    columns = {
        "model": [row["model"] for row in rows],
        "dataset": [row["dataset"] for row in rows],
        "image": [row["image"] or f"mean of {row['images']}" for row in rows],
        "scale": [f"x{row['scale']}" if row["scale"] > 1 else "" for row in rows],
        "PSNR": [number(row["psnr"], 2) for row in rows],
        "SSIM": [number(row["ssim"], 4) for row in rows],
        "published\nPSNR": [number(row["published_psnr"], 2) for row in rows],
        "published\nSSIM": [number(row["published_ssim"], 4) for row in rows],
    }
    shown = {title: cells for title, cells in columns.items() if any(cells)}
    print_table(list(shown), zip(*shown.values(), strict=True), text_columns=3)


def eval_(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="DIR...", help="A folder of ground truth, or a set with HR/ and LR_bicubic/."),
    ],
    models: Models = None,
    scales: Scales = None,
    task_name: TaskName = None,
    shrink: Shrink = "bicubic",
    jpeg: Jpeg = None,
    pattern: Pattern = None,
    per_image: Annotated[bool, typer.Option("--per-image", help="Also list every image.")] = False,
    published: Annotated[
        bool, typer.Option("--published", help="Also list the papers' other methods.")
    ] = False,
    in_float: Annotated[bool, typer.Option("--float", help="Run adder networks unrounded.")] = False,
    as_json: Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw PSNR against energy: .png, .svg or .pdf.")
    ] = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
) -> None:
    """Score models by PSNR and SSIM, as papers do.

    Without -m, it scores plain interpolation and the default model.
    """
    from picosr.cli.scoring import score_folders
    from picosr.report.plot import check_plot, energy_charts, save_plot
    from picosr.report.rows import json_safe, score_rows, write_csv

    if as_json and as_csv:
        raise UsageError("--json and --csv both print to standard output; choose one")
    if plot:
        check_plot(plot, overwrite)
    task = select_task(task_name, models)
    chosen = select_models(models or USUAL_MODELS[task], scales)
    if in_float:
        chosen = {scale: [model.in_float() for model in group] for scale, group in chosen.items()}
    plan = {select_protocol(task, scale, shrink, jpeg, pattern): chosen[scale] for scale in chosen}
    results, failed = score_folders(folders, plan, threads)

    rows = score_rows(results, per_image=per_image, published=published)
    if as_json:
        print_json(json_safe(rows))
    elif as_csv:
        write_csv(rows, sys.stdout)
    elif rows:
        _print_scores(rows)
    if plot and (complete := [result for result in results if result.mean]):
        save_plot(energy_charts(complete), plot, overwrite=overwrite)
    if failed:
        raise typer.Exit(1)
