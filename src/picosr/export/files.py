"""Writing an exported model's files."""

from contextlib import ExitStack
from os import PathLike
from pathlib import Path

from picosr.atomic import atomic_path
from picosr.errors import InputError, UsageError
from picosr.export import source as text
from picosr.export.names import identifier
from picosr.models.adapting import AdaptiveModel
from picosr.models.catalogue import AUTO, ModelLike, ModelSet, load_model
from picosr.models.choosing import chooser
from picosr.models.model import Model
from picosr.models.source import SOURCES, TYPICAL_TRAITS
from picosr.models.table import EngineModel


def _exportable(wanted: ModelLike, source: str) -> EngineModel:
    """Any source but "auto" fixes the weights for a typical case of it, and leaves the estimator out."""
    model = load_model(wanted)
    if source not in SOURCES:
        raise UsageError(f"unknown source {source!r}; choose from {', '.join(SOURCES)}")
    if source in TYPICAL_TRAITS and not isinstance(model, AdaptiveModel):
        raise UsageError(f"{model.name} does not adapt to its source, so it cannot be pinned to {source!r}")
    if source != "auto" and isinstance(model, AdaptiveModel):
        small = model.without_denoiser()  # Fixed weights are for chips, which have no room for its rows.
        model = model.pristine() if source == "pristine" else small.adapted(TYPICAL_TRAITS[source])
    if not isinstance(model, EngineModel):
        raise UsageError(f"{model.name} is not a table model, so it cannot be exported; try 'fast'")
    return model


def _at_scale(wanted: ModelLike, scale: float | None) -> Model:
    """A scale that is not whole can only be that of the shortcut of the model for x2."""
    if scale is None or scale % 1 == 0:
        return load_model(wanted, None if scale is None else int(scale))
    model = load_model(wanted, 2)
    if not (short := model.shortcut(in_colour=False)) or short.ratio != scale:
        raise UsageError(f"{model.name} has no network for x{scale:g}; 'fast' has one for x1.5")
    return short


def export_packed(
    model: ModelLike,
    path: str | PathLike[str],
    *,
    scale: float | None = None,
    source: str = "auto",
    overwrite: bool = False,
) -> None:
    """Write a table model as the one file that the C library runs. `source` is as for `export_c`.

    "auto" writes the chooser that `picosr_choose` takes. `scale` is as for `load_model`, or 1.5.
    """
    if model == AUTO and source != "auto":
        raise UsageError(f"the chooser of {AUTO} has no weights to fix for a source; leave the source out")
    packed = (chooser() if model == AUTO else _exportable(_at_scale(model, scale), source).engine).packed
    with atomic_path(Path(path), overwrite=overwrite) as temporary:
        temporary.write_bytes(packed)


def export_c(
    model: ModelLike,
    folder: str | PathLike[str],
    *,
    name: str | None = None,
    source: str | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write a table model as a header, a source file and an example program, and return their paths.

    model: a catalogue name, a model file, or what `load_model` returned.
    name: what the files and their identifiers start with. Left out, it comes from the model's name and scale.
    source: any but "auto" fixes the weights for that kind of source, and leaves the estimator out. Left
        out, it is "auto", or the kind that the model's name is pinned to.
    overwrite: whether to replace files. Without it, nothing is written if one of the three exists.
    """
    loaded, folder = load_model(model), Path(folder)
    pin = ModelSet.of(loaded).pin if isinstance(loaded, AdaptiveModel) else None
    model = _exportable(loaded, source or pin or "auto")
    name = identifier(model, name)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is not a folder; name one to write the three files in")

    paths = [folder / f"{name}{ending}" for ending in (".h", ".c", "_example.c")]
    with ExitStack() as stack:
        temporaries = [stack.enter_context(atomic_path(path, overwrite=overwrite)) for path in paths]
        texts = text.header(model, name), text.source(model, name), text.example(model, name)
        for temporary, content in zip(temporaries, texts, strict=True):
            temporary.write_text(content, "utf-8", newline="\n")
    return paths
