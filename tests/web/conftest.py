import shutil
import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def need_clang():
    if not any(shutil.which(f"wasm-ld{ending}") for ending in ("", *(f"-{n}" for n in range(14, 31)))):
        pytest.skip("Clang's WebAssembly linker, wasm-ld, is not installed")


@pytest.fixture(scope="session")
def site(need_clang):
    """The address of a running `picosr web`."""
    command = [sys.executable, "-m", "picosr", "web", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            yield address
        finally:
            server.terminate()
