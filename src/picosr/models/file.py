"""The model file: one safetensors file whose metadata says what its tensors are."""

import json
import os
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from picosr.atomic import atomic_path
from picosr.errors import InputError
from picosr.models.families import stored_classes
from picosr.models.model import SCALES, StoredModel, Tensors

FORMAT_VERSION = 1


def _checksum(tensors: Tensors) -> str:
    crc = 0
    for key in sorted(tensors):
        crc = zlib.crc32(tensors[key].tobytes(), crc)
    return f"{crc:08x}"


def _with_sorted_header(file: bytes) -> bytes:
    """safetensors writes metadata in a random order. Sorted, the same model always makes the same file."""
    end = 8 + int.from_bytes(file[:8], "little")
    header = json.dumps(json.loads(file[8:end]), sort_keys=True, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    return len(header).to_bytes(8, "little") + header + file[end:]


def write_tensors(
    path: Path, kind: str, version: int, tensors: Tensors, metadata: Mapping[str, str], *, overwrite: bool
) -> None:
    """Write a picosr `kind` of that format version atomically, with a checksum of its tensors."""
    from safetensors.numpy import save

    contiguous = {key: np.asarray(tensor, order="C") for key, tensor in tensors.items()}
    header = {"format": f"picosr-{kind}", "format_version": str(version), "crc32": _checksum(contiguous)}
    with atomic_path(path, overwrite=overwrite) as temporary:
        temporary.write_bytes(_with_sorted_header(save(contiguous, {**metadata, **header})))


def read_tensors(path: Path, kind: str, version: int) -> tuple[Tensors, dict[str, str]]:
    """Read what `write_tensors` wrote, if its metadata marks it as a picosr `kind` up to that version."""
    from safetensors import SafetensorError, safe_open

    if not path.is_file():
        raise InputError(f"{path}: no such {kind} file")
    if not os.access(path, os.R_OK):  # safetensors would say that the file does not exist.
        raise InputError(f"{path}: Permission denied")
    try:
        with safe_open(path, "numpy") as file:
            metadata = dict(file.metadata() or {})
            if metadata.pop("format", None) != f"picosr-{kind}":
                raise InputError(f"{path}: a safetensors file, but not a picosr {kind}")
            tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 (not a dict)
    except (SafetensorError, OSError, TypeError) as error:
        raise InputError(f"{path}: damaged, or not a {kind} file ({error})") from error
    if (found := metadata.pop("format_version", None)) not in map(str, range(1, version + 1)):
        raise InputError(f"{path}: format version {found!r}, but this picosr reads {version}; upgrade picosr")
    if metadata.pop("crc32", None) != _checksum(tensors):
        raise InputError(f"{path}: damaged {kind} file (its checksum does not match); copy or make it again")
    return tensors, metadata


def save_model(model: StoredModel, path: Path, *, overwrite: bool = False) -> None:
    """Write `model` as a model file."""
    metadata = {**model.origin, "family": model.family, "task": model.task, "scale": str(model.scale)}
    write_tensors(path, "model", FORMAT_VERSION, model.tensors(), metadata, overwrite=overwrite)


def read_model(path: Path, name: str) -> StoredModel:
    """Read a model file, checking every shape, type and range."""
    tensors, origin = read_tensors(path, "model", FORMAT_VERSION)
    family, task, scale = (origin.pop(key, "") for key in ("family", "task", "scale"))
    kinds = (k for k in stored_classes() if (k.family, k.task) == (family, task) and k.holds(tensors))
    kind = next(kinds, None)
    if kind is None:
        raise InputError(f"{path}: unknown model family {family!r} for task {task!r}; upgrade picosr")
    try:
        if int(scale) not in (kind.stored_scales or SCALES[kind.task]):
            raise ValueError(f"no {task} model has scale {scale}")
        return kind.from_tensors(tensors, name=name, scale=int(scale), origin=origin)
    except ValueError as error:
        raise InputError(f"{path}: damaged model file ({error}); copy or make it again") from error
