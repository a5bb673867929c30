import os
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import tifffile
from hypothesis import HealthCheck, settings

from picosr import _native
from picosr.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, and the tests of Ctrl-C would then wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of other people's images and tables."""
    if not os.environ.get("PICOSR_DATA"):
        pytest.skip("PICOSR_DATA does not name the folder of benchmark images and sample files")
    return Path(os.environ["PICOSR_DATA"])


@pytest.fixture
def select_isa():
    """A function that switches the instruction set until the test ends."""
    before = _native.isa()
    yield _native.select_isa
    _native.select_isa(before)


@pytest.fixture(params=_native.supported_isas())
def isa(request, select_isa):
    """Run the test once on each instruction set of this machine."""
    select_isa(request.param)
    return request.param


@dataclass
class Result:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command in this process. A traceback fails the test."""

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["picosr", *map(str, args)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Result(stopped.value.code or 0, *capsys.readouterr())

    return run


def _write_dng(path, samples, pattern="RGGB", side=2, orientation=1, more=()):
    cfa = ["RGB".index(colour) for colour in pattern]
    xyz_to_srgb = np.array([3.2406, -1.5372, -0.4986, -0.9689, 1.8758, 0.0415, 0.0557, -0.2040, 1.0570])
    tags = [
        (274, "H", 1, orientation),
        *([(33421, "H", 2, (side, side)), (33422, "B", len(cfa), cfa)] if pattern else []),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50708, "s", 0, "test camera"),
        (50714, "H", 1, 256),
        (50717, "H", 1, 4095),
        (50721, "2i", 9, [n for value in xyz_to_srgb for n in (round(value * 10000), 10000)]),
        (50728, "2I", 3, [n for gain in (2, 1, 1.5) for n in (1000, round(gain * 1000))]),
    ]
    tags = {tag[0]: tag for tag in (*tags, *more)}.values()
    tifffile.imwrite(path, samples, extratags=tags, metadata=None)
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.pages.first.tags["PhotometricInterpretation"].overwrite(32803 if pattern else 34892)
    return path


@pytest.fixture
def write_dng():
    """Writes 12-bit samples as a DNG: black level 256, gains of 2, 1 and 1.5, and sRGB primaries."""
    return _write_dng
