"""Writing an exported model's files."""

from contextlib import ExitStack
from os import PathLike
from pathlib import Path

from picosr.atomic import atomic_path
from picosr.errors import InputError, UsageError
from picosr.export.names import identifier
from picosr.export.source import example, header, source
from picosr.models.catalogue import ModelLike, load_model
from picosr.models.table import TableModel


def _table_model(wanted: ModelLike) -> TableModel:
    if not isinstance(model := load_model(wanted), TableModel):
        raise UsageError(f"{model.name} is not a table model, so it cannot be exported; try 'fast'")
    return model


def export_packed(model: ModelLike, path: str | PathLike[str], *, overwrite: bool = False) -> None:
    """Write a table model as the one file that the C library runs."""
    packed = _table_model(model).program().pack()
    with atomic_path(Path(path), overwrite=overwrite) as temporary:
        temporary.write_bytes(packed)


def export_c(
    model: ModelLike, folder: str | PathLike[str], *, name: str | None = None, overwrite: bool = False
) -> list[Path]:
    """Write a table model as a header, a source file and an example program, and return their paths.

    model: a catalogue name, a model file, or what `load_model` returned.
    name: what the files and their identifiers start with. Left out, it comes from the model's name and scale.
    overwrite: whether to replace files. Without it, nothing is written if one of the three exists.
    """
    model, folder = _table_model(model), Path(folder)
    name = identifier(model, name)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is not a folder; name one to write the three files in")

    paths = [folder / f"{name}{ending}" for ending in (".h", ".c", "_example.c")]
    with ExitStack() as stack:
        temporaries = [stack.enter_context(atomic_path(path, overwrite=overwrite)) for path in paths]
        texts = header(model, name), source(model, name), example(model, name)
        for temporary, text in zip(temporaries, texts, strict=True):
            temporary.write_text(text, "utf-8", newline="\n")
    return paths
