"""The models that picosr knows by name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from os import PathLike
from pathlib import Path

from picosr.errors import UsageError
from picosr.models.adder.graph import DESIGNS, Design, build_graph
from picosr.models.cost import Cost, Counted
from picosr.models.demosaic.bilinear import BilinearDemosaicer
from picosr.models.file import read_model
from picosr.models.interpolation import Interpolator
from picosr.models.lut.model import LutModel
from picosr.models.model import SCALES, Model, Task

WEIGHTS = Path(__file__).with_name("weights")
DEFAULT_MODEL = "balanced"
JPEG_MODEL = "clean"
DEFAULT_DEMOSAICER = "demosaic-balanced"

ModelLike = Model | str | PathLike[str]


@dataclass(frozen=True)
class Entry:
    """A named model. Its weights are `weights/<name>_x<scale>.safetensors`, unless `build` makes it."""

    name: str
    summary: str
    task: Task = "upscale"
    build: Callable[[str, int], Model] | None = None
    count: Callable[[int], Cost] | None = None
    """Its cost at a scale that it has no weights for."""

    @property
    def scales(self) -> tuple[int, ...]:
        return SCALES[self.task]

    def check_scale(self, scale: int) -> None:
        if scale not in self.scales:
            raise UsageError(
                f"{self.name} has no scale {scale}; choose from {', '.join(map(str, self.scales))}"
            )

    def weights(self, scale: int) -> Path:
        """A network that serves every scale has one file, with no scale in its name."""
        shared = WEIGHTS / f"{self.name}.safetensors"
        return shared if shared.is_file() else WEIGHTS / f"{self.name}_x{scale}.safetensors"

    def trained(self, scale: int) -> bool:
        return self.build is not None or self.weights(scale).is_file()

    @property
    def first_scale(self) -> int:
        return next(filter(self.trained, self.scales), self.scales[0])


_demosaicer = partial(Entry, task="demosaic")


def _tables(name: str, summary: str, *stages: str) -> Entry:
    return Entry(name, summary, count=lambda scale: LutModel.blank(stages, scale).cost())


def _network(name: str, design: Design) -> Entry:
    kind = "AdderSR" if design.adder else "Convolutional twin"
    plan = "a small chain" if design.plan == "small" else design.plan.upper()
    summary = f"{kind}: {plan} of {design.channels} channels"
    return Entry(name, summary, count=lambda scale: build_graph(design, scale).cost())


_ENTRIES = (
    # Table networks
    Entry("fast", "Table network: MuLUT's quality in half the time of a Lanczos resize"),
    Entry("balanced", "Table network: a small CNN's quality in the time of a Lanczos resize"),
    Entry("best", "Table network: the sharpest, in the time of a few Lanczos resizes"),
    Entry("clean", "Table network: balanced's size, for JPEG input, whose blocks and ringing it removes"),
    # 4-D tables
    _tables("sr-lut-s", "SR-LUT: one table of pattern S", "s"),
    _tables("sr-lut-deep", "SR-LUT, its table filled by a deeper network", "s"),
    _tables("sr-lut-imdn", "SR-LUT, its table filled by a branching network", "s"),
    _tables("mulut-sdy", "MuLUT: patterns S, D and Y in one stage", "sdy"),
    _tables("mulut-sdy-x2", "MuLUT: patterns S, D and Y in two stages", "sdy", "sdy"),
    _tables("mulut-sdy-x3", "MuLUT: patterns S, D and Y in three stages", "sdy", "sdy", "sdy"),
    # Adder networks and their twins
    *(_network(name, design) for name, design in DESIGNS.items()),
    # Interpolation
    Entry("nearest", "Repeats each pixel", build=Interpolator.named),
    Entry("bilinear", "Linear interpolation", build=Interpolator.named),
    Entry("bicubic", "Cubic interpolation, as in MATLAB", build=Interpolator.named),
    Entry("lanczos", "Lanczos interpolation, three lobes", build=Interpolator.named),
    # Demosaicing
    _demosaicer("demosaic-balanced", "Table network: the best colours, in the time of OpenCV's VNG"),
    _demosaicer("demosaic-mulut", "MuLUT: a table of 2x2 cells, then patterns S, D and Y on each colour"),
    _demosaicer("demosaic-baseline-a", "MuLUT's first baseline: an x2 SR-LUT on each Bayer plane"),
    _demosaicer("demosaic-baseline-b", "MuLUT's second baseline: the table of 2x2 cells alone"),
    _demosaicer("demosaic-bilinear", "Linear interpolation of each colour", build=BilinearDemosaicer.named),
)
CATALOGUE = {entry.name: entry for entry in _ENTRIES}


@cache
def _load_entry(name: str, scale: int | None) -> Model:
    entry = CATALOGUE[name]
    scale = entry.first_scale if scale is None else scale
    entry.check_scale(scale)
    scale = int(scale)
    if entry.build:
        return entry.build(name, scale)
    if not entry.trained(scale):
        raise UsageError(
            f"{name} ships without weights at x{scale}; make them with "
            f"'picosr train {name} -s {scale} -o FILE', then use FILE as the model"
        )
    return load_model(read_model(entry.weights(scale), name), scale)


def load_model(name_or_path: ModelLike, scale: int | None = None) -> Model:
    """Load a model by its catalogue name or from a model file. A loaded model is passed through.

    Without `scale`, a name gives its smallest trained scale and a file gives its own.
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
