import numpy as np
import pytest

from picosr import restore
from picosr.data.degrade import compress
from picosr.data.sources.optics import filtered, rounded
from picosr.models.source import Traits
from picosr.pipeline.enlarger import Enlarger
from picosr.pipeline.request import Request
from picosr.pipeline.scene import Scene
from picosr.pipeline.steps import Samples


def follow(frames, noises):
    """The noise in use for each frame, given what an estimate of it would say, and the frames estimated."""
    looked, used = [], []

    def estimate(sample):
        looked.append(len(used))
        return Traits(noise=int(noises[len(used)]))

    scene = Scene(estimate)
    for frame in frames:
        used.append(scene.follow(frame).noise)
    return used, looked


def pan(picture, count, step=1):
    return [picture[100:172, step * index : step * index + 72] for index in range(count)]


def test_estimates_that_wander_leave_the_traits_alone(cat, rng):
    noises = [100, *rng.integers(88, 113, 59)]
    for step in (1, 6):
        used, looked = follow(pan(cat, 60, step), noises)
        assert set(used) == {100}
        assert 10 <= len(looked) <= 20


def test_a_cut_is_followed_on_its_first_frame(cat):
    used, _ = follow(pan(cat, 7) + pan(255 - cat, 7), [100] * 7 + [80] * 7)
    assert used == [100] * 7 + [80] * 7


def test_so_is_noise_that_starts_and_stops_within_a_scene(cat, noisy):
    frames = pan(cat, 21)
    frames[7:13] = [noisy(frame, 10, seed) for seed, frame in enumerate(frames[7:13])]
    noises = [0] * 7 + [110] * 6 + [0] * 8
    assert follow(frames, noises)[0] == noises


def test_a_drift_is_followed_in_a_few_small_steps(cat):
    used, _ = follow(pan(cat, 300), np.minimum(np.arange(300) // 2, 80))
    assert abs(used[-1] - 80) <= 14
    assert len(set(used)) <= 8
    assert np.diff(used).max() <= 18


def test_a_repeated_frame_is_not_estimated_and_a_new_size_is(cat):
    used, looked = follow([cat[:72, :72].copy() for _ in range(12)] + [cat[:36, :72]], range(13))
    assert (used, looked) == ([0] * 12 + [12], [0, 12])


def softened(picture, sigma):
    return rounded(filtered(picture, sigmas=(sigma, sigma))) if sigma else picture


def captioned(frame, opacity=1, box=False):
    """The frame with a line of sharp strokes near its foot, perhaps on a black box."""
    strokes = np.random.default_rng(0).integers(2, size=(8, 80, 1)).repeat(2, 0).repeat(2, 1)
    made = frame.astype(np.float32)
    made[-44:] *= 1 - opacity * box
    made[-30:-14, 20:180] += opacity * strokes * (255 - made[-30:-14, 20:180])
    return rounded(made)


@pytest.mark.parametrize("shot", ["still", "grainy", "panning", "key frames"])
@pytest.mark.parametrize(("fade", "box"), [(1, False), (6, False), (1, True)])
@pytest.mark.parametrize("starts_with_it", [False, True])
def test_a_caption_that_comes_and_goes_changes_nothing(cat, noisy, shot, fade, box, starts_with_it):
    soft = softened(cat[60:210, :, 1:2], 1.5)
    frames = [soft[:, n * (shot == "panning") :][:, :200] for n in range(100)]
    if shot in ("grainy", "key frames"):
        grainy = [noisy(frames[0], 1.5, seed) for seed in range(7)]
        frames = [grainy[n % 7 if shot == "grainy" else n // 15] for n in range(100)]
    shown = ((np.arange(100) // 20 + starts_with_it) % 2).tolist()
    opacities = np.convolve([shown[0]] * (fade - 1) + shown, np.ones(fade) / fade, "valid")
    frames = [captioned(frame, opacity, box) for frame, opacity in zip(frames, opacities, strict=True)]
    used, _ = follow(frames, 130 * (1 - opacities))
    assert len(set(used)) == 1


def test_an_overlay_that_stays_is_believed_in_the_end(cat, noisy):
    frames = [noisy(cat[60:210, :200], 1.5, n) for n in range(6)]
    used, _ = follow(frames + [captioned(frame) for frame in frames] * 60, [100] * 6 + [0] * 360)
    assert (used[200], used[-1]) == (100, 0)


def test_a_lasting_change_in_a_moving_picture_is_followed_within_a_second(cat):
    used, _ = follow(pan(cat, 80), [100] * 50 + [50] * 30)
    assert abs(used[75] - 50) <= 14


def suited(frames, **options):
    enlarger = Enlarger(Request(**options), moving=True)
    plan = enlarger.plan(frames[0].shape[1::-1])
    return [enlarger.suit_image(plan, frame, Samples()).first for frame in frames]


@pytest.mark.parametrize("model", [None, "fast"])
@pytest.mark.parametrize("way", ["blocky", "focus pull", "fade-in", "top first", "under a cursor"])
def test_a_held_picture_soon_gets_what_it_gets_alone(cat, model, way):
    held = cat[60:210, 100:300]
    blocky = compress(held, 25)
    before = {
        "focus pull": [softened(held, sigma) for sigma in np.linspace(2, 0.4, 9)],
        "fade-in": [rounded(blocky * share) for share in np.linspace(0, 1, 12)],
        "top first": [np.vstack([held[:rows], blocky[rows:]]) for rows in [0] * 12 + list(range(0, 150, 15))],
    }.get(way, [blocky] * 3)
    after = [held.copy() for _ in range(12)]
    for n, frame in enumerate(after[:-1] if way == "under a cursor" else ()):
        frame[10:16, 10 + n : 14 + n] = 255 * (n < 6)
    last = suited(before + after, model=model, restore=True)[-1]
    difference = np.abs(restore(held, last).astype(int) - restore(held, model)).mean()
    assert difference <= 0.1 * (way == "under a cursor")


def test_a_caption_does_not_change_autos_model(cat):
    soft = softened(cat[60:210, 100:300], 2.5)
    models = suited([soft] * 3 + [captioned(soft, box=True)] * 12 + [soft] * 12)
    assert len({(model.name, model.traits) for model in models}) == 1
