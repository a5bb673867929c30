from fractions import Fraction

import numpy as np
import pytest

from picosr import UsageError, load_model
from picosr.models.interpolation import Interpolator
from picosr.pipeline.enlarger import Enlarger
from picosr.pipeline.plan import pass_ratios
from picosr.pipeline.request import Request


def make_plan(input_size, scale=None, size=None, model=None):
    return Enlarger(Request(scale=scale, size=size, model=model)).plan(input_size)


def scales(plan):
    return [model.scale for model in plan.passes]


@pytest.mark.parametrize(
    ("scale", "size", "passes"),
    [
        (1, (100, 60), []),
        (1.5, (150, 90), [2]),
        (2.01, (201, 121), [3]),
        (np.float32(4), (400, 240), [4]),
        (5, (500, 300), [2, 3]),
        (8, (800, 480), [2, 4]),
        (13, (1300, 780), [4, 4]),
        (17, (1700, 1020), [2, 3, 3]),
    ],
)
def test_a_scale_takes_the_nearest_larger_product_of_passes(scale, size, passes):
    plan = make_plan((100, 60), scale, model="bicubic")
    assert (plan.size, scales(plan)) == (size, passes)


@pytest.mark.parametrize(
    ("wanted", "size", "passes"),
    [
        ((120, 170), (120, 170), [3]),
        ((400, None), (400, 240), [4]),
        ((None, 90), (150, 90), [2]),
        ((50, 30), (50, 30), []),
    ],
)
def test_a_size_is_reached_on_both_sides(wanted, size, passes):
    plan = make_plan((100, 60), size=wanted, model="bicubic")
    assert (plan.size, scales(plan)) == (size, passes)


@pytest.mark.parametrize(("scale", "side", "passes"), [(None, 40, [4]), (2, 20, [4]), (8, 80, [4, 4])])
def test_a_loaded_model_has_only_its_own_scale(scale, side, passes):
    plan = make_plan((10, 10), scale, model=load_model("bicubic", 4))
    assert (plan.size, scales(plan)) == ((side, side), passes)


def test_a_name_without_a_scale_doubles():
    assert make_plan((10, 7), model="bicubic").size == (20, 14)


@pytest.mark.parametrize("scale", [0, -2, 0.5, float("nan"), float("inf"), 1e9, "2"])
def test_a_wrong_scale_is_refused(scale):
    with pytest.raises(UsageError, match="scale must be a number from 1"):
        make_plan((10, 10), scale, model="bicubic")


@pytest.mark.parametrize("size", [(0, 5), (None, None), (5,), 5, (2.5, 4), "20x20"])
def test_a_wrong_size_is_refused(size):
    with pytest.raises(UsageError, match="size must be a width and a height"):
        make_plan((10, 10), size=size, model="bicubic")


def test_a_scale_and_a_size_together_are_refused():
    with pytest.raises(UsageError, match="not both"):
        make_plan((10, 10), 2, (20, 20), "bicubic")


def test_a_side_that_is_long_enough_does_not_grow_with_the_other():
    plan = make_plan((100, 60), size=(1600, 60), model="bicubic")
    assert (plan.sizes, plan.enlarged) == ([(100, 60), (400, 60), (1600, 60)], (1600, 240))


def test_a_slight_enlargement_takes_the_fast_model_unless_one_is_named():
    requests = [(1.01, None), (1.5, None), (1.01, "balanced")]
    names = [make_plan((100, 100), scale, model=model).passes[0].name for scale, model in requests]
    assert names == ["fast", "balanced", "balanced"]


@pytest.mark.parametrize(("side", "ratios"), [(150, [1.5]), (151, [2]), (225, [1.5, 1.5]), (300, [3])])
def test_a_ratio_may_be_a_fraction(side, ratios):
    assert list(pass_ratios((2, 3, Fraction(3, 2)), (100, 100), (side, side))) == ratios


def test_a_plan_goes_by_the_ratio_that_its_model_states():
    class Sesqui(Interpolator):
        ratio = Fraction(3, 2)

    model = Sesqui(name="sesqui", scale=3, filter="box")
    assert make_plan((100, 60), model=model).size == (150, 90)
    plan = make_plan((101, 60), 2, model=model)
    assert (plan.sizes, plan.enlarged) == ([(101, 60), (152, 90), (202, 120)], (228, 135))
