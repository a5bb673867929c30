"""Builds native/check, which compares every instruction set with the portable kernels, in three ways."""

import platform
import shutil
import subprocess
from pathlib import Path

import pytest

from picosr import _native

ROOT = Path(__file__).parents[2]
# The checks are short, so the time goes into compiling, which a lower level of optimisation cuts.
QUICK = "-O1"


def need(*tools):
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        pytest.skip(f"{', '.join(missing)} not installed")


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def need_compiling(folder, source, flags, what):
    need("c++")
    (folder / "probe.cpp").write_text(source + "\nint main() {}\n")
    if subprocess.run(["c++", *flags, "probe.cpp"], cwd=folder, capture_output=True).returncode:
        pytest.skip(f"{what} not installed")


def passed_checks(folder, flags, *options, runner=()):
    """Build and run the program. Gives each check that passed, with its instruction set."""
    need("cmake")
    languages = [f"-DCMAKE_{language}_FLAGS={flags}" for language in ("C", "CXX")]
    run(
        "cmake",
        "-S",
        ROOT,
        "-B",
        folder,
        "-DPICOSR_CHECK=ON",
        "-DCMAKE_BUILD_TYPE=None",
        *languages,
        *options,
    )
    run("cmake", "--build", folder, "--parallel", "2")
    lines = [line.split() for line in run(*runner, folder / "picosr-check").splitlines()]
    return {(kernel, isa) for kernel, isa, _ in lines}


def test_kernels_agree_and_are_clean_under_sanitizers(tmp_path):
    flags = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    need_compiling(tmp_path, "", flags, "AddressSanitizer or UBSan")
    passed, isa = passed_checks(tmp_path, " ".join([QUICK, *flags])), _native.supported_isas()[-1]
    assert {("lut", isa), ("damaged_models", isa)} <= passed


def test_neon_agrees_under_emulation(tmp_path):
    need("aarch64-linux-gnu-gcc", "aarch64-linux-gnu-g++", "qemu-aarch64")
    options = [
        "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
        "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc",
        "-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++",
        "-DCMAKE_EXE_LINKER_FLAGS=-static",
    ]
    passed = passed_checks(tmp_path, QUICK, *options, runner=["qemu-aarch64"])
    assert {("lut", "neon"), ("net_upscale", "neon"), ("net_train", "neon")} <= passed


def test_avx512_agrees_through_simde(tmp_path):
    if platform.machine() != "x86_64" or "avx2" not in _native.supported_isas():
        pytest.skip("the emulation of AVX-512 needs a CPU with AVX2")
    need_compiling(tmp_path, "#include <simde/simde-common.h>", [], "SIMDe")
    passed = passed_checks(tmp_path, QUICK, "-DPICOSR_SIMDE=ON")
    assert {("net_upscale", "avx512"), ("net_upscale", "avx512vbmi"), ("net_train_vnni", "avx512")} <= passed
