"""The step before the model that merges a noisy frame with earlier ones, and lowers its traits to match."""

from collections.abc import Sequence

import numpy as np

from picosr import _native
from picosr.models.adapting import AdaptedModel, denoises
from picosr.models.model import Model
from picosr.models.net.denoiser import LEAST_NOISINESS
from picosr.models.source import Traits
from picosr.pipeline.history import History
from picosr.pipeline.plan import Plan
from picosr.pipeline.planes import PixelFormat, Plane
from picosr.pipeline.request import Request
from picosr.pipeline.steps import Array, Samples

# A denoiser that has stopped starts again only if it would run on this share of the noise's sigma.
_HYSTERESIS = 0.75


class Merger:
    """Takes the frames of one moving picture in order, each right after it has been suited.

    Both methods give the plan for the noise that is left, and the pixels to run. Where there is nothing to
    merge, those are the very arrays that were given. No array may be changed afterwards.
    """

    def __init__(self, request: Request) -> None:
        self._is_adapted_by_hand = bool(request.models.adapted_to)  # Then all frames are to be treated alike.
        self._is_estimated = request.amounts.denoise is None
        self._history: History | None = None
        self._is_denoising = True

    def planes(self, plan: Plan, planes: Sequence[Plane], format: PixelFormat) -> tuple[Plan, list[Plane]]:
        """Merge a frame of video."""
        model, size = plan.first, (planes[0].shape[1], planes[0].shape[0])
        if (
            not isinstance(model, AdaptedModel)
            or self._is_adapted_by_hand
            or _native.noisiness(model.traits) < LEAST_NOISINESS
            or (format.alpha and not planes[-1].all())  # What is hidden must not come into view.
        ):
            self._history = None
            return plan, list(planes)
        if not self._history or (self._history.size, self._history.format) != (size, format):
            self._history = History(size, format, estimated=self._is_estimated)
        colours = len(planes) - format.alpha
        merged, traits = self._history.merge(planes[:colours], model.traits, model.strength)
        return plan.starting_with(self._suited(model, traits)), [*merged, *planes[colours:]]

    def _suited(self, model: AdaptedModel, traits: Traits) -> Model:
        """The noise that is left wavers, and a denoiser that came and went with it would flicker. A frame
        whose traits merging has not changed, as at a cut, gets what it would get alone."""
        base, strength = model.base, model.strength
        suited = base.adapted(traits, strength)
        would_start = denoises(suited) and not self._is_denoising and traits != model.traits
        if would_start and not denoises(base.adapted(traits, _HYSTERESIS * strength)):
            suited = base.without_denoiser().adapted(traits, strength)
        self._is_denoising = denoises(suited)
        return suited

    def image(self, plan: Plan, image: Array, samples: Samples) -> tuple[Plan, Array]:
        """Merge an H x W x C frame, if it is grey or RGB in whole numbers."""
        colours = image.shape[2] - samples.alpha
        if colours not in (1, 3) or image.dtype.kind == "f" or samples.apart:
            return plan, image
        bits = int(samples.levels.white).bit_length() if samples.levels else 8
        format = PixelFormat("gbr" if colours == 3 else "gray", bits, alpha=samples.alpha)
        if image.dtype != format.dtype or (samples.levels and samples.levels.extremes):
            return plan, image
        order = ([1, 2, 0, 3] if colours == 3 else [0, 1])[: image.shape[2]]
        planes = [image[..., channel] for channel in order]
        plan, merged = self.planes(plan, planes, format)
        return plan, image if merged[0] is planes[0] else np.dstack([merged[n] for n in np.argsort(order)])
