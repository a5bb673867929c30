import numpy as np

from picosr.models.source import Traits
from picosr.pipeline.scene import Scene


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
