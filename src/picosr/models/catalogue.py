"""The models that picosr knows by name."""

from copy import copy
from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path

from picosr.errors import UsageError
from picosr.models.cost import Cost, Counted
from picosr.models.entry import Entry
from picosr.models.families import ENTRIES
from picosr.models.file import read_model
from picosr.models.interpolation import Interpolator
from picosr.models.model import Model, Task

DEFAULT_MODEL = "balanced"
JPEG_MODEL = "clean"
DEFAULT_DEMOSAICER = "demosaic-balanced"

ModelLike = Model | str | PathLike[str]


_INTERPOLATORS = (
    Entry("nearest", "Repeats each pixel", build=Interpolator.named),
    Entry("bilinear", "Linear interpolation", build=Interpolator.named),
    Entry("bicubic", "Cubic interpolation, as in MATLAB", build=Interpolator.named),
    Entry("lanczos", "Lanczos interpolation, three lobes", build=Interpolator.named),
)
CATALOGUE = {entry.name: entry for entry in (*ENTRIES, *_INTERPOLATORS)}


@cache
def _load_entry(name: str, scale: int | None) -> Model:
    entry = CATALOGUE[name]
    if scale is None:
        model = copy(_load_entry(name, entry.first_scale))
        object.__setattr__(model, "any_scale", True)
        return model
    entry.check_scale(scale)
    scale = int(scale)
    if entry.build:
        return entry.build(name, scale)
    if not entry.trained(scale):
        raise UsageError(
            f"{name} ships without weights at x{scale}; make them with "
            f"'picosr train {name} -s {scale} -o FILE', then use FILE as the model"
        )
    model = load_model(read_model(entry.weights(scale), name), scale)
    return model.pinned(entry.pin[1]) if entry.pin else model


def load_model(name_or_path: ModelLike, scale: int | None = None) -> Model:
    """Load a model by its catalogue name or from a model file. A loaded model is passed through.

    Without `scale`, a file gives its own. A name then gives its smallest trained scale, in a model that still
    stands for the name: asked for another scale, it uses the weights for that one.
    """
    if isinstance(name_or_path, str) and name_or_path in CATALOGUE:
        return _load_entry(name_or_path, scale)
    if isinstance(name_or_path, Model):
        model = name_or_path
    elif not isinstance(name_or_path, str | PathLike):
        raise UsageError(f"a model is a name, a path or a loaded model, not {type(name_or_path).__name__}")
    elif (path := Path(name_or_path)).is_file() or path.suffix == ".safetensors":
        model = read_model(path, path.name.removesuffix(".safetensors"))
    else:
        raise UsageError(
            f"unknown model '{name_or_path}'; give a model file or one of {', '.join(CATALOGUE)}"
        )
    if scale is None or scale == model.scale:
        return model
    if model.any_scale:
        return _load_entry(model.name, scale)
    if scale not in model.scales:
        raise UsageError(f"model {model.name} is for scale {model.scale}, not {scale}")
    return model.at_scale(int(scale))


def for_task(model: ModelLike, task: Task) -> Model | str:
    """A catalogue name, which stands for all its scales, or one loaded model, if it is for that task."""
    resolved = model if isinstance(model, str) and model in CATALOGUE else load_model(model)
    found = CATALOGUE[resolved] if isinstance(resolved, str) else resolved
    if found.task != task:
        job = {"upscale": "enlarge", "demosaic": "demosaic"}
        raise UsageError(
            f"{found.name} is a model to {job[found.task]} and cannot {job[task]}; "
            "'picosr models' lists those that can"
        )
    return resolved


def trained_models(scale: int) -> list[Model]:
    """Every model of the catalogue that can run at `scale`."""
    return [load_model(e.name, scale) for e in CATALOGUE.values() if scale in e.scales and e.trained(scale)]


@dataclass(frozen=True)
class _Architecture:
    name: str
    scale: int
    counts: Cost

    def cost(self) -> Cost:
        return self.counts


def load_counted(name: str, scale: int | None = None) -> Counted:
    """As `load_model`, but a name with no weights at that scale gives its architecture, to be counted."""
    if (entry := CATALOGUE.get(name)) and entry.count:
        scale = entry.first_scale if scale is None else scale
        if scale in entry.scales and not entry.trained(scale):
            return _Architecture(name, scale, entry.count(scale))
    return load_model(name, scale)
