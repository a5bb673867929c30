"""Packed models of every version keep their meaning. Never make these files again with a later version."""

import json
import lzma
import zlib
from pathlib import Path

import numpy as np
import pytest

from picosr import _native

HERE = Path(__file__).parent
CHECKSUMS = {
    f"{listing.parent.name}/{name}": sums
    for listing in sorted(HERE.glob("packed-*/checksums.json"))
    for name, sums in json.loads(listing.read_text()).items()
}
PICTURE = np.load(HERE / "1/outputs.npz")["picture"]
RGB, RGGB = 3, 17


def checksums(packed):
    """Of the result as the model is opened and, if it adapts, as it suits a JPEG of quality 50."""
    opened = _native.Engine(packed)
    demosaics = not opened.buffer_size(2, RGB, False, False)
    engines = [opened]
    if opened.adapt_size:
        engines.append(opened.adapt(opened.estimate(PICTURE, 0, 50), 256))
    height, width, _ = PICTURE.shape
    out = np.empty((opened.result_side(height), opened.result_side(width), 3), np.uint8)
    for engine in engines:
        engine.run(PICTURE[..., :1] if demosaics else PICTURE, RGGB if demosaics else RGB, 0, height, out)
        yield zlib.crc32(out)


@pytest.mark.parametrize("name", CHECKSUMS)
def test_a_packed_model_gives_the_same_bytes(isa, name):
    assert list(checksums(lzma.decompress((HERE / f"{name}.picosr.xz").read_bytes()))) == CHECKSUMS[name]
