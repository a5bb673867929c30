"""`picosr energy`."""

import re
from collections.abc import Mapping
from dataclasses import asdict
from typing import Annotated, cast

import typer

from picosr.cli.console import print_json, print_table, say
from picosr.cli.selection import Json, Models, Scales, select_models, trained_models
from picosr.errors import UsageError
from picosr.models.cost import DataType


def energy(
    models: Models = None,
    scales: Scales = None,
    size: Annotated[str, typer.Option(metavar="WxH", help="The size of the output.")] = "1280x720",
    dtype: Annotated[
        str | None,
        typer.Option(metavar="TYPE", help="Price all arithmetic as int8, int16, int32, float16 or float32."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Count a model's operations and estimate their energy.

    The figures are for one plane. Without -m, it lists every model that has weights.
    """
    from picosr.measure.energy import estimate
    from picosr.report.rows import memory, with_prefix

    if not (sides := re.fullmatch(r"([1-9]\d{0,8})[xX]([1-9]\d{0,8})", size)):
        raise UsageError(f"--size takes a width and a height such as 1280x720, not {size!r}")
    if models:
        chosen = [model for group in select_models(models, scales).values() for model in group]
    else:
        chosen = [model for scale in scales or [2] for model in trained_models(scale)]
        if not chosen:
            raise UsageError("no model has that scale; see 'picosr models'")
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
    say(f"Both energies are estimates at 45 nm, for one plane of a {size} output.")
