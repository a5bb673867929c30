"""Runs the main jobs on an installed picosr that has no extras, from outside the checkout."""

import shutil
import subprocess
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

import numpy as np
from PIL import Image

import picosr
from picosr import _native

ROOT = Path(__file__).resolve().parents[1]
COMMAND = Path(sysconfig.get_path("scripts"), "picosr")


def check_files():
    installed, source = Path(picosr.__file__).parent, ROOT / "src/picosr"
    assert installed.is_relative_to(sysconfig.get_path("platlib")), f"{installed} is not an installed copy"
    for file in source.rglob("*.*"):
        if file.suffix not in (".pyc", ".pyi", ".so", ".pyd"):
            assert (installed / file.relative_to(source)).exists(), f"{file} was not installed"


def check_upscale(folder):
    shutil.copy(ROOT / "examples/cat.png", folder)
    subprocess.run([COMMAND, "upscale", "cat.png"], cwd=folder, check=True)
    with Image.open(folder / "cat.png") as small, Image.open(folder / "cat_x2.png") as large:
        assert large.size == (2 * small.width, 2 * small.height)
        _native.select_isa("scalar")  # the command ran on the fastest
        assert np.array_equal(large, picosr.upscale(small))


def check_export(folder):
    subprocess.run([COMMAND, "export", "-m", "fast", "-o", "c"], cwd=folder, check=True)
    if not shutil.which("cc"):
        print("There is no cc, so the exported model was not compiled.")
        return
    subprocess.run(["cc", "-std=c99", *folder.glob("c/*.c"), "-o", folder / "example"], check=True)
    pixels = np.random.default_rng(0).integers(256, size=(9, 20, 3), dtype=np.uint8)
    made = subprocess.check_output([folder / "example"], input=b"P6 20 9 255\n" + pixels.tobytes())
    assert made == b"P6\n40 18\n255\n" + picosr.upscale(pixels, 2, "fast").tobytes()


def check_page(folder):
    assert not find_spec("ziglang"), "this environment has ziglang"
    command = [COMMAND, "web", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert address, "picosr web did not start"
            for name in "picosr.wasm", "picosr-relaxed.wasm":
                with build_opener(ProxyHandler({})).open(f"{address}dist/{name}") as response:
                    assert response.read().startswith(b"\0asm"), name
        finally:
            server.terminate()


def check_missing_extras(folder):
    assert not find_spec("torch"), "this environment has torch"
    (folder / "clip.mp4").write_bytes(b"\0\0\0\x10ftypisom\0\0\0\0")
    for extra, call in {"train": "train fast -s 2 -o new.safetensors", "video": "upscale clip.mp4"}.items():
        done = subprocess.run([COMMAND, *call.split()], cwd=folder, capture_output=True, text=True)
        assert done.returncode, call
        assert f'pip install ".[{extra}]"' in done.stderr, done.stderr


check_files()
with TemporaryDirectory() as name:
    for check in (check_upscale, check_export, check_page, check_missing_extras):
        check(Path(name))
print(f"picosr works as installed, on {', '.join(_native.supported_isas())}.")
