"""`picosr energy`."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Annotated, cast

import typer

from picosr.cli.console import print_json, print_table, say
from picosr.cli.options import Json, Models, Scales, TaskName
from picosr.cli.selection import select_models, select_task
from picosr.cli.sizes import parse_sides
from picosr.errors import UsageError
from picosr.models.catalogue import load_counted, trained_models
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

    sides = parse_sides(size, "--size")
    task = select_task(task_name, models)
    if models:
        chosen = [model for group in select_models(models, scales, load_counted).values() for model in group]
    else:
        scales = scales or [2 if task == "upscale" else 1]
        chosen = [model for scale in scales for model in trained_models(scale) if model.task == task]
        if not chosen:
            raise UsageError(f"no {task} model has that scale; see 'picosr models'")
    rows = [estimate(model, sides, cast(DataType | None, dtype)) for model in chosen]
    if as_json:
        print_json([asdict(row) for row in rows])
        return

    def by_type(counts: Mapping[DataType, int]) -> str:
        return "\n".join(f"{with_prefix(count)} {kind}" for kind, count in counts.items()) or "0"

    columns = {
        "model": [row.model for row in rows],
        "scale": [f"x{row.scale}" for row in rows],
        "planes": [str(row.planes) for row in rows],
        "multiplications": [by_type(row.multiplications_by_type) for row in rows],
        "additions": [by_type(row.additions_by_type) for row in rows],
        "look-ups": [by_type(row.lookups_by_type) for row in rows],
        "tables": [memory(row.table_bytes) for row in rows],
        "field": [f"{row.receptive_field}x{row.receptive_field}" for row in rows],
        "pJ": [with_prefix(row.picojoules) for row in rows],
        "pJ with\nreads": [with_prefix(row.picojoules_with_reads) for row in rows],
    }
    print_table(list(columns), zip(*columns.values(), strict=True))
    say(f"Both energies are estimates at 45 nm, for a {size} output. --dtype prices every model alike.")
