"""The models that picosr knows by name, and the type that stands for a name or a file at all its scales."""

from dataclasses import dataclass, replace
from functools import cache, partial
from os import PathLike
from pathlib import Path

from picosr.errors import UsageError
from picosr.models.adapting import AdaptedModel, AdaptiveModel
from picosr.models.cost import Cost, Counted
from picosr.models.entry import Entry
from picosr.models.families import ENTRIES
from picosr.models.file import read_model
from picosr.models.interpolation import Interpolator
from picosr.models.model import SCALES, Model, Ratio, Task
from picosr.models.pixel_art import PixelArt
from picosr.models.source import Traits

AUTO = "auto"
"""Asks the pipeline to choose a model for each picture. It is no model, and so cannot be loaded."""
DEFAULT_MODEL = "balanced"
"""The model for when there is no picture to choose by, or the picture leaves doubt."""
DEFAULT_DEMOSAICER = "demosaic-balanced"

_INTERPOLATORS = (
    Entry("nearest", "Repeats each pixel", build=partial(Interpolator, filter="box")),
    Entry("bilinear", "Linear interpolation", build=partial(Interpolator, filter="bilinear")),
    Entry("bicubic", "Cubic interpolation, as in MATLAB", build=partial(Interpolator, filter="bicubic")),
    Entry("lanczos", "Lanczos interpolation, three lobes", build=partial(Interpolator, filter="lanczos")),
)
PIXEL_ART = Entry(
    "pixel-art", "For sprites: smooths diagonals, with no new colours", build=PixelArt, copies_pixels=True
)
CATALOGUE = {entry.name: entry for entry in (*ENTRIES, PIXEL_ART, *_INTERPOLATORS)}


@dataclass(frozen=True)
class ModelSet:
    """A catalogue name, a model file or a loaded model, at every ratio that it has weights for."""

    name: str
    task: Task
    ratio: Ratio
    """The ratio to use when none is asked for."""
    ratios: tuple[Ratio, ...]
    loaded: Model | None = None
    """The weights. If there are none here, they are the catalogue's for `name`."""
    has_restorer: bool = False
    """Whether the catalogue's model of this name at scale 1 belongs to the set."""
    pin: str | None = None
    """The kind of source that its models assume when they are told "auto"."""
    adapted_to: tuple[Traits, float] | None = None
    """The traits and the strength, if the user has adapted the model."""

    @staticmethod
    def of(model: "ModelLike") -> "ModelSet":
        if isinstance(model, str) and model in CATALOGUE:
            return _named(model)
        if isinstance(model, ModelSet):
            return model
        if isinstance(model, AdaptedModel):
            return replace(ModelSet.of(model.base), adapted_to=(model.traits, model.strength))
        model = model if isinstance(model, Model) else _read(model)
        others = (scale for scale in model.scales if scale not in (1, model.scale) and model.scale > 1)
        ratios = (model.ratio, *others)
        return model.stands_for or ModelSet(model.name, model.task, model.ratio, ratios, model)

    @property
    def only_restores(self) -> bool:
        return self.ratios == (1,)

    @property
    def copies_pixels(self) -> bool:
        return (self.loaded or CATALOGUE[self.name]).copies_pixels

    def at(self, ratio: Ratio) -> Model:
        model = self.loaded or _load_entry(self.name, ratio)
        if ratio != model.ratio and ratio not in model.scales:
            raise UsageError(f"model {model.name} is for scale {model.ratio}, not {ratio}")
        model = model if ratio == model.ratio else model.at_scale(int(ratio))
        if self.adapted_to and isinstance(model, AdaptiveModel):
            return model.adapted(*self.adapted_to)
        return model

    def restorer(self) -> Model:
        """The model that restores a picture at its own size."""
        if self.loaded and 1 in self.loaded.scales:
            return self.at(1)
        if self.has_restorer:
            return (replace(self, loaded=None) if self.loaded else self).at(1)
        cause = f"is loaded for x{self.ratio}" if self.loaded else "only enlarges"
        others = ", ".join(entry.name for entry in CATALOGUE.values() if entry.restores)
        raise UsageError(
            f"model {self.name} {cause}, and cannot restore a picture at its own size; name one of {others}"
        )


ModelLike = Model | ModelSet | str | PathLike[str]


@cache
def _named(name: str) -> ModelSet:
    entry = CATALOGUE[name]
    # With no weights at all it keeps every scale, since loading one says how to make them.
    ratios = tuple(filter(entry.trained, entry.scales)) or entry.scales
    pin = entry.pin[1] if entry.pin else None
    return ModelSet(name, entry.task, SCALES[entry.task][0], ratios, has_restorer=entry.restores, pin=pin)


@cache
def _load_entry(name: str, scale: int | None) -> Model:
    entry = CATALOGUE[name]
    if scale is None:
        model = _load_entry(name, int(_named(name).ratios[0]))
        return replace(model, stands_for=replace(_named(name), ratio=model.ratio))
    entry.check_scale(scale)
    scale = int(scale)
    if entry.build:
        return entry.build(name=name, scale=scale)
    if not entry.trained(scale):
        raise UsageError(
            f"{name} ships without weights at x{scale}; make them with "
            f"'picosr train {name} -s {scale} -o FILE', then use FILE as the model"
        )
    model = load_model(read_model(entry.weights(scale), name), scale)
    if entry.borrow and scale > 1:
        model = entry.borrow(model, _load_entry(name, 1))
    if not (entry.pin and isinstance(model, AdaptiveModel)):
        return model
    model = model.pinned(entry.pin[1])
    # A pinned name asks for restoring even where the size needs no model, so it keeps its restorer.
    own = replace(ModelSet.of(model), has_restorer=entry.restores, pin=entry.pin[1])
    return replace(model, stands_for=own)


def _read(file: str | PathLike[str]) -> Model:
    if not isinstance(file, str | PathLike):
        raise UsageError(f"a model is a name, a path or a loaded model, not {type(file).__name__}")
    if file == AUTO:
        raise UsageError(
            f"{AUTO} chooses for each picture that is enlarged; name one model, such as {DEFAULT_MODEL}"
        )
    if not (path := Path(file)).is_file() and path.suffix != ".safetensors":
        raise UsageError(f"unknown model '{file}'; give a model file or one of {', '.join(CATALOGUE)}")
    return read_model(path, path.name.removesuffix(".safetensors"))


def load_model(name_or_path: ModelLike, scale: int | None = None) -> Model:
    """Load a model by its catalogue name or from a model file. A loaded model is passed through.

    Without `scale`, a file gives its own. A name then gives its smallest trained scale, in a model that still
    stands for the name: asked for another scale, it uses the weights for that one.
    """
    if isinstance(name_or_path, str) and name_or_path in CATALOGUE:
        return _load_entry(name_or_path, scale)
    if isinstance(name_or_path, Model) and scale in (None, name_or_path.scale):
        return name_or_path
    models = ModelSet.of(name_or_path)
    return models.at(models.ratio if scale is None else scale)


def for_task(model: ModelLike, task: Task) -> ModelSet:
    """The set that `model` stands for, if it is for that task."""
    models = ModelSet.of(model)
    if models.task != task:
        job = {"upscale": "enlarge", "demosaic": "demosaic"}
        raise UsageError(
            f"{models.name} is a model to {job[models.task]} and cannot {job[task]}; "
            "'picosr models' lists those that can"
        )
    return models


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
        scale = int(_named(name).ratios[0]) if scale is None else scale
        if scale in entry.scales and not entry.trained(scale):
            return _Architecture(name, scale, entry.count(scale))
    return load_model(name, scale)
