"""A table network while it learns. It runs in integers from the first step, so freezing it loses nothing."""

from typing import ClassVar

import numpy as np
import torch
from numpy.typing import NDArray

from picosr.errors import UsageError
from picosr.models.net.network import LEVELS, MAX_WEIGHT, NO_EXITS, Network
from picosr.train.net.passes import NetPasses
from picosr.train.rounding import round_keeping_sums
from picosr.train.soap import Soap

# Integer steps for one unit of each parameter, chosen so that one learning rate suits them all.
HEAD_UNIT, TAIL_UNIT, SKIP_UNIT = 64, 128, 38
# A table is a sum of hinges that open away from zero at these states. So it is smooth enough to have a
# slope, and zero at zero: flat input leaves every state at zero, and gets no detail.
_KNOTS = (0, 8, 20, 36)
# The last part of the budget holds the few coarse linear weights still, so the tables can fit their rounding.
_ENDS_LEARN_UNTIL = 0.85
_ROUGH = 6  # On photos, about half of the vectors hold a pixel of this roughness.


def hinges(states: torch.Tensor, axis: int = 0) -> torch.Tensor:
    return torch.stack([(sign * states - knot).relu() for knot in _KNOTS for sign in (1, -1)], axis)


def _shifts(layers: int, channels: int, swing: int) -> NDArray[np.int8]:
    """Half of the channels swing along a row or a column: out by `swing` pixels, back, out the other way,
    and back."""
    directions = np.resize([[0, 1], [1, 0], [0, -1], [-1, 0]], (channels, 2))
    directions[channels // 2 :] = 0
    signs = np.resize(np.repeat([1, -1, -1, 1], swing), layers)
    shifts: NDArray[np.int8] = (signs[:, None, None] * directions).astype(np.int8)
    return shifts


def _exits(layers: int) -> torch.Tensor:
    """Every pixel gets the first few layers, and only the rough ones get the rest."""
    return ((torch.arange(layers) > layers // 16) * _ROUGH).to(torch.uint8)


def _contrast_tables() -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Gains that bring a window's range most of the way to 80, and their inverses."""
    ranges = np.arange(256)
    levels = np.minimum(ranges >> 3, (ranges >> 5) + 8)
    middles = np.bincount(levels, ranges) / np.bincount(levels)
    losses = np.round(32 * (middles + 32) / (80 + 32))
    return np.round(32 * 32 / losses).astype(np.uint8), losses.astype(np.uint8)


def rounded_filters(filters: torch.Tensor, axes: int = 2) -> NDArray[np.int8]:
    """Round filters that sum to zero over their last `axes` so that they still do, moving the taps that lose
    least by it."""
    exact = filters.detach().flatten(-axes).numpy()
    exact = exact / np.maximum(1, np.abs(exact).max(-1, keepdims=True) / MAX_WEIGHT)
    return round_keeping_sums(exact).astype(np.int8).reshape(filters.shape)


class TrainableNetwork(torch.nn.Module):
    """Maps N x planes x 36 x 36 pixels to N x outputs x 32 x 32 of detail, in grey levels."""

    exits: torch.Tensor | None
    filter_axes: ClassVar[tuple[int, ...]] = (-2, -1)
    """A filter of the head or the skip sums to zero over these: its rows and columns, and perhaps planes."""

    def __init__(
        self, planes: int, channels: int, layers: int, outputs: int, *, exits: bool = False, swing: int = 1
    ) -> None:
        super().__init__()
        self.register_buffer("exits", _exits(layers) if exits else None)
        window = torch.tensor([0.6, 1, 0.6]).outer(torch.tensor([0.6, 1, 0.6]))
        self.head = torch.nn.Parameter(
            (torch.randn(channels, planes, 3, 3) * window).flatten(1) * 0.15 / planes**0.5
        )
        self.hinges = torch.nn.Parameter(
            torch.randn(layers, channels, channels * 2 * len(_KNOTS)) * 0.4 / (channels * layers) ** 0.5
        )
        self.tail = torch.nn.Parameter(torch.randn(outputs, channels) * 0.02)
        self.skip = torch.nn.Parameter(torch.zeros(outputs, planes * 25))
        self._planes, self.shifts = planes, _shifts(layers, channels, swing)
        self.gains, self.losses = _contrast_tables()
        self.spread: float = 0.3 / (layers * channels) ** 0.25
        states = 8.0 * (torch.arange(LEVELS) - LEVELS // 2)
        self.values, self.slopes = 2 * hinges(states), hinges(states + 0.5) - hinges(states - 0.5)
        self.slopes[:, [0, -1]] = 0  # the outer levels also hold every state beyond them

    def _linear(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Head and skip in integer units, summing to zero on each plane."""
        head = self.head.view(-1, self._planes, 3, 3) * HEAD_UNIT
        skip = self.skip.view(-1, self._planes, 5, 5) * SKIP_UNIT
        return head - head.mean((2, 3), keepdim=True), skip - skip.mean((2, 3), keepdim=True)

    def _round_linear(self, head: torch.Tensor, skip: torch.Tensor) -> tuple[NDArray[np.int8], ...]:
        return rounded_filters(head, len(self.filter_axes)), rounded_filters(skip, len(self.filter_axes))

    def _unrounded(self) -> tuple[tuple[torch.Tensor, ...], torch.Tensor]:
        """Head, tables, tail and skip in integer units, and the hinges' weights by table."""
        layers, channels, _ = self.hinges.shape
        weights = self.hinges.view(layers, channels, channels, -1).transpose(1, 2).contiguous()
        head, skip = self._linear()
        return (head, weights @ self.values, self.tail * TAIL_UNIT, skip), weights.detach()

    def round(
        self, head: torch.Tensor, tables: torch.Tensor, tail: torch.Tensor, skip: torch.Tensor
    ) -> Network:
        whole_head, whole_skip = self._round_linear(head, skip)
        return Network(
            whole_head,
            self.shifts,
            tables.detach().round().clamp_(-127, 127).to(torch.int8).numpy(),
            tail.detach().round().clamp_(-MAX_WEIGHT, MAX_WEIGHT).to(torch.int8).numpy(),
            whole_skip,
            self.gains,
            self.losses,
            NO_EXITS if self.exits is None else self.exits.numpy(),
        )

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        unrounded, weights = self._unrounded()
        pixels, slopes = inputs.to(torch.uint8).numpy(), (weights @ self.slopes).numpy()
        given = self.round(*unrounded), pixels, slopes, *unrounded
        detail: torch.Tensor = NetPasses.apply(*given)  # type: ignore[no-untyped-call]
        return detail

    def freeze(self) -> Network:
        return self.round(*self._unrounded()[0])

    def optimizer(self, rate: float, soap: torch.optim.Optimizer | None = None) -> torch.optim.Optimizer:
        """Noise alone walks a weight out to sqrt(rate / (2 decay)). The decay holds the hinges' at a spread
        that keeps sums from saturating. Past that the gradient is wrong and drives them further out, until a
        long run falls apart, so a layer is also held to twice that spread."""
        spread = self.spread
        hinges = {"params": [self.hinges], "lr": rate, "weight_decay": rate / (2 * spread**2)}
        if soap:  # It is another network's, and trains this one too.
            soap.add_param_group(hinges)
        soap = soap or Soap([hinges])
        soap.add_param_group({"params": [self.head, self.tail, self.skip], "lr": rate, "weight_decay": 0.025})
        soap.register_step_post_hook(lambda *_: self._hold_within(2 * spread))
        return soap

    def _hold_within(self, spread: float) -> None:
        weights = self.hinges.detach()
        weights.renorm_(2, 0, spread * weights[0].numel() ** 0.5)

    def advance(self, progress: float) -> None:
        for weights in (self.head, self.tail, self.skip):
            weights.requires_grad_(progress < _ENDS_LEARN_UNTIL)

    def _fitted(self, tables: torch.Tensor) -> torch.Tensor:
        """Each table's hinges. A clipped entry is only a bound, so it follows the fit beyond that."""
        inverse, clipped = torch.linalg.pinv(self.values), (tables.abs() >= 127).any(-1)
        bounds = wanted = tables[clipped]
        for _ in range(500):
            fit = wanted @ inverse @ self.values
            wanted = torch.where((bounds.abs() >= 127) & (fit * bounds > bounds.square()), fit, bounds)
        fitted: torch.Tensor = tables.index_put((clipped,), wanted) @ inverse
        return fitted

    @torch.no_grad()
    def start_from(self, network: Network, outputs: torch.Tensor) -> None:
        """Take over a network of the same width and no more layers. `outputs` maps its outputs to ours."""
        layers, channels, _ = network.shifts.shape
        if not np.array_equal(network.shifts, self.shifts[:layers]):
            raise UsageError(
                f"--init has {layers} layers of {channels} channels, but this recipe needs "
                f"{len(self.head)} channels and at most {len(self.shifts)} layers"
            )
        head, tables, tail, skip = (
            torch.tensor(tensor).float()
            for tensor in (network.head, network.tables, network.tail, network.skip)
        )
        self.head.copy_(head.flatten(1) / HEAD_UNIT)
        self.hinges[:layers] = self._fitted(tables).transpose(1, 2).flatten(2)
        self.hinges[layers:] *= 0.1
        self.tail.copy_(outputs @ tail / TAIL_UNIT)
        self.skip.copy_(outputs @ skip.flatten(1) / SKIP_UNIT)
