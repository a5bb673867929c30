"""The examples of docs/python.md, run as they are printed."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import picosr
from picosr.media import read_pixels

ROOT = Path(__file__).parents[1]
*SHORT, DASK = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL)


def test_the_short_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("examples").mkdir()
    shutil.copy(ROOT / "examples/cat.png", "examples")
    Path("example.py").write_text("".join(SHORT))
    names = runpy.run_path("example.py")
    assert (names["large"].size, names["pixels"].shape) == ((902, 600), (900, 1353, 3))
    assert names["paths"] == [Path("examples/cat.png")]


def test_the_dask_example_on_a_local_cluster(tmp_path):
    pytest.importorskip("distributed")
    images = {
        name: np.random.default_rng(len(name)).integers(0, 256, (9, 8, 3), np.uint8)
        for name in ("a.png", "sub/b.tif")
    }
    (tmp_path / "photos/sub").mkdir(parents=True)
    (tmp_path / "photos/bad.png").touch()
    for name, pixels in images.items():
        Image.fromarray(pixels).save(tmp_path / "photos" / name)
    (tmp_path / "example.py").write_text(DASK)
    printed = subprocess.check_output([sys.executable, "example.py"], cwd=tmp_path, text=True, timeout=300)
    assert "bad.png: the file is empty" in printed
    model = re.search(r'load_model\("(.+)", 2\)', DASK)[1]
    for name, pixels in images.items():
        np.testing.assert_array_equal(
            read_pixels(tmp_path / "large" / name), picosr.upscale(pixels, 2, model)
        )
