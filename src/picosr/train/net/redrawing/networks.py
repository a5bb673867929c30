"""The luma and the chroma network of a redrawing model, which learn together and at every scale."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray

from picosr.data.sources.bank import split
from picosr.data.sources.sheets import Sheet, Sheets
from picosr.data.sources.wear import CLEAN
from picosr.models.filters import resampling_matrix
from picosr.models.model import Model, Tensors
from picosr.models.net.adapter import prefixed
from picosr.models.net.redrawing import OUTPUTS, RedrawingUpscaler, outputs_at
from picosr.train.net.adaptive import AdaptiveNetwork
from picosr.train.net.network import TrainableNetwork
from picosr.train.net.passes import SIDE
from picosr.train.net.redrawing.carried import RedrawingPart
from picosr.train.net.redrawing.guide import crispened, guides
from picosr.train.net.traits import BLUR, COMPRESSION, by_trait, columns
from picosr.train.net.upscaler import RIM, enlarging_matrix, table_network
from picosr.train.trainable import crop

_SHEETS = 3  # in a step. Each has its own traits, and so its own mix of the weights.
_SCALE_ODDS = (0.12, 0.48, 0.14, 0.26)
_FOLLOWING = (
    by_trait(blur=2.2, aliasing=-0.6, sharpening=-0.6),
    by_trait(noise=1.5, grain=1.8),
    by_trait(jpeg=1.5, codec=1.3),
)
# The chroma network's skip has 13 taps in the colour and 9 in the edge plane. The others gain nothing.
_CHROMA_WINDOW = torch.tensor(
    [[[abs(y) + abs(x) <= 2 for x in range(-2, 3)] for y in range(-2, 3)],
     [[max(abs(y), abs(x)) <= 1 for x in range(-2, 3)] for y in range(-2, 3)]]
)  # fmt: skip
_TO_RGB = torch.tensor([[1, 0, 2], [1, -102 / 256, -259 / 256], [1, 2, 0]])  # from Y, Cb and Cr


def _network(planes: int, width: int, depth: int, outputs: int, least: int) -> TrainableNetwork:
    """`least` is the roughness from which a pixel of a clean picture gets every layer."""
    network = TrainableNetwork(planes, width, depth, outputs, exits=True)
    assert network.exits is not None
    network.exits.clamp_(max=least)
    return network


def _guessed(sheet: Sheet, rng: Generator) -> NDArray[np.float32]:
    """The true traits, about as wrong as an estimate is."""
    traits = np.array(sheet.traits) * rng.lognormal(0, 0.13, len(sheet.traits))
    traits += (rng.random(len(traits)) < 0.25) * rng.normal(0, 9, len(traits))
    return np.asarray(np.rint(traits).clip(0, 255), np.float32)


def _wornness(traits: NDArray[np.float32]) -> float:
    """From 0 for a clean picture, to 1 for one that has lost its fine detail. Strong noise takes it back
    to 0, since sharpening would bring out what is left of the noise."""
    noise, compression = traits[columns("noise", "grain")].max(), traits[COMPRESSION].max()
    return float(min(1, traits[BLUR] / 80 + compression / 300) * np.interp(noise, (80, 130), (1, 0)))


class RedrawingNetworks(RedrawingPart):
    """`chroma` is that network's width and depth. `crispness` is the unsharp mask on the truth of a worn
    picture. `greys` is the share of pictures that lose their colour, and `clean` that of those with no
    damage. A step has one scale, drawn at random.
    """

    bank = Sheets

    def __init__(
        self,
        width: int,
        depth: int,
        scale: int,
        chroma: Sequence[int],
        crispness: float = 0,
        greys: float = 0.08,
        clean: float = CLEAN,
    ) -> None:
        super().__init__(scale)
        self.luma = AdaptiveNetwork(_network(1, width, depth, OUTPUTS, 3), _FOLLOWING)
        base = _network(2, chroma[0], chroma[1], OUTPUTS + 1, 1)
        self.chroma = AdaptiveNetwork(base, _FOLLOWING, window=_CHROMA_WINDOW)
        self._crispness, self._greys, self._clean = crispness, greys, clean

    def start_from(self, model: Model) -> None:
        super().start_from(model)
        if isinstance(model, RedrawingUpscaler):
            self.luma.take_over(model.luma)
            self.chroma.take_over(model.chroma)
        else:
            _seed(self.luma, model, 1)

    def keep_from(self, model: Model, prefix: str = "") -> None:
        """With the prefix of chroma, an upscaler's layers are that network's first weights."""
        if prefix == "chroma.":
            _seed(self.chroma, model, 0.3)
        else:
            super().keep_from(model, prefix)

    def learned(self) -> Tensors:
        return {**prefixed(self.luma.freeze(), "luma."), **prefixed(self.chroma.freeze(), "chroma.")}

    def batch(self, bank: Sheets, count: int, rng: Generator) -> tuple[NDArray[Any], ...]:
        scale = 1 + int(rng.choice(len(_SCALE_ODDS), p=_SCALE_ODDS))
        sheets = [
            bank.draw(-(-count // _SHEETS), scale, rng, self._greys, self._clean) for _ in range(_SHEETS)
        ]
        traits = np.array([_guessed(sheet, rng) for sheet in sheets])
        small = np.concatenate([sheet.small for sheet in sheets])
        planes = split(small.reshape(-1, *small.shape[2:])).reshape(3, *small.shape[:3]).swapaxes(0, 1)
        slopes, edges = guides(planes)
        targets, scored = [], slice((4 + RIM) * scale, -(4 + RIM) * scale)
        for sheet, guess in zip(sheets, traits, strict=True):
            target = sheet.truth[:, scored, scored].transpose(0, 3, 1, 2).astype(np.float32, order="C")
            if amount := self._crispness * _wornness(guess):
                target += crispened(sheet.truth, scale, amount)[:, None, scored, scored]
            targets.append(target.clip(0, 255, out=target))
        colours = small.transpose(0, 3, 1, 2)[..., 2:-2, 2:-2].astype(np.float32, order="C")
        inputs = colours, planes[..., 2:-2, 2:-2], edges, slopes.astype(np.float32)
        by_sheet = (array.reshape(_SHEETS, -1, *array.shape[1:]) for array in inputs)
        return *by_sheet, traits, np.array(scale), np.array(targets)

    def forward(  # type: ignore[override]
        self,
        colours: torch.Tensor,
        planes: torch.Tensor,
        edges: torch.Tensor,
        slopes: torch.Tensor,
        traits: torch.Tensor,
        step_scale: torch.Tensor,
    ) -> torch.Tensor:
        """The engine's route for RGB, with the tint stage in floats. Patches lose their rims."""
        rows = outputs_at(scale := int(step_scale))
        luma = crop(self.luma(planes[:, :, :1], traits, rows), RIM)[:, :, None]
        pairs = torch.stack([planes[:, :, 1:], edges], 3).flatten(1, 2)
        chroma = crop(self.chroma(pairs, traits, [*rows, OUTPUTS]), RIM).unflatten(1, (-1, 2))
        own, gate = chroma.split([len(rows), 1], 3)
        gains = (crop(slopes, 2 + RIM)[:, :, :, None] * (1 + gate / 8)).clamp(-255, 255) / 64
        details = torch.cat([luma, torch.addcmul(own, gains, luma)], 2)
        detail = (_TO_RGB @ details.flatten(3)).view_as(details)
        matrix = enlarging_matrix(True, scale, SIDE)[RIM * scale : -RIM * scale]
        pixels = torch.pixel_shuffle(detail, scale)[:, :, :, 0] + matrix @ colours @ matrix.T
        pixels.detach().clamp_(0, 255)  # as in inference, but the gradient passes straight through
        return pixels

    def loss(self, errors: torch.Tensor) -> torch.Tensor:
        """Squared errors score well, and absolute ones leave flat areas flat and edges crisp. A share of the
        sheet's mean keeps a nearly perfect patch from outweighing the others."""
        total = torch.zeros(())
        for power, sizes, floor in (1, errors.square(), 1e-5), (2, errors.abs(), 1e-3):
            means = sizes.flatten(2).mean(2)
            total = (
                total + 0.01 * power * (means + means.detach().mean(1, keepdim=True) / 4 + floor).log().mean()
            )
        return total

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        """The narrow chroma network takes a higher rate."""
        return self.chroma.optimizer(2 * rate, self.luma.optimizer(rate))


def _seed(network: AdaptiveNetwork, model: Model, share: float) -> None:
    """Take the first layers of an upscaler. Its detail, times `share`, starts every scale that enlarges."""
    base, (layers, _, _), plain = network.base, network.base.shifts.shape, table_network(model).network
    others = base.skip.shape[1] // 25 - 1
    head = np.concatenate([plain.head, 3 * torch.randn(len(plain.head), others, 3, 3).numpy()], 1)
    skip = np.pad(plain.skip, ((0, 0), (0, others), (0, 0), (0, 0)))
    outputs = torch.zeros(len(base.tail), len(plain.tail))
    for scale in 2, 3, 4:
        axis = torch.from_numpy(resampling_matrix(model.scale, scale, "bilinear")).float()
        outputs[outputs_at(scale)] = share * torch.kron(axis, axis)
    cut = plain._replace(head=head, skip=skip, shifts=plain.shifts[:layers], tables=plain.tables[:layers])
    base.start_from(cut, outputs)
