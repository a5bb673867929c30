"""Models that adapt to a picture's source: the blur, noise and compression that it has been through."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Self, TypeGuard, cast

from picosr.models.model import Model, Pixels, Ratio
from picosr.models.source import Amounts, Traits


@dataclass(frozen=True, eq=False, kw_only=True)
class AdaptiveModel(Model):
    """A model that can estimate a source and adapt to it. Unadapted, it takes every picture as pristine."""

    @abstractmethod
    def estimate(self, image: Pixels, source: str = "auto", jpeg_quality: int = 0) -> Traits:
        """The traits of an H x W x C image. `source` may pin their kind. Only a JPEG states a quality."""

    @abstractmethod
    def with_amounts(self, traits: Traits, amounts: Amounts) -> Traits:
        """`traits`, with the amounts that are given in place of what was estimated."""

    @abstractmethod
    def describe(self, traits: Traits) -> str:
        """What an estimate found, in a few words."""

    @abstractmethod
    def adapted(self, traits: Traits, strength: float = 1.0) -> Model:
        """The `AdaptedModel` for pictures with those traits, or at a strength of 0 this model."""

    @abstractmethod
    def pinned(self, source: str) -> Self:
        """The same model, for which "auto" means `source`."""

    @abstractmethod
    def pristine(self) -> Model:
        """The same model without the weights that only adapting needs."""

    def without_denoiser(self) -> Self:
        """The same model, whose other networks remove any noise: less well, but in far less memory."""
        return self


@dataclass(frozen=True, eq=False, kw_only=True)
class AdaptedModel(Model):
    """An adaptive model with its weights set for one source."""

    base: AdaptiveModel = field(repr=False)
    traits: Traits
    strength: float

    @property
    def ratio(self) -> Ratio:
        return self.base.ratio

    @property
    def alignment(self) -> int:
        return self.base.alignment

    @property
    def resamples_quickly(self) -> bool:
        return self.base.resamples_quickly

    @property
    def enlarges_colour(self) -> bool:
        return self.base.enlarges_colour

    def for_ycbcr(self) -> Model:
        return cast(AdaptiveModel, self.base.for_ycbcr()).adapted(self.traits, self.strength)

    @property
    @abstractmethod
    def corrects_chroma(self) -> bool:
        """Whether this source's colours need `correct_chroma`."""

    @property
    @abstractmethod
    def denoises(self) -> bool:
        """Whether this source is noisy enough for a denoiser to run first."""

    @abstractmethod
    def after_denoising(self) -> Model | None:
        """The model for a picture that has been through the denoiser, or None if nothing is left to do."""

    @abstractmethod
    def correct_chroma(self, planes: Pixels, start: int, stop: int, out: Pixels) -> None:
        """Write rows `start:stop` of H x W x 3 YCbCr, with Cb and Cr restored, and Y too if it `denoises`."""


def unadapted(model: Model) -> Model:
    """`model` as it was before any adapting."""
    return model.base if isinstance(model, AdaptedModel) else model


def denoises(model: Model | None) -> TypeGuard[AdaptedModel]:
    """Whether `model` has been adapted to a source so noisy that its denoiser runs."""
    return isinstance(model, AdaptedModel) and model.denoises
