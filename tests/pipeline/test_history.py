"""Merging a video's earlier frames into the next."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

from picosr import InputError, _native, load_model, restore, restore_file, restore_frames, upscale_frames
from picosr.media import read_pixels
from picosr.models.source import Traits
from picosr.pipeline.history import History
from picosr.pipeline.motion import STILL, find_flow, new_words
from picosr.pipeline.planes import PixelFormat

CAT = read_pixels(Path(__file__).parents[2] / "examples/cat.png")
SIGMA, NOISE = 9, Traits(noise=108, colour_noise=132)
RGB_NOISE = Traits(noise=88, colour_noise=88)  # Luma has two thirds of each colour's sigma.
SIZE = 144, 100


def view(left, top, size=SIZE, picture=CAT):
    """The picture from a corner that may lie between pixels."""
    box = left, top, left + size[0], top + size[1]
    return np.asarray(Image.fromarray(picture).resize(size, Image.LANCZOS, box))


def planes_of(pixels, layout, sigma=0, seed=0):
    rng, top, steps = np.random.default_rng(seed), (1 << layout.bits) - 1, [(1, 1), layout.step, layout.step]
    planes = [np.asarray(Image.fromarray(pixels[..., n]).reduce(step)) for n, step in enumerate(steps)]
    made = [
        np.rint(rng.normal(plane, sigma) * top / 255).clip(0, top).astype(layout.dtype) for plane in planes
    ]
    return made[: len(layout.shapes((1, 1)))]


def errors(planes, pixels, layout):
    """Each plane's mean square error, as a share of the noise's variance."""
    unit = ((1 << layout.bits) - 1) / 255 * SIGMA
    return [
        (((a - b.astype(float)) / unit) ** 2).mean()
        for a, b in zip(planes, planes_of(pixels, layout), strict=True)
    ]


def merged(pictures, layout=PixelFormat("gray"), strength=1.0, estimated=True):  # noqa: B008 (frozen)
    history = History(pictures[0].shape[1::-1], layout, estimated=estimated)
    frames = [planes_of(picture, layout, SIGMA, seed) for seed, picture in enumerate(pictures)]
    traits = RGB_NOISE if layout.kind == "gbr" else NOISE
    return frames[-1], *[history.merge(frame, traits, strength) for frame in frames][-1]


@pytest.mark.parametrize("motion", [(0, 0), (0.25, -0.5), (-3.4, 1.7), (21, -13.5)])
def test_motion_is_found_to_a_fraction_of_a_pixel(motion):
    words = [new_words((128, 160)) for _ in range(2)]
    for plane, corner in zip(words, (np.add(80, motion), (80, 80)), strict=True):
        _native.take_planes([view(*corner, (160, 128))[..., 1].copy()], 8, [plane])
    flow = find_flow(*words, STILL)[3:-3, 3:-4] / _native.HISTORY_PHASES
    assert np.quantile(np.abs(flow - motion), 0.8) < 0.1


@pytest.mark.parametrize("name", ["gray", "gbrp", "gbrp16le", "yuv444p", "yuv420p", "yuv422p10le", "yuv410p"])
def test_a_pan_loses_most_of_its_noise_and_the_traits_say_so(name):
    layout, pictures = PixelFormat.parse(name), [view(60 + 1.3 * n, 90 - 0.6 * n) for n in range(8)]
    _, planes, traits = merged(pictures, layout)
    luma, *colours = errors(planes, pictures[-1], layout)
    assert max([luma, *colours]) < 0.5
    assert 0.6 * luma < (traits.noise / (RGB_NOISE if layout.kind == "gbr" else NOISE).noise) ** 4 < 2 * luma


@pytest.mark.parametrize("size", [(1, 1), (3, 70), (17, 2), (65, 65)])
@pytest.mark.parametrize("name", ["gbrp", "yuv420p10le"])
def test_any_size_of_a_still_scene_keeps_its_level(size, name):
    layout, flat = PixelFormat.parse(name), np.full((*size[::-1], 3), (40, 120, 210), np.uint8)
    given, planes, _ = merged([flat] * 6, layout)
    assert [(plane.shape, plane.dtype) for plane in planes] == [(plane.shape, plane.dtype) for plane in given]
    assert max(errors(planes, flat, layout)) < (0.5 if min(size) > 16 else 4)


def test_colour_is_told_its_own_share_of_the_noise():
    layout, rng = PixelFormat.parse("yuv444p"), np.random.default_rng(1)
    pictures = [view(60, 90).copy() for _ in range(6)]
    # Fine detail that never matches, as aliasing is, keeps luma from being averaged.
    for picture in pictures:
        picture[..., 0] = picture[..., 0] // 2 + 50 + rng.choice([-14, 14], SIZE[::-1])
    traits = merged(pictures, layout, estimated=False)[2]
    assert (traits.colour_noise / NOISE.colour_noise) ** 4 < 0.5 * (traits.noise / NOISE.noise) ** 4


def test_a_cut_leaves_the_frame_as_it_is():
    given, planes, traits = merged([view(60 + n, 90) for n in range(4)] + [255 - view(150, 10)])
    assert traits == NOISE
    np.testing.assert_array_equal(planes, given)


def test_a_cut_between_textures_is_not_taken_for_hidden_noise():
    one, other = np.random.default_rng(0).integers(70, 190, (2, *SIZE[::-1], 3), np.uint8)
    given, planes, _ = merged([one] * 3 + [other])
    assert np.std(planes[0] - given[0].astype(float)) < SIGMA / 4


@pytest.mark.parametrize("estimated", [True, False])
def test_noise_that_an_estimate_missed_is_found_but_a_set_amount_holds(estimated):
    layout, picture = PixelFormat("gray"), view(60, 90)
    history, low = History(SIZE, layout, estimated=estimated), Traits(noise=70)
    for seed in range(8):
        planes, traits = history.merge(planes_of(picture, layout, SIGMA, seed), low, 1.0)
    [error] = errors(planes, picture, layout)
    assert error < 0.5 if estimated else error > 0.7
    assert estimated or traits.noise <= low.noise


def test_a_clean_aliased_pan_that_is_taken_for_noisy_is_not_blurred():
    fine = np.random.default_rng(0).integers(0, 256, (220, 320), np.uint8)
    picture, history = Image.fromarray(fine), History(SIZE, PixelFormat("gray"))
    for left in 0, 0.9, 1.8, 2.7, 3.6:
        given = [np.asarray(picture.resize(SIZE, Image.BILINEAR, (left, 0, left + 288, 200)))]
        planes, _ = history.merge(given, Traits(noise=46), 1.0)
        np.testing.assert_array_equal(planes, given)


def test_stripes_that_never_match_still_lose_their_noise():
    rng = np.random.default_rng(0)
    pictures = [view(60, 90) // 2 + rng.choice(np.uint8([50, 80]), (SIZE[1], 1, 1)) for _ in range(8)]
    assert errors(merged(pictures)[1], pictures[-1], PixelFormat("gray"))[0] < 0.8


def test_a_moving_thing_leaves_no_ghost():
    pictures = [view(60, 90).copy() for _ in range(7)]
    for number, picture in enumerate(pictures):
        picture[30:60, 18 * number : 18 * number + 16] = 250 - 30 * number
    _, [plane], _ = merged(pictures)
    wrong = (plane - pictures[-1][..., 0].astype(float)).reshape(25, 4, 36, 4).mean((1, 3))
    assert np.abs(wrong).max() < SIGMA  # That is four sigmas of the mean of 16 samples.


@pytest.mark.parametrize("step", [1, 3])
def test_a_fade_does_not_lag(step):
    pictures = [view(60, 90) // 2 + 100 - step * number for number in range(10)]
    _, [plane], _ = merged(pictures)
    assert abs(plane.mean() - pictures[-1][..., 0].mean()) < 0.8
    assert errors([plane], pictures[-1], PixelFormat("gray"))[0] < 0.4


def test_noise_that_moves_with_the_picture_is_left_to_the_model():
    [noisy], history = planes_of(CAT, PixelFormat("gray"), SIGMA), History(SIZE, PixelFormat("gray"))
    for number in range(4):
        given = [noisy[50:150, 2 * number :][:, :144]]
        planes, traits = history.merge(given, NOISE, 1.0)
        assert traits == NOISE
        np.testing.assert_array_equal(planes, given)


def test_a_repeated_frame_gives_a_repeated_result():
    history, layout = History(SIZE, PixelFormat("gray")), PixelFormat("gray")
    *_, before, after = [
        history.merge(planes_of(view(0, 0), layout, SIGMA, n), NOISE, 1.0) for n in (0, 1, 2, 2)
    ]
    assert before[1] == after[1] != NOISE
    np.testing.assert_array_equal(before[0], after[0])


def test_less_strength_leaves_more_noise():
    pictures = [view(60, 90)] * 6
    left = [
        errors(merged(pictures, strength=s)[1], pictures[0], PixelFormat("gray"))[0] for s in (1, 0.6, 0.1)
    ]
    assert left[0] + 0.1 < left[1] < left[2] - 0.1


def write(path, frames):
    path.write_bytes(b"FRAME\n".join([b"YUV4MPEG2 W144 H100 Cmono\n", *map(bytes, frames)]))
    return path


def read(path):
    header = path.read_bytes().index(b"\n") + 1
    return np.fromfile(path, np.uint8, offset=header).reshape(-1, 6 + 144 * 100)[:, 6:].reshape(-1, 100, 144)


def test_a_restored_clip_beats_its_frames_and_looks_only_back(tmp_path):
    truths = [view(60 + 1.3 * n, 90 - 0.6 * n)[..., :1] for n in range(7)]
    frames = [
        planes_of(truth.repeat(3, 2), PixelFormat("gray"), SIGMA, n)[0] for n, truth in enumerate(truths)
    ]
    restore_file(write(tmp_path / "all.y4m", frames), tmp_path / "a.y4m", "fast", 4)
    restore_file(write(tmp_path / "some.y4m", frames[:4]), tmp_path / "b.y4m", "fast", 1)
    made = read(tmp_path / "a.y4m")
    np.testing.assert_array_equal(made[:4], read(tmp_path / "b.y4m"))
    together, alone = (
        one - truths[-1][..., 0].astype(float) for one in (made[-1], restore(frames[-1], "fast"))
    )
    assert together.std() < 0.88 * alone.std()


def test_an_animation_is_merged_too(tmp_path):
    truth, layout = view(60, 90), PixelFormat("gbr")
    frames = [Image.fromarray(np.dstack(planes_of(truth, layout, 12, seed))) for seed in range(5)]
    frames[0].save(tmp_path / "in.png", save_all=True, append_images=frames[1:], compress_level=0)
    restore_file(tmp_path / "in.png", tmp_path / "out.png", "fast")
    with Image.open(tmp_path / "out.png") as made:
        first, *_, last = (
            np.array(frame.convert("RGB"), float) - truth for frame in ImageSequence.Iterator(made)
        )
    assert last.std() < 0.85 * first.std()


def noisy_pan(count, channels=3, top=255, dtype=np.uint8):
    """The last frame's truth, and all the frames with noise."""
    rng, truths = np.random.default_rng(0), [view(60 + 1.3 * n, 90)[..., :channels] for n in range(count)]
    frames = [np.rint(rng.normal(truth, 12) * top / 255).clip(0, top).astype(dtype) for truth in truths]
    return truths[-1] * (top / 255), frames


@pytest.mark.parametrize(("channels", "bits", "dtype"), [(3, 8, "u1"), (1, 8, "u1"), (3, 12, "u2")])
def test_frames_from_python_beat_the_same_frames_alone(channels, bits, dtype):
    truth, frames = noisy_pan(6, channels, (1 << bits) - 1, dtype)
    first, *_, last = restore_frames(frames, "fast", bits=bits)
    np.testing.assert_array_equal(first, restore(frames[0], "fast", bits=bits), strict=True)
    assert (last - truth).std() < 0.9 * (restore(frames[-1], "fast", bits=bits) - truth).std()


def test_a_reader_may_reuse_its_array_and_is_never_ahead():
    frames, buffer, read = noisy_pan(4)[1], np.empty((*SIZE[::-1], 3), np.uint8), []

    def camera():
        for frame in frames:
            buffer[...] = frame[..., ::-1]
            read.append(frame)
            yield buffer

    made = upscale_frames(camera(), 2, "fast", order="bgr")
    for count, (ours, theirs) in enumerate(zip(made, upscale_frames(frames, 2, "fast"), strict=True), 1):
        assert len(read) == count
        np.testing.assert_array_equal(ours[..., ::-1], theirs)
        ours[...] = 0


def test_frames_may_change_their_size_and_kind():
    one, two, three = noisy_pan(3)[1]
    frames = [
        one,
        two[:70, :90],
        three[:70, :90, 0],
        np.float32(one / 255),
        np.dstack([two, one[..., 0] | 1]),
    ]
    for given, made in zip(frames, restore_frames(frames, "fast"), strict=True):
        assert (made.shape, made.dtype) == (given.shape, given.dtype)
    with pytest.raises(InputError, match="array for each frame"):
        list(restore_frames([one, None]))


def test_a_model_that_is_adapted_by_hand_takes_each_frame_alone():
    frames, model = noisy_pan(3)[1], load_model("fast", 1).adapted(RGB_NOISE)
    np.testing.assert_array_equal(list(restore_frames(frames, model))[-1], restore(frames[-1], model))
