"""DISTS (Ding et al., 2020), which compares the structure and texture of two pictures. Lower is better.

The head's weights come from the package `dists-pytorch`, and VGG16's from Hugging Face.
"""

from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from torch.nn.functional import conv2d

from picosr.models.model import Pixels

_BLOCKS = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))  # VGG16's convolutions, by their numbers
_MEAN, _DEVIATION = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
_WINDOW = torch.outer(*[torch.tensor([0.25, 0.5, 0.25])] * 2)
_SMALL = 1e-6


@cache
def _vgg16() -> dict[int, tuple[torch.Tensor, torch.Tensor]]:
    with safe_open(hf_hub_download("timm/vgg16.tv_in1k", "model.safetensors"), "pt") as file:
        return {
            n: (
                file.get_tensor(f"features.{n}.weight").contiguous(memory_format=torch.channels_last),
                file.get_tensor(f"features.{n}.bias"),
            )
            for block in _BLOCKS
            for n in block
        }


@cache
def _head() -> torch.Tensor:
    """Each feature's weight for texture, and in a second row for structure. They sum to one."""
    package = find_spec("DISTS_pytorch")  # Importing it would need torchvision.
    if not (package and package.origin):
        raise SystemExit("DISTS needs the package dists-pytorch; install the bench extra, or use --no-dists")
    weights = torch.load(Path(package.origin).with_name("weights.pt"), "cpu")
    both = torch.stack([weights["alpha"].flatten(), weights["beta"].flatten()]).detach()
    return both / both.sum()


def _features(picture: Pixels) -> Iterator[torch.Tensor]:
    """The picture and the end of each block, as pixels x channels. DISTS pools by a root mean square."""
    pixels = torch.tensor(picture) / 255
    yield pixels.flatten(0, 1)
    maps = ((pixels - _MEAN) / _DEVIATION)[None].permute(0, 3, 1, 2)
    for block in _BLOCKS:
        if block != _BLOCKS[0]:
            window = _WINDOW.expand(maps.shape[1], 1, 3, 3)
            maps = conv2d(maps.square(), window, stride=2, padding=1, groups=len(window)).add_(1e-12).sqrt_()
        for n in block:
            maps = conv2d(maps, *_vgg16()[n], padding=1).relu_()
        yield maps[0].permute(1, 2, 0).flatten(0, 1)


class Features:
    """What DISTS needs of an RGB picture. Keep the truth's, to compare many pictures with it."""

    def __init__(self, picture: Pixels) -> None:
        layers = list(_features(picture))  # All are made before any is changed in place.
        means = [layer.mean(0) for layer in layers]
        self.centred = [layer.sub_(mean) for layer, mean in zip(layers, means, strict=True)]
        self.mean, self.variance = torch.cat(means), self._covariance(self)

    def _covariance(self, other: "Features") -> torch.Tensor:
        return torch.cat([(a * b).mean(0) for a, b in zip(self.centred, other.centred, strict=True)])

    def distance(self, other: "Features") -> float:
        texture = (2 * self.mean * other.mean + _SMALL) / (self.mean**2 + other.mean**2 + _SMALL)
        structure = (2 * self._covariance(other) + _SMALL) / (self.variance + other.variance + _SMALL)
        return 1 - float((_head() * torch.stack([texture, structure])).sum())
