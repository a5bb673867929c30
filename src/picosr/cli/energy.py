"""`picosr energy`."""

import re
from collections.abc import Mapping
from dataclasses import asdict
from typing import Annotated, cast

import typer

from picosr.cli.console import print_json, print_table, say
from picosr.cli.selection import Json, Models, Scales, TaskName, select_loaded, select_task, trained_models
from picosr.errors import UsageError
from picosr.models.catalogue import load_counted
from picosr.models.cost import DataType


def energy(
    models: Models = None,
    scales: Scales = None,
    task_name: TaskName = None,
    size: Annotated[str, typer.Option(metavar="WxH", help="The size of the output.")] = "1280x720",
    dtype: Annotated[
        str | None,
        typer.Option(metavar="TYPE", help="Price all arithmetic as int8, int16, int32, float16 or float32."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Count a model's operations and estimate their energy.

    Upscaling is counted for one plane. Without -m, it lists every model of the task that has weights;
    with -m, it counts an architecture that has none too.
    """
    from picosr.measure.energy import estimate
    from picosr.report.rows import memory, with_prefix

    if not (sides := re.fullmatch(r"([1-9]\d{0,8})[xX]([1-9]\d{0,8})", size)):
        raise UsageError(f"--size takes a width and a height such as 1280x720, not {size!r}")
    task = select_task(task_name, models)
    if models:
        chosen = [model for group in select_loaded(models, scales, load_counted).values() for model in group]
    else:
        scales = scales or [2 if task == "upscale" else 1]
        chosen = [model for scale in scales for model in trained_models(scale) if model.task == task]
        if not chosen:
            raise UsageError(f"no {task} model has that scale; see 'picosr models'")
    rows = [estimate(model, (int(sides[1]), int(sides[2])), cast(DataType | None, dtype)) for model in chosen]
    if as_json:
        print_json([asdict(row) for row in rows])
        return

    def by_type(counts: Mapping[DataType, int]) -> str:
        return "\n".join(f"{with_prefix(count)} {kind}" for kind, count in counts.items()) or "0"

    print_table(
        (
            "model",
            "scale",
            "multiplications",
            "additions",
            "look-ups",
            "tables",
            "field",
            "pJ",
            "pJ with\nreads",
        ),
        (
            (
                row.model,
                f"x{row.scale}",
                by_type(row.multiplications_by_type),
                by_type(row.additions_by_type),
                by_type(row.lookups_by_type),
                memory(row.table_bytes),
                f"{row.receptive_field}x{row.receptive_field}",
                with_prefix(row.picojoules),
                with_prefix(row.picojoules_with_reads),
            )
            for row in rows
        ),
    )
    counted = "one plane (EDSR and CARN: RGB)" if task == "upscale" else "all three colours"
    say(f"Both energies are estimates at 45 nm, for {counted} of a {size} output.")
