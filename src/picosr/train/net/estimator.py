"""The estimator while it learns, and its batches. It reads a picture's traits from tiles of its luma."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray

from picosr.data.sources.bank import Bank
from picosr.data.sources.mixtures import draw_shrinks, jpeg_trait
from picosr.models.model import Pixels
from picosr.models.net.adapter import Estimator
from picosr.models.net.network import Network
from picosr.models.source import MEASURED_SOURCES, Traits
from picosr.train.net.dense import ONE, Dense, floor_passing_gradient, grown
from picosr.train.net.network import TrainableNetwork
from picosr.train.net.passes import SIDE
from picosr.train.net.traits import BLUR, DAMAGE, NOISES, OPTICS, by_trait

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

_KIND_WEIGHTS = torch.tensor([1, 0.3, 0.3, 0.5, 0.3])
# The loss weighs each trait by what a wrong estimate of it costs in dB.
_TRAIT_WEIGHTS = torch.tensor(by_trait(1, blur=2, aliasing=0.7, sharpening=1.3, light=0.3, noise=2))
# In calibration, too high an estimate costs this many times as much as too low a one.
_OVERESTIMATES = torch.tensor(by_trait(1, blur=4, aliasing=1.5, sharpening=1.25, light=1.5))
_BLUR_SHARE = 0.7  # Calibration aims at this share of the true blur.
# An estimate within the dead zone becomes zero. The boost gives strong estimates back what that takes off.
_DEAD_ZONES = torch.tensor(by_trait(10, sharpening=6, light=8, noise=8, grain=16, jpeg=6))
_BOOSTS = torch.tensor(
    by_trait(1, blur=1.15, aliasing=1.15, sharpening=1.2, noise=1.08, grain=1.12, jpeg=1.06, codec=1.07)
)
_CHANNELS, _TILE_UNITS, _HIDDEN_UNITS = 16, 48, 64
_GRIDS = (2, 3, 3, 3, 3, 4, 5)
_SCALES = (2,) * 7 + (1,) * 4 + (3, 4)
_MATCHED_SHARE = 0.4


def kinds_of(traits: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Which of `MEASURED_SOURCES` a picture with these true traits belongs to."""
    belongs: NDArray[np.bool_] = (_DEFINING & (traits > _LEAST)).any(1) | ~_DEFINING.any(1)
    return belongs


def by_kind(traits: NDArray[np.float32]) -> NDArray[np.float32]:
    """What each kind of source's last layer should give for a picture: NaN where there is none to learn."""
    return np.where(MEASURED & kinds_of(traits)[:, None], traits, np.float32("nan"))


def turned(planes: NDArray[Any], way: int) -> NDArray[Any]:
    """One of the eight flips and turns of the last two axes."""
    flipped = planes[..., :: 1 - 2 * (way & 1), :: 1 - (way & 2)]
    return flipped.swapaxes(-1, -2) if way & 4 else flipped


def tiles_of(plane: Pixels, side: int, grid: int, rng: Generator) -> Pixels:
    rows, columns = ((np.arange(grid) + rng.random((2, 1))) * (len(plane) - side + 1) / grid).astype(int)
    windows = np.lib.stride_tricks.sliding_window_view(plane, (side, side))
    tiles: Pixels = windows[rows[:, None], columns].reshape(-1, side, side)
    return tiles


def estimator_batch(bank: Bank, count: int, rng: Generator) -> tuple[Pixels, NDArray[np.float32]]:
    """About `count` tiles by picture, and each picture's traits by kind.

    Some pictures come in matched sets: the same tiles through different optics. Their content then cancels
    out of the gradient, where it would drown the faint signs of sharpening.
    """
    grid = int(rng.choice(_GRIDS))
    pictures = max(1, count // grid**2)
    drawn: list[tuple[Pixels, NDArray[np.float32]]] = []
    for _ in range(round(pictures * _MATCHED_SHARE / 3)):
        strip = tiles_of(bank.draw(2, rng).truth[0], 2 * (TILE + 6), grid, rng).reshape(-1, 2 * (TILE + 6))
        for small, traits in draw_shrinks(strip, rng):
            drawn.append((small.reshape(-1, TILE + 6, TILE + 6)[:, 3:-3, 3:-3], np.array(traits, np.float32)))
    while len(drawn) < pictures:
        example = bank.draw(int(rng.choice(_SCALES)), rng)
        drawn.append((tiles_of(turned(example.seen, int(rng.integers(8))), TILE, grid, rng), example.traits))
    targets = [by_kind(traits) for _, traits in drawn]
    return np.array([tiles for tiles, _ in drawn]), np.array(targets, np.float32)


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
    """Maps pictures x tiles x 36 x 36 of luma to pictures x kinds x traits."""

    def __init__(self, channels: int, layers: int) -> None:
        super().__init__()
        self.base = TrainableNetwork(1, channels, layers, _CHANNELS)
        # Only half of the contrast comes back, so that faint noise and blocks count beside strong edges.
        self.base.losses = np.rint(np.sqrt(32.0 * self.base.losses)).astype(np.uint8)
        self.base.skip.requires_grad_(False)
        self.tile = Dense(_CHANNELS, _TILE_UNITS + 1, 3)  # the last unit is the tile's weight in the mean
        self.hidden = Dense(2 * _TILE_UNITS + _CHANNELS, _HIDDEN_UNITS)
        self.kinds = Dense(_HIDDEN_UNITS, MEASURED.size, 0.1)
        self._penalty = torch.zeros(())
        self.register_load_state_dict_pre_hook(TrainableEstimator._grow)  # type: ignore[no-untyped-call]
        with torch.no_grad():
            self.base.tail.normal_(0, 0.1)
            self.tile.weights.sub_(self.tile.weights.mean(1, keepdim=True))
            self.tile.weights[-1] *= 0.1
            self.tile.biases[-1] = 0.5

    def _grow(self, state: dict[str, torch.Tensor], prefix: str, *_: Any) -> None:
        """A checkpoint from when there were fewer traits has fewer rows for each kind of source."""
        for name, weights in self.kinds.named_parameters(prefix + "kinds"):
            by_kind = (tensor.unflatten(0, (len(MEASURED), -1)) for tensor in (state[name], weights))
            state[name] = grown(*by_kind).flatten(0, 1)

    @torch.no_grad()
    def start_from(self, network: Network) -> None:
        """Take a trained network's layers, which already describe edges. That saves much of the time."""
        tail = self.base.tail.clone()
        self.base.start_from(network, torch.zeros(_CHANNELS, len(network.tail)))
        self.base.tail.copy_(tail)

    def take_over(self, trained: Estimator) -> None:
        """Go on from a whole estimator of this width and no more layers."""
        self.base.start_from(trained.network, torch.eye(_CHANNELS))
        self.tile.start_from(trained.tile)
        self.hidden.start_from(trained.hidden)
        self.kinds.start_from(trained.kinds.reshape(MEASURED.size, -1))

    def read(self, tiles: torch.Tensor) -> torch.Tensor:
        """The hidden units of each picture."""
        detail = self.base(tiles.reshape(-1, 1, TILE, TILE))
        sums = (32 * detail.relu().sum((2, 3))).double().unflatten(0, tiles.shape[:2])
        by_tile = self.tile(_logarithm(sums))
        units, attention = by_tile[..., :-1].relu(), by_tile[..., -1:].relu() + 1
        mean = floor_passing_gradient((attention * units).sum(1) / attention.sum(1))
        whole = _logarithm(floor_passing_gradient(sums.sum(1) / sums.shape[1]))
        hidden: torch.Tensor = self.hidden(torch.cat([mean, units.amax(1), whole], 1))
        self._penalty = _dying(by_tile) + _dying(hidden)
        return hidden.relu()

    def forward(self, tiles: torch.Tensor) -> torch.Tensor:
        traits: torch.Tensor = self.kinds(self.read(tiles)).unflatten(1, MEASURED.shape)
        return traits + (traits.clamp(0, 255) - traits).detach()

    def loss(self, errors: torch.Tensor) -> torch.Tensor:
        squares = errors.nan_to_num().square() * _TRAIT_WEIGHTS * _KIND_WEIGHTS[:, None]
        return squares.sum() / 16 + 0.002 * self._penalty

    def calibrate(self, batches: Iterable[tuple[Pixels, NDArray[np.float32]]]) -> None:
        """Refit the last layer of `auto` to err towards doing less: a soft subject looks like a soft lens,
        and compression hides the signs of the optics."""
        with torch.no_grad():
            units = [(self.read(torch.from_numpy(tiles)), torch.from_numpy(t[:, 0])) for tiles, t in batches]
        hidden, wanted = (torch.cat(part).float() / ONE for part in zip(*units, strict=True))
        wanted[:, BLUR] *= _BLUR_SHARE
        costs = _OVERESTIMATES.repeat(len(wanted), 1)
        costs[:, OPTICS] *= torch.where(wanted[:, DAMAGE].any(1, keepdim=True), 3, 1)
        count = wanted.shape[1]
        layer = [part.detach()[:count].requires_grad_() for part in (self.kinds.weights, self.kinds.biases)]
        optimizer = torch.optim.LBFGS(layer, max_iter=150, line_search_fn="strong_wolfe")

        def loss() -> torch.Tensor:
            optimizer.zero_grad()
            guessed = torch.nn.functional.linear(hidden, *layer)
            errors = torch.where(wanted > 0, guessed, guessed.relu()) - wanted
            total = 1000 * (errors.square() * torch.where(errors > 0, costs, 1)).mean()
            total.backward()
            return total

        optimizer.step(loss)
        self.add_dead_zones()

    def add_dead_zones(self) -> None:
        """Make the faintest estimates of `auto` zero, so that a clean picture is left alone."""
        self.kinds.weights.detach()[: len(_BOOSTS)].mul_(_BOOSTS[:, None])
        self.kinds.biases.detach()[: len(_BOOSTS)].sub_(_DEAD_ZONES / ONE).mul_(_BOOSTS)

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        soap = self.base.optimizer(rate)
        layers = [*self.tile.parameters(), *self.hidden.parameters(), *self.kinds.parameters()]
        soap.add_param_group({"params": layers, "lr": 2.5 * rate, "weight_decay": 0.01})
        return soap

    def freeze(self) -> dict[str, NDArray[Any]]:
        return {
            **self.base.freeze().tensors(),
            "tile": self.tile.freeze(),
            "hidden": self.hidden.freeze(),
            "kinds": self.kinds.freeze().reshape(*MEASURED.shape, -1) * MEASURED[..., None],
            "floors": np.array([0, *map(jpeg_trait, range(1, 101))], np.uint8),
        }
