"""What both forms of a redrawing model have: the rest of the model, which each carries along."""

from abc import abstractmethod
from collections.abc import Mapping

import numpy as np

from picosr.models.model import Model, Tensors
from picosr.models.net.adapter import prefixed
from picosr.models.net.redrawing import OUTPUTS, RedrawingUpscaler
from picosr.train.net.estimator import TrainableEstimator
from picosr.train.net.parts.carried import Carrier, idle_network, part_of
from picosr.train.net.upscaler import table_network


class RedrawingPart(Carrier):
    """Until it is given others, it carries networks that only interpolate and an untrained estimator."""

    def __init__(self, scale: int) -> None:
        super().__init__()
        self.scale, estimator = (
            max(2, scale),
            TrainableEstimator(8, 1).freeze(),
        )  # A file of scale 1 only restores.
        self.carry(prefixed({**estimator, "choice": np.zeros_like(estimator["kinds"][0])}, "estimator."))
        self.carry(prefixed(idle_network(1, OUTPUTS), "luma."))
        self.carry(prefixed(idle_network(2, OUTPUTS + 1), "chroma."))

    def keep_from(self, model: Model, prefix: str = "") -> None:
        """A tier gives its denoiser if `prefix` names that, and otherwise its estimator."""
        fitting = prefix if isinstance(model, RedrawingUpscaler) or prefix == "denoiser." else "estimator."
        self.carry(part_of(table_network(model).tensors(), fitting))

    def start_from(self, model: Model) -> None:
        if isinstance(model, RedrawingUpscaler):
            self.keep_from(model)

    @abstractmethod
    def learned(self) -> Tensors:
        """The tensors that this form learns, by their names in the model file."""

    def freeze(self, name: str, origin: Mapping[str, str]) -> RedrawingUpscaler:
        tensors = {**self._tensors, **self.learned()}
        return RedrawingUpscaler.from_tensors(tensors, name=name, scale=self.scale, origin=origin)
