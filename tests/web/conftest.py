import subprocess
import sys
from importlib.util import find_spec

import pytest

from picosr.web.build import SITE


@pytest.fixture(scope="session")
def need_modules():
    if SITE.name == "web" and not find_spec("ziglang"):
        pytest.skip("a checkout compiles the WebAssembly with ziglang, which is not installed")


@pytest.fixture(scope="session")
def site(need_modules):
    """The address of a running `picosr web`."""
    command = [sys.executable, "-m", "picosr", "web", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            yield address
        finally:
            server.terminate()
