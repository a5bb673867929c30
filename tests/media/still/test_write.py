import itertools
import multiprocessing
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, JpegImagePlugin

import picosr
from picosr import InputError
from picosr.media.still.codecs.deflate import map_strips
from picosr.media.still.frame import Layout, Page
from picosr.media.still.read import open_still
from picosr.media.still.write import write_still
from picosr.pipeline.bands import run_model


@given(st.lists(st.integers(1, 12), min_size=1, max_size=6), st.integers(1, 9))
def test_strips_do_not_depend_on_the_bands(heights, rows):
    image = np.arange(1, sum(heights) + 1).reshape(-1, 1, 1)
    bands = np.split(image, np.cumsum(heights)[:-1])
    strips = map_strips(lambda strip, above: [above.item(), *strip.ravel()], bands, rows, 2)
    assert list(strips) == [
        list(range(top, min(top + rows, len(image)) + 1)) for top in range(0, len(image), rows)
    ]


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg", "ppm"])
@pytest.mark.parametrize("scale", [2, 2.7])
def test_a_streamed_file_has_the_pixels_of_one_piece(enlarge, shown, monkeypatch, suffix, scale):
    image = np.random.default_rng(0).integers(0, 256, (150, 40, 3), np.uint8)
    Image.fromarray(image).save("in.png")
    whole = picosr.upscale(image, scale, "lanczos")
    write_still(Path(f"whole.{suffix}"), [Page(Layout.of(whole), [whole])])
    monkeypatch.setattr("picosr.pipeline.stream.BAND_BYTES", 7000)
    monkeypatch.setattr("picosr.media.still.frame._READ_BYTES", 1000)
    monkeypatch.setattr("picosr.media.still.codecs.deflate._STRIP_BYTES", 3000)
    seen = []
    enlarge("in.png", f"out.{suffix}", "lanczos", scale=scale, threads=2, progress=lambda *p: seen.append(p))
    assert len(seen) > 8
    assert seen[-1] == (len(whole), len(whole))
    np.testing.assert_array_equal(shown(f"out.{suffix}"), shown("whole.jpg") if suffix == "jpg" else whole)


def test_a_tiff_past_four_gigabytes_is_a_bigtiff(photo, monkeypatch):
    monkeypatch.setattr("picosr.media.still.codecs.tiff_write._CLASSIC_BYTES", 100)
    write_still(Path("out.tif"), [Page(Layout.of(pixels), [pixels]) for pixels in (photo, photo[:5])])
    with tifffile.TiffFile("out.tif") as out:
        assert out.is_bigtiff
        np.testing.assert_array_equal(out.pages[1].asarray(), photo[:5])
    assert [frame.layout.size for frame in open_still(Path("out.tif")).frames] == [(48, 32), (48, 5)]


@pytest.mark.parametrize(("suffix", "width", "limit"), [("webp", 16384, "16,383"), ("jpg", 65501, "65,500")])
def test_a_size_past_the_formats_is_refused_before_any_work(enlarge, photo, suffix, width, limit):
    Image.fromarray(photo).save("in.png")
    with pytest.raises(InputError, match=f"{width}x2 is too large for .* {limit} pixels a side"):
        enlarge("in.png", f"out.{suffix}", size=(width, 2), progress=lambda *_: pytest.fail("work began"))


def test_the_largest_webp_is_written(enlarge, shown):
    Image.new("RGB", (5461, 1), "teal").save("in.png")
    enlarge("in.png", "out.webp", scale=3)
    assert shown("out.webp").shape == (3, 16383, 3)


@pytest.mark.parametrize("suffix", ["jpg", "webp", "avif"])
def test_lossy_output_keeps_the_detail_unless_told_otherwise(enlarge, shown, suffix):
    grain = np.random.default_rng(0).integers(60, 200, (32, 32), np.uint8)
    Image.fromarray(grain).convert("RGB").save("in.png")
    errors = []
    for quality in (None, 40):
        enlarge("in.png", f"{quality}.{suffix}", "lanczos", quality=quality)
        errors.append(np.std(shown(f"{quality}.{suffix}", "L") - picosr.upscale(grain, 2, "lanczos")))
    assert errors[0] < 2.55 < errors[1]  # 40 dB


def test_a_jpeg_has_colour_at_full_resolution(enlarge, photo):
    Image.fromarray(photo).save("in.jpg")
    enlarge("in.jpg", "out.jpg", quality=60)
    with Image.open("out.jpg") as out:
        assert JpegImagePlugin.get_sampling(out) == 0


def test_the_input_is_not_replaced_even_with_leave(enlarge, photo):
    Image.fromarray(photo).save("in.png")
    with pytest.raises(InputError, match="is the input"):
        enlarge("in.png", "in.png", overwrite=True)


def test_the_model_and_the_encoder_overlap(enlarge, photo, monkeypatch):
    """While the encoder holds its first band, the model makes the second."""
    Image.fromarray(photo).save("in.png")
    made, second = [], threading.Event()

    def counted(*args):
        made.append(run_model(*args))
        if len(made) == 2:
            second.set()
        return made[-1]

    monkeypatch.setattr("picosr.pipeline.stream.BAND_BYTES", 3000)
    monkeypatch.setattr("picosr.pipeline.steps.run_model", counted)
    waits = []
    enlarge("in.png", "out.png", threads=2, progress=lambda *_: waits.append(all(waits) and second.wait(30)))
    assert waits[0]


def test_a_lossless_webp_stays_lossless(enlarge, shown, photo):
    Image.fromarray(photo).save("in.webp", lossless=True)
    enlarge("in.webp", "out.webp")
    np.testing.assert_array_equal(shown("out.webp", step=2), photo)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp", "gif", "avif"])
def test_a_failure_midway_keeps_the_old_file_and_raises_its_own_error(photo, tmp_path, suffix):
    def bands():
        yield photo
        raise KeyError("midway")

    target = tmp_path / f"out.{suffix}"
    target.write_bytes(b"old")
    with pytest.raises(KeyError, match="midway"):
        write_still(target, [Page(replace(Layout.of(photo), size=(48, 64)), bands())], overwrite=True)
    assert (list(tmp_path.iterdir()), target.read_bytes()) == ([target], b"old")


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_converts_every_format(enlarge, photo):
    suffixes = ["jpg", "webp", "gif", "avif", "jxl", "tif", "png"]

    def convert_all(stem):
        for old, new in itertools.pairwise(["png", *suffixes]):
            enlarge(f"{stem}.{old}", f"{stem}.{new}", scale=1.2, threads=2, overwrite=True)

    for stem in "parent", "child":
        Image.fromarray(photo).save(f"{stem}.png")
    convert_all("parent")
    child = multiprocessing.get_context("fork").Process(target=convert_all, args=["child"], daemon=True)
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0
    for suffix in suffixes:
        assert Path(f"child.{suffix}").read_bytes() == Path(f"parent.{suffix}").read_bytes()
