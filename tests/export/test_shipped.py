"""The shipped models, exported by the command and run by their example programs."""

import re
import subprocess
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import picosr
from picosr.export import export_c
from picosr.models.demosaic.bayer import PATTERNS, mosaic_of
from picosr.models.source import TYPICAL_TRAITS
from picosr.pipeline.bands import run_model

ROOT = Path(__file__).parents[2]
CAT = ROOT / "examples/cat.png"


def netpbm(image):
    file = BytesIO()
    image.save(file, "PPM")
    return file.getvalue()


def picture():
    return Image.open(CAT).convert("RGB").crop((130, 90, 201, 131))


SHIPPED = [("fast", 2), ("fast", 4), ("balanced", 3), ("mulut-sdy-x2", 2), ("pixel-art", 3)]
PORTABLE = ["host", "arm32"]


@pytest.mark.parametrize(
    ("target", "name", "scale"),
    [
        *((target, *model) for target in PORTABLE for model in SHIPPED),
        ("host-vectors", "fast", 2),
        ("host", "drawing-fast", 2),
        ("host-vectors", "drawing-fast", 4),
    ],
    indirect=["target"],
)
def test_upscalers_give_pythons_bytes(cli, target, tmp_path, name, scale):
    assert cli("export", "-m", name, "-s", scale, "-o", tmp_path).status == 0
    program = target.build(tmp_path, "-O2")
    for image in (picture(), picture().convert("L")):
        assert target.run(program, netpbm(image)).stdout == netpbm(picosr.upscale(image, scale, name))


@pytest.mark.parametrize("target", PORTABLE, indirect=True)
@pytest.mark.parametrize("name", ["demosaic-balanced", "demosaic-mulut"])
def test_demosaicers_give_pythons_bytes(cli, target, tmp_path, name):
    assert cli("export", "-m", name, "-o", tmp_path).status == 0
    program = target.build(tmp_path, "-O2")
    for pattern in PATTERNS:
        mosaic = mosaic_of(np.asarray(picture()), pattern)
        wanted = netpbm(Image.fromarray(picosr.demosaic(mosaic, pattern, name)))
        assert target.run(program, netpbm(Image.fromarray(mosaic)), pattern).stdout == wanted
    assert b"usage" in target.run(program, b"", "RGBG").stderr


@pytest.mark.parametrize(
    ("name", "source"),
    [("fast", "pristine"), ("fast", "compressed"), ("fast", "noisy"), ("drawing-fast", "pristine")],
)
def test_a_pinned_export_has_no_estimator(cli, host, tmp_path, name, source):
    assert cli("export", "-m", name, "--source", source, "-o", tmp_path).status == 0
    assert "pool_tiles" not in (tmp_path / f"{name.replace('-', '_')}_x2.c").read_text()
    model = picosr.load_model(name, 2).without_denoiser()
    fixed = model.adapted(TYPICAL_TRAITS[source]) if source in TYPICAL_TRAITS else model
    wanted = Image.fromarray(run_model(fixed, np.asarray(picture()), 1))
    assert host.run(host.build(tmp_path), netpbm(picture())).stdout == netpbm(wanted)


def test_the_documented_function_enlarges_a_frame(cli, host, tmp_path):
    assert cli("export", "-m", "fast", "-s", 2, "-o", tmp_path).status == 0
    function = re.search(r"```c\n(.*?)```", (ROOT / "docs/export.md").read_text("utf-8"), re.DOTALL)[1]
    (tmp_path / "fast_x2_example.c").write_text(
        f"{function}#include <stdio.h>\n"
        "static uint8_t in[240 * 320 * 3];\n"
        "static void write_row(const uint8_t *row) { fwrite(row, 640, 3, stdout); }\n"
        "int main(void) { if (fread(in, sizeof in, 1, stdin)) enlarge(in, write_row); }\n"
    )
    frame = Image.open(CAT).convert("RGB").crop((0, 0, 320, 240))
    made = host.run(host.build(tmp_path, "-O1"), frame.tobytes()).stdout
    assert made == picosr.upscale(frame, 2, "fast", source="pristine").tobytes()


def test_amounts_give_pythons_bytes(cli, host, tmp_path):
    assert cli("export", "-m", "fast", "-s", 2, "-o", tmp_path).status == 0
    example = tmp_path / "fast_x2_example.c"
    text, count = re.subn(
        r"_start_adapted\(([^)]*)\)", r"_start_with_amounts(\1, 64, -1, 128)", example.read_text()
    )
    assert count == 1
    example.write_text(text)
    wanted = picosr.upscale(picture(), 2, "fast", denoise=0.25, deblock=0.5)
    assert host.run(host.build(tmp_path), netpbm(picture())).stdout == netpbm(wanted)


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_fast_fits_a_cortex_m4(cli, cortex_m4, tmp_path, scale):
    """The whole example program counts, with its C library and its buffer for RGB rows of 320 pixels."""
    assert cli("export", "-m", "fast", "-s", scale, "-o", tmp_path).status == 0
    program = cortex_m4.build(tmp_path, "-DWIDEST=320")
    text, data, bss = map(int, subprocess.check_output(["arm-none-eabi-size", program]).split()[6:9])
    assert picosr.load_model("fast", scale).cost().table_bytes < text + data <= 128_000
    assert 320 * 3 * scale**2 < data + bss <= 256_000


@pytest.mark.parametrize("family", ["net", "lut"])
def test_a_model_needs_no_heap_no_floats_and_no_variables(cortex_m4, random_models, tmp_path, family):
    """With no floating-point unit, any use of a float would call the compiler's library."""
    model = random_models.net(2) if family == "net" else random_models.lut(2, 1, 2)
    export_c(model, tmp_path)[2].unlink()
    listed = subprocess.check_output(["arm-none-eabi-nm", cortex_m4.build(tmp_path, "-c")], text=True)
    symbols = [line.split()[-2:] for line in listed.splitlines()]
    assert {name for kind, name in symbols if kind == "U"} <= {"memcpy", "memset"}
    assert {kind.upper() for kind, _ in symbols} == {"U", "T", "R"}  # undefined, code and read-only


def test_the_example_reads_comments_and_refuses_bad_files(host, random_models, tmp_path):
    model = random_models.net(2)
    export_c(model, tmp_path)
    program = host.build(tmp_path, "-DWIDEST=8")
    pixels = np.array([[10, 32], [35, 200]], np.uint8)  # a newline, a space and a #
    done = host.run(program, b"P5\n# made by an editor\n2 2\n255\n" + pixels.tobytes())
    assert done.stdout == b"P5\n4 4\n255\n" + picosr.upscale(pixels, 2, model).tobytes()
    for given, cause in [
        (b"", "not a binary"),
        (b"P2 1 1 255 7", "not a binary"),
        (b"P5 1 1 65535 ab", "8 bits"),
        (b"P5 99999999999999 1 255 a", "not a binary"),
        (b"P5 9 1 255 123456789", "too wide"),
        (b"P5 0 1 255 ", "out of range"),
        (b"P6 2 2 255 1234567", "cut short"),
    ]:
        done = host.run(program, given)
        assert done.returncode == 1
        assert cause in done.stderr.decode()
