"""AdderSR's layers (Song et al., CVPR 2021), as PyTorch modules."""

import math
from typing import Any, Literal

import torch
from torch import Tensor, nn

from picosr.errors import UsageError
from picosr.train.adder.op import Pair, adder2d, pair

_TINY = 1e-6  # below this the power is a straight line, which keeps its slope finite


class Adder2d(nn.Module):
    """`nn.Conv2d`, with its arguments and attributes, but minus the L1 distance for the dot product (Eq. 2).

    Only the default of `bias` differs. It is no subclass, so that tools which fold batch norm into a
    convolution leave it alone.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Pair,
        stride: Pair = 1,
        padding: Pair | Literal["same", "valid"] = 0,
        dilation: Pair = 1,
        groups: int = 1,
        bias: bool = False,
        padding_mode: Literal["zeros", "reflect", "replicate", "circular"] = "zeros",
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        geometry = kernel_size, stride, padding, dilation
        try:  # a convolution without storage checks the arguments
            baseline = nn.Conv2d(in_channels, out_channels, *geometry, groups, bias, padding_mode, "meta")
        except ValueError as error:
            raise UsageError(str(error)) from error
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size, self.stride, self.dilation = pair(kernel_size), pair(stride), pair(dilation)
        self.padding = padding if isinstance(padding, str) else pair(padding)
        self.padding_mode, self._arguments = padding_mode, str(baseline.extra_repr())
        self.weight = nn.Parameter(torch.empty(baseline.weight.shape, device=device, dtype=dtype))
        self.bias = nn.Parameter(torch.empty(out_channels, device=device, dtype=dtype)) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight)
        if self.bias is not None:
            nn.init.zeros_(self.bias)

    def forward(self, input: Tensor) -> Tensor:
        if isinstance(self.padding, str):
            reaches = zip(self.kernel_size, self.dilation, strict=True)
            rows, columns = ((size - 1) * gap * (self.padding == "same") for size, gap in reaches)
        else:
            rows, columns = (2 * side for side in self.padding)
        padding = rows // 2, columns // 2
        if self.padding_mode != "zeros" or rows % 2 or columns % 2:
            sides = columns // 2, columns - columns // 2, rows // 2, rows - rows // 2
            mode = "constant" if self.padding_mode == "zeros" else self.padding_mode
            input, padding = nn.functional.pad(input, sides, mode), (0, 0)
        result = adder2d(input, self.weight, self.stride, padding, self.groups, self.dilation)
        return result if self.bias is None else result + self.bias[:, None, None]

    def extra_repr(self) -> str:
        return self._arguments


class _Power(torch.autograd.Function):
    """Keeps only its result, which the next layer keeps anyway."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, alpha: Tensor, relu: bool) -> Tensor:
        y = x.clamp(min=_TINY) if relu else x.abs().clamp_(min=_TINY)
        y.log2_().mul_(alpha - 1).exp2_().mul_(x)  # quicker than `pow`, or than base e
        ctx.save_for_backward(y.relu_() if relu else y, alpha)
        ctx.relu = relu
        return y

    @staticmethod
    def backward(ctx: Any, of_y: Tensor) -> tuple[Tensor, Tensor, None]:
        y, alpha = ctx.saved_tensors
        least = (_TINY**alpha).clamp(min=1e-37)
        logs = (y.clamp(min=least) if ctx.relu else y.abs().clamp_(min=least)).log2_()
        of_alpha = (logs * y).mul_(of_y).sum() * math.log(2) / alpha
        of_x = logs.mul_(1 - 1 / alpha).clamp_(max=-math.log2(_TINY)).exp2_().mul_(of_y).mul_(alpha)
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
        if torch.onnx.is_in_onnx_export():
            return (input.relu() if self.relu else input).sign() * input.abs() ** self.alpha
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
