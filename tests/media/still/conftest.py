import numpy as np
import pytest
from PIL import Image

from picosr.media.still.convert import upscale_still


@pytest.fixture(scope="session")
def photo():
    """48x32 pixels of smooth colour, unlike itself under every flip and turn."""
    seed = np.random.default_rng(3).integers(20, 236, (4, 6, 3), np.uint8)
    return np.asarray(Image.fromarray(seed).resize((48, 32), Image.Resampling.BICUBIC))


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def enlarge(tmp_path):
    """Convert one file to another and return the notes. `nearest` makes the right pixels easy to state."""

    def run(source, target, model="nearest", **options):
        return upscale_still(tmp_path / source, tmp_path / target, model=model, **options).notes

    return run


@pytest.fixture
def shown():
    """A file's first frame as Pillow decodes it, taking every `step`-th pixel."""

    def read(path, mode=None, step=1):
        with Image.open(path) as image:
            return np.asarray(image.convert(mode) if mode else image).astype(int)[::step, ::step]

    return read
