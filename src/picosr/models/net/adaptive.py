"""A table network that adapts to its source, and corrects colour under luma's guidance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from math import lcm
from typing import ClassVar, Self

import numpy as np

from picosr import _native
from picosr.models.adapting import AdaptedModel, AdaptiveModel
from picosr.models.cost import Cost
from picosr.models.model import Model, Pixels, Ratio, Tensors
from picosr.models.net.adapter import (
    Blend,
    Dense,
    Estimator,
    pack_dense,
    prefixed,
    reading_traits,
    under,
)
from picosr.models.net.cells import CELL, FILTER_COST, MOST_BLUR, PADDING, RATIO, ZOOM, cell_route, on_sites
from picosr.models.net.denoiser import GRID, LEAST_NOISINESS, Denoiser
from picosr.models.net.upscaler import NetUpscaler, is_crisp
from picosr.models.packed import (
    Adapter,
    EngineStage,
    Kind,
    PictureKind,
    Program,
    Route,
    When,
    how_adapted,
)
from picosr.models.source import MEASURED_SOURCES, Amounts, Traits
from picosr.models.table import EngineModel

# These are the steps of native/stages/colour/colour.h.
SPLIT_CHROMA = EngineStage(Kind.COLOUR, (0,), outputs=2)
_ADD_TO_CHROMA = EngineStage(Kind.COLOUR, (1,), outputs=2)
_ADD_TO_RGB = EngineStage(Kind.COLOUR, (2,), (np.zeros(2, np.uint8),), outputs=3)

_DENOISING = When.DENOISING | When.ONLY_DENOISING
_FULL_STRENGTH = 256


@dataclass(frozen=True, eq=False, kw_only=True)
class BlendedUpscaler(NetUpscaler, AdaptiveModel):
    """A table network whose weights the engine blends for a source. At scale 1 it restores."""

    stored_scales: ClassVar[tuple[int, ...]] = (1, 2, 3, 4)
    least_noisiness: ClassVar[int] = LEAST_NOISINESS

    estimator: Estimator = field(repr=False)
    denoiser: Denoiser | None = field(default=None, repr=False)
    """It runs first on a picture of at least `least_noisiness`. Otherwise the other networks remove noise."""

    @property
    def resamples_quickly(self) -> bool:
        return self.scale > 1

    def estimate(self, image: Pixels, source: str = "auto", jpeg_quality: int = 0) -> Traits:
        return Traits(*self.engine.estimate(image, MEASURED_SOURCES.index(source), jpeg_quality))

    def with_amounts(self, traits: Traits, amounts: Amounts) -> Traits:
        steps = (-1 if amount is None else round(amount * _FULL_STRENGTH) for amount in amounts)
        return Traits(*self.engine.with_amounts(traits, *steps))

    def adapted(self, traits: Traits, strength: float = 1.0) -> Model:
        steps = round(strength * _FULL_STRENGTH)
        return _adapted(self, traits, steps / _FULL_STRENGTH) if steps else self

    def pinned(self, source: str) -> Self:
        return replace(self, estimator=self.estimator.pinned(source), stands_for=None)

    def describe(self, traits: Traits) -> str:
        return self.engine.summarise(traits)

    @cached_property
    def _bare(self) -> Self:
        return replace(self, denoiser=None, stands_for=None)

    def without_denoiser(self) -> Self:
        return self._bare

    def _denoising_routes(self, denoiser: Denoiser) -> list[Route]:
        ycbcr = Route(PictureKind.YCBCR, 1, when=_DENOISING)
        ycbcr.results = denoiser.connect(ycbcr, ycbcr.inputs, ycbcr=True)
        routes = []
        for takes in PictureKind.GREY, PictureKind.RGB:
            if self.scale == 1:
                routes.append(alone := Route(takes, 1, when=When.ONLY_DENOISING))
                alone.results = denoiser.connect(alone, alone.inputs)
            routes.append(both := Route(takes, self.scale, when=_DENOISING))
            both.results = self.connect(both, denoiser.connect(both, both.inputs))
        return [*routes, ycbcr]  # The first route states the model's scale.

    def _adaptive_program(self, routes: Sequence[Route], blends: dict[EngineStage, bytes]) -> Program:
        """Those routes and blends, with the estimator and with the denoiser if there is one."""
        if not self.denoiser:
            return Program(routes, adapter=Adapter(self.estimator.pack(), blends))
        adapter = Adapter(self.estimator.pack(), blends, self.denoiser.adapter(self.least_noisiness))
        return Program([*self._denoising_routes(self.denoiser), *routes], adapter=adapter)


@dataclass(frozen=True, eq=False, kw_only=True)
class CellUpscaler(BlendedUpscaler):
    """The shortcut of a tier at x2, which enlarges by 1.5. It does not correct colours."""

    cell: ClassVar[int] = CELL

    luma: Blend = field(repr=False)

    @property
    def ratio(self) -> Ratio:
        return RATIO

    def program(self) -> Program:
        network = on_sites(self.network.stage())
        routes = [cell_route(takes, network) for takes in (PictureKind.GREY, PictureKind.RGB)]
        return Program(routes, PADDING, Adapter(self.estimator.pack(), {network: self.luma.pack()}))

    def cost(self) -> Cost:
        """The work for one cell."""
        return self.network.cost() + FILTER_COST

    def pristine(self) -> Self:
        return self


@dataclass(frozen=True, eq=False, kw_only=True)
class AdaptiveUpscaler(BlendedUpscaler):
    """Until it is adapted, it is the plain network for a pristine picture."""

    luma: Blend = field(repr=False)
    colour: Blend = field(repr=False)
    share: Dense = field(repr=False)
    cells: Blend | None = field(default=None, repr=False)
    """The network of its shortcut, which enlarges by 1.5."""

    @cached_property
    def _shortcut(self) -> CellUpscaler | None:
        if not (luma := self.cells):
            return None
        return CellUpscaler(name=self.name, scale=2, network=luma.base, luma=luma, estimator=self.estimator)

    def shortcut(self, *, in_colour: bool) -> CellUpscaler | None:
        return self._shortcut

    def program(self) -> Program:
        colour, rgb = self.colour.base.stage(), Route(PictureKind.RGB, self.scale, when=When.ALL_ADAPTED)
        ycbcr = Route(PictureKind.YCBCR, 1, when=~When.NOT_ADAPTED)
        (luma,) = rgb.add(EngineStage(Kind.LUMA), 0, 1, 2)
        chroma = rgb.add(SPLIT_CHROMA, 0, 2, luma)
        rgb.results = self.connect(
            rgb, rgb.add(_ADD_TO_RGB, *chroma, *rgb.add(colour, luma, *chroma), 0, 1, 2)
        )
        ycbcr.results = [0, *ycbcr.add(_ADD_TO_CHROMA, 1, 2, *ycbcr.add(colour, 0, 1, 2))]
        blends: dict[EngineStage, bytes] = {
            self._stages[0]: self.luma.pack(),
            colour: self.colour.pack(),
            _ADD_TO_RGB: pack_dense(self.share),
        }
        routes = [self.route(PictureKind.GREY), rgb, self.route(PictureKind.RGB), ycbcr]
        return self._adaptive_program(routes, blends)

    def with_denoiser_of(self, restorer: Self) -> Self:
        return replace(self, denoiser=restorer.denoiser)

    def pristine(self) -> NetUpscaler:
        return NetUpscaler(
            name=self.name, scale=self.scale, origin=self.origin, network=self.network, crisp=self.crisp
        )

    def tensors(self) -> Tensors:
        colour = prefixed({**self.colour.tensors(), "share": self.share}, "colour.")
        return {
            **super().tensors(),
            **self.luma.tensors(),
            **colour,
            **prefixed(self.denoiser.tensors() if self.denoiser else {}, "denoiser."),
            **prefixed(self.cells.tensors() if self.cells else {}, "cells."),
            **prefixed(self.estimator.tensors(), "estimator."),
        }

    @classmethod
    def holds(cls, tensors: Tensors) -> bool:
        return "amounts" in tensors

    @classmethod
    def from_tensors(cls, tensors: Tensors, *, name: str, scale: int, origin: Mapping[str, str]) -> Self:
        luma = Blend.from_tensors(tensors, 1, scale**2)
        cells = under(tensors, "cells.") if scale == 2 else None
        model = cls(
            name=name,
            scale=scale,
            origin=origin,
            network=luma.base,
            crisp=is_crisp(tensors),
            luma=luma,
            denoiser=Denoiser.of_model(tensors),
            colour=Blend.from_tensors(under(tensors, "colour."), 3, 2),
            share=reading_traits(tensors, "colour.share", range(2, 3)),
            cells=Blend.from_tensors(cells, CELL**2, ZOOM**2) if cells else None,
            estimator=Estimator.from_tensors(under(tensors, "estimator.")),
        )
        if stray := set(tensors) - set(model.tensors()):
            raise ValueError(f"tensor '{min(stray)}' is no part of an adaptive table network")
        return model


@dataclass(frozen=True, eq=False, kw_only=True)
class AdaptedUpscaler(EngineModel, AdaptedModel):
    """An adaptive table network whose weights the engine has blended for one source."""

    base: BlendedUpscaler = field(repr=False)
    follows_denoiser: bool = False
    """The denoiser has then cleaned the colours, and they need no correcting."""

    @cached_property
    def engine(self) -> _native.Engine:
        return self.base.engine.adapt(self.traits, round(self.strength * _FULL_STRENGTH))

    @property
    def kinds(self) -> set[Kind]:
        return self.base.kinds

    @property
    def corrects_chroma(self) -> bool:
        is_needed = how_adapted(self.engine.packed) == When.ALL_ADAPTED
        return is_needed and not (self.enlarges_colour or self.follows_denoiser)

    @property
    def denoises(self) -> bool:
        return how_adapted(self.engine.packed) in _DENOISING

    @property
    def alignment(self) -> int:
        return lcm(self.base.alignment, GRID if self.denoises else 1)

    @cached_property
    def _follower(self) -> Self:
        traits = Traits(*_native.after_denoising(self.traits))
        return replace(self, base=self.base.without_denoiser(), traits=traits, follows_denoiser=True)

    def after_denoising(self) -> Model | None:
        is_done = self.scale == 1 and how_adapted(self.engine.packed) == When.ONLY_DENOISING
        return None if is_done else self._follower

    @cached_property
    def _shortcut(self) -> Model | None:
        plain = self.base.shortcut(in_colour=False)
        return plain.adapted(self.traits, self.strength) if isinstance(plain, AdaptiveModel) else None

    def shortcut(self, *, in_colour: bool) -> Model | None:
        """The shortcut has neither a denoiser nor a colour network, and deblurs less well."""
        is_noisy = self.denoises or self.follows_denoiser
        is_soft = self.traits.blur * self.strength > MOST_BLUR
        return None if is_noisy or is_soft or (in_colour and self.corrects_chroma) else self._shortcut

    def cost(self) -> Cost:
        return self.base.cost()

    def correct_chroma(self, planes: Pixels, start: int, stop: int, out: Pixels) -> None:
        self.engine.run(planes, PictureKind.YCBCR, start, stop, out)


@lru_cache(maxsize=8)
def _adapted(base: BlendedUpscaler, traits: Traits, strength: float) -> AdaptedUpscaler:
    return AdaptedUpscaler(name=base.name, scale=base.scale, base=base, traits=traits, strength=strength)
