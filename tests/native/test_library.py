"""The C library, built within another CMake project and installed, and programs that use it."""

import os
import shutil
import subprocess
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import picosr
from picosr import _native

ROOT = Path(__file__).parents[2]
PICTURE = Image.open(ROOT / "examples/cat.png").convert("RGB").crop((130, 90, 271, 151))


def netpbm(image):
    file = BytesIO()
    image.save(file, "PPM")
    return file.getvalue()


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    if missing := [tool for tool in ("cmake", "cc", "pkg-config", "nm") if not shutil.which(tool)]:
        pytest.skip(f"{', '.join(missing)} not installed")
    folder = tmp_path_factory.mktemp("library")
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(app C)
        add_subdirectory("{ROOT}" picosr)
        add_executable(video "{Path(__file__).with_name("video.c")}")
        target_link_libraries(video picosr)
        add_executable(choose "{Path(__file__).with_name("choose.c")}")
        target_link_libraries(choose picosr)
    """)
    script = f"""
        CFLAGS="-Werror -pedantic" cmake -S . -B build -DPICOSR_PYTHON=OFF -DCMAKE_C_EXTENSIONS=OFF
        cmake --build build --parallel 2
        cmake --install build --prefix "$PWD/prefix"
        export PKG_CONFIG_PATH=$(echo "$PWD"/prefix/lib*/pkgconfig)
        cc -std=c99 "{ROOT}/examples/c/upscale.c" $(pkg-config --cflags --libs picosr) -o upscale
    """
    done = subprocess.run(["sh", "-ec", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder


@pytest.fixture
def example(installed):
    def run(model, given, isa=""):
        environment = os.environ | {"PICOSR_ISA": isa}
        return subprocess.run(
            [installed / "upscale", model], input=given, capture_output=True, env=environment
        )

    return run


@pytest.mark.parametrize(("name", "scale"), [("fast", 2), ("balanced", 3), ("mulut-sdy-x2", 4)])
def test_the_example_gives_pythons_bytes(cli, example, tmp_path, name, scale):
    assert cli("export", "-m", name, "-s", scale, "--packed", "-o", tmp_path / "model").status == 0
    for image in (PICTURE, PICTURE.convert("L")):
        wanted = netpbm(picosr.upscale(image, scale, name))
        for isa in _native.supported_isas():
            assert example(tmp_path / "model", netpbm(image), isa).stdout == wanted


@pytest.mark.parametrize("kind", ["GRAYSCALE_ALPHA", "RGB_ALPHA"])
def test_the_example_gives_pythons_alpha(cli, example, tmp_path, kind):
    def pam(pixels):
        header = "P7\nWIDTH {1}\nHEIGHT {0}\nDEPTH {2}\nMAXVAL 255\nTUPLTYPE {3}\nENDHDR\n"
        return header.format(*pixels.shape, kind).encode() + pixels.tobytes()

    image = np.array(PICTURE.convert("RGBA" if "RGB" in kind else "LA"))
    image[:, 90:, -1] = np.maximum(0, 200 - 20 * np.arange(51))
    assert cli("export", "-m", "fast", "--packed", "-o", tmp_path / "model").status == 0
    assert example(tmp_path / "model", pam(image)).stdout == pam(picosr.upscale(image, 2, "fast"))


def test_a_video_keeps_its_adapted_model_through_later_estimates(cli, installed, tmp_path):
    assert cli("export", "-m", "fast", "--packed", "-o", tmp_path / "model").status == 0
    done = subprocess.run([installed / "build/video"], input=(tmp_path / "model").read_bytes())
    assert done.returncode == 0


@pytest.mark.parametrize(("quality", "name"), [(30, "photo"), (95, "balanced")])
def test_the_library_chooses_as_python_does(cli, installed, tmp_path, quality, name):
    assert cli("export", "-m", "auto", "--packed", "-o", tmp_path / "auto").status == 0
    Image.open(ROOT / "examples/cat.png").convert("RGB").save(tmp_path / "in.jpg", quality=quality)
    with Image.open(tmp_path / "in.jpg") as picture:
        assert picosr.choose_model(picture) == name
        command = [
            installed / "build/choose",
            tmp_path / "auto",
            tmp_path / "in.jpg",
            *map(str, picture.size),
        ]
        assert subprocess.check_output(command, input=picture.tobytes()).decode() == f"{name} {quality} 3"


def test_a_jpegs_quality_is_read_past_a_thumbnail_and_from_no_other_bytes():
    def saved(**options):
        PICTURE.crop((0, 0, 8, 8)).save(file := BytesIO(), "JPEG", **options)
        return file.getvalue()

    whole = saved(quality=60, comment=saved(quality=90))
    assert _native.jpeg_quality(whole) == _native.jpeg_quality(whole[:20] + b"\0\xff" + whole[20:]) == 60
    assert {_native.jpeg_quality(whole[:size]) for size in range(len(whole))} == {0, 60}
    assert _native.jpeg_quality(saved(qtables=[[300] * 64])) == 10  # Its entries have 16 bits.
    assert _native.jpeg_quality(netpbm(PICTURE)) == 0


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda packed: b"", "not a packed"),
        (lambda packed: packed.replace(b"\r\n", b"\n"), "not a packed"),
        (lambda packed: packed[:-1], "damaged"),
        (lambda packed: packed + b"\0", "damaged"),
        (lambda packed: packed[:9000] + bytes([packed[9000] ^ 1]) + packed[9001:], "damaged"),
        (lambda packed: packed[:8] + b"\3" + packed[9:], "newer"),
    ],
)
def test_a_damaged_model_gets_its_error(cli, example, tmp_path, damage, cause):
    path = tmp_path / "model"
    assert cli("export", "-m", "fast", "--packed", "-o", path).status == 0
    path.write_bytes(damage(path.read_bytes()))
    done = example(path, netpbm(PICTURE))
    assert (done.returncode, done.stdout) == (1, b"")
    assert cause in done.stderr.decode()


def test_the_library_allocates_nothing_and_has_no_variables(installed):
    listed = subprocess.check_output(["nm", next(installed.glob("prefix/lib*/libpicosr.a"))], text=True)
    symbols = [line.split()[-2:] for line in listed.splitlines() if " " in line]
    assert not {name for kind, name in symbols if kind == "U"} & {"malloc", "calloc", "realloc", "mmap"}
    assert not [name for kind, name in symbols if kind in "bBC"]
    assert all(name.lstrip("_").startswith("picosr_") for kind, name in symbols if kind == "T")
