"""AdderSR's layers (Song et al., CVPR 2021), as PyTorch modules."""

import math
from typing import Any, Literal

import torch
from torch import Tensor, nn

from picosr.errors import UsageError
from picosr.train.adder.op import Pair, adder2d, pair

_TINY = 1e-6  # below this the power is a straight line, which keeps its slope finite


class Adder2d(nn.Module):
    """`nn.Conv2d` with minus the L1 distance in place of the dot product (Eq. 2). It has no bias."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Pair,
        stride: Pair = 1,
        padding: Pair | Literal["same", "valid"] = 0,
        *,
        groups: int = 1,
    ) -> None:
        super().__init__()
        if groups < 1 or in_channels % groups or out_channels % groups:
            raise UsageError(f"{groups} groups do not divide {in_channels} and {out_channels} channels")
        if isinstance(padding, str):
            rows, columns = pair(kernel_size)
            if padding != "valid" and (
                padding != "same" or rows * columns % 2 == 0 or pair(stride) != (1, 1)
            ):
                raise UsageError("padding by name is 'valid', or 'same' with odd sizes and a stride of 1")
            padding = 0 if padding == "valid" else (rows // 2, columns // 2)
        self.stride, self.padding, self.groups = pair(stride), pair(padding), groups
        self.weight = nn.Parameter(torch.randn(out_channels, in_channels // groups, *pair(kernel_size)))

    def forward(self, input: Tensor) -> Tensor:
        return adder2d(input, self.weight, self.stride, self.padding, self.groups)

    def extra_repr(self) -> str:
        outputs, inputs, *size = self.weight.shape
        geometry = f"stride={self.stride}, padding={self.padding}, groups={self.groups}"
        return f"{inputs * self.groups}, {outputs}, kernel_size={tuple(size)}, {geometry}"


class _Power(torch.autograd.Function):
    """Keeps only its result, which the next layer keeps anyway."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, alpha: Tensor, relu: bool) -> Tensor:
        y = (x.clamp(min=_TINY) if relu else x.abs().clamp_(min=_TINY)).log_().mul_(alpha - 1).exp_().mul_(x)
        ctx.save_for_backward(y.relu_() if relu else y, alpha)
        ctx.relu = relu
        return y

    @staticmethod
    def backward(ctx: Any, of_y: Tensor) -> tuple[Tensor, Tensor, None]:
        y, alpha = ctx.saved_tensors
        least = (_TINY**alpha).clamp(min=1e-37)
        logs = (y.clamp(min=least) if ctx.relu else y.abs().clamp_(min=least)).log_()
        of_alpha = (logs * y).mul_(of_y).sum() / alpha
        of_x = logs.mul_(1 - 1 / alpha).clamp_(max=-math.log(_TINY)).exp_().mul_(of_y).mul_(alpha)
        return torch.ops.aten.threshold_backward(of_x, y, 0) if ctx.relu else of_x, of_alpha, None


class PowerActivation(nn.Module):
    """sign(x) |x|^alpha (Eq. 11), after a ReLU if `relu`. It learns log alpha, so alpha stays positive."""

    def __init__(self, alpha: float = 1.0, relu: bool = False) -> None:
        super().__init__()
        if not 0 < alpha < math.inf:
            raise UsageError(f"alpha must be above zero, not {alpha}")
        self.relu = relu
        self.log_alpha = nn.Parameter(torch.tensor(math.log(alpha)))

    @property
    def alpha(self) -> Tensor:
        return self.log_alpha.clamp(-10, 10).exp()

    def forward(self, input: Tensor) -> Tensor:
        wide = input.to(torch.promote_types(input.dtype, torch.float32))
        result: Tensor = _Power.apply(wide, self.alpha, self.relu)  # type: ignore[no-untyped-call]
        return result.to(input.dtype)


class AdderBlock(nn.Module):
    """Adder, batch norm, the self-shortcut (Eq. 7), ReLU and power. It keeps its input's height and width."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int | None = None,
        kernel_size: int = 3,
        groups: int = 1,
        *,
        shortcut: bool = True,
        relu: bool = True,
        power: bool = True,
    ) -> None:
        super().__init__()
        out_channels = out_channels or in_channels
        if kernel_size % 2 == 0 or (shortcut and out_channels != in_channels):
            raise UsageError(
                "a block needs an odd kernel size, and a shortcut needs as many outputs as inputs"
            )
        self.shortcut = shortcut
        self.adder = Adder2d(in_channels, out_channels, kernel_size, padding="same", groups=groups)
        self.norm = nn.BatchNorm2d(out_channels)
        nn.init.constant_(self.norm.weight, 0.1 if shortcut else 1.0)  # so that it starts near the identity
        self.activation = PowerActivation(relu=relu) if power else nn.ReLU() if relu else nn.Identity()

    def linear(self, input: Tensor) -> Tensor:
        """Everything before the activation."""
        result: Tensor = self.norm(self.adder(input))
        return result.add_(input) if self.shortcut else result

    def forward(self, input: Tensor) -> Tensor:
        result: Tensor = self.activation(self.linear(input))
        return result


def rescale_gradients(network: nn.Module, eta: float = 0.2) -> None:
    """AdderNet's adaptive rate: bring each adder's gradient to a norm of eta * sqrt(its number of weights).

    Call it between the backward pass and the optimiser's step.
    """
    for layer in network.modules():
        if isinstance(layer, Adder2d) and (gradient := layer.weight.grad) is not None:
            gradient.mul_(eta * gradient.numel() ** 0.5 / gradient.norm().clamp(min=1e-12))
