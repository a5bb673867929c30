import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import picosr
from picosr import InputError, UsageError
from picosr.models.catalogue import CATALOGUE
from picosr.pipeline.resample import resample

SHIPPED = [name for name, entry in CATALOGUE.items() if entry.task == "upscale" and entry.trained(2)]


@pytest.mark.parametrize("shape", [(1, 1), (5, 7), (5, 7, 1), (5, 7, 2), (1, 7, 3), (5, 1, 4)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float64])
def test_the_same_kind_comes_back(noise, shape, dtype):
    image = noise(*shape, dtype=dtype)
    before = image.copy()
    out = picosr.upscale(image, 3, "lanczos")
    assert (out.shape, out.dtype) == ((shape[0] * 3, shape[1] * 3, *shape[2:]), dtype)
    np.testing.assert_array_equal(image, before)


@pytest.mark.parametrize("channels", [slice(2, None, -1), slice(None)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_strided_and_read_only_arrays_equal_their_copies(noise, channels, dtype):
    view = noise(20, 30, 4, dtype=dtype).transpose(1, 0, 2)[::-2, 1::3, channels]
    view.flags.writeable = False
    np.testing.assert_array_equal(
        picosr.upscale(view, 2, "bicubic"), picosr.upscale(view.copy(), 2, "bicubic")
    )


def test_the_plain_case_hands_the_model_the_array_and_the_result_themselves(sharpener, noise, monkeypatch):
    seen = []
    monkeypatch.setattr(type(sharpener), "run", lambda _, image, start, stop, out: seen.extend([image, out]))
    image = noise(8, 8, 3)
    out = picosr.upscale(image, model=sharpener, threads=1)
    assert [np.shares_memory(*pair) for pair in zip(seen, (image, out), strict=True)] == [True, True]


def test_other_scales_are_passes_and_a_resample(sharpener, noise):
    image = noise(10, 12, 3)
    once = picosr.upscale(image, 2, sharpener)
    twice = picosr.upscale(once, 2, sharpener)
    np.testing.assert_array_equal(picosr.upscale(image, 1.5, sharpener), resample(once, (18, 15)))
    np.testing.assert_array_equal(picosr.upscale(image, 4, sharpener), twice)
    wide = picosr.upscale(resample(once, (24, 11)), 2, sharpener)
    np.testing.assert_array_equal(
        picosr.upscale(image, model=sharpener, size=(37, 11)), resample(wide, (37, 11))
    )


@pytest.mark.parametrize("scale", [5, 7, 10])
def test_nearest_keeps_hard_edges_at_any_whole_scale(noise, scale):
    image = noise(9, 11, 3)
    np.testing.assert_array_equal(
        picosr.upscale(image, scale, "nearest"), image.repeat(scale, 0).repeat(scale, 1)
    )


def test_scale_one_gives_a_copy(noise):
    image = noise(4, 4)
    out = picosr.upscale(image, 1, "bicubic")
    np.testing.assert_array_equal(out, image)
    assert not np.shares_memory(out, image)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.zeros((4, 4), np.int64), "not int64"),
        (np.zeros((4, 4), bool), "not bool"),
        (np.zeros(4, np.uint8), r"not \(4,\)"),
        (np.zeros((3, 8, 8), np.uint8), r"channels last, not \(3, 8, 8\)"),
        (np.zeros((1, 4, 4, 3), np.uint8), r"not \(1, 4, 4, 3\)"),
        (np.zeros((0, 4), np.uint8), "empty"),
        ([[1, 2]], "not list"),
        ("photo.png", "not str"),
    ],
)
def test_a_wrong_array_is_refused_by_its_cause(image, cause):
    with pytest.raises(InputError, match=cause):
        picosr.upscale(image, 2, "bicubic")


@pytest.mark.parametrize(
    ("options", "cause"), [({"model": "sharp"}, "unknown model 'sharp'"), ({"threads": 0}, "threads must be")]
)
def test_a_wrong_call_is_refused_by_its_cause(noise, options, cause):
    with pytest.raises(UsageError, match=cause):
        picosr.upscale(noise(4, 4), **options)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_loaded_model_pickles_and_threads_share_it(noise, name):
    model, images = picosr.load_model(name, 2), [noise(130 + i, 130) for i in range(4)]
    copy = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(4) as pool:
        shared = pool.map(lambda image: picosr.upscale(image, model=model, threads=2), images)
        for image, out in zip(images, shared, strict=True):
            np.testing.assert_array_equal(out, picosr.upscale(image, model=copy, threads=1))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
def test_a_forked_worker_runs_on_threads_after_its_parent_has(noise):
    models, image = [picosr.load_model(name, 2) for name in SHIPPED], noise(140, 140)
    expected = [picosr.upscale(image, 2, model, 2) for model in models]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        forked = pool.starmap_async(picosr.upscale, [(image, 2, model, 2) for model in models]).get(120)
    np.testing.assert_array_equal(forked, expected)


def test_an_array_loads_nothing_heavy():
    code = (
        "import sys, numpy, picosr; picosr.upscale(numpy.zeros((4, 4, 4)), 1.5, 'bicubic');"
        "print({'PIL', 'pyvips', 'torch', 'av', 'typer'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
