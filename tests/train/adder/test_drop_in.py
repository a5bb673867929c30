"""`Adder2d` where a `Conv2d` stood."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from onnx.reference import ReferenceEvaluator
from torch import nn

import picosr
from picosr.train.adder import Adder2d, AdderBlock

pairs = st.tuples(st.integers(1, 3), st.integers(1, 3))
ATTRIBUTES = "in_channels out_channels kernel_size stride padding dilation groups padding_mode"


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@given(
    pairs,
    pairs,
    st.sampled_from([0, (2, 1), "same", "valid"]),
    pairs,
    st.integers(1, 2),
    st.booleans(),
    st.sampled_from(["zeros", "reflect", "replicate", "circular"]),
)
def test_it_reads_the_pixels_that_a_convolution_reads(size, stride, padding, dilation, groups, bias, mode):
    """With weights of -1 and inputs of 0 to 1, an adder is the same convolution, less its taps."""
    torch.manual_seed(0)
    arguments = 4, 6, size, 1 if padding == "same" else stride, padding, dilation, groups, bias, mode
    adder, baseline = Adder2d(*arguments), nn.Conv2d(*arguments)
    nn.init.constant_(baseline.weight, -1)
    adder.load_state_dict(baseline.state_dict())
    x = torch.rand(2, 4, 9, 8, requires_grad=True)
    ours, right = adder(x), baseline(x) - baseline.weight[0].numel()
    torch.testing.assert_close(ours.view(2, -1), right.view(2, -1))
    torch.testing.assert_close(*(torch.autograd.grad(y.sum(), x) for y in (ours, right)))
    assert all(getattr(adder, name) == getattr(baseline, name) for name in ATTRIBUTES.split())


def test_a_dilated_filter_keeps_its_taps_in_order():
    wide, plain, x = Adder2d(2, 3, (2, 3), dilation=2), Adder2d(2, 3, (2, 3)), torch.randn(1, 2, 9, 9)
    plain.load_state_dict(wide.state_dict())
    results = wide(x)[..., ::2, ::2], plain(x[..., ::2, ::2])
    torch.testing.assert_close(*results)
    for result in results:
        result.sum().backward()
    torch.testing.assert_close(wide.weight.grad, plain.weight.grad)


def test_channels_stay_last_where_they_were_and_wrong_arguments_are_named():
    x = torch.randn(2, 4, 5, 5).contiguous(memory_format=torch.channels_last)
    assert Adder2d(4, 4, 3)(x).is_contiguous(memory_format=torch.channels_last)
    with pytest.raises(picosr.UsageError, match="divisible by groups"):
        Adder2d(3, 4, 3, groups=2)


def test_a_network_exports_to_onnx_for_any_size():
    torch.manual_seed(0)
    network = nn.Sequential(AdderBlock(4), Adder2d(4, 6, 2, 2, 1, 2, 2, bias=True)).eval()
    nn.init.constant_(network[0].activation.log_alpha, 0.2)
    nn.init.constant_(network[0].norm.running_mean, -40)
    free = dict.fromkeys((0, 2, 3), torch.export.Dim.AUTO)
    program = torch.onnx.export(network, (torch.randn(2, 4, 8, 10),), dynamo=True, dynamic_shapes=(free,))
    runtime, x = ReferenceEvaluator(program.model_proto), torch.randn(3, 4, 11, 7)
    [result] = runtime.run(None, {runtime.input_names[0]: x.numpy()})
    np.testing.assert_allclose(result, network(x).detach(), atol=1e-4)
