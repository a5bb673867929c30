import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import picosr
from picosr.data.datasets import find_dataset
from picosr.measure.evaluate import evaluate
from picosr.measure.protocol import Upscaling
from picosr.media import list_images, read_pixels

NAMES = ("fast", "balanced", "best", "clean")


@pytest.mark.parametrize(
    ("name", "scale", "folder", "least"),
    [
        ("fast", 2, "Set5", 36.95),
        ("fast", 2, "BSD100", 31.47),
        ("fast", 4, "Set5", 30.87),
        ("fast", 4, "BSD100", 27.04),
        ("balanced", 2, "Set5", 37.15),
        ("balanced", 2, "BSD100", 31.58),
        ("balanced", 4, "Set5", 31.03),
        ("balanced", 4, "BSD100", 27.10),
        ("best", 2, "Set5", 37.43),
        ("best", 2, "BSD100", 31.83),
        ("best", 4, "Set5", 31.25),
        ("best", 4, "BSD100", 27.21),
    ],
)
def test_shipped_weights_reach_their_targets(data, name, scale, folder, least):
    dataset = find_dataset(data / "test" / folder, scale)
    [result] = evaluate(dataset, Upscaling(scale, source="pristine"), [picosr.load_model(name, scale)])
    assert result.mean.psnr >= least


@pytest.mark.parametrize(
    ("name", "most"), [("fast", 100e3), ("balanced", 300e3), ("clean", 300e3), ("best", 2e6)]
)
def test_a_network_is_small_once_its_source_is_fixed(name, most):
    networks = (picosr.load_model(name, scale).pristine().network for scale in (1, 2, 3, 4))
    assert max(sum(tensor.nbytes for tensor in network) for network in networks) <= most


@pytest.mark.parametrize("name", NAMES)
@given(st.sampled_from([2, 3, 4]), st.tuples(*[st.integers(0, 255)] * 3))
def test_flat_colour_stays_exact_and_grey_stays_grey(name, scale, colour):
    assert (picosr.upscale(np.full((3, 4, 3), colour, np.uint8), scale, name) == colour).all()
    grey = np.random.default_rng(colour).integers(256, size=(9, 11, 1), dtype=np.uint8)
    assert (picosr.upscale(grey.repeat(3, 2), scale, name) == picosr.upscale(grey, scale, name)).all()


@pytest.fixture(scope="module")
def set14(data):
    paths = list_images(data / "test/Set14")
    return {path.stem: picosr.measure.crop_to_multiple(read_pixels(path), 12) for path in paths}


@pytest.mark.parametrize("quality", [50, 75, 90])
def test_jpeg_files_come_out_half_a_decibel_above_lanczos(cli, set14, tmp_path, quality):
    for index, truth in enumerate(set14.values()):
        Image.fromarray(picosr.shrink(truth, 2)).save(tmp_path / f"{index}.jpg", quality=quality)
    assert cli("upscale", tmp_path, "-f", "png").status == 0
    gains = [
        picosr.psnr(truth, read_pixels(tmp_path / f"{index}_x2.png"), 2)
        - picosr.psnr(truth, picosr.upscale(read_pixels(tmp_path / f"{index}.jpg"), 2, "lanczos"), 2)
        for index, truth in enumerate(set14.values())
    ]
    assert np.mean(gains) >= 0.5


@pytest.fixture(scope="module", params=list(product(["box", "lanczos"], [2, 3, 4])), ids=str)
def gains_over_lanczos(request, set14):
    filter, scale = request.param

    def gain(truth):
        small = picosr.shrink(truth, scale, filter=filter)
        ours, lanczos = (
            picosr.psnr(truth, picosr.upscale(small, scale, m), scale) for m in (None, "lanczos")
        )
        return ours - lanczos

    return request.param, {name: gain(truth) for name, truth in set14.items()}


def test_a_set_shrunk_another_way_scores_a_decibel_above_lanczos(gains_over_lanczos):
    assert np.mean(list(gains_over_lanczos[1].values())) > 1


# These score below Lanczos, by a little less than this: see "Other input" in docs/table-networks.md.
KNOWN_LOSSES = {
    ("box", 2): {"barbara": 1.15},
    ("box", 3): {"barbara": 0.12},
    ("lanczos", 2): {"barbara": 0.06, "foreman": 0.06},
    ("lanczos", 3): {"barbara": 0.22},
}


def test_no_image_shrunk_another_way_falls_further_below_lanczos(gains_over_lanczos):
    case, gains = gains_over_lanczos
    allowed = KNOWN_LOSSES.get(case, {})
    assert not {name: gain for name, gain in gains.items() if gain < -allowed.get(name, 0)}


WORKING_MEMORY = """
import numpy as np, picosr
def kilobytes(field):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(field))
image = np.full((1708, 3036, 3), 7, np.uint8)
picosr.upscale(image[:20, :20], 2, "best")  # This loads the model.
before = kilobytes("VmRSS")
out = picosr.upscale(image, 2, "best", threads=2)
print((kilobytes("VmHWM") - before) * 1024 - out.nbytes)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_working_memory_stays_under_16_megabytes_at_ten_times_1080p():
    assert int(subprocess.check_output([sys.executable, "-c", WORKING_MEMORY])) < 16e6
