"""Telling pixel art from other pictures: it has few colours, and its slanting edges are hard steps."""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picosr.models.model import Pixels
from picosr.models.source import sample_places
from picosr.pipeline.plan import Size

Array = NDArray[Any]

# The least difference across an edge, in any channel, for it to count. Dithering and a photo's reduced
# palette step between neighbouring colours, which are nearer than the first.
_BOLD, _PLAIN = 104, 16
_SPRITE_SIDE, _SPRITE_COLOURS = 48, 24
_ONE_BIT_SIDE = 128
_MOST_ALPHAS, _MOST_COLOURS = 4, 256


def _is_finely_graded(tiles: Pixels) -> bool:
    """Whether more neighbours differ by a level or two than are equal, as in a photo. It reads a few rows."""
    rows = tiles[5 :: max(5, len(tiles) // 8)]
    values = rows[..., rows.shape[2] // 3]  # grey or green
    steps = values[:, 1:] - values[:, :-1]  # Bytes wrap around.
    if rows.shape[2] % 2 == 0:
        steps *= np.minimum(rows[:, 1:, -1], rows[:, :-1, -1]) > 0
    equal = steps.size - np.count_nonzero(steps)
    return bool(np.count_nonzero(steps + np.uint8(2) < 5) > 2 * equal)


def _as_words(tiles: Pixels) -> Array:
    """Each pixel as one number, whose bytes are RGBA. All clear pixels are the same."""
    count = tiles.shape[2]
    pixels = np.full((*tiles.shape[:2], 4), 255, np.uint8)
    pixels[..., :3] = tiles[..., : 1 if count < 3 else 3]
    if count % 2 == 0:
        pixels[..., 3] = tiles[..., -1]
    words: Array = pixels.view("<u4")[..., 0] * (pixels[..., 3] > 0)
    return words


def _own_rows(words: Array, side: int) -> tuple[Array, Array, int]:
    """One row for each row of the art's own pixels, whether each touches the one before it, and the whole
    factor by which the art has been enlarged. `side` is the number of rows in the whole picture."""
    places = sample_places(side)
    edges = places[1:][(np.diff(places) == 1) & (words[1:] != words[:-1]).any(axis=1)]
    factor = int(np.gcd.reduce(np.diff(np.unique(edges)))) if len(np.unique(edges)) > 4 else 1
    cells = (places - (edges[0] if len(edges) else 0)) // factor
    first = np.flatnonzero(np.diff(cells, prepend=cells[0] - 1))
    return words[first], np.diff(cells[first]) == 1, factor


def _slants(words: Array, inside: Array) -> tuple[Array, Array]:
    """Of each 2x2 block on a slanting edge: its contrast, and whether it is a step, with an equal diagonal.

    Anti-aliasing makes few steps. `inside` marks the blocks that lie within one tile.
    """
    a, b, c, d = words[:-1, :-1], words[:-1, 1:], words[1:, :-1], words[1:, 1:]
    slants = inside & ((a != b) | (c != d)) & ((a != c) | (b != d))
    a, b, c, d = blocks = np.array([corner[slants] for corner in (a, b, c, d)])
    channels = blocks.view(np.uint8)
    spans = (channels.max(axis=0) - channels.min(axis=0)).reshape(-1, 4)
    return reduce(np.maximum, spans.T), (a == d) | (b == c)


def is_pixel_art(tiles: Pixels, size: Size) -> bool:
    """Whether a picture is pixel art, at its own size or enlarged by a whole factor. In doubt, it is not.

    `tiles` is the picture's sample, whose last channel is alpha if it has two or four.
    """
    if _is_finely_graded(tiles):
        return False
    words = _as_words(tiles)
    some = np.sort(words[:: 1 + words.size // 4096], axis=None)
    if np.count_nonzero(some[1:] != some[:-1]) >= _MOST_COLOURS:
        return False
    words, down, factor_down = _own_rows(words, size[1])
    words, across, factor_across = _own_rows(words.T, size[0])
    contrasts, steps = _slants(words, across[:, None] & down)
    factor = min(factor_down, factor_across)
    side = max(size) // factor

    def are_steps(least: int, share: float) -> bool:
        found = np.count_nonzero(steps[contrasts >= least])
        return bool(found >= max(6, share * np.count_nonzero(contrasts >= least), words.size / 50))

    # A large opaque picture could be a photo with a small palette, so it needs more steps than a sprite.
    is_small = side <= _SPRITE_SIDE
    is_bold = are_steps(_BOLD, 0.35 if not words.all() else 0.4 if side <= 2 * _SPRITE_SIDE else 0.5)
    if not (is_bold or ((factor > 1 or is_small) and are_steps(_PLAIN, 0.25))):
        return False
    colours = np.unique(words)
    translucent = np.count_nonzero((words >> 24) % 255)
    if len(np.unique(colours >> 24)) > _MOST_ALPHAS and 2 * translucent > np.count_nonzero(steps):
        return False
    if factor > 1:
        return True
    if len(colours) <= 2:  # A scan, or a photo in one bit.
        return side <= _ONE_BIT_SIDE and bool(np.count_nonzero(steps) < words.size // 2)
    return is_bold or len(colours) <= _SPRITE_COLOURS
