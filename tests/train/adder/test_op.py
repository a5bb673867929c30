import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import picosr
from picosr.train.adder import adder2d


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


def broadcast(x, weight, of_y, stride, padding, groups):
    """The result and AdderNet's two gradients, through the whole |X - W| tensor."""
    x, weight, of_y = (tensor.detach().double() for tensor in (x, weight, of_y))
    geometry = {"kernel_size": weight.shape[2:], "stride": stride, "padding": padding}
    windows = torch.nn.functional.unfold(x, **geometry).unflatten(1, (groups, 1, -1))
    difference = windows - weight.flatten(1).unflatten(0, (groups, -1))[..., None]
    gradient = of_y.flatten(2).unflatten(1, (groups, -1, 1))
    of_windows = (gradient * (-difference).clamp(-1, 1)).sum(2).flatten(1, 2)
    return (
        -difference.abs().sum(3).reshape(of_y.shape),
        torch.nn.functional.fold(of_windows, x.shape[2:], **geometry),
        (gradient * difference).sum((0, 4)).view_as(weight),
    )


@given(
    st.integers(0, 2**32), pairs(1, 40), pairs(1, 3), pairs(1, 3), pairs(0, 2), pairs(0, 9), st.integers(1, 3)
)
def test_forward_and_both_gradients_equal_the_broadcast(
    isa, seed, channels, size, stride, padding, extra, groups
):
    torch.manual_seed(seed)
    x = torch.randn(
        1 + seed % 2, channels[0] * groups, size[0] + extra[0], size[1] + extra[1], requires_grad=True
    )
    weight = torch.randn(channels[1] * groups, channels[0], *size, requires_grad=True)
    y = adder2d(x, weight, stride, padding, groups)
    assert y.shape == torch.conv2d(x, weight, None, stride, padding, 1, groups).shape
    y.backward(of_y := torch.randn(y.shape))
    for ours, right in zip(
        (y, x.grad, weight.grad), broadcast(x, weight, of_y, stride, padding, groups), strict=True
    ):
        torch.testing.assert_close(ours.double(), right, rtol=1e-4, atol=2e-4)


def test_it_is_a_well_formed_operator():
    x, weight = torch.randn(2, 4, 6, 5, requires_grad=True), torch.randn(6, 2, 3, 3, requires_grad=True)
    report = torch.library.opcheck(
        torch.ops.picosr.adder2d, (x, weight, (2, 1), (1, 1)), raise_exception=False
    )
    assert set(report.values()) == {"SUCCESS"}


def test_threads_and_strides_do_not_change_the_result():
    x, weight = torch.randn(3, 16, 80, 70).transpose(2, 3)[:, ::2], torch.randn(8, 8, 3, 3)
    before, results = torch.get_num_threads(), []
    for threads, given_x in (1, x), (3, x.contiguous()):
        torch.set_num_threads(threads)
        results.append(adder2d(given_x, weight, padding=1))
    torch.set_num_threads(before)
    assert torch.equal(*results)


@pytest.mark.parametrize(
    ("x", "options", "cause"),
    [
        (torch.zeros(1, 3, 5, 5), {}, "do not fit 3 channels"),
        (torch.zeros(1, 4, 2, 5), {}, "does not fit an input"),
        (torch.zeros(1, 4, 5, 5), {"stride": 0}, "stride"),
        (torch.zeros(1, 4, 5, 5).double(), {}, "float64"),
    ],
)
def test_a_wrong_call_is_named(x, options, cause):
    with pytest.raises(picosr.UsageError, match=cause):
        adder2d(x, torch.zeros(2, 4, 3, 3), **options)


GPU_AGAINST_CPU = """
import sys
import torch
from picosr.train.adder import adder2d, gpu

def last(tensor):
    return tensor.detach().permute(0, 2, 3, 1).contiguous().to(sys.argv[1])

torch.manual_seed(0)
for inputs, outputs, groups, size, stride, padding, shape in (
    (3, 5, 1, (3, 3), (1, 1), (1, 1), (9, 8)),
    (2, 3, 2, (2, 3), (2, 3), (2, 0), (7, 10)),
    (66, 67, 1, (1, 1), (1, 1), (0, 0), (1, 2)),
):
    x = torch.randn(2, inputs * groups, *shape, requires_grad=True)
    weight = torch.randn(outputs * groups, inputs, *size)
    y = adder2d(x, weight, stride, padding, groups)
    y.backward(of_y := torch.randn(y.shape))
    gpu.forward(last(x), last(weight), stride, padding, result := last(y) * torch.nan)
    gpu.backward(last(x), last(weight), last(of_y), stride, padding, of_x := last(x) * torch.nan)
    torch.testing.assert_close((result, of_x), (last(y), last(x.grad)), rtol=1e-4, atol=1e-4)
"""

COMPILE = """
import triton
from triton.backends.compiler import GPUTarget
from picosr.train.adder import gpu

constants = dict(GROUPS=1, INPUTS=64, OUTPUTS=64, ROWS=3, COLUMNS=3, DOWN=1, ACROSS=1, TOP=1, LEFT=1)
constants |= dict(PIXELS=128, CHANNELS=64)
for kernel in gpu.forward_kernel, gpu.backward_kernel:
    tensors = kernel.arg_names[: kernel.arg_names.index("pixels")]
    types = {name: "*fp32" if name in tensors else "i32" for name in kernel.arg_names}
    types |= dict.fromkeys(constants, "constexpr")
    source = triton.compiler.ASTSource(kernel, types, constants)
    assert triton.compile(source, GPUTarget("cuda", 90, 32)).asm["cubin"]
"""

needs_triton = pytest.mark.skipif(not find_spec("triton"), reason="Triton is not installed")


def run(script, *arguments, **environment):
    command = [sys.executable, "-c", script, *arguments]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    return done.stderr if done.returncode else ""


@needs_triton
def test_the_gpu_kernels_equal_the_cpu_ones_in_the_interpreter():
    assert not run(GPU_AGAINST_CPU, "cpu", TRITON_INTERPRET="1")


@needs_triton
def test_the_gpu_kernels_compile(tmp_path):
    assert not run(COMPILE, TRITON_CACHE_DIR=str(tmp_path))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_the_gpu_kernels_equal_the_cpu_ones_on_a_gpu():
    assert not run(GPU_AGAINST_CPU, "cuda")
