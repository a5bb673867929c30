from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import picosr
from picosr import _native
from picosr.data.patches import Patches
from picosr.data.synthetic import text
from picosr.media import read_pixels
from picosr.train.net.network import TrainableNetwork
from picosr.train.net.passes import NetPasses
from picosr.train.net.upscaler import TrainableUpscaler
from picosr.train.recipes import find_recipe


def stirred(form, seed=0):
    torch.manual_seed(seed)
    with torch.no_grad():
        for weights in form.parameters():
            weights.add_(torch.randn_like(weights) * 0.03)
    return form


def patches(count, planes=1):
    image = np.asarray(text(np.random.default_rng(0)))[..., 1]
    return (
        torch.tensor(image[: 36 * count, : 36 * planes])
        .float()
        .view(count, 36, planes, 36)
        .transpose(1, 2)
        .contiguous()
    )


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_the_frozen_model_is_the_trainable_form_rounded(scale):
    form, inputs = stirred(TrainableUpscaler(16, 4, scale, exits=scale != 3, crisp=scale != 4)), patches(1)
    learned = form(inputs).detach()[0, 0].clamp(0, 255).numpy()
    frozen = picosr.upscale(inputs[0, 0].byte().numpy(), scale, form.freeze("m", {}))
    cubic = picosr.upscale(inputs[0, 0].byte().numpy(), scale, "bicubic")
    inside, whole = slice(4 * scale, 28 * scale), slice(6 * scale, 30 * scale)
    assert (
        np.abs(learned[inside, inside] - frozen[whole, whole]).max() < 0.5 + 2.5 / 32 + 1e-3
    )  # five products are rounded
    assert np.abs(learned[inside, inside] - cubic[whole, whole]).max() > 5


def test_any_weights_keep_a_flat_colour_and_keep_grey_grey():
    model = stirred(TrainableUpscaler(8, 2, 3)).freeze("m", {})
    for colour in np.random.default_rng(0).integers(256, size=(20, 3), dtype=np.uint8):
        assert (picosr.upscale(np.tile(colour, (5, 6, 1)), 3, model) == colour).all()
    grey = patches(1)[0, 0].byte().numpy()
    assert (
        picosr.upscale(np.dstack([grey] * 3), 3, model) == picosr.upscale(grey, 3, model)[..., None]
    ).all()


def straight_through(network, inputs, slopes, states, head, tables, tail, skip):
    """The surrogate that the native backward pass differentiates, on the native forward pass's states."""
    count, (layers, channels, _) = len(inputs), network.shifts.shape
    windows = inputs.unfold(2, 5, 1).unfold(3, 5, 1)
    windows = windows - windows[:, :1, :, :, 2:3, 2:3]
    inner = windows[..., 1:4, 1:4]
    ranges = (inner.amax((4, 5)) - inner.amin((4, 5))).amax(1, keepdim=True).long()
    contrast = torch.minimum(ranges >> 3, (ranges >> 5) + 8)
    states = torch.tensor(states[..., :1024]).view(count, layers + 1, channels, 32, 32).long()

    def pinned(state, true):
        return true + (state - state.detach()) * ((true > -127) & (true < 126))

    state = torch.einsum("npyxij,cpij->ncyx", inner, head) * torch.tensor(network.gains)[contrast] / 1024
    for layer, moves in enumerate(network.shifts.tolist()):
        moved = [torch.nn.functional.pad(state[:, c], (-dx, dx, -dy, dy)) for c, (dy, dx) in enumerate(moves)]
        state = pinned(torch.stack(moved, 1), states[:, layer])
        marks = torch.nn.functional.one_hot(((states[:, layer] + 68) >> 3).clamp(0, 15), 16).float()
        through = torch.einsum("ncyxl,col->noyx", marks * state[..., None], slopes[layer])
        change = through + torch.einsum("ncyxl,col->noyx", marks, tables[layer]) / 2
        state = state + change * (
            states[:, layer] % 2 == 0
        )  # An odd state marks an exit, or a saturated sum.
    deep = torch.einsum("ncyx,oc->noyx", pinned(state, states[:, layers]), tail)
    return (
        deep * torch.tensor(network.losses)[contrast] / 8192
        + torch.einsum("npyxij,opij->noyx", windows, skip) / 128
    )


@pytest.mark.parametrize(
    ("planes", "channels", "outputs"), [(1, 8, 9), (1, 16, 4), (4, 24, 8), (1, 40, 16), (1, 64, 4)]
)
def test_native_gradients_equal_autograd_on_the_surrogate(isa, planes, channels, outputs):
    network = stirred(TrainableNetwork(planes, channels, 3, outputs, exits=planes == 1)).freeze()
    inputs = patches(2, planes)
    slopes, upstream = torch.randn(network.tables.shape) * 0.1, torch.randn(2, outputs, 32, 32)
    learned = [
        torch.tensor(t).float().requires_grad_()
        for t in (network.head, network.tables, network.tail, network.skip)
    ]
    pixels = inputs.byte().numpy()
    states = np.empty((2, 4, channels, _native.NET_STATE_STRIDE), np.int8)
    _native.net_forward(network, pixels, states, np.empty(upstream.shape, np.float32))
    native = NetPasses.apply(network, pixels, slopes.numpy(), *learned)
    surrogate = straight_through(network, inputs, slopes, states, *learned)
    torch.testing.assert_close(native, surrogate, atol=1 / 32 + 1e-3, rtol=0)
    found, expected = (torch.autograd.grad(detail, learned, upstream) for detail in (native, surrogate))
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours - theirs).norm() < (
            max(40, channels) * 1e-3 if isa.startswith("avx") else 1e-4
        ) * theirs.norm()


@pytest.mark.parametrize("cause", ["exit", "saturation"])
def test_no_gradient_reaches_a_table_whose_sum_is_out_of_play(isa, cause):
    network = stirred(TrainableNetwork(1, 8, 2, 4)).freeze()
    pixels = patches(1).byte().numpy() // 16
    if cause == "exit":
        network = network._replace(exits=np.array([0, 100], np.uint8))
    else:
        network.tables[1] = 100
    learned = [
        torch.tensor(t).float().requires_grad_()
        for t in (network.head, network.tables, network.tail, network.skip)
    ]
    NetPasses.apply(
        network, pixels, np.ones(network.tables.shape, np.float32), *learned
    ).square().sum().backward()
    assert learned[1].grad[0].any()
    assert not learned[1].grad[1].any()


def test_a_change_of_filter_is_made_up_for_in_the_skip():
    plain, form = stirred(TrainableUpscaler(8, 1, 2)), TrainableUpscaler(8, 1, 2, crisp=True)
    model, image = plain.freeze("m", {}), patches(1)[0, 0].byte().numpy()
    form.start_from(model)
    crisp, wanted = form.freeze("m", {}), picosr.upscale(image, 2, model)
    assert crisp.crisp
    assert picosr.psnr(wanted, picosr.upscale(image, 2, crisp)) > 6 + picosr.psnr(
        wanted, picosr.upscale(image, 2, replace(model, crisp=True))
    )


def test_rounding_adds_no_bias_to_a_trained_network_s_gradient(isa, select_isa):
    """Near a minimum the pixels' gradients almost cancel, so a bias shows that random weights would hide."""
    recipe, photo = find_recipe("best", "direct"), read_pixels(Path(__file__).parents[3] / "examples/cat.png")
    form = recipe.build(2)
    form.start_from(picosr.load_model("best", 2))
    source = Patches([([photo], 1)], recipe.truth_size(2, form.context))
    batch = recipe.degradation.batch(source, 8, 2, form.context, np.random.default_rng(0))
    inputs, truth = map(torch.from_numpy, batch)
    gradients = []
    for name in isa, "scalar":
        select_isa(name)
        gradients += torch.autograd.grad(form.loss((form(inputs) - truth) / 255), form.network.hinges)
    assert (gradients[0] - gradients[1]).norm() < 0.05 * gradients[1].norm()


def test_starting_from_a_model_recovers_it():
    model = stirred(TrainableUpscaler(16, 4, 2)).freeze("m", {})
    form = TrainableUpscaler(16, 4, 2)
    form.start_from(model)
    for ours, theirs in zip(form.freeze("m", {}).network, model.network, strict=True):
        assert np.abs(ours.astype(int) - theirs).max(initial=0) <= 1


def test_starting_from_another_width_or_family_is_refused():
    form = TrainableUpscaler(16, 4, 2)
    with pytest.raises(picosr.UsageError, match="4 layers of 8 channels"):
        form.start_from(TrainableUpscaler(8, 4, 2).freeze("m", {}))
    with pytest.raises(picosr.UsageError, match="not an upscaling table network"):
        form.start_from(picosr.load_model("bicubic"))


def test_a_step_pulls_back_a_layer_that_has_run_away_and_leaves_the_others():
    network = stirred(TrainableNetwork(1, 16, 2, 4))
    network.hinges.detach()[1] *= 10
    before = network.hinges.detach().clone()
    network.hinges.grad = torch.randn_like(before)
    network.optimizer(1e-6).step()
    torch.testing.assert_close(network.hinges[0], before[0], atol=1e-4, rtol=0)
    assert network.hinges[1].std() < 0.26 < before[1].std() / 2
