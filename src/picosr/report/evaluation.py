"""`picosr.evaluate` and `picosr.evaluate_field`. Their imports wait, to keep `import picosr` light."""

import logging
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from picosr.models.catalogue import DEFAULT_DEMOSAICER, DEFAULT_MODEL, ModelLike, for_task, load_model
from picosr.models.model import Task

if TYPE_CHECKING:
    from picosr.measure.methods import Method

Methods = ModelLike | Callable[..., Any] | Sequence[ModelLike | Callable[..., Any]]


def _methods(models: Methods, task: Task, scale: int) -> "list[Method]":
    from picosr.measure.methods import foreign_method

    given: Sequence[Any] = models if isinstance(models, list | tuple) else [models]
    return [foreign_method(model) or load_model(for_task(model, task), scale) for model in given]


def evaluate(
    folder: str | PathLike[str],
    models: Methods | None = None,
    scale: int | None = None,
    *,
    low: str | PathLike[str] | None = None,
    degrade: str | None = None,
    source: str = "auto",
    pattern: str | None = None,
    per_image: bool = False,
    plot: str | PathLike[str] | None = None,
    overwrite: bool = False,
    threads: int | None = None,
) -> list[dict[str, Any]]:
    """Score models over a folder, and return the rows that `picosr eval --json` prints.

    models: one or a list of: a model, its name or file, a folder of outputs, or `function(image, scale)`.
    scale: left out, it is that of the folder's pairs, or else 2.
    low: the folder of inputs, where its name does not tell.
    degrade: a still's row of the field suite, which makes the inputs.
    source: what the models that adapt are told. Use "pristine" for scores to set beside published ones.
    pattern: a Bayer pattern, to score demosaicing. A function then gets a mosaic and this.
    plot: a .png, .svg or .pdf file to draw the scores in. `overwrite` lets it replace one.
    """
    from picosr.data.datasets import find_dataset, untagged_scale
    from picosr.measure.evaluate import evaluate as score
    from picosr.measure.methods import check_source
    from picosr.measure.protocol import choose_protocol
    from picosr.report.plot import check_plot, energy_charts, save_plot
    from picosr.report.rows import score_rows

    if plot:
        check_plot(Path(plot), overwrite)
    folder, low = Path(folder), Path(low) if low else None
    task: Task = "demosaic" if pattern else "upscale"
    if scale is None:
        scale = 1 if pattern else untagged_scale(folder, low) or 2
    methods = _methods(models or (DEFAULT_DEMOSAICER if pattern else DEFAULT_MODEL), task, scale)
    check_source(source, methods)
    protocol = choose_protocol(task, scale, degrade=degrade, pattern=pattern, source=source)
    dataset = find_dataset(folder, scale, supplied=protocol.takes_supplied, low=low)
    for note in dataset.notes:
        logging.getLogger("picosr").warning(note)
    results = score(dataset, protocol, methods, threads)
    if plot:
        save_plot(energy_charts(results), Path(plot), overwrite=overwrite)
    return score_rows(results, per_image=per_image)


def evaluate_field(
    folder: str | PathLike[str],
    models: Methods | None = None,
    scale: int = 2,
    *,
    degrade: str | Sequence[str] = (),
    source: str = "auto",
    threads: int | None = None,
) -> list[dict[str, Any]]:
    """Score the field suite, or the rows that `degrade` names, as `picosr eval --field --json` does."""
    from picosr.measure.field import score_field
    from picosr.report.rows import field_rows

    methods = _methods(models, "upscale", scale) if models else [None]
    names = [degrade] if isinstance(degrade, str) else degrade
    return field_rows(score_field(Path(folder), methods, scale, names, threads, source=source))
