"""The trainable form of a `NetDemosaicer`'s networks for noisy mosaics."""

import copy
from collections.abc import Mapping

import torch

from picosr.errors import UsageError
from picosr.models.demosaic.net import NOISE_LEVELS, NetDemosaicer
from picosr.models.model import Model
from picosr.models.net.network import Network
from picosr.train.demosaic.net import MISSING, CellNetwork, base_filters
from picosr.train.trainable import Trainable, log_loss

_OUTPUTS = [(site, colour) for site in range(4) for colour in range(3)]
_CHANGE_RATE = 0.5  # of the shared weights' rate


class TrainableDenoiser(Trainable):
    """Each level's weights are shared ones, plus a slope and a bend along the levels, so all learn together.

    The network for clean mosaics is carried along as it was given.
    """

    context = 4

    def __init__(self, width: int, depth: int, scale: int) -> None:
        super().__init__()
        self.network = CellNetwork(width, depth, len(_OUTPUTS))
        shared = dict(self.network.named_parameters())
        self.slopes, self.bends = (
            torch.nn.ParameterDict({name: torch.zeros_like(weights) for name, weights in shared.items()})
            for _ in range(2)
        )
        for name, tensor in CellNetwork(width, depth, len(MISSING)).freeze().tensors().items():
            self.register_buffer(f"clean_{name}", torch.from_numpy(tensor.copy()))
        self._base = base_filters()
        self._order = torch.tensor([3 * site + colour for colour in range(3) for site in range(4)])

    def _weights(self, level: int) -> dict[str, torch.Tensor]:
        place = 2 * level / (len(NOISE_LEVELS) - 1) - 1
        return {
            name: shared + place * self.slopes[name] + (place**2 - 0.3) * self.bends[name]
            for name, shared in self.network.named_parameters()
        }

    def forward(self, inputs: torch.Tensor, level: torch.Tensor | int = 0) -> torch.Tensor:
        """`level` is the index of the batch's noise in `NOISE_LEVELS`."""
        cells = torch.pixel_unshuffle(inputs, 2)
        detail = torch.func.functional_call(self.network, self._weights(int(level)), cells)
        exact = torch.conv2d(cells[..., 1:-1, 1:-1], self._base) + detail[:, self._order]
        return torch.pixel_shuffle(torch.nn.functional.hardtanh(exact, -0.5, 255.5), 2)

    def loss(self, errors: torch.Tensor) -> torch.Tensor:
        return log_loss(errors, 1e-4)

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        optimizer = self.network.optimizer(rate)
        changes = [*self.slopes.values(), *self.bends.values()]
        optimizer.add_param_group({"params": changes, "lr": _CHANGE_RATE * rate, "weight_decay": 0.1})
        return optimizer

    def freeze(self, name: str, origin: Mapping[str, str]) -> NetDemosaicer:
        scratch, noisy = copy.deepcopy(self.network), []
        for level in range(len(NOISE_LEVELS)):
            scratch.load_state_dict(self._weights(level))
            noisy.append(scratch.freeze())
        clean = Network(*(buffer.numpy().copy() for buffer in self.buffers()))
        return NetDemosaicer(name=name, scale=1, origin=origin, network=clean, noisy=tuple(noisy))

    def start_from(self, model: Model) -> None:
        if not isinstance(model, NetDemosaicer) or model.network.shifts.shape != self.network.shifts.shape:
            raise UsageError(f"{model.name} is not a demosaicing table network of this width and depth")
        for name, tensor in model.network.tensors().items():
            self.get_buffer(f"clean_{name}").copy_(torch.tensor(tensor))
        outputs = torch.tensor([[float(ours == theirs) for theirs in MISSING] for ours in _OUTPUTS])
        self.network.start_from(model.network._replace(skip=model.network.skip[..., 1:4, 1:4]), outputs)
