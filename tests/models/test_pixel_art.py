import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageSequence
from scipy.ndimage import label

import picosr
from picosr.pipeline.enlarger import Enlarger
from picosr.pipeline.request import Request
from picosr.pipeline.steps import Samples
from picosr.pipeline.stream import stream_plan


def sprite(channels, shape=(23, 70), dtype=np.uint8, colours=6, seed=0):
    """Blobs and single dots of a few colours. With two or four channels, the first colour is clear."""
    rng = np.random.default_rng(seed)
    field = Image.fromarray(rng.random((6, 14), np.float32)).resize(shape[::-1], Image.Resampling.BILINEAR)
    dots = np.where(rng.random(shape) < 0.1, rng.random(shape), field)
    palette = rng.integers(0, np.iinfo(dtype).max, (colours, channels), dtype)
    if channels in (2, 4):
        palette[:, -1] = np.iinfo(dtype).max * (np.arange(colours) > 0)
    return palette[(dots * (colours - 0.01)).astype(int)]


def enlarge(image, scale=None, **options):
    return picosr.upscale(image, scale, "pixel-art", **options)


def colours(image):
    return set(map(tuple, np.asarray(image).reshape(-1, np.shape(image)[2]).tolist()))


@pytest.mark.parametrize("scale", [2, 3, 4])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_each_pixel_copies_a_neighbour_at_any_depth(scale, channels):
    image = sprite(channels)
    made = enlarge(image, scale)
    near = sliding_window_view(np.pad(image, ((1, 1), (1, 1), (0, 0)), "edge"), (3, 3), (0, 1))
    copies = (near.repeat(scale, 0).repeat(scale, 1) == made[..., None, None]).all(axis=2)
    assert copies.any(axis=(2, 3)).all()
    assert not copies[..., 1, 1].all()
    assert np.array_equal(enlarge(image * np.uint16(257), scale), made * np.uint16(257))


@pytest.mark.parametrize("size", [(105, 35), (350, 115), (560, 184), (40, 100), (30, 9), (1, 1)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_any_size_has_no_new_colours_in_any_bands(size, dtype):
    image = sprite(4, dtype=dtype)
    made = enlarge(image, size=size)
    assert colours(made) <= colours(image)
    if dtype == np.uint8:
        enlarger = Enlarger(Request(model="pixel-art", size=size))
        bands = stream_plan(enlarger.plan((70, 23)), np.array_split(image, 7), Samples(True), 1, 5)
        assert np.array_equal(np.concatenate(list(bands)), made)


def test_threads_and_tiny_pictures():
    image = sprite(4, (300, 130))
    assert np.array_equal(enlarge(image, threads=1), enlarge(image, threads=4))
    assert np.array_equal(enlarge(image[:1, :1]), np.broadcast_to(image[0, 0], (2, 2, 4)))


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_hidden_colours_steer_nothing_and_alpha_gains_no_specks(scale):
    for seed in range(10):
        image = sprite(4, colours=3, seed=seed)
        other, clear = image.copy(), image[..., 3] == 0
        other[clear, :3] = np.random.default_rng(seed).integers(0, 256, (clear.sum(), 3))
        made, remade = enlarge(image, scale), enlarge(other, scale)
        shown = made[..., 3] > 0
        assert np.array_equal(made[..., 3], remade[..., 3])
        assert np.array_equal(made[shown], remade[shown])
        for before, after in (~clear, shown), (clear, ~shown):
            parts, count = label(after, np.ones((3, 3)))
            kept = parts[before.repeat(scale, 0).repeat(scale, 1)]
            assert len(np.unique(kept[kept > 0])) == count
            assert np.bincount(parts.ravel()).min() > 1


@pytest.mark.parametrize("scale", [2, 3, 4])
@pytest.mark.parametrize("run", [1, 2])
def test_a_staircase_becomes_a_finer_one_whichever_way_it_is_turned(scale, run):
    y, x = np.mgrid[:12, : 12 * run]
    image = np.uint8(255) * (x // run > y)
    made = enlarge(image, scale)
    assert set(np.diff((made == 0).sum(axis=1))[2 * scale : -2 * scale]) == {run}
    for turn in np.transpose, np.fliplr, np.flipud:
        assert np.array_equal(enlarge(turn(image), scale), turn(made))


def test_dots_rectangles_and_the_inside_of_dithering_stay_square():
    image = np.zeros((20, 30), np.uint8)
    image[2, 2] = image[5:9, 4:10] = 255
    image[12:18, 4:20] = 255 * (np.indices((6, 16)).sum(axis=0) % 2)
    changed = (enlarge(image, 4) != image.repeat(4, 0).repeat(4, 1)).reshape(20, 4, 30, 4).any(axis=(1, 3))
    assert not changed[:12].any()
    assert not changed[13:17, 5:19].any()


@pytest.mark.parametrize(("suffix", "count"), [("gif", 6), ("gif", 255), ("png", 6)])
def test_an_animation_keeps_its_palette(tmp_path, suffix, count):
    frames = [Image.fromarray(np.roll(sprite(4, colours=count), 9 * n, 1)) for n in range(3)]
    given, target = tmp_path / f"in.{suffix}", tmp_path / f"out.{suffix}"
    frames[0].save(
        given, save_all=True, append_images=frames[1:], duration=50, disposal=1 + (suffix == "gif")
    )
    picosr.upscale_file(given, target, 2.5, "pixel-art")
    with Image.open(given) as before, Image.open(target) as after:
        for old, new in zip(ImageSequence.Iterator(before), ImageSequence.Iterator(after), strict=True):
            wanted, made = np.asarray(enlarge(old.convert("RGBA"), 2.5)), np.asarray(new.convert("RGBA"))
            assert np.array_equal(made * (made[..., 3:] > 0), wanted * (wanted[..., 3:] > 0))


def test_channels_can_go_apart(tmp_path):
    image = sprite(4)
    Image.fromarray(image).save(tmp_path / "in.png")
    picosr.upscale_file(tmp_path / "in.png", tmp_path / "out.png", 3, "pixel-art", apart=True)
    wanted = np.dstack([enlarge(image[..., channel], 3) for channel in range(4)])
    assert np.array_equal(Image.open(tmp_path / "out.png"), wanted)
