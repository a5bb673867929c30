"""`picosr eval`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from picosr.cli.console import print_json, print_table, standard_output
from picosr.cli.options import (
    Degrade,
    Jpeg,
    Json,
    Low,
    Methods,
    Overwrite,
    Pattern,
    Scales,
    Shrink,
    TaskName,
    Threads,
)
from picosr.cli.selection import select_methods
from picosr.errors import InputError, UsageError
from picosr.models.adder.model import AdderModel

if TYPE_CHECKING:
    from picosr.measure.methods import Method
    from picosr.report.rows import Row


_NUMBERS = {
    "psnr": ("PSNR", ".2f"),
    "ssim": ("SSIM", ".4f"),
    "published_psnr": ("published\nPSNR", ".2f"),
    "published_ssim": ("published\nSSIM", ".4f"),
    "luma_gain": ("luma, dB\nover Lanczos", "+.2f"),
    "colour_gain": ("colour", "+.2f"),
    "worst_luma_gain": ("worst\nluma", "+.2f"),
    "worst_colour_gain": ("worst\ncolour", "+.2f"),
    "flicker": ("flicker,\nof Lanczos's", ".3f"),
    "worst_image": ("worst\npicture", ""),
}


def _print_scores(rows: "Sequence[Row]") -> None:
    """Columns with nothing to say are left out."""
    usual = {row["degradation"] for row in rows} <= {"bicubic", "RGGB mosaic"}
    columns = {
        "model": [row["model"] for row in rows],
        "dataset": [row["dataset"] for row in rows],
        "input": ["" if usual else row["degradation"] for row in rows],
        "source": [row.get("source") or "" for row in rows],
        "image": [row["image"] or f"mean of {row['images']}" for row in rows],
        "scale": [f"x{row['scale']}" if row["scale"] > 1 else "" for row in rows],
    }
    for key, (title, style) in _NUMBERS.items():
        columns[title] = ["" if row.get(key) is None else format(row[key], style) for row in rows]
    shown = {title: cells for title, cells in columns.items() if any(cells)}
    print_table(list(shown), zip(*shown.values(), strict=True), text_columns=list(shown).index("image") + 1)


def _print(rows: "Sequence[Row]", as_json: bool, as_csv: bool) -> None:
    from picosr.report.rows import json_safe, write_csv

    if as_json:
        print_json(json_safe(rows))
    elif as_csv:
        write_csv(rows, standard_output())
    elif rows:
        _print_scores(rows)


def _scales_of_pairs(folders: Sequence[Path], low: Path | None) -> list[int] | None:
    """The scale of the folders' pairs, if they share one that no name states."""
    from picosr.data.datasets import untagged_scale

    with suppress(InputError, OSError):  # scoring the folder reports it
        if len(scales := {untagged_scale(folder, low) for folder in folders}) == 1:
            return [scale for scale in scales if scale] or None
    return None


def _field_rows(
    folders: Sequence[Path],
    chosen: "Mapping[int, Sequence[Method | None]]",
    names: Sequence[str],
    source: str,
    per_image: bool,
    threads: int | None,
) -> "list[Row]":
    from picosr.cli.batch import progress_bar
    from picosr.measure.field import score_field
    from picosr.report.rows import field_rows

    jobs = [(folder, methods, scale) for folder in folders for scale, methods in chosen.items()]
    with progress_bar(len(jobs)) as part:
        results = [
            r for n, job in enumerate(jobs) for r in score_field(*job, names, threads, part(n), source)
        ]
    return field_rows(results, per_image=per_image)


def eval_(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="DIR...", help="A folder of ground truth, or of pairs such as HR/ and LR/."),
    ],
    models: Methods = None,
    scales: Scales = None,
    task_name: TaskName = None,
    low: Low = None,
    field: Annotated[
        bool, typer.Option("--field", help="Score the field suite: gains over Lanczos on real kinds of file.")
    ] = False,
    degrade: Degrade = None,
    shrink: Shrink = "bicubic",
    jpeg: Jpeg = None,
    source: Annotated[
        str | None,
        typer.Option(
            metavar="KIND", help="What models that adapt are told. Default: auto; with --published, pristine."
        ),
    ] = None,
    pattern: Pattern = None,
    per_image: Annotated[bool, typer.Option("--per-image", help="Also list every image.")] = False,
    published: Annotated[
        bool, typer.Option("--published", help="Also list the papers' other methods.")
    ] = False,
    in_float: Annotated[
        bool, typer.Option("--float", help="Run adder networks and baselines unrounded.")
    ] = False,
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
    from picosr.data.sources.field import CLIPS
    from picosr.measure.methods import check_source
    from picosr.measure.protocol import choose_protocol
    from picosr.report.plot import check_plot, energy_charts, save_plot
    from picosr.report.rows import score_rows

    if as_json and as_csv:
        raise UsageError("--json and --csv both print to standard output; choose one")
    field = field or any(name in CLIPS for name in degrade or ())
    if field and (low or jpeg or pattern or published or plot or shrink != "bicubic"):
        raise UsageError("the field suite takes no --low, --shrink, --jpeg, --pattern, --published or --plot")
    if low and (len(folders) > 1 or degrade or shrink != "bicubic"):
        raise UsageError("--low goes with one folder of ground truth, and with no --degrade or --shrink")
    if plot:
        check_plot(plot, overwrite)
    task, chosen = select_methods(models, task_name, scales)
    if task == "demosaic" and (field or low):
        raise UsageError("--field and --low are for upscaling; leave them out of demosaicing")
    makes_inputs = field or degrade or task == "demosaic" or shrink != "bicubic"
    if not scales and not makes_inputs and (own := _scales_of_pairs(folders, low)) and own != list(chosen):
        task, chosen = select_methods(models, task_name, own)
    if in_float:
        chosen = {
            s: [m.in_float() if isinstance(m, AdderModel) else m for m in group]
            for s, group in chosen.items()
        }
    source = ("pristine" if published else "auto") if source is None else source
    check_source(source, (method for group in chosen.values() for method in group))
    if field:
        methods = {scale: group if models else [None] for scale, group in chosen.items()}
        _print(_field_rows(folders, methods, degrade or (), source, per_image, threads), as_json, as_csv)
        return
    plan = {
        choose_protocol(task, scale, shrink, jpeg, pattern, name, source): chosen[scale]
        for scale in chosen
        for name in degrade or (None,)
    }
    results, failed = score_folders(folders, plan, threads, low)
    _print(score_rows(results, per_image=per_image, published=published), as_json, as_csv)
    if plot and (complete := [result for result in results if result.mean]):
        save_plot(energy_charts(complete), plot, overwrite=overwrite)
    if failed:
        raise typer.Exit(1)
