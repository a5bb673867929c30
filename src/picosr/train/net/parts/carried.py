"""What every part has: the rest of its model, which it carries along."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import safetensors.numpy
import torch
from numpy.typing import NDArray

from picosr.errors import UsageError
from picosr.models.model import Model, Tensors
from picosr.models.net.adapter import prefixed, under
from picosr.models.net.adaptive import AdaptiveUpscaler
from picosr.train.net.adaptive import AdaptiveNetwork
from picosr.train.net.estimator import TrainableEstimator
from picosr.train.net.network import TrainableNetwork
from picosr.train.net.traits import by_trait
from picosr.train.net.upscaler import table_network
from picosr.train.trainable import BankTrainable

_OPTIONAL = ("exits", "crisp")  # A base may lack these.


def part_of(tensors: Tensors, prefix: str) -> Tensors:
    return {name: tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def idle_network(planes: int, outputs: int) -> dict[str, NDArray[Any]]:
    """The tensors of the smallest adaptive network, which gives no detail."""
    return AdaptiveNetwork(TrainableNetwork(planes, 8, 1, outputs), [by_trait()], idle=True).freeze()


def _untrained(scale: int) -> Tensors:
    """The smallest adaptive model, which only interpolates. It stands in for parts that are not given."""
    luma, colour = idle_network(1, scale**2), idle_network(3, 2)
    colour["share"] = np.array([[*by_trait(), 0]] * 2, np.int16)
    crisp = {"crisp": np.ones(1, np.uint8)} if scale > 1 else {}
    estimator = TrainableEstimator(8, 1).freeze()
    return {**luma, **crisp, **prefixed(colour, "colour."), **prefixed(estimator, "estimator.")}


class Carrier(BankTrainable):
    """Learns one part of a model. The other parts are held as a file's bytes, in a buffer, so that a
    checkpoint has them whatever their shapes."""

    rest: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self._tensors: Tensors = {}
        self.register_buffer("rest", torch.zeros(0))
        self.register_load_state_dict_pre_hook(Carrier._take_rest)  # type: ignore[no-untyped-call]

    def _take_rest(self, state: Mapping[str, torch.Tensor], *_: Any) -> None:
        self._tensors = {}
        self.carry(safetensors.numpy.load(state["rest"].numpy().tobytes()))

    def carry(self, tensors: Tensors) -> None:
        """Put these in place of the tensors of the same names."""
        self._tensors = {**self._tensors, **tensors}
        self.rest = torch.frombuffer(bytearray(safetensors.numpy.save(self._tensors)), dtype=torch.uint8)


class Part(Carrier):
    """A part of a tier. `pin` is the kind of source that the model takes every picture for."""

    prefix: ClassVar[str] = ""
    """How the names of this part's tensors begin."""

    def __init__(self, network: AdaptiveNetwork | TrainableEstimator, scale: int, pin: str = "auto") -> None:
        super().__init__()
        self.network, self.scale, self._pin = network, scale, pin
        Part.carry(self, _untrained(scale))

    def _model(self, tensors: Tensors, name: str, origin: Mapping[str, str]) -> AdaptiveUpscaler:
        model = AdaptiveUpscaler.from_tensors(tensors, name=name, scale=self.scale, origin=origin)
        return replace(model, estimator=model.estimator.pinned(self._pin))

    def carry(self, tensors: Tensors) -> None:
        """A base takes the place of the whole base."""
        kept = {k: t for k, t in self._tensors.items() if k not in _OPTIONAL or "tables" not in tensors}
        if "tables" in tensors:
            for key, directions in under(kept, "directions.").items():
                if directions.shape[1:] != tensors[key].shape:  # They belong to a base of another shape.
                    kept[f"directions.{key}"] = np.zeros((len(directions), *tensors[key].shape), np.int8)
        self._tensors = kept
        super().carry(tensors)
        self.carried = self._model(self._tensors, "", {})
        self._estimates: dict[tuple[int, str], NDArray[np.float32]] = {}

    def keep_from(self, model: Model, prefix: str = "") -> None:
        self.carry(part_of(table_network(model).tensors(), prefix))

    def start_from(self, model: Model) -> None:
        if not isinstance(table_network(model), AdaptiveUpscaler) or model.scale != self.scale:
            raise UsageError(f"this --route needs an adaptive model of scale {self.scale} for --init")
        self.keep_from(model)

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        return self.network.optimizer(rate)

    def learned(self) -> Tensors:
        """This part's tensors, without their prefix."""
        return self.network.freeze()

    def freeze(self, name: str, origin: Mapping[str, str]) -> AdaptiveUpscaler:
        # A new luma network drops the shortcut, which would stand in for it with the old one's look.
        stale = (self.prefix + "exits", *(() if self.prefix else part_of(self._tensors, "cells.")))
        kept = {key: tensor for key, tensor in self._tensors.items() if key not in stale}
        return self._model({**kept, **prefixed(self.learned(), self.prefix)}, name, origin)
