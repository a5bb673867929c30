import pickle
from dataclasses import replace
from itertools import zip_longest

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import picosr
from picosr import _native
from picosr.models.file import read_tensors, save_model, write_tensors
from picosr.models.net.network import Network
from picosr.models.net.upscaler import NetUpscaler

seeds = st.integers(0, 2**32)
scales = st.sampled_from([2, 3, 4])


def random_model(rng, scale, *, loud=False, exits=False, channels=None, layers=None):
    channels, layers = channels or 8 * rng.integers(1, 5), layers or rng.integers(1, 5)

    def weights(quiet, most, *shape):
        return rng.integers(-most if loud else -quiet, most if loud else quiet, shape, np.int8, endpoint=True)

    network = Network(
        head=weights(4, 64, channels, 1, 3, 3),
        shifts=weights(1, 1, layers, channels, 2),
        tables=weights(8, 127, layers, channels, channels, 16),
        tail=weights(8, 64, scale**2, channels),
        skip=weights(2, 64, scale**2, 1, 5, 5),
        gains=rng.integers(128, size=16, dtype=np.uint8),
        losses=rng.integers(128, size=16, dtype=np.uint8),
    )
    if exits:
        network = network._replace(exits=rng.integers(rng.choice([8, 40, 128]), size=layers, dtype=np.uint8))
    return NetUpscaler(name="random", scale=scale, network=network, crisp=exits)


def rounded(values, bits):
    return (values + (1 << bits - 1)) >> bits


def wrapped(values):
    return values.astype(np.int16).astype(int)


def reference(model, image):
    """The arithmetic as docs/table-networks.md states it, on whole planes."""
    head, shifts, tables, tail, skip, gains, losses, exits = (tensor.astype(int) for tensor in model.network)
    scale, pad, (height, width, _) = model.scale, len(shifts), image.shape
    image = np.pad(image.astype(int), ((pad + 2,) * 2, (pad + 2,) * 2, (0, 0)), "edge")
    luma = rounded(image @ [38, 75, 15], 7) if image.shape[2] == 3 else image[..., 0]
    window = np.lib.stride_tricks.sliding_window_view(luma, (5, 5))
    inner = window[..., 1:4, 1:4]
    ranges = np.ptp(inner, axis=(2, 3))
    contrast = np.minimum(ranges >> 3, (ranges >> 5) + 8)
    state = rounded(wrapped(np.einsum("yxij,cij->cyx", inner, head[:, 0])) * gains[contrast], 10).clip(
        -128, 127
    )
    across = rounded(window[..., 1:4, :3] + window[..., 1:4, 2:], 1)
    upright = rounded(window[..., :3, 1:4] + window[..., 2:, 1:4], 1)
    roughness = np.abs(rounded(across + upright, 1) - inner).max((2, 3))
    for moves, layer, least in zip_longest(shifts, tables, exits, fillvalue=0):
        state = np.stack([np.roll(plane, -move, (0, 1)) for plane, move in zip(state, moves, strict=True)])
        total = 0
        for table, level in zip(layer, ((state + 68) >> 3).clip(0, 15), strict=True):
            total = (total + table[:, level]).clip(-128, 127)
        state = (state + rounded(total, 1) * (roughness >= least)).clip(-128, 127)
    detail = rounded(wrapped(np.einsum("oc,cyx->oyx", tail, state)) * losses[contrast], 8)
    detail += rounded(wrapped(np.einsum("yxij,oij->oyx", window, skip[:, 0])), 2)
    cubic = np.array(_native.net_filter(model.crisp, scale))
    down = np.einsum(
        "yxcij,ai->yaxcj", np.lib.stride_tricks.sliding_window_view(image, (5, 5), (0, 1)), cubic
    )
    base = rounded(down[:, :, :, None] * cubic[:, None], 7).sum(-1)
    detail = detail.reshape(scale, scale, *ranges.shape).transpose(2, 0, 3, 1)
    out = rounded(base + detail[..., None], 5).clip(0, 255)[pad:-pad, :, pad:-pad]
    return out.reshape(height * scale, width * scale, -1).astype(np.uint8)


@given(seeds, scales, st.integers(1, 9), st.integers(1, 140), st.sampled_from([1, 3]), st.booleans())
def test_every_instruction_set_gives_the_stated_arithmetic(isa, seed, scale, height, width, colours, loud):
    rng = np.random.default_rng(seed)
    model = random_model(rng, scale, loud=loud, exits=bool(rng.integers(2)))
    image = rng.integers(0, rng.integers(256), (height, 2 * width, colours), np.uint8, endpoint=True)[
        ::-1, ::2
    ]
    image[:, : rng.integers(width)] //= 32  # Whole vectors of such smooth pixels take an exit.
    np.testing.assert_array_equal(picosr.upscale(image, scale, model), reference(model, image))


@given(seeds, scales, st.integers(1, 30))
def test_a_band_needs_only_its_border_and_equals_the_whole(isa, seed, scale, height):
    rng = np.random.default_rng(seed)
    model, image = (
        random_model(rng, scale, channels=8, exits=bool(rng.integers(2))),
        rng.integers(256, size=(height, 7, 3), dtype=np.uint8),
    )
    start, stop = sorted(rng.choice(height + 1, 2, replace=False).tolist())
    top = max(0, start - model.border)
    out = np.empty(((stop - start) * scale, 7 * scale, 3), np.uint8)
    model.run(image[top : stop + model.border], start - top, stop - top, out)
    np.testing.assert_array_equal(out, picosr.upscale(image, scale, model)[start * scale : stop * scale])


def test_thread_count_does_not_change_the_bytes(isa):
    rng = np.random.default_rng(0)
    model, image = random_model(rng, 2, channels=8), rng.integers(256, size=(301, 211, 3), dtype=np.uint8)
    one = picosr.upscale(image, 2, model, threads=1)
    for threads in (2, 3, 7):
        np.testing.assert_array_equal(picosr.upscale(image, 2, model, threads=threads), one)


@given(seeds, st.integers(0, 70))
def test_exits_do_not_depend_on_where_a_tile_begins(isa, seed, left):
    rng = np.random.default_rng(seed)
    model = random_model(rng, 2, exits=True)
    image = (rng.random((9, 200)) ** 30 * 255).astype(np.uint8)
    whole, tile = (picosr.upscale(part, 2, model) for part in (image, image[:, left:]))
    margin = 2 * model.network.reach(1)
    np.testing.assert_array_equal(tile[:, margin:], whole[:, 2 * left + margin :])


@pytest.mark.parametrize("width", [63, 128, 4200])
@pytest.mark.parametrize("rarity", [30, 300])
def test_every_rough_pixel_of_a_long_row_gets_each_layer_once(isa, select_isa, width, rarity):
    rng = np.random.default_rng(width)
    model = random_model(rng, 2, exits=True, channels=8, layers=3)
    model = replace(model, network=model.network._replace(exits=np.uint8([3, 20, 6])))
    image = (rng.random((6, width)) ** rarity * 255).astype(np.uint8)
    image[::5, -1] = 255
    found = picosr.upscale(image, 2, model)
    select_isa("scalar")
    np.testing.assert_array_equal(found, picosr.upscale(image, 2, replace(model)))


@pytest.mark.skipif("avx512" not in _native.supported_isas(), reason="only AVX-512 takes rows in batches")
@pytest.mark.parametrize("seed", range(6))
def test_batches_of_rows_give_the_bytes_of_single_rows(select_isa, seed):
    rng = np.random.default_rng(seed)
    channels, layers = [(32, 30), (40, 16), (64, 7)][seed % 3]  # Each is too large for the cache.
    model = random_model(rng, 2, exits=seed % 2 == 1, channels=channels, layers=layers)
    model.network.shifts[:, channels // 2 :] = model.network.shifts[seed::5] = 0
    for height, planes in (1, 1), (9 + seed, 3), (150, 4):
        image = (rng.random((height, 260, planes)) ** 8 * 255).astype(np.uint8)
        start, stop = sorted(rng.choice(height + 1, 2, replace=False).tolist())
        select_isa("avx2")
        whole = picosr.upscale(image, 2, model)
        select_isa(_native.supported_isas()[-1])
        np.testing.assert_array_equal(picosr.upscale(image, 2, model), whole)
        model.run(image, start, stop, band := np.empty_like(whole[2 * start : 2 * stop]))
        np.testing.assert_array_equal(band, whole[2 * start : 2 * stop])


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_the_crisp_filter_keeps_levels_slopes_and_symmetry(scale):
    taps = np.array(_native.net_filter(True, scale))
    assert (taps.sum(1) == 64).all()
    assert (taps == taps[::-1, ::-1]).all()
    assert np.abs(taps @ np.arange(-2, 3) - 64 * ((np.arange(scale) + 0.5) / scale - 0.5)).max() <= 1


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_the_base_is_cubic_interpolation_to_a_64th(scale):
    distance = np.abs(np.arange(-2, 3) - ((np.arange(scale)[:, None] + 0.5) / scale - 0.5))
    keys = np.where(
        distance < 1,
        np.polyval([1.5, -2.5, 0, 1], distance),
        np.polyval([-0.5, 2.5, -4, 2], distance) * (distance < 2),
    )
    cubic = np.array(_native.net_filter(False, scale))
    assert (cubic.sum(1) == 64).all()
    assert np.abs(cubic - 64 * keys).max() < 1


def test_a_model_survives_its_file_and_pickling(tmp_path):
    rng = np.random.default_rng(1)
    model, image = random_model(rng, 3, exits=True), rng.integers(256, size=(9, 11, 3), dtype=np.uint8)
    save_model(model, tmp_path / "m.safetensors")
    for copy in (picosr.load_model(tmp_path / "m.safetensors"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(picosr.upscale(image, 3, copy), picosr.upscale(image, 3, model))


@pytest.mark.parametrize(
    ("key", "change", "cause"),
    [
        ("shifts", lambda t: t * 2, "outside -1..1"),
        ("shifts", lambda t: t[:, :5], "not 2 of 5"),
        ("tables", lambda t: t[..., :8], "'tables' has shape"),
        ("head", lambda t: t | 96, "outside -64..64"),
        ("tail", lambda t: t[:3], "'tail' has shape"),
        ("skip", lambda t: t.astype(np.int16), "is int16"),
        ("gains", lambda t: t | 128, "outside 0..127"),
        ("exits", lambda t: np.full(2, 128, np.uint8), "outside 0..127"),
        ("exits", lambda t: np.zeros(3, np.uint8), "'exits' has shape"),
        ("crisp", lambda t: np.zeros(1, np.uint8), "outside 1..1"),
        ("extra", lambda t: np.zeros(1), "no part of"),
    ],
)
def test_a_file_that_would_mislead_a_kernel_is_refused(tmp_path, key, change, cause):
    path = tmp_path / "m.safetensors"
    save_model(random_model(np.random.default_rng(2), 2, channels=8, layers=2), path)
    tensors, metadata = read_tensors(path, "model", 1)
    write_tensors(path, "model", 1, {**tensors, key: change(tensors.get(key))}, metadata, overwrite=True)
    with pytest.raises(picosr.InputError, match=cause):
        picosr.load_model(path)


def test_the_receptive_field_is_what_one_changed_pixel_reaches():
    rng = np.random.default_rng(3)
    model = random_model(rng, 2, channels=32, layers=3)
    image = rng.integers(100, 140, (21, 21), np.uint8)
    changed = np.zeros((21, 21), bool)
    for value in (0, 60, 200, 255):
        other = image.copy()
        other[10, 10] = value
        changed |= (
            (picosr.upscale(other, 2, model) != picosr.upscale(image, 2, model))
            .reshape(21, 2, 21, 2)
            .any((1, 3))
        )
    assert changed.any(0).sum() == changed.any(1).sum() == model.cost().receptive_field == 9
