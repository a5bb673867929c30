import os
import subprocess
import sys

HEAVY = {"torch", "PIL", "pyvips", "av", "rawpy", "matplotlib"}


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


def test_the_environment_forces_an_instruction_set():
    code = "from picosr import _native; print(_native.isa())"
    assert python(code, PICOSR_ISA="scalar").stdout == "scalar\n"
    assert "UsageError: instruction set 'mmx' does not run here" in python(code, PICOSR_ISA="mmx").stderr
