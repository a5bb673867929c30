"""How to reach a size: which passes of a model, before a last resample takes off the excess."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement, count
from math import floor, prod
from numbers import Integral, Real

from picosr.errors import UsageError
from picosr.models.catalogue import CATALOGUE, DEFAULT_MODEL, JPEG_MODEL, ModelLike, for_task, load_model
from picosr.models.model import Model, Pixels
from picosr.models.source import SOURCES, Traits

Size = tuple[int, int]
"""Width and height."""

WantedSize = tuple[int | None, int | None]
"""Width and height, one of which may be `None` to keep the shape."""

MAX_SCALE = 1024

# Up to this scale, the resample after the pass takes off nearly all that a larger model would add.
SLIGHT_SCALE, SLIGHT_MODEL = 1.05, "fast"


@dataclass(frozen=True)
class Treatment:
    """What is asked besides a size: which `kind` of source to undo, and how fully."""

    kind: str = "auto"
    strength: float = 1.0
    restore: bool = False
    """Whether that is the whole job, so that it is done though the size needs no model."""

    def __post_init__(self) -> None:
        if not isinstance(self.kind, str) or self.kind not in SOURCES:
            raise UsageError(f"unknown source {self.kind!r}; choose from {', '.join(SOURCES)}")
        if not (isinstance(self.strength, Real) and 0 <= self.strength <= 1):
            raise UsageError(f"strength must be a number from 0 to 1, not {self.strength!r}")

    @property
    def pinned(self) -> bool:
        """Whether it names something to undo."""
        return self.kind not in ("auto", "pristine")

    @property
    def undoes(self) -> bool:
        return self.kind != "pristine" and self.strength > 0


USUAL = Treatment()


@dataclass(frozen=True)
class Finding:
    """What a model found of a picture's source. `summary` says it in one line."""

    summary: str
    traits: Traits

    def __str__(self) -> str:
        return self.summary


@dataclass(frozen=True)
class Plan:
    """Run `passes` in turn on an image of size `source`, resampling wherever that overshoots `size`."""

    source: Size
    size: Size
    passes: tuple[Model, ...]
    wrap: bool = False
    """Whether opposite edges are neighbours, as in a texture that tiles."""
    treatment: Treatment = USUAL
    traits: Traits | None = None
    """What the first pass undoes. Until they are estimated, the picture is taken as pristine."""

    @property
    def adapts(self) -> bool:
        """Whether it has a use for `traits`."""
        return bool(self.passes) and self.passes[0].adapts and self.treatment.undoes

    def estimate(self, pixels: Pixels, jpeg_quality: int = 0) -> Traits:
        """The traits of 8-bit grey or RGB, or of its sample. An empty one shows none."""
        if not pixels.size:
            return Traits()
        return self.passes[0].estimate(pixels, self.treatment.kind, jpeg_quality)

    def finding(self, traits: Traits) -> Finding:
        return Finding(self.passes[0].describe(traits), traits)

    @property
    def adapted(self) -> Model | None:
        """The model of the first pass, suited to `traits`."""
        if self.traits is None or not self.adapts:
            return None
        return self.passes[0].adapted(self.traits, float(self.treatment.strength))

    @property
    def sizes(self) -> list[Size]:
        """What each pass is given, and then the result. A side that overshoots is cut back at once."""
        sizes = [self.source]
        for model in self.passes:
            width, height = sizes[-1]
            sizes.append((min(width * model.scale, self.size[0]), min(height * model.scale, self.size[1])))
        return [*sizes[:-1], self.size]

    @property
    def enlarged(self) -> Size:
        """The size after the last pass."""
        if not self.passes:
            return self.source
        (width, height), scale = self.sizes[-2], self.passes[-1].scale
        return width * scale, height * scale


def resolve_model(model: ModelLike | None) -> Model | str:
    return for_task(DEFAULT_MODEL if model is None else model, "upscale")


def own_scale(model: ModelLike | None) -> int:
    """The scale when none is asked for: that of a loaded model or a model file, and otherwise 2."""
    model = resolve_model(model)
    return 2 if isinstance(model, str) else model.scale


def check_request(scale: float | None, size: WantedSize | None) -> None:
    """Refuse a scale or a size that no image could be taken to."""
    if scale is not None and size is not None:
        raise UsageError("give a scale or a size, not both")
    if scale is not None and not (isinstance(scale, Real) and 1 <= scale <= MAX_SCALE):
        raise UsageError(f"scale must be a number from 1 to {MAX_SCALE}, not {scale!r}")
    if size is not None:
        is_pair = isinstance(size, tuple | list) and len(size) == 2
        sides = [side for side in size if side is not None] if is_pair else []
        if not sides or not all(isinstance(side, Integral) and side >= 1 for side in sides):
            raise UsageError(f"size must be a width and a height of at least 1 pixel, not {size!r}")


def target_size(source: Size, scale: float, size: WantedSize | None) -> Size:
    """`size` with a missing side filled in, or else `source` times `scale`, with halves rounded up."""
    width, height = size or (None, None)
    if size:
        scale = width / source[0] if width else (height or 0) / source[1]
    scaled = [max(1, floor(side * float(scale) + 0.5)) for side in source]
    return int(width or scaled[0]), int(height or scaled[1])


def _pass_scales(available: list[int], need: int) -> tuple[int, ...]:
    """The scales with the least product of at least `need`: as few as can be, the cheapest order first."""

    def candidates() -> Iterator[tuple[int, ...]]:
        for passes in count():
            yield from combinations_with_replacement(sorted(available), passes)
            if min(available) ** passes >= need:
                return

    return min((scales for scales in candidates() if prod(scales) >= need), key=prod)


def _is_clean(model: Model) -> bool:
    return model.adapts and model.name == JPEG_MODEL


def _restorer(model: Model | str) -> Model:
    """The model that restores at the same size, for a name or a loaded model."""
    if isinstance(model, Model) and not (model.any_scale or _is_clean(model)):
        if model.scale == 1:
            return model
        name, cause = model.name, f"is loaded for x{model.scale}"
    else:
        name, cause = model if isinstance(model, str) else model.name, "only enlarges"
        if CATALOGUE[name].restores:
            return load_model(name, 1)
    others = ", ".join(entry.name for entry in CATALOGUE.values() if entry.restores)
    raise UsageError(
        f"model {name} {cause}, and cannot restore a picture at its own size; name one of {others}"
    )


def _asks_restoring(model: Model | str, treatment: Treatment) -> bool:
    """Whether a picture that needs no enlarging is still to go through a model."""
    if isinstance(model, str):
        return treatment.pinned or model == JPEG_MODEL
    return treatment.pinned or model.scale == 1 or _is_clean(model)


@lru_cache(maxsize=64)  # looking for the weights would take a quarter of a thumbnail's time
def _named_enlargers(name: str, need: int) -> tuple[Model, ...]:
    entry = CATALOGUE[name]
    # With no weights at all, loading says how to make them.
    available = list(filter(entry.trained, entry.scales)) or list(entry.scales)
    return tuple(load_model(name, scale) for scale in _pass_scales(available, need))


def _enlargers(model: Model | str, need: int) -> tuple[Model, ...]:
    if isinstance(model, str) or model.any_scale:
        return _named_enlargers(model if isinstance(model, str) else model.name, need)
    if model.scale == 1:
        raise UsageError(f"model {model.name} restores a picture at its own size, and cannot enlarge it")
    return tuple(load_model(model, scale) for scale in _pass_scales(list(model.scales), need))


def make_plan(
    source: Size,
    scale: float | None = None,
    size: WantedSize | None = None,
    model: ModelLike | None = None,
    *,
    wrap: bool = False,
    treatment: Treatment = USUAL,
) -> Plan:
    """Plan the enlargement of an image of size `source`, by `scale` or to `size`."""
    check_request(scale, size)
    target = target_size(source, scale or (1 if size else own_scale(model)), size)
    need = max(-(-new // old) for new, old in zip(target, source, strict=True))
    slight = need > 1 and all(new <= SLIGHT_SCALE * old for new, old in zip(target, source, strict=True))
    model = resolve_model(SLIGHT_MODEL if model is None and slight and not treatment.restore else model)
    if treatment.restore or (need == 1 and _asks_restoring(model, treatment)):
        passes: tuple[Model, ...] = (_restorer(model),)
    else:
        passes = _enlargers(model, need)
    if treatment.pinned and not passes[0].adapts:
        raise UsageError(
            f"model {passes[0].name} does not adapt to a source, so '{treatment.kind}' would have no effect; "
            f"leave that out, or use a model such as {DEFAULT_MODEL}"
        )
    if passes and passes[0].scale == 1 and not treatment.undoes:
        passes = ()
    return Plan(source, target, passes, wrap, treatment)
