"""Crops of ground truth that are large enough for a source to be read from them."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from PIL import Image

from picosr.data.sources.optics import rounded, sharpened
from picosr.models.model import Pixels, Ratio

SMALLEST = 64
"""The least side of a crop, in pixels of the small picture. AV1 takes no less."""

_FRAMES = 6


def _detail(clip: Pixels) -> float:
    green = clip[0, ::2, ::2, 1].astype(np.float32)
    return float(np.abs(np.diff(green, axis=0)).mean() + np.abs(np.diff(green, axis=1)).mean())


class Crops:
    """Draws from groups of F x H x W x 3 clips, where a still has one frame. Each group comes with its share
    of the draws. Within it, larger and busier pictures are drawn more often."""

    def __init__(self, groups: Sequence[tuple[Sequence[Pixels], float]]) -> None:
        self._clips = [clip for clips, _ in groups for clip in clips]
        odds = []
        for clips, share in groups:
            weights = np.array([clip[0].size * (_detail(clip) + 2) ** 0.5 for clip in clips])
            odds.append(weights * share / weights.sum())
        self._odds = np.cumsum(np.concatenate(odds))

    def draw(self, scale: Ratio, rng: Generator) -> Pixels:
        """A square clip, zoomed, flipped and toned at random, whose side is a multiple of 8 scales.

        Zooms above 1 stand for soft originals, which are their own truth and must not be deblurred.
        """
        clip = self._clips[np.searchsorted(self._odds, rng.random() * self._odds[-1])]
        first = rng.integers(max(1, len(clip) - _FRAMES + 1))
        clip, shortest = clip[first : first + _FRAMES], min(clip.shape[1:3])
        least = min(0.85, max(0.35, 100 * scale / shortest, 220 / shortest))
        zoom = _draw_zoom(least, rng)
        wanted = int(rng.integers(112, 208)) if scale < 3 else 128
        side = int(max(SMALLEST, int(min(wanted, shortest * zoom / scale)) // 8 * 8) * scale)
        span = min(shortest, side if zoom == 1 else side / zoom)
        top, left = (int(rng.integers(int(n - span) + 1)) for n in clip.shape[1:3])
        window = (left, top, left + span, top + span)
        frames = [
            np.asarray(Image.fromarray(frame).resize((side, side), Image.Resampling.LANCZOS, window))
            for frame in clip
        ]
        if rng.random() < 0.15:
            radius, percent = rng.uniform(0.5, 1.0), int(rng.integers(20, 80))
            frames = [sharpened(frame, radius, percent) for frame in frames]
        tones = rounded(255 * np.linspace(0, 1, 256) ** (1.5 ** rng.uniform(-1, 1)))
        channels = rng.permutation(3) if rng.random() < 0.15 else slice(None)
        down, across, turn = rng.choice([-1, 1], 3)
        crop = tones[np.stack(frames)[:, ::down, ::across][..., channels]]
        return np.ascontiguousarray(crop if turn > 0 else crop.transpose(0, 2, 1, 3))


def _draw_zoom(least: float, rng: Generator) -> float:
    choice = rng.random()
    return 1 if choice < 0.3 else rng.uniform(1, 1.5) if choice < 0.42 else rng.uniform(least, 1)
