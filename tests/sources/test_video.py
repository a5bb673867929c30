from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from picosr import load_model, restore, restore_file, upscale, upscale_file
from picosr.media.video import upscale_video
from picosr.pipeline.chroma import corrected_chroma
from picosr.pipeline.plan import Plan
from picosr.pipeline.planes import PixelFormat
from picosr.pipeline.sample import yuv_sample
from picosr.pipeline.steps import Samples


def write(name, frames, colour="420jpeg"):
    height, width = frames[0][0].shape
    body = b"".join(b"FRAME\n" + b"".join(plane.tobytes() for plane in frame) for frame in frames)
    Path(name).write_bytes(f"YUV4MPEG2 W{width} H{height} F25:1 Ip C{colour}\n".encode() + body)


def read(name, size, layout=PixelFormat("yuv", step=(2, 2))):  # noqa: B008 (frozen)
    frames = []
    with Path(name).open("rb") as file:
        file.readline()
        while file.readline():
            frames.append(
                [np.fromfile(file, layout.dtype, h * w).reshape(h, w) for h, w in layout.shapes(size)]
            )
    return frames


def pan(picture, count):
    views = (picture[100:180, 100 + index : 200 + index] for index in range(count))
    return [[view[..., 1], 96 + view[::2, ::2, 0] // 4, 96 + view[::2, ::2, 2] // 4] for view in views]


def test_each_scene_is_as_it_would_be_alone_on_any_threads(cat, noisy):
    first = pan(cat, 7)
    second = [[noisy(plane, 9, seed) for plane in frame] for seed, frame in enumerate(pan(255 - cat, 7))]
    made = {}
    for name, frames, threads in ("first", first, 1), ("second", second, 1), ("both", first + second, 4):
        write(f"{name}.y4m", frames)
        outcome = upscale_file(f"{name}.y4m", f"{name}_x2.y4m", 2, "fast", threads)
        made[name] = Path(f"{name}_x2.y4m").read_bytes().partition(b"\n")[2]
        assert f"; source: {outcome.found}" in outcome.summary
    assert made["both"] == made["first"] + made["second"]
    model = load_model("fast", 2).without_denoiser()  # A denoiser would make luma depend on chroma.
    upscale_file("second.y4m", "second_x2.y4m", model=model, overwrite=True)
    suited = model.adapted(model.estimate(yuv_sample(second[0], Samples())))
    assert suited.traits.colour_noise or suited.traits.colour_grain
    np.testing.assert_array_equal(read("second_x2.y4m", (200, 160))[0][0], upscale(second[0][0], 2, suited))


@pytest.mark.parametrize("bits", [8, 10, 16])
@pytest.mark.parametrize("step", [(1, 1), (2, 1), (2, 2), (1, 2), (4, 1), (4, 4)])
def test_chroma_is_guided_by_the_mean_of_its_luma_and_keeps_its_depth(touchy, rng, step, bits):
    layout, unit = PixelFormat("yuv", bits, step), 1 << (bits - 8)
    planes = [rng.integers(16 * unit, 240 * unit, shape, layout.dtype) for shape in layout.shapes((37, 21))]
    blue, red = corrected_chroma(Plan((37, 21), (74, 42), (touchy().adapted([0]),)), planes, step, bits, 1)
    np.testing.assert_array_equal(red, planes[2] + 2 * unit)
    np.testing.assert_array_equal(blue % unit, planes[1] % unit)
    (across, down), (rows, columns) = step, map(range, blue.shape)
    means = [[planes[0][y * down :][:down, x * across :][:, :across].mean() for x in columns] for y in rows]
    np.testing.assert_allclose(blue, means, atol=unit)


@pytest.mark.parametrize(
    ("colour", "name"), [("420jpeg", "yuv420p"), ("422p10", "yuv422p10le"), ("444alpha", "yuva444p")]
)
def test_restoring_corrects_each_plane_in_place(touchy, rng, colour, name):
    layout = PixelFormat.parse(name)
    unit = 1 << (layout.bits - 8)
    planes = [rng.integers(16 * unit, 200 * unit, shape, layout.dtype) for shape in layout.shapes((45, 39))]
    write("in.y4m", [planes], colour)
    suited = touchy(1).adapted(restore_file("in.y4m", "out.y4m", touchy(1)).found.traits)
    [made] = read("out.y4m", (45, 39), layout)
    np.testing.assert_array_equal(made[0], restore(planes[0], suited, bits=layout.bits))
    np.testing.assert_array_equal(made[2], planes[2] + 2 * unit)
    restore_file("in.y4m", "same.y4m", strength=0)
    for kept, plane in zip(*read("same.y4m", (45, 39), layout), planes, strict=True):
        np.testing.assert_array_equal(kept, plane)


def test_pristine_video_is_not_adapted(touchy, cat):
    write("in.y4m", pan(cat, 2))
    upscale_video("in.y4m", "a.y4m", model=touchy(), source_kind="pristine")
    upscale_video("in.y4m", "b.y4m", model="nearest")
    assert Path("a.y4m").read_bytes() == Path("b.y4m").read_bytes()


def test_noise_leaves_luma_and_chroma(cli, cat, noisy):
    [truth] = pan(cat, 1)
    given = [noisy(plane, 8, seed) for seed, plane in enumerate(truth)]
    write("in.y4m", [given])
    assert cli("restore", "in.y4m").status == 0
    for right, before, after in zip(truth, given, *read("in_restored.y4m", (100, 80)), strict=True):
        assert (after - right.astype(int)).std() < 0.85 * (before - right.astype(int)).std()


def test_wrapped_chroma_does_not_depend_on_where_the_picture_starts(cat, noisy):
    planes = [noisy(plane, 8, seed) for seed, plane in enumerate(pan(cat, 1)[0])]
    model = load_model("fast", 2).without_denoiser()
    model = model.adapted(model.estimate(planes[0][..., None]))
    rolled = [np.roll(plane, shift, (0, 1)) for plane, shift in zip(planes, (10, 5, 5), strict=True)]
    plan = Plan((100, 80), (200, 160), (model,), wrap=True)
    assert model.corrects_chroma
    made, other = (corrected_chroma(plan, each, (2, 2), 8, 1) for each in (planes, rolled))
    np.testing.assert_array_equal(np.roll(made, 5, (1, 2)), other)


def test_rgb_frames_are_restored_as_a_still_is(touchy, cat):
    first, second = Image.fromarray(cat[:50, :60]), Image.fromarray(255 - cat[:50, :60])
    first.save("in.png", save_all=True, append_images=[second])
    restore_file("in.png", "%d.png", touchy(1))
    for number, given in enumerate((first, second), 1):
        np.testing.assert_array_equal(Image.open(f"{number}.png"), restore(given, touchy(1)))


def test_a_model_adapted_by_hand_gives_a_video_the_default_s_planes(cat, noisy):
    planes = [noisy(plane, 8, seed) for seed, plane in enumerate(pan(cat, 1)[0])]
    write("in.y4m", [planes])
    found = upscale_file("in.y4m", "default.y4m", 1.5, "fast").found
    upscale_file("in.y4m", "by_hand.y4m", 1.5, load_model("fast").adapted(found.traits))
    assert Path("by_hand.y4m").read_bytes() == Path("default.y4m").read_bytes()
