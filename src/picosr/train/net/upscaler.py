"""The trainable form of `NetUpscaler`."""

from collections.abc import Mapping
from functools import cache

import torch

from picosr import _native
from picosr.errors import UsageError
from picosr.models.filters import resampling_matrix
from picosr.models.model import Model
from picosr.models.net.network import Network
from picosr.models.net.upscaler import NetUpscaler
from picosr.train.net.network import TrainableNetwork
from picosr.train.net.passes import SIDE
from picosr.train.trainable import Trainable, crop, log_loss

RIM = 3
"""The input pixels at a patch's edge that are not scored. They lack the context that a picture gives."""


@cache
def enlarging_matrix(crisp: bool, scale: int, side: int) -> torch.Tensor:
    """The engine's enlargement of `side` pixels, with two more on each side."""
    matrix = torch.zeros(side * scale, side + 4)
    for x in range(side):
        matrix[x * scale : (x + 1) * scale, x : x + 5] = torch.tensor(_native.net_filter(crisp, scale)) / 64
    return matrix


def table_network(model: Model) -> NetUpscaler:
    if not isinstance(model, NetUpscaler):
        raise UsageError(f"{model.name} is not an upscaling table network, so --init cannot use it")
    return model


def network_for(model: NetUpscaler, crisp: bool) -> Network:
    """The model's network, with a skip of floats that makes up for a change of the enlarging filter."""
    theirs, ours = (enlarging_matrix(kind, model.scale, 1) for kind in (model.crisp, crisp))
    change = 128 * (torch.kron(theirs, theirs) - torch.kron(ours, ours)).view(-1, 1, 5, 5)
    return model.network._replace(skip=model.network.skip + change.numpy())


class TrainableUpscaler(Trainable):
    """A plain network. With `crisp`, its detail is added to the crisp filter's enlargement."""

    context = 2

    def __init__(
        self, width: int, depth: int, scale: int, *, exits: bool = False, crisp: bool = False
    ) -> None:
        super().__init__()
        if scale == 1:
            raise UsageError("a restoring network must adapt to its source; leave out --route")
        self.scale = scale
        self.network = TrainableNetwork(1, width, depth, scale**2, exits=exits)
        self._crisp, self._enlarge = crisp, enlarging_matrix(crisp, scale, SIDE)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        detail = torch.pixel_shuffle(self.network(inputs), self.scale)
        pixels = self._enlarge @ inputs @ self._enlarge.T + detail
        pixels.detach().clamp_(0, 255)  # as in inference, but the gradient passes straight through
        return pixels

    def loss(self, errors: torch.Tensor) -> torch.Tensor:
        return log_loss(crop(errors, RIM * self.scale), 5e-5)

    def freeze(self, name: str, origin: Mapping[str, str]) -> NetUpscaler:
        return NetUpscaler(
            name=name, scale=self.scale, origin=origin, network=self.network.freeze(), crisp=self._crisp
        )

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        return self.network.optimizer(rate)

    def advance(self, progress: float) -> None:
        self.network.advance(progress)

    def start_from(self, model: Model) -> None:
        axis = torch.from_numpy(resampling_matrix(model.scale, self.scale, "bilinear")).float()
        self.network.start_from(network_for(table_network(model), self._crisp), torch.kron(axis, axis))
