import numpy as np
import pytest

from picosr.pipeline.chroma import average


@pytest.mark.parametrize("bits", [8, 10, 16])
@pytest.mark.parametrize("step", [(1, 1), (2, 1), (2, 2), (4, 4)])
@pytest.mark.parametrize("view", [np.s_[:1, :1], np.s_[:8, 3:131], np.s_[::-1, ::2]])
def test_each_block_gives_its_mean_in_8_bits(noise, bits, step, view):
    plane = (noise(13, 141, dtype=np.uint16) >> (16 - bits)).astype(np.uint8 if bits == 8 else np.uint16)[
        view
    ]
    padded = np.pad(
        plane, [(0, -side % unit) for side, unit in zip(plane.shape, step[::-1], strict=True)], "edge"
    )
    means = padded.reshape(len(padded) // step[1], step[1], -1, step[0]).mean(axis=(1, 3))
    average(plane, step, bits, out := np.empty(means.shape, np.uint8))
    np.testing.assert_array_equal(out, np.floor(means / 2 ** (bits - 8) + 0.5).clip(0, 255))
