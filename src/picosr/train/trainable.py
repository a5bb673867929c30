"""A model's trainable form: the PyTorch module that stands for it while it learns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import torch
from numpy.random import Generator
from numpy.typing import NDArray

from picosr.data.sources.bank import Bank
from picosr.errors import UsageError
from picosr.models.model import Model, Pixels, StoredModel


def crop(images: torch.Tensor, margin: int) -> torch.Tensor:
    return images[..., margin : images.shape[-2] - margin, margin : images.shape[-1] - margin]


def log_loss(errors: torch.Tensor, floor: float) -> torch.Tensor:
    """The logarithm of each patch's mean square, as in PSNR: tables gain most on predictable patches."""
    mse = errors.square().flatten(1).mean(1)
    return 0.02 * (mse + floor).log().mean()  # the factor keeps gradients at the usual size


class Trainable(torch.nn.Module, ABC):
    """All of its state is in its parameters and buffers, which checkpoints hold."""

    context: int = 0
    """Input pixels on each side of a patch that `forward` reads but gives no output for."""

    @abstractmethod
    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """Map N x C x H x W whole numbers in 0..255 to the output without its context, in the same units."""

    @abstractmethod
    def freeze(self, name: str, origin: Mapping[str, str]) -> StoredModel:
        """The model that runs without torch."""

    def loss(self, errors: torch.Tensor) -> torch.Tensor:
        """From the outputs' errors, pixels in 0..1. The root keeps busy patches from drowning quiet ones."""
        return (errors.square().flatten(1).mean(1) + 3e-4).sqrt().mean()

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        """The loop scales each group's rate by its schedule. The state must be tensors.

        Decay keeps weights that patches rarely reach, such as a table's far corners, from wandering.
        """
        return torch.optim.AdamW(self.parameters(), rate, betas=(0.9, 0.995), weight_decay=0.1, fused=True)

    def schedule(self, progress: float) -> float:
        """The share of the peak rate to use, once that share of the budget is used."""
        return 1 - progress

    def advance(self, progress: float) -> None:
        """Called before each step with the share of the budget used, for forms that train in phases."""

    def start_from(self, model: Model) -> None:
        """Take over what fits of a trained model, which may be of another scale."""
        raise UsageError(f"this recipe cannot start from {model.name}; leave out --init")

    def keep_from(self, model: Model, prefix: str = "") -> None:
        """For a form that learns one part of a model: take the tensors whose names begin with `prefix`."""

    def added_keywords(self) -> dict[str, Any]:
        """The keywords that rebuild whatever `start_from` has added to this form."""
        return {}


class BankTrainable(Trainable):
    """Learns from whole degraded pictures, since a patch is too small to tell its source from."""

    bank: ClassVar[Callable[..., Any]] = Bank
    """The class of what `batch` draws from."""

    @abstractmethod
    def batch(self, bank: Any, count: int, rng: Generator) -> tuple[NDArray[Any], ...]:
        """The arguments of `forward` for about `count` patches, and last their targets."""

    def posed(self, truth: Pixels, given: Pixels) -> tuple[Pixels, Pixels]:
        """A pair for validation, as one that the part being learned has a hand in."""
        return truth, given

    def finish(self, bank: Any, steps: int) -> None:
        """Called once, after the last of `steps` steps and the last checkpoint."""
