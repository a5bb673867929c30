import threading
from dataclasses import dataclass, field

import numpy as np
import pytest

import picosr
from picosr.models.model import Model
from picosr.pipeline.bands import run_model


@dataclass(frozen=True, eq=False, kw_only=True)
class Stalling(Model):
    """Copies rows. The thread with the first row waits until another has taken over some of its rows."""

    border = 3
    waiting: threading.Event = field(default_factory=threading.Event)
    helped: threading.Event = field(default_factory=threading.Event)

    def cost(self):
        raise NotImplementedError

    def run_shared(self, image, band, out):
        start = int(band[0])
        if start == 0:
            self.waiting.set()
            assert self.helped.wait(20)
        assert self.waiting.wait(20)
        if 0 < start < len(image) // 2:
            self.helped.set()
        while (row := band[0]) < band[1]:
            out[row - start] = image[row]
            band[0] += 1


def test_a_thread_that_comes_free_takes_rows_from_a_slow_one():
    image = np.random.default_rng(0).integers(256, size=(400, 500, 1), dtype=np.uint8)
    np.testing.assert_array_equal(run_model(Stalling(name="stalling", scale=1), image, 2), image)


def test_the_engine_stops_where_it_is_told():
    model, image = picosr.load_model("fast", 2), np.full((40, 9, 1), 200, np.uint8)
    band, out = np.array([10, 17], np.int32), np.zeros((40, 18, 1), np.uint8)
    model.run_shared(image, band, out)
    assert (out[:14] == 200).all()
    assert not out[14:].any()
    assert band[0] == 17


@pytest.mark.parametrize("name", ["fast", "sr-lut-s", "bicubic"])
def test_uneven_detail_gives_the_same_bytes_on_any_number_of_threads(name):
    image = np.random.default_rng(1).integers(256, size=(600, 700, 3), dtype=np.uint8)
    image[150:] = 9
    alone = picosr.upscale(image, 2, name, 1)
    for threads in (2, 5):
        np.testing.assert_array_equal(picosr.upscale(image, 2, name, threads), alone)
