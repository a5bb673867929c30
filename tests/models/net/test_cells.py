"""`fast` enlarges by 1.5 with one network, in place of x2 and a resample."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import picosr
from picosr import _native
from picosr.data.degrade import compress, crop_to_multiple
from picosr.data.sources.codecs import to_planes
from picosr.data.sources.optics import filtered, rounded
from picosr.measure.scores import plane_psnr
from picosr.media import list_images, read_pixels
from picosr.models.net.cells import RATIO
from picosr.models.source import Traits
from picosr.pipeline.enlarger import Enlarger
from picosr.pipeline.request import Request
from picosr.pipeline.steps import Samples
from picosr.pipeline.stream import stream_plan

CAT = read_pixels(Path(__file__).parents[3] / "examples/cat.png")[100:160, 130:200]


@pytest.mark.parametrize(
    ("size", "result", "traits", "channels", "ratio"),
    [
        ((1280, 720), (1920, 1080), Traits(), 3, 1.5),
        ((1280, 720), (1600, 900), Traits(codec=120), 1, 1.5),
        ((1280, 720), (1921, 1080), Traits(), 1, 2),
        ((1281, 720), (1920, 1080), Traits(), 1, 2),
        ((1280, 720), (1920, 1080), Traits(noise=110), 1, 2),
        ((1280, 720), (1920, 1080), Traits(blur=60), 1, 2),
        ((1280, 720), (1920, 1080), Traits(jpeg=150), 3, 2),
    ],
)
def test_it_runs_where_it_reaches_the_size_and_no_other_network_is_needed(
    size, result, traits, channels, ratio
):
    plan = Enlarger(Request(model="fast")).plan(size, result)
    plan = plan.starting_with(plan.first.adapted(traits)).for_channels(channels)
    assert [model.ratio for model in plan.passes] == [ratio]


@pytest.mark.parametrize("source", ["pristine", "compressed"])
def test_flat_colour_stays_exact_and_grey_stays_grey(source):
    def enlarged(image):
        return picosr.upscale(image, 1.5, "fast", source=source)

    assert (enlarged(np.full((2, 4, 3), (7, 130, 254), np.uint8)) == (7, 130, 254)).all()
    assert not np.ptp(enlarged(CAT[..., 1:2].repeat(3, 2)), axis=2).any()


@pytest.mark.parametrize(("channels", "rows"), [(1, 1), (3, 7), (4, 20)])
def test_bands_give_the_pixels_of_the_whole_on_every_instruction_set(isa, select_isa, channels, rows):
    image, samples = np.dstack([CAT, CAT[::-1]])[..., :channels].copy(), Samples(channels == 4)
    plan = Enlarger(Request(model="fast")).plan((70, 60), (105, 90))
    bands = list(stream_plan(plan, np.array_split(image, 7), samples, 1, rows))
    select_isa("scalar")
    np.testing.assert_array_equal(np.concatenate(bands), Enlarger.run(plan, image, samples, 1))


def test_deep_samples_get_its_detail():
    deep, plain = (picosr.upscale(x, 1.5, "fast", source="pristine") for x in (CAT * np.uint16(257), CAT))
    assert np.abs(deep / 257 - plain).mean() < 0.1


def test_it_is_packed_for_the_c_library(cli, tmp_path):
    path, out = tmp_path / "fast.picosr", np.empty((90, 105, 3), np.uint8)
    assert cli("export", "-m", "fast", "-s", 1.5, "--packed", "-o", path).status == 0
    _native.Engine(path.read_bytes()).run(CAT, 3, 0, 60, out)
    np.testing.assert_array_equal(out, picosr.upscale(CAT, 1.5, "fast", source="pristine"))
    assert "'fast' has one" in cli("export", "-m", "best", "-s", 1.5, "--packed", "-o", tmp_path / "b").err
    assert "add --packed" in cli("export", "-m", "fast", "-s", 1.5, "-o", tmp_path / "c").err


@pytest.mark.parametrize("quality", [None, 50])
def test_it_is_within_a_fifth_of_a_decibel_of_the_way_through_x2(data, quality):
    model, losses = picosr.load_model("fast", 2), []
    for path in list_images(data / "test/Set5"):
        truth = crop_to_multiple(read_pixels(path), 6)
        small = rounded(filtered(truth, RATIO))
        luma = to_planes(compress(small, quality) if quality else small).y
        made = [picosr.upscale(luma, 1.5, way) for way in (replace(model, cells=None), model)]
        assert not np.array_equal(*made)
        losses.append(np.subtract(*(plane_psnr(np.float32(to_planes(truth).y), one) for one in made)))
    assert np.mean(losses) < 0.2
