import shutil
import subprocess
from dataclasses import dataclass

import numpy as np
import pytest

from picosr import _native
from picosr.models.lut.model import LutModel
from picosr.models.lut.stage import Stage, levels
from picosr.models.net.network import Network
from picosr.models.net.upscaler import NetUpscaler

STRICT = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic"]


@dataclass
class Target:
    compiler: str
    flags: tuple = ()
    runner: tuple = ()

    def need(self, *others):
        if missing := [tool for tool in (self.compiler, *self.runner, *others) if not shutil.which(tool)]:
            pytest.skip(f"{', '.join(missing)} not installed")
        return self

    def build(self, folder, *arguments):
        """Compile every C file of the folder, with no warning, into one program."""
        program = folder / "program"
        command = [self.compiler, *STRICT, *self.flags, *folder.glob("*.c"), *arguments, "-o", program]
        done = subprocess.run(command, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return program

    def run(self, program, given, *arguments):
        return subprocess.run(
            [*self.runner, program, *arguments], input=given, capture_output=True, timeout=300
        )


@pytest.fixture
def host():
    return Target("cc").need()


@pytest.fixture(params=["host", "host-vectors", "arm32", "neon"])
def target(request):
    """The first and the third compile the portable kernels, and the others the vector ones too."""
    if request.param == "host-vectors" and "avx2" not in _native.supported_isas():
        pytest.skip("this CPU has no AVX2")
    return {
        "host": Target("cc"),
        "host-vectors": Target("cc", ("-march=native",)),
        "arm32": Target("arm-linux-gnueabihf-gcc", ("-static",), ("qemu-arm",)),
        "neon": Target("aarch64-linux-gnu-gcc", ("-static",), ("qemu-aarch64",)),
    }[request.param].need()


@pytest.fixture
def cortex_m4():
    flags = (
        "-mcpu=cortex-m4",
        "-mthumb",
        "-mfloat-abi=soft",
        "-Os",
        "--specs=nano.specs",
        "--specs=nosys.specs",
    )
    target = Target("arm-none-eabi-gcc", flags).need("arm-none-eabi-size", "arm-none-eabi-nm")
    if subprocess.check_output([target.compiler, "-print-file-name=nano.specs"]).strip() == b"nano.specs":
        pytest.skip("newlib for arm-none-eabi not installed")
    return target


class RandomModels:
    """Quiet weights, so that few pixels are clipped and a wrong one shows."""

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def weights(self, most, *shape):
        return self.rng.integers(-most, most, shape, np.int8, endpoint=True)

    def network(self, planes, channels, layers, outputs):
        return Network(
            head=self.weights(4, channels, planes, 3, 3),
            shifts=self.weights(1, layers, channels, 2),
            tables=self.weights(8, layers, channels, channels, 16),
            tail=self.weights(8, outputs, channels),
            skip=self.weights(2, outputs, planes, 5, 5),
            gains=self.rng.integers(128, size=16, dtype=np.uint8),
            losses=self.rng.integers(128, size=16, dtype=np.uint8),
        )

    def net(self, scale, layers=3):
        """Several layers come with exits and the crisp filter."""
        network = self.network(1, 8, layers, scale**2)
        if layers > 1:
            network = network._replace(exits=np.linspace(0, 110, layers).astype(np.uint8))
        return NetUpscaler(name="net", scale=scale, network=network, crisp=layers > 1)

    def lut(self, scale, *reaches):
        scales = [1] * (len(reaches) - 1) + [scale]
        stages = (
            Stage(self.weights(reach, 2, 4, 2), 32 + self.weights(64, 2, levels(6) ** 4, side, side))
            for reach, side in zip(reaches, scales, strict=True)
        )
        return LutModel(name="lut", scale=scale, stages=tuple(stages))


@pytest.fixture
def random_models():
    return RandomModels()
