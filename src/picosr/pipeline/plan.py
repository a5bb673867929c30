"""How to reach a size: which passes of a model, before a last resample takes off the excess."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement, count
from math import floor, prod
from numbers import Integral, Real

from picosr.errors import UsageError
from picosr.models.catalogue import CATALOGUE, DEFAULT_MODEL, ModelLike, for_task, load_model
from picosr.models.model import Model

Size = tuple[int, int]
"""Width and height."""

WantedSize = tuple[int | None, int | None]
"""Width and height, one of which may be `None` to keep the shape."""

MAX_SCALE = 1024

# Up to this scale, the resample after the pass takes off nearly all that a larger model would add.
SLIGHT_SCALE, SLIGHT_MODEL = 1.05, "fast"


@dataclass(frozen=True)
class Plan:
    """Run `passes` in turn on an image of size `source`, resampling wherever that overshoots `size`."""

    source: Size
    size: Size
    passes: tuple[Model, ...]
    wrap: bool = False
    """Whether opposite edges are neighbours, as in a texture that tiles."""

    @property
    def sizes(self) -> list[Size]:
        """What each pass is given, and then the result. A side that overshoots is cut back at once."""
        sizes = [self.source]
        for model in self.passes:
            width, height = sizes[-1]
            sizes.append((min(width * model.scale, self.size[0]), min(height * model.scale, self.size[1])))
        return sizes if self.passes else [self.size]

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


def make_plan(
    source: Size,
    scale: float | None = None,
    size: WantedSize | None = None,
    model: ModelLike | None = None,
    *,
    wrap: bool = False,
) -> Plan:
    """Plan the enlargement of an image of size `source`, by `scale` or to `size`."""
    check_request(scale, size)
    target = target_size(source, scale or (1 if size else own_scale(model)), size)
    slight = all(new <= SLIGHT_SCALE * old for new, old in zip(target, source, strict=True))
    model = resolve_model(SLIGHT_MODEL if model is None and slight else model)
    need = max(-(-new // old) for new, old in zip(target, source, strict=True))
    if isinstance(model, str) or model.any_scale:
        entry = CATALOGUE[model if isinstance(model, str) else model.name]
        # With no weights at all, loading says how to make them.
        available = list(filter(entry.trained, entry.scales)) or list(entry.scales)
    else:
        available = list(model.scales)
    return Plan(source, target, tuple(load_model(model, s) for s in _pass_scales(available, need)), wrap)
