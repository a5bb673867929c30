"""The papers' method: train a network for each table, fill the table from it, then fine-tune the table."""

from collections.abc import Sequence

import torch
from torch import nn

from picosr.models.lut.stage import levels
from picosr.train.lut.chain import Chain, identity_entries
from picosr.train.lut.networks import Network
from picosr.train.lut.passes import to_matrix

FINE_TUNING_FROM = 0.85
"""The share of the budget that the networks get."""

_FINE_TUNING_RATE = 0.1  # in entries


class _NetworkStage(nn.Module):
    def __init__(self, network: Network, count: int, scale: int, interval: int, *, last: bool) -> None:
        super().__init__()
        self.scale, self.interval, self.last = scale, interval, last
        self.networks = nn.ModuleList(network(scale**2) for _ in range(count))
        self.matrix = nn.Parameter(to_matrix(torch.zeros(count, levels(interval) ** 4, scale, scale)))

    def entries(self, pattern: int, pixels: torch.Tensor) -> torch.Tensor:
        """... x 4 pixels to ... x scale x scale entries.

        Two things shorten training: the network sees the other pixels as differences from the first, and
        gives a correction to the entry that would repeat it.
        """
        first = pixels[..., :1]
        inputs = torch.cat([first / 255 - 0.5, (pixels[..., 1:] - first) / 64], -1)
        correction = 127 * torch.tanh(self.networks[pattern](inputs) / 8)
        entries = (identity_entries(first, last=self.last) + correction).clamp(-128, 127)
        return torch.unflatten(entries, -1, (self.scale, self.scale))

    @torch.no_grad()
    def sample(self) -> torch.Tensor:
        """The networks' values at every grid point, as a matrix."""
        axis = torch.arange(levels(self.interval)).float() * (1 << self.interval)
        chunks = torch.cartesian_prod(*[axis] * 4).split(4096)
        tables = [torch.cat([self.entries(p, chunk) for chunk in chunks]) for p in range(len(self.networks))]
        return to_matrix(torch.stack(tables))


class NetworkTables(Chain):
    transferred: torch.Tensor

    def __init__(self, stages: Sequence[str], network: Network, scale: int, interval: int = 4) -> None:
        super().__init__(stages, scale, interval)
        self._stages = [
            _NetworkStage(network, len(letters), self.scales[index], interval, last=index == len(stages) - 1)
            for index, letters in enumerate(stages)
        ]
        self.stages = nn.ModuleList(self._stages)
        self.register_buffer("transferred", torch.tensor(False))
        self._progress = 0.0

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        networks = [weight for stage in self._stages for weight in stage.networks.parameters()]
        tables = [stage.matrix for stage in self._stages]
        groups: list[dict[str, object]] = [
            {"params": networks},
            {"params": tables, "lr": _FINE_TUNING_RATE / (1 - FINE_TUNING_FROM)},
        ]
        optimizer = torch.optim.Adam(groups, rate, betas=(0.9, 0.995), fused=True)

        def end_decay_at_transfer(*_: object) -> None:
            left = max(0.0, 1 - self._progress / FINE_TUNING_FROM)
            optimizer.param_groups[0]["lr"] *= left / (1 - self._progress)

        optimizer.register_step_pre_hook(end_decay_at_transfer)
        return optimizer

    @torch.no_grad()
    def advance(self, progress: float) -> None:
        self._progress = progress
        if self.transferred or progress >= FINE_TUNING_FROM:
            for stage in self._stages:
                stage.matrix.copy_((stage.matrix if self.transferred else stage.sample()).clamp(-128, 127))
            self.transferred.fill_(True)

    def matrix(self, stage: int) -> torch.Tensor:
        return self._stages[stage].matrix if self.transferred else self._stages[stage].sample()

    def mean_entries(self, stage: int, planes: torch.Tensor) -> torch.Tensor:
        if self.transferred:
            return super().mean_entries(stage, planes)
        patterns = self.patterns[stage]
        reach = int(abs(patterns).max())
        height, width = (side - 2 * reach for side in planes.shape[1:])
        total = torch.zeros(())
        for index, pattern in enumerate(patterns.tolist()):
            turned = [pattern]
            for _ in range(3):
                turned.append([(dx, -dy) for dy, dx in turned[-1]])
            views = [
                planes.narrow(1, reach + dy, height).narrow(2, reach + dx, width)
                for offsets in turned
                for dy, dx in offsets
            ]
            blocks = self._stages[stage].entries(index, torch.stack(views, -1).unflatten(-1, (4, 4)))
            for turns, block in enumerate(blocks.unbind(3)):
                total = total + block.rot90(-turns, (3, 4))
        return total.transpose(2, 3).flatten(3).flatten(1, 2) / (4 * len(patterns))
