"""The estimator while it learns. It reads a picture's traits from tiles of it."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from picosr import _native
from picosr.data.sources.mixtures import jpeg_trait
from picosr.models.model import Pixels
from picosr.models.net.adapter import MAX_VALUE, TRAITS, Estimator, pooled_size
from picosr.models.net.network import Network
from picosr.models.source import MEASURED_SOURCES, Traits
from picosr.train.net.dense import ONE, Dense, floor_passing_gradient, grown
from picosr.train.net.network import TrainableNetwork
from picosr.train.net.passes import SIDE, run_passes
from picosr.train.net.traits import NOISES, by_trait, columns

TILE = SIDE + 4

# For each kind of source that can be named: the traits that it measures, and those of which it has one.
_KINDS = {
    "auto": (Traits._fields, ()),
    "compressed": (("jpeg", "codec"), ("jpeg", "codec")),
    "noisy": ((*NOISES, "jpeg", "codec"), NOISES),
    "soft": (("blur", *NOISES, "jpeg", "codec"), ("blur",)),
    "sharp": (set(Traits._fields) - {"blur"}, ("aliasing", "sharpening", "light")),
}
MEASURED, _DEFINING = (
    np.array([[trait in _KINDS[kind][i] for trait in Traits._fields] for kind in MEASURED_SOURCES])
    for i in range(2)
)
_LEAST = np.array(Traits(blur=46))  # a bilinear shrink is not what a user calls soft

_FAINTEST = 34  # Noise below this trait, a sigma of 0.9, is not worth finding.

_KIND_WEIGHTS = torch.tensor([1, 0.2, 0.2, 0.3, 0.35])[:, None]
# The loss weighs each trait by what a wrong estimate of it costs.
_TRAIT_WEIGHTS = torch.tensor(
    by_trait(1, blur=1.4, aliasing=1.4, sharpening=2, light=0.3, noise=1.8, codec=0.7)
)
# The loss is a square up to about this error, and then a straight line. In doubt a square gives a mean, and a
# line the likeliest amount: that is exact for white noise, and zero for a picture that is probably clean.
_KNEES = torch.tensor(by_trait(4, blur=15, aliasing=60, sharpening=60, light=50, noise=2, jpeg=8, codec=20))
# An estimate within the dead zone becomes zero. The boost gives strong estimates back what that takes off.
_DEAD_ZONES = torch.tensor(by_trait(0, blur=8, aliasing=8, sharpening=10, light=8, jpeg=3, codec=6))
_BOOSTS = torch.tensor(by_trait(1, blur=1.05, jpeg=1.03, codec=1.06))
_CHANNELS, _TILE_UNITS, _HIDDEN_UNITS = 16, 48, 96


def kinds_of(traits: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Which of `MEASURED_SOURCES` a picture with these true traits belongs to."""
    belongs: NDArray[np.bool_] = (_DEFINING & (traits > _LEAST)).any(1) | ~_DEFINING.any(1)
    return belongs


def by_kind(traits: NDArray[np.float32], unknown: Collection[str] = ()) -> NDArray[np.float32]:
    """What each kind of source's last layer should give for a picture: NaN where there is none to learn."""
    traits = traits.copy()
    traits[columns(*NOISES)] *= traits[columns(*NOISES)] >= _FAINTEST
    kinds = np.where(MEASURED & kinds_of(traits)[:, None], traits, np.float32("nan"))
    kinds[:, columns(*set(unknown) & set(Traits._fields))] = np.nan
    return kinds


def turned(planes: NDArray[Any], way: int) -> NDArray[Any]:
    """One of the eight flips and turns of the last two axes."""
    flipped = planes[..., :: 1 - 2 * (way & 1), :: 1 - (way & 2)]
    return flipped.swapaxes(-1, -2) if way & 4 else flipped


def _logarithm(sums: torch.Tensor) -> torch.Tensor:
    """128 (log2(sums + 1024) - 15), straight between powers of two. It turns ratios into differences."""
    smooth = (sums + 1024).log2()
    power = smooth.detach().floor()
    exact: torch.Tensor = 128 * power + ((sums.detach() + 1024) / 2 ** (power - 7)).floor() - 2048
    return exact + 128 * (smooth - smooth.detach())


def _dying(sums: torch.Tensor) -> torch.Tensor:
    """A penalty on units that are seldom above zero. Without it, three in four stop firing for good."""
    units = sums.flatten(0, -2)
    return (-units.mean(0) / (units.detach().std(0, correction=0) + 1) - 0.8).relu().square().sum()


class TrainableEstimator(torch.nn.Module):
    """Maps what `Readings` gives to pictures x kinds x traits. If `fixed`, only its dense layers learn."""

    def __init__(self, channels: int, layers: int, *, fixed: bool = False) -> None:
        super().__init__()
        self.is_fixed = fixed
        self.base = TrainableNetwork(1, channels, layers, _CHANNELS)
        # Only half of the contrast comes back, so that faint noise and blocks count beside strong edges.
        self.base.losses = np.rint(np.sqrt(32.0 * self.base.losses)).astype(np.uint8)
        self.base.skip.requires_grad_(False)
        # The last unit is the tile's weight in the mean.
        self.tile = Dense(_CHANNELS + _native.MEASURES, _TILE_UNITS + 1, 3)
        self.hidden = Dense(pooled_size(_TILE_UNITS, _CHANNELS), _HIDDEN_UNITS)
        self.deeper = Dense(_HIDDEN_UNITS, _HIDDEN_UNITS, 0)  # It learns what to add to its inputs.
        self.kinds = Dense(_HIDDEN_UNITS, MEASURED.size, 0.1)
        self._penalty = torch.zeros(())
        self.register_load_state_dict_pre_hook(TrainableEstimator._grow)  # type: ignore[no-untyped-call]
        with torch.no_grad():
            self.base.tail.normal_(0, 0.1)
            self.tile.weights.sub_(self.tile.weights.mean(1, keepdim=True))
            self.tile.weights[-1] *= 0.1
            self.tile.biases[-1] = 0.5

    def _grow(self, state: dict[str, torch.Tensor], prefix: str, *_: Any) -> None:
        """An older checkpoint has fewer traits for each kind of source, and no `deeper` layer."""
        for name, weights in self.kinds.named_parameters(prefix + "kinds"):
            by_kind = (tensor.unflatten(0, (len(MEASURED), -1)) for tensor in (state[name], weights))
            state[name] = grown(*by_kind).flatten(0, 1)
        for name, weights in self.deeper.named_parameters(prefix + "deeper"):
            state.setdefault(name, torch.zeros_like(weights))

    @torch.no_grad()
    def start_from(self, network: Network) -> None:
        """Take a trained network's layers, which already describe edges. That saves much of the time."""
        tail = self.base.tail.clone()
        self.base.start_from(network, torch.zeros(_CHANNELS, len(network.tail)))
        self.base.tail.copy_(tail)

    @torch.no_grad()
    def take_over(self, trained: Estimator) -> None:
        """Go on from a whole estimator of this width and no more layers. Any units that it lacks are new."""
        self.base.start_from(trained.network, torch.eye(_CHANNELS))
        new = self.hidden.weights[len(trained.hidden) :].clone()
        self.tile.start_from(trained.tile)
        self.hidden.start_from(trained.hidden)
        self.hidden.weights[len(trained.hidden) :] = new
        self.deeper.start_from(trained.deeper)
        self.deeper.weights.diagonal()[: len(trained.deeper)] -= 1
        self.kinds.start_from(trained.kinds.reshape(MEASURED.size, -1))

    def sums(self, tiles: torch.Tensor) -> torch.Tensor:
        """The network's outputs, summed over each tile. A fixed network's batches hold these already."""
        if self.is_fixed:
            return tiles.double()
        detail = self.base(tiles.reshape(-1, 1, TILE, TILE))
        sums: torch.Tensor = (32 * detail.relu().sum((2, 3))).double().unflatten(0, tiles.shape[:2])
        return sums

    @cached_property
    def _fixed_network(self) -> Network:
        return self.base.freeze()

    def fixed_sums(self, tiles: Pixels) -> NDArray[np.int32]:
        """The same sums for N x 36 x 36 tiles, with no gradient."""
        detail = run_passes(self._fixed_network, tiles[:, None])[1]
        sums: NDArray[np.int32] = (32 * detail.clip(0).sum((2, 3))).astype(np.int32)
        return sums

    def read(self, sums: torch.Tensor, measures: torch.Tensor) -> torch.Tensor:
        """The last hidden units of each picture."""
        by_tile = self.tile(torch.cat([_logarithm(sums), measures], 2))
        units, attention = by_tile[..., :-1].relu(), by_tile[..., -1:].relu() + 1
        mean = floor_passing_gradient((attention * units).sum(1) / attention.sum(1))
        whole = _logarithm(floor_passing_gradient(sums.sum(1) / sums.shape[1]))
        pooled = torch.cat([mean, units.amax(1), whole, (measures.sum(1) / sums.shape[1]).trunc()], 1)
        hidden = self.hidden(pooled[:, : self.hidden.weights.shape[1]])
        deeper: torch.Tensor = hidden.relu() + self.deeper(hidden.relu())
        self._penalty = _dying(by_tile) + _dying(hidden) + _dying(deeper)
        return deeper.relu()

    def forward(self, tiles: torch.Tensor, measures: torch.Tensor) -> torch.Tensor:
        return within_range(self.kinds(self.read(self.sums(tiles), measures)))

    def loss(self, errors: torch.Tensor, overestimates: torch.Tensor | float = 1) -> torch.Tensor:
        """The errors are in 255ths. Those above zero cost `overestimates` times as much as those below."""
        errors = 255 * errors.nan_to_num()
        costs = ((errors.square() + _KNEES**2).sqrt() - _KNEES) * torch.where(errors > 0, overestimates, 1)
        return (costs * _TRAIT_WEIGHTS * _KIND_WEIGHTS).sum((1, 2)).mean() / 500 + 0.002 * self._penalty

    def add_dead_zones(self) -> None:
        """Make the faintest estimates of `auto` zero, so that a clean picture is left alone."""
        self.kinds.weights.detach()[:TRAITS].mul_(_BOOSTS[:, None])
        self.kinds.biases.detach()[:TRAITS].sub_(_DEAD_ZONES / ONE).mul_(_BOOSTS)

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        soap = self.base.optimizer(rate)
        layers = (self.tile, self.hidden, self.deeper, self.kinds)
        dense = [weights for layer in layers for weights in layer.parameters()]
        soap.add_param_group({"params": dense, "lr": 2.5 * rate, "weight_decay": 0.01})
        return soap

    def freeze(self) -> dict[str, NDArray[Any]]:
        deeper = self.deeper.freeze() + 1024 * np.eye(_HIDDEN_UNITS, _HIDDEN_UNITS + 1, dtype=np.int16)
        return {
            **self.base.freeze().tensors(),
            "tile": self.tile.freeze(),
            "hidden": self.hidden.freeze(),
            "deeper": deeper.clip(max=MAX_VALUE),
            "kinds": self.kinds.freeze().reshape(*MEASURED.shape, -1) * MEASURED[..., None],
            "floors": np.array([0, *map(jpeg_trait, range(1, 101))], np.uint8),
        }


def within_range(found: torch.Tensor) -> torch.Tensor:
    """A last layer's outputs as rows of traits from 0 to 255. The gradient passes through the limits."""
    return (found + (found.clamp(0, 255) - found).detach()).reshape(len(found), -1, TRAITS)
