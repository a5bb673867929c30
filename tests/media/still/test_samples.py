"""Other people's files, judged by Pillow's reading of each before and after."""

import numpy as np
import pytest
import pyvips
from PIL import Image, ImageOps, ImageSequence

from picosr.media import list_images, read_pixels
from picosr.media.still.convert import output_suffix

# Lossy formats, a new palette, and Pillow's own faults in putting that APNG's frames together.
TOLERANCES = {".jpg": 3, ".webp": 3, ".avif": 3, ".gif": 0.5, ".apng": 0.5}


def frames(path):
    """Each frame laid on grey, with its delay."""
    with Image.open(path) as image:
        for frame in ImageSequence.Iterator(image):
            upright = ImageOps.exif_transpose(frame)
            if upright.mode.startswith("I"):
                upright = Image.fromarray(np.rint(np.asarray(upright) / 257).astype(np.uint8))
            laid = upright.convert("RGBA")
            if upright.has_transparency_data:
                laid = Image.alpha_composite(Image.new("RGBA", upright.size, "grey"), laid)
            yield np.asarray(laid), frame.info.get("duration") or 0


def vips(path):
    return pyvips.Image.new_from_file(str(path))


@pytest.mark.parametrize(("folder", "count"), [("pngsuite", 162), ("orientation", 8), ("images", 23)])
def test_every_sample_keeps_its_size_depth_frames_and_look(data, enlarge, folder, count):
    paths = list_images(data / "samples" / folder)
    assert len(paths) == count
    for path in paths:
        target = path.stem + "_x2" + output_suffix(path)
        assert (target[-3:], enlarge(path, target)) == (path.name[-3:], ()), path
        if path.suffix in (".png", ".tif", ".tiff"):
            assert vips(target).format == vips(path).format, path
            assert (vips(target).bands < 3) == (vips(path).bands < 3), path
        if path.name in ("tbbn0g04.png", "tbbn2c16.png", "tbgn2c16.png", "tbwn0g16.png"):
            # Pillow overlooks their clear colour.
            np.testing.assert_array_equal(vips(target).numpy()[::2, ::2], vips(path).numpy())
            continue
        tolerance = TOLERANCES.get(path.suffix, 0)
        for (before, delay), (after, new_delay) in zip(frames(path), frames(target), strict=True):
            assert (after.shape[:2], new_delay) == ((2 * len(before), 2 * before.shape[1]), delay), path
            assert np.abs(after[::2, ::2].astype(np.int16) - before).mean() <= tolerance, path


def test_the_eight_orientations_read_as_one_photo(data):
    first, *others = (
        read_pixels(path).astype(np.int16) for path in list_images(data / "samples" / "orientation")
    )
    assert [np.abs(other - first).mean() < 4 for other in others] == [True] * 7
