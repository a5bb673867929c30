import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from picosr import UsageError, _native
from picosr.models.lut.stage import levels, offsets
from picosr.train.lut.grids import Grids
from picosr.train.lut.passes import look_up, to_matrix, to_tables
from picosr.train.lut.rounding import round_tables


def reference(planes, tables, patterns, interval):
    """`look_up` in torch's own operations, on planes that are really rotated."""
    reach, strides, total = int(abs(patterns).max()), levels(interval) ** torch.arange(3, -1, -1), 0
    for turns in range(4):
        turned = planes.rot90(turns, (1, 2))
        height, width = (side - 2 * reach for side in turned.shape[1:])
        for pattern, table in zip(patterns.tolist(), tables, strict=True):
            views = [turned[:, reach + y :, reach + x :][:, :height, :width] for y, x in pattern]
            position = torch.stack(views, -1) / (1 << interval)
            fractions, axes = position.frac().sort(descending=True, stable=True)
            row = (position.long() * strides).sum(-1)
            blocks = table[row]
            for step in range(4):
                row, before = row + strides[axes[..., step]], row
                blocks = blocks + fractions[..., step, None, None] * (table[row] - table[before])
            total = total + blocks.transpose(2, 3).flatten(3).flatten(1, 2).rot90(-turns, (1, 2))
    return total / (4 * len(patterns))


@settings(max_examples=12)
@given(st.sampled_from(["s", "yd", "sdy"]), st.integers(1, 4), st.sampled_from([5, 6]), st.integers(5, 60))
def test_look_up_and_its_gradients_equal_autograd(isa, letters, scale, interval, width):
    torch.manual_seed(width)
    patterns = offsets(letters)
    planes = torch.randint(256, (2, 7, width)).float().requires_grad_()
    tables = torch.randn(len(letters), levels(interval) ** 4, scale, scale).requires_grad_()
    found, expected = (
        look_up(planes, to_matrix(tables), patterns, scale),
        reference(planes, tables, patterns, interval),
    )
    torch.testing.assert_close(found, expected)
    gradient = torch.randn_like(found)
    torch.testing.assert_close(
        *(torch.autograd.grad(out, (planes, tables), gradient) for out in (found, expected))
    )


@pytest.mark.parametrize(("interval", "columns"), [(4, 4), (5, 48), (6, 64)])
def test_the_grids_gradient_is_the_transpose_of_their_sum(isa, interval, columns):
    torch.manual_seed(0)
    grids = Grids(torch.zeros(levels(interval) ** 4, columns, dtype=torch.int8), interval, 2.0)
    torch.nn.init.uniform_(grids.grids)
    matrix = grids()
    gradient = torch.rand_like(matrix) * (torch.rand(len(matrix), 1) < 0.3)
    matrix.backward(gradient)
    torch.testing.assert_close(
        (grids.grids * grids.grids.grad).sum(0), (matrix * gradient).sum(0), rtol=1e-4, atol=0
    )


@pytest.mark.parametrize(("base", "outward"), [(127, -1), (-128, 1)])
def test_clipped_entries_move_only_back_into_range(isa, base, outward):
    grids = Grids(torch.full((625, 4), base, dtype=torch.int8), 6, 1.0)
    (grids() * torch.tensor([outward, -outward, 0, 0])).sum().backward()
    assert grids.grids.grad.any(0).tolist() == [False, True, False, False]
    with torch.no_grad():
        grids.grids.fill_(-outward * 10.0)
    assert -128 <= grids().min() <= grids().max() <= 127


@pytest.mark.parametrize("scale", [1, 2, 3, 4])
def test_the_matrix_layout_loses_nothing(scale):
    tables = torch.randn(3, 625, scale, scale)
    np.testing.assert_array_equal(to_tables(to_matrix(tables), 3, scale), tables)


@pytest.mark.parametrize("scale", [1, 2, 3, 4])
def test_rounding_keeps_what_a_flat_area_sums_to(scale):
    exact = np.random.default_rng(0).uniform(-128, 127, (3, 625, scale, scale)).astype(np.float32)
    error = round_tables(exact) - exact
    flat = np.arange(5) * (125 + 25 + 5 + 1)
    assert abs(error).max() < 1
    assert abs(np.delete(error, flat, 1)).max() <= 0.5
    summed = sum(np.rot90(error[:, flat].sum(0), turns, (1, 2)) for turns in range(4))
    assert abs(summed[:, 0, 0]).max() <= (2 if scale == 1 else 0.5) + 1e-4


def test_the_bindings_refuse_what_would_read_out_of_bounds():
    one = np.ones(1, np.float32)
    with pytest.raises(UsageError):
        look_up(torch.zeros(1, 5, 5), torch.zeros(625, 4), offsets("sd"), 2)
    with pytest.raises(UsageError):
        _native.RowMixer(np.int32([0, 2]), np.int32([0]), one)
    rows = np.zeros((1, 4), np.float32)
    with pytest.raises(UsageError):
        _native.RowMixer(np.int32([0, 1]), np.int32([1]), one).forward(rows, None, rows.copy())
