"""A table network whose weights are a base plus a mix of basis weights, by amounts that follow the traits.

The model file calls each set of basis weights a direction.
"""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from picosr.models.net.adapter import TRAITS, Blend
from picosr.models.net.network import LEVELS, MAX_WEIGHT, Network
from picosr.train.net.dense import ONE, Dense
from picosr.train.net.network import HEAD_UNIT, SKIP_UNIT, TAIL_UNIT, TrainableNetwork
from picosr.train.net.passes import NetPasses
from picosr.train.net.traits import by_trait
from picosr.train.rounding import round_keeping_sums

_MIXED = ("head", "tables", "tail", "skip")
_THRESHOLDS = (0.03, 0.2, 0.45)  # where each trait's hidden units start out
# How far each trait lowers the exits, in 1024ths. Blur hides roughness, and compression harms smooth areas.
_EASING = np.array([[*by_trait(blur=56, jpeg=28, codec=16), -1]], np.int16)


def _zero_sum(filters: NDArray[np.float32], axes: int) -> NDArray[np.float32]:
    """Each filter gives its excess to its first centre and, if that is full, to its taps in row order."""
    flat = filters.reshape(-1, prod(filters.shape[-axes:]))
    for tap in (filters.shape[-1] ** 2 // 2, *range(flat.shape[1])):
        if not (excess := flat.sum(1)).any():
            break
        flat[:, tap] = (flat[:, tap] - excess).clip(-MAX_WEIGHT, MAX_WEIGHT)
    return flat.reshape(filters.shape)


def _turn_back(weights: torch.Tensor) -> None:
    """A weight at its limit gets only gradients that pull it back in."""
    sign = weights.detach().sign() * (weights.detach().abs() > MAX_WEIGHT - 2)
    weights.register_hook(lambda gradient: torch.where(sign != 0, sign * gradient.abs(), gradient))


def _limit_norm(tables: torch.Tensor) -> None:
    """Pull back a mixed layer whose entries are large enough for its sums to saturate. The gradient does not
    see that, and would drive the amounts and the base further out until the run falls apart."""
    flat = tables.detach().flatten(2)
    length = flat.norm(dim=2, keepdim=True)
    over = length > 64 * (flat.shape[2] / tables.shape[2]) ** 0.5

    def pull(gradient: torch.Tensor) -> torch.Tensor:
        given, outwards = gradient.flatten(2), flat / (length + 1)
        drift = (given * outwards).sum(2, keepdim=True)
        extra = drift.abs() - drift + 0.1 * given.norm(dim=2, keepdim=True)
        pulled: torch.Tensor = given + over * extra * outwards
        return pulled.view_as(gradient)

    if over.any():
        tables.register_hook(pull)


class AdaptiveNetwork(torch.nn.Module):
    """Maps G pictures' patches, G x N x planes x 36 x 36, and their traits to G x N x outputs x 32 x 32.

    `following` is directions x traits: how much of each direction each trait asks for at first. The skip
    has only the taps of `window`. With `idle`, the base has no tail or skip, so zero traits give no detail.
    """

    def __init__(
        self,
        base: TrainableNetwork,
        following: Sequence[Sequence[float]],
        *,
        window: torch.Tensor | None = None,
        idle: bool = False,
    ) -> None:
        super().__init__()
        self.base, self._count = base, len(following)
        self._kept: Network | None = None
        # Directions are stacked on the rows, so that they share one basis of the columns in SOAP.
        self.head, self.hinges, self.tail, self.skip = (
            torch.nn.Parameter(torch.zeros_like(torch.cat([weights] * self._count, -2)))
            for weights in (base.head, base.hinges, base.tail, base.skip)
        )
        self._window = torch.ones(5, 5) if window is None else window.float()
        self.hidden = Dense(TRAITS, TRAITS * len(_THRESHOLDS))
        self.amounts = Dense(TRAITS * len(_THRESHOLDS), self._count, 0.05)
        with torch.no_grad():
            self.hidden.weights.copy_(torch.eye(TRAITS).repeat(len(_THRESHOLDS), 1))
            self.hidden.biases.copy_(-torch.tensor(_THRESHOLDS).repeat_interleave(TRAITS))
            self.amounts.weights[:, :TRAITS] += torch.tensor(following)
            if idle:
                base.tail.zero_()
                self.tail.normal_(0, 0.02)
        for weights in (self.amounts.biases, *((base.tail, base.skip) if idle else ())):
            weights.requires_grad_(False)

    def keep_base(self, network: Network) -> None:
        """Make `network` the base, exactly, and learn only the directions."""
        self.base.start_from(network, torch.eye(len(network.tail)))
        self.base.requires_grad_(False)
        self._kept = network

    def _floats(self) -> list[torch.Tensor]:
        """Head, hinges, tail and skip in integer units: the base's first, then each direction's."""
        base, (layers, channels, _), count = self.base, self.base.hinges.shape, self._count + 1
        head = torch.cat([base.head, self.head]).view(count, channels, -1, 3, 3) * HEAD_UNIT
        hinges = torch.cat([base.hinges, self.hinges], 1).view(layers, count, channels, channels, -1)
        tail = torch.cat([base.tail, self.tail]).view(count, -1, channels) * TAIL_UNIT
        skip = torch.cat([base.skip, self.skip]).view(count, len(base.tail), -1, 5, 5) * SKIP_UNIT
        skip, window, axes = skip * self._window, self._window.expand(skip.shape[2:]), base.filter_axes
        skip = skip - skip.sum(axes, keepdim=True) * window / window.sum(axes, True).clamp(min=1)
        return [
            head - head.mean(axes, keepdim=True),
            hinges.permute(1, 0, 3, 2, 4).contiguous(),
            tail,
            skip,
        ]

    @torch.no_grad()
    def _whole(self, floats: list[torch.Tensor]) -> tuple[Network, list[torch.Tensor]]:
        """The base, and the directions in halves of its steps."""
        head, hinges, tail, skip = floats
        base = self._kept or self.base.round(head[0], hinges[0] @ self.base.values, tail[0], skip[0])
        # Whole steps are fine enough for the tables, and their files compress better.
        tables = (hinges[1:] @ self.base.values).round_().clamp_(-63, 63).mul_(2)
        exact = [2 * head[1:], tables, 2 * tail[1:], 2 * skip[1:]]
        for filters in exact[0], exact[3]:
            flat = filters.flatten(self.base.filter_axes[0]).numpy()
            filters.copy_(torch.from_numpy(round_keeping_sums(flat)).view_as(filters))
        return base, [direction.round_().clamp_(-127, 127) for direction in exact]

    def forward(
        self,
        inputs: torch.Tensor,
        traits: torch.Tensor,
        outputs: slice | list[int] = np.s_[:],
        contrasts: NDArray[np.uint8] | None = None,
    ) -> torch.Tensor:
        """`outputs` picks the rows of the tail and the skip to run. `contrasts` is G x 2: a gain and its
        inverse for each picture, in place of those that follow a pixel's window."""
        amounts = self.amounts(self.hidden(traits.double()).relu()).clamp(-1023, 1023).float()
        floats = self._floats()
        base, directions = self._whole(floats)
        exact = {}
        for field, direction in zip(_MIXED, directions, strict=True):
            limit, start = 127 if field == "tables" else MAX_WEIGHT, getattr(base, field)
            # Floats hold these sums exactly.
            change = (amounts.detach() @ direction.flatten(1)).mul_(1 / 512).add_(0.5).floor_()
            whole = change.add_(torch.tensor(start).flatten()).clamp_(-limit, limit).numpy()
            whole = whole.reshape(-1, *start.shape)
            whole = _zero_sum(whole, len(self.base.filter_axes)) if field in ("head", "skip") else whole
            exact[field] = whole.astype(np.int8)
        shares = torch.cat([torch.ones(len(amounts), 1), amounts / ONE], 1)
        head, hinges, tail, skip = (torch.tensordot(shares, weights, 1) for weights in floats)
        for weights in (head, tail, skip) if hinges.requires_grad else ():
            _turn_back(weights)
        tables = hinges @ self.base.values
        if tables.requires_grad and not self._kept:
            _limit_norm(tables)
        pixels, slopes = inputs.to(torch.uint8).numpy(), (hinges.detach() @ self.base.slopes).numpy()
        easing = (((traits.long().numpy() @ _EASING[0, :-1] + 512) >> 10) + _EASING[0, -1]).clip(0)
        exact["exits"] = (base.exits - easing[:, None]).clip(0).astype(np.uint8)
        exact |= {field: exact[field][:, outputs] for field in ("tail", "skip")}
        if contrasts is not None:
            exact["gains"], exact["losses"] = contrasts.T[..., None].repeat(LEVELS, 2)
        details = []
        for i, unrounded in enumerate(zip(head, tables, tail[:, outputs], skip[:, outputs], strict=True)):
            network = base._replace(**{field: whole[i] for field, whole in exact.items()})
            details.append(NetPasses.apply(network, pixels[i], slopes[i], *unrounded))  # type: ignore[no-untyped-call]
        return torch.stack(details)

    def freeze(self) -> dict[str, NDArray[Any]]:
        base, directions = self._whole(self._floats())
        tensors = {
            f"directions.{f}": d.to(torch.int8).numpy() for f, d in zip(_MIXED, directions, strict=True)
        }
        return {
            **base.tensors(),
            **tensors,
            "hidden": self.hidden.freeze(),
            "amounts": self.amounts.freeze(),
            "easing": _EASING,
        }

    def optimizer(self, rate: float, soap: torch.optim.Optimizer | None = None) -> torch.optim.Optimizer:
        """The directions' hinges are held as the base's are, at a smaller spread."""
        soap = self.base.optimizer(rate, soap)
        spread = 0.7 * self.base.spread
        soap.add_param_group({"params": [self.hinges], "lr": rate, "weight_decay": rate / (2 * spread**2)})
        soap.add_param_group({"params": [self.head, self.tail, self.skip], "lr": rate, "weight_decay": 0.025})
        soap.add_param_group({"params": [*self.hidden.parameters(), self.amounts.weights], "lr": 2 * rate})
        soap.register_step_post_hook(lambda *_: self._hold_within(1.5 * spread))
        return soap

    def _hold_within(self, spread: float) -> None:
        weights = self.hinges.detach()
        weights.renorm_(2, 0, spread * weights[0].numel() ** 0.5)
        self.hidden.biases.detach().clamp_(max=0)  # so that zero traits give zero amounts

    def take_over(self, trained: Blend) -> None:
        """Start from a network of the same shape."""
        same = torch.eye(len(trained.base.tail))
        self.base.start_from(trained.base, same)
        self.start_directions_from(trained.tensors(), same)

    @torch.no_grad()
    def start_directions_from(self, tensors: Mapping[str, NDArray[Any]], outputs: torch.Tensor) -> None:
        """Take over the directions of the layers that both have. `outputs` maps their outputs to ours."""
        head, tables, tail, skip = (torch.tensor(tensors[f"directions.{f}"]).float() / 2 for f in _MIXED)
        layers = min(len(self.hinges), tables.shape[1])
        fitted = tables[:, :layers] @ torch.linalg.pinv(self.base.values)
        self.hinges[:layers] = fitted.permute(1, 0, 3, 2, 4).flatten(1, 2).flatten(2)
        self.head.copy_(head.flatten(0, 1).flatten(1) / HEAD_UNIT)
        self.tail.copy_((outputs @ tail).flatten(0, 1) / TAIL_UNIT)
        self.skip.copy_((outputs @ skip.flatten(2)).flatten(0, 1) / SKIP_UNIT)
        self.hidden.start_from(tensors["hidden"])
        self.amounts.start_from(tensors["amounts"])
