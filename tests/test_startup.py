import os
import subprocess
import sys

from PIL import Image

HEAVY = {"torch", "PIL", "pyvips", "av", "rawpy", "matplotlib", "imagecodecs", "pillow_heif", "tifffile"}


def python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment
    )


def modules_after(code):
    result = python(f"import atexit, sys; atexit.register(lambda: print(*sys.modules)); {code}")
    assert result.returncode == 0, result.stderr
    return set(result.stdout.splitlines()[-1].split())


def test_running_a_model_imports_nothing_heavy():
    loaded = modules_after("import numpy, picosr; picosr.upscale(numpy.zeros((8, 8, 3), 'uint8'))")
    assert "picosr._native" in loaded
    assert not loaded & (HEAVY | {"typer", "rich"})


def test_help_imports_nothing_heavy():
    assert not modules_after("sys.argv[1:] = ['--help']; import picosr.__main__") & (HEAVY | {"rich"})


def test_enlarging_a_png_imports_only_what_it_needs(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    loaded = modules_after(f"sys.argv[1:] = ['upscale', {str(tmp_path)!r}]; import picosr.__main__")
    assert (tmp_path / "a_x2.png").exists()
    assert not loaded & (HEAVY - {"pyvips"} | {"rich", "picosr.cli.train", "picosr.media.video.convert"})
    assert not loaded & {"picosr.measure", "picosr.models.lut.model", "picosr.models.adder.model"}


def test_every_public_name_is_there_on_first_use():
    code = "import picosr; [getattr(picosr, name) for name in picosr.__all__]; picosr.media.read_pixels"
    assert python(f"{code}; assert not hasattr(picosr, 'nothing')").stderr == ""


def test_the_environment_forces_an_instruction_set():
    code = "from picosr import _native; print(_native.isa())"
    assert python(code, PICOSR_ISA="scalar").stdout == "scalar\n"
    assert "UsageError: instruction set 'mmx' does not run here" in python(code, PICOSR_ISA="mmx").stderr
