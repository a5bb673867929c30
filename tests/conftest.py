import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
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
