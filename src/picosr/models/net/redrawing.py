"""The table networks that redraw worn pictures: one for luma, and one for chroma under luma's guidance."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import ClassVar, Self

from picosr import _native
from picosr.models.cost import Cost
from picosr.models.model import Tensors
from picosr.models.net.adapter import Blend, Dense, Estimator, giving_traits, prefixed, under
from picosr.models.net.adaptive import SPLIT_CHROMA, BlendedUpscaler
from picosr.models.net.denoiser import Denoiser
from picosr.models.packed import EngineStage, Kind, Plane, Program, Route
from picosr.models.source import Traits
from picosr.models.table import EngineModel

ALL_SCALES = (1, 2, 3, 4)
OUTPUTS = sum(scale**2 for scale in ALL_SCALES)
"""One network serves every scale: its tail has the outputs of each in turn. Chroma's then has the gate."""

# Video's chroma is subsampled however clean its luma is, and the network has met that only with compression.
_SUBSAMPLED = Traits(jpeg=32)
_GUIDE = EngineStage(Kind.GUIDE, outputs=4)
# The guide stage takes about 60 additions and 8 products a pixel, and the tint stage 7 and 4 an output pixel.
_GUIDE_WORK, _TINT_WORK = (60, 8), (7, 4)


def outputs_at(scale: int) -> list[int]:
    first = sum(smaller**2 for smaller in range(scale))
    return list(range(first, first + scale**2))


@dataclass(frozen=True, eq=False, kw_only=True)
class RedrawingUpscaler(BlendedUpscaler):
    """`luma` and `chroma` have the outputs of every scale, and `network` has luma's for this one."""

    least_noisiness: ClassVar[int] = 108
    """This is a sigma of 9. The two networks alone do better below it, and leave worms above it."""

    luma: Blend = field(repr=False)
    chroma: Blend = field(repr=False)
    choice: Dense = field(repr=False)
    """One more last layer of the estimator, which `picosr.models.choosing` reads."""
    ycbcr: bool = False
    """Whether three channels are Y, Cb and Cr, and not R, G and B."""

    @property
    def scales(self) -> tuple[int, ...]:
        return ALL_SCALES

    def at_scale(self, scale: int) -> Self:
        return _variant(self, scale, self.ycbcr)  # type: ignore[return-value]

    @property
    def enlarges_colour(self) -> bool:
        return True

    def for_ycbcr(self) -> "RedrawingUpscaler":
        """Video goes through the denoiser in a pass of its own, before this model sees it."""
        return _variant(self.without_denoiser(), self.scale, True)

    @cached_property
    def _chroma(self) -> Blend:
        chroma = self.chroma.with_outputs([*outputs_at(self.scale), OUTPUTS])
        return chroma.offset(_SUBSAMPLED) if self.ycbcr else chroma

    @cached_property
    def _chroma_stage(self) -> EngineStage:
        return self._chroma.base.stage()

    def connect(self, route: Route, planes: range) -> list[Plane]:
        if len(planes) == 1:
            return super().connect(route, planes)
        (network, enlarge), (luma, *chroma) = self._stages, planes
        if not self.ycbcr:
            (luma,) = route.add(EngineStage(Kind.LUMA), *planes)
            chroma = list(route.add(SPLIT_CHROMA, planes[0], planes[2], luma))
        guides = route.add(_GUIDE, luma, *chroma)
        details = [*route.add(network, luma)]
        for colour, edges in zip(chroma, guides[2:], strict=True):
            details += route.add(self._chroma_stage, colour, edges)
        tinted = route.add(
            EngineStage(Kind.TINT, (self.scale, not self.ycbcr), outputs=3), *guides[:2], *details
        )
        return [route.add(enlarge, *pair)[0] for pair in zip(planes, tinted, strict=True)]

    def program(self) -> Program:
        luma = self.luma.with_outputs(outputs_at(self.scale))
        blends = {self._stages[0]: luma.pack(), self._chroma_stage: self._chroma.pack()}
        return self._adaptive_program(super().program().routes, blends)

    def cost(self) -> Cost:
        """Luma's work, and that of the chroma network on both of its planes."""
        additions, products = (a + b * self.scale**2 for a, b in zip(_GUIDE_WORK, _TINT_WORK, strict=True))
        chroma = self._chroma.base.cost()
        joining = Cost({"int32": additions}, {"int32": products}, 5)
        return super().cost() + chroma + replace(chroma, table_bytes=0) + joining

    def pristine(self) -> "PristineRedrawer":
        return PristineRedrawer(name=self.name, scale=self.scale, whole=self)

    def tensors(self) -> Tensors:
        return {
            **prefixed(self.luma.tensors(), "luma."),
            **prefixed(self.chroma.tensors(), "chroma."),
            **prefixed(self.denoiser.tensors() if self.denoiser else {}, "denoiser."),
            **prefixed({**self.estimator.tensors(), "choice": self.choice}, "estimator."),
        }

    @classmethod
    def holds(cls, tensors: Tensors) -> bool:
        return "luma.amounts" in tensors

    @classmethod
    def from_tensors(cls, tensors: Tensors, *, name: str, scale: int, origin: Mapping[str, str]) -> Self:
        luma = Blend.from_tensors(under(tensors, "luma."), 1, OUTPUTS)
        estimator = Estimator.from_tensors(under(tensors, "estimator."))
        model = cls(
            name=name,
            scale=scale,
            origin=origin,
            network=luma.with_outputs(outputs_at(scale)).base,
            crisp=True,
            luma=luma,
            chroma=Blend.from_tensors(under(tensors, "chroma."), 2, OUTPUTS + 1),
            estimator=estimator,
            denoiser=Denoiser.of_model(tensors),
            choice=giving_traits(tensors, "estimator.choice", len(estimator.hidden)),
        )
        if stray := set(tensors) - set(model.tensors()):
            raise ValueError(f"tensor '{min(stray)}' is no part of a redrawing table network")
        return model


@lru_cache(maxsize=16)
def _variant(model: RedrawingUpscaler, scale: int, ycbcr: bool) -> RedrawingUpscaler:
    network = model.luma.with_outputs(outputs_at(scale)).base
    return replace(model, scale=scale, network=network, ycbcr=ycbcr, stands_for=None)


@dataclass(frozen=True, eq=False, kw_only=True)
class PristineRedrawer(EngineModel):
    """A redrawing model packed without its estimator and its basis weights."""

    whole: RedrawingUpscaler = field(repr=False)

    @cached_property
    def engine(self) -> _native.Engine:
        return _native.Engine(replace(self.whole.without_denoiser().program(), adapter=None).pack())

    @property
    def kinds(self) -> set[Kind]:
        return self.whole.kinds

    def cost(self) -> Cost:
        return self.whole.cost()
