"""Changing a trained network's width.

To be narrower, each tensor keeps the channels whose filters weigh most (Li et al., ICLR 2017). To be wider, a
baseline repeats its channels, and splits each weight among its input's copies (Chen et al., ICLR 2016).
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from picosr.models.adder.floats import FloatLayer
from picosr.models.adder.graph import build_graph, joined_sets
from picosr.models.adder.model import AdderModel


def _importance(trained: FloatLayer) -> NDArray[np.float32]:
    """By channel after the shuffle. An adder filter's effect shows in batch norm's scale, not in its norm."""
    by_filter = np.abs(trained.norm[2]) if trained.layer.adder else np.abs(trained.weights).sum((1, 2, 3))
    by_channel: NDArray[np.float32] = by_filter.reshape(-1, trained.layer.shuffle**2).sum(1)
    return by_channel / max(float(by_channel.mean()), 1e-12)


def _shares(inputs: NDArray[np.intp], shape: tuple[int, ...]) -> NDArray[np.float32]:
    """The shares of an input's copies add up to 1. They are uneven, or the copies would learn alike."""
    draws = np.random.default_rng(0).uniform(0.1, 1, shape).astype(np.float32)
    shares: NDArray[np.float32] = draws / (draws @ (inputs[:, None] == inputs))
    return shares


def resized(model: AdderModel, channels: int) -> list[FloatLayer]:
    """The layers of `model` at that width. Tensors that a sum or an identity joins keep the same channels."""
    graph = model.graph
    scores = [np.ones(graph.colours, np.float32), *map(_importance, model.floats)]
    sums = [[index + 1, *(term for term, _ in layer.terms)] for index, layer in enumerate(graph.layers)]
    sums += [list(range(1, len(graph.layers)))] if graph.near_identity else []
    kept = [
        np.sort(np.argsort(-np.sum([scores[member] for member in members], 0), kind="stable")[:channels])
        for members in joined_sets(len(scores), sums)
    ]
    kept[1:-1] = [own[np.arange(channels) * len(own) // channels] for own in kept[1:-1]]
    other = build_graph(graph.design._replace(channels=channels), graph.scale)
    layers = []
    for index, (trained, layer) in enumerate(zip(model.floats, other.layers, strict=True)):
        inputs = np.concatenate([kept[s] + n * len(scores[s]) for n, s in enumerate(layer.sources)])
        outputs = (kept[index + 1][:, None] * layer.shuffle**2 + np.arange(layer.shuffle**2)).ravel()
        weights, norm = trained.weights[outputs][..., inputs], trained.norm[:, outputs]
        shares = _shares(inputs, weights.shape)
        weights = weights * shares
        if graph.near_identity and layer.inputs == layer.outputs:
            # The identity leads from each copy to itself. Shared among them, it would merge them.
            middle = layer.size // 2
            weights[:, middle, middle] += np.eye(channels) - shares[:, middle, middle] * (
                inputs[:, None] == inputs
            )
        layers.append(replace(trained, layer=layer, weights=weights, norm=norm))
    return layers
