"""Packed models of version 1 keep their meaning. Never make these files again with a later version."""

import json
import lzma
import zlib
from pathlib import Path

import numpy as np
import pytest

from picosr import _native

FILES = Path(__file__).with_name("packed-1")
CHECKSUMS = json.loads((FILES / "checksums.json").read_text())
PICTURE = np.load(Path(__file__).with_name("1") / "outputs.npz")["picture"]
RGB, RGGB = 3, 17


def checksums(packed):
    """Of the result as the model is opened and, if it adapts, as it suits a JPEG of quality 50."""
    opened = _native.Engine(packed)
    demosaics, scale = packed[24:26]
    engines = [opened]
    if opened.adapt_size:
        engines.append(_native.Engine(opened.adapt(opened.estimate(PICTURE, 0, 50), 256)))
    height, width, _ = PICTURE.shape
    out = np.empty((height * scale, width * scale, 3), np.uint8)
    for engine in engines:
        engine.run(PICTURE[..., :1] if demosaics else PICTURE, RGGB if demosaics else RGB, 0, height, out)
        yield zlib.crc32(out)


@pytest.mark.parametrize("name", CHECKSUMS)
def test_a_packed_model_gives_the_same_bytes(isa, name):
    assert list(checksums(lzma.decompress((FILES / f"{name}.picosr.xz").read_bytes()))) == CHECKSUMS[name]
