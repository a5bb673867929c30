"""Exports on emulated microcontrollers. `measure` fails unless they give Python's bytes."""

import runpy
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import picosr
from picosr.export import export_c
from picosr.models.demosaic.net import NetDemosaicer
from picosr.models.net.upscaler import NetUpscaler
from picosr.models.source import TYPICAL_TRAITS

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/chips.py"))
frame, python_result = BENCHMARK["frame"], BENCHMARK["python_result"]
SIZES = [(2, 2), (9, 3), (3, 17), (5, 48), (6, 61), (4, 64), (3, 131)]


@pytest.fixture
def measure(cortex_m4):
    cortex_m4.need(*BENCHMARK["TOOLS"])
    return BENCHMARK["measure"]


def noise(*channel_counts):
    rng = np.random.default_rng(2)
    return [
        rng.integers(256, size=(*size, channels), dtype=np.uint8) >> rng.integers(3, dtype=np.uint8)
        for size in SIZES
        for channels in channel_counts
    ]


def loud(make, channels):
    """Its sums of weights wrap and its tables saturate. Small losses keep the pixels from clipping."""
    network = make.network(1, channels, 2, 4)._replace(
        head=make.weights(64, channels, 1, 3, 3),
        tables=make.rng.integers(-128, 128, (2, channels, channels, 16), np.int8),
        tail=make.weights(64, 4, channels),
        losses=make.rng.integers(1, 12, 16, np.uint8),
    )
    return NetUpscaler(name="loud", scale=2, network=network)


@pytest.mark.parametrize("chip", ["M3", "M4", "M55"])
@pytest.mark.parametrize(("shape", "option"), [("narrow", "-Os"), ("loud", "-O3"), ("mosaic", "-O0")])
def test_networks_of_any_shape_give_pythons_bytes(measure, random_models, chip, shape, option):
    make = random_models
    model, pictures = {
        "narrow": (make.net(3, 5), noise(1, 3)),
        "loud": (loud(make, 32), noise(1)),
        "mosaic": (NetDemosaicer(name="net", scale=1, network=make.network(4, 24, 2, 8)), noise(1)),
    }[shape]
    measure(model, chip, pictures, [option])


def test_layers_that_shift_nothing_give_pythons_bytes(measure, random_models):
    model = random_models.net(4, 4)
    shifts = model.network.shifts * np.array([[0, 0], [1, 0], [0, 1], [0, 0]], np.int8)[:, None]
    measure(replace(model, network=model.network._replace(shifts=shifts)), "M7", noise(1))


def test_a_pinned_model_runs_both_its_networks(measure):
    model = picosr.load_model("fast", 2).adapted(TYPICAL_TRAITS["compressed"])
    assert measure(model, "M4", [frame(160, 120, 3)]).instructions < 6000


@pytest.mark.parametrize(("chip", "most"), [("M4", 2500), ("M55", 1300)])
def test_fast_keeps_to_its_instructions(measure, chip, most):
    """Each of 8 layers loads a row for each of 16 channels, and adds it."""
    assert 2 * 8 * 16 < measure(picosr.load_model("fast", 2), chip, [frame(160, 120, 1)]).instructions <= most


def test_tiny_keeps_to_its_instructions_flash_and_ram(measure):
    used = measure(picosr.load_model("tiny", 2), "M4", [frame(160, 120, 1)])
    assert used.instructions <= 900
    assert used.flash <= 32_000
    assert 500 < used.stack <= 32_000 - used.ram


@pytest.mark.parametrize("target", ["host", "host-vectors"], indirect=True)
def test_a_static_buffer_of_bytes_is_safe_from_the_optimiser(target, random_models, tmp_path):
    """The compiler sees the buffer, the engine and the pictures together. Each picture reuses the buffer."""
    options = ["-O3", "-flto=auto", "-fstrict-aliasing", "-fsanitize=undefined", "-fno-sanitize-recover=all"]
    probe = [target.compiler, *options, "-xc", "-", "-o", tmp_path / "probe"]
    if subprocess.run(probe, input=b"int main(){}", capture_output=True).returncode:
        pytest.skip("the compiler has no UBSan")
    model, pictures = loud(random_models, 8), noise(3, 1)
    export_c(model, tmp_path, name="net")[2].unlink()
    shutil.copy(Path(__file__).with_name("reuse.c"), tmp_path)
    given = b"".join(bytes(picture.shape) + picture.tobytes() for picture in pictures)
    done = target.run(target.build(tmp_path, *options), given)
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout == b"".join(python_result(model, picture).tobytes() for picture in pictures)
