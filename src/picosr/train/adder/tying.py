"""Tying weights so that a network treats a picture alike at each quarter turn (Cohen and Welling, 2016).

Each quarter of a layer's filters is the quarter before it, turned. So every patch teaches all four, and the
optimiser has only the first to move. The network's layers and its file stay as they are.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from picosr.errors import UsageError
from picosr.models.adder.model import AdderModel
from picosr.train.adder.network import TrainableAdder
from picosr.train.soap import Soap


def _next_channels(count: int) -> Tensor:
    """Where a quarter turn takes each channel. Colours stay where they are."""
    return torch.arange(count).roll(-(count // 4))


def _turns(form: TrainableAdder) -> Iterator[tuple[Tensor, Tensor]]:
    """Each parameter, and the place that a quarter turn takes each of its values to."""
    counts = [form.graph.colours]
    for layer, block in zip(form.graph.layers, form.chain, strict=True):
        parts = torch.arange(layer.inputs).split([counts[index] for index in layer.sources])
        inputs = torch.cat([part[_next_channels(len(part))] for part in parts])
        counts.append(layer.outputs // layer.shuffle**2)
        outputs = torch.arange(layer.outputs).view(-1, layer.shuffle, layer.shuffle)
        outputs = outputs[_next_channels(counts[-1])].rot90(1, (1, 2)).ravel()
        for weights in block.parameters():
            if weights.dim():
                places = torch.arange(weights.numel()).view(weights.shape)[outputs]
                yield weights, places[:, inputs].rot90(1, (2, 3)) if weights.dim() == 4 else places


def require_tied(model: AdderModel) -> None:
    """Tying a network that learned without it would lose three quarters of its filters."""
    first = model.floats[0].weights
    if not np.allclose(first, np.rot90(first[_next_channels(len(first))], 1, (1, 2)), atol=1e-4):
        raise UsageError(
            f"{model.name} was not trained with tied weights, so a tied method cannot start from it"
        )


class _Tie:
    """One parameter. `own` is a view of the rows that the others repeat."""

    def __init__(self, weights: Tensor, turn: Tensor) -> None:
        places = [turn.ravel()]
        while len(places) < 4:
            places.append(places[0][places[-1]])
        turns = torch.stack(places).to(weights.device)
        self._weights, self._first = weights, turns.amin(0)
        self.own = weights.detach()[: int(self._first.max()) // weights[0].numel() + 1]
        self._turns = turns[:, : self.own.numel()].ravel()

    def gather_gradient(self) -> None:
        gradient, self._weights.grad = self._weights.grad, None
        if gradient is not None:
            gradient = gradient.ravel().index_select(0, self._turns).view(4, *self.own.shape).sum(0)
        self.own.grad = gradient

    def repeat(self) -> None:
        self._weights.detach().copy_(self.own.ravel().index_select(0, self._first).view(self._weights.shape))


class TiedSoap(Soap):
    """SOAP that ties a form's weights when it is made, and keeps them so."""

    def __init__(self, form: TrainableAdder, groups: list[dict[str, Any]]) -> None:
        self._ties = ties = {weights: _Tie(weights, turn) for weights, turn in _turns(form)}
        super().__init__(
            group | {"params": [ties[p].own if p in ties else p for p in group["params"]]} for group in groups
        )
        for tie in ties.values():
            tie.repeat()

    def update(self) -> None:
        for tie in self._ties.values():
            tie.gather_gradient()
        super().update()
        for tie in self._ties.values():
            tie.repeat()
