"""Drawing patches of ground truth, more often where there is more to learn."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from picosr.models.model import Pixels

_CELL = 16
_CHANNEL_ODDS = np.cumsum([0.3, 0.55])  # red, green and blue, roughly as luma weighs them


def _texture(plane: Pixels, size: int) -> NDArray[np.float64]:
    """The root mean square Laplacian in a window of `size` pixels, for each window that starts on a cell."""
    p = plane.astype(np.float32)
    energy = np.pad(np.square(4 * p[1:-1, 1:-1] - p[:-2, 1:-1] - p[2:, 1:-1] - p[1:-1, :-2] - p[1:-1, 2:]), 1)
    rows, columns = (n // _CELL for n in plane.shape)
    cells = energy[: rows * _CELL, : columns * _CELL].reshape(rows, _CELL, columns, _CELL).mean((1, 3))
    span = max(1, size // _CELL)
    windows = np.lib.stride_tricks.sliding_window_view(cells, (span, span))
    texture: NDArray[np.float64] = np.sqrt(windows.mean((2, 3), dtype=np.float64)) + 0.5
    return texture


class Patches:
    """Square patches from groups of RGB images. Each group comes with its share of the draws.

    An image of six channels is two RGB images, and a patch then holds the same planes of each. A patch's
    odds go by the texture of all of it, or else of the `window` in its middle.
    """

    def __init__(
        self, groups: Sequence[tuple[Iterable[Pixels], float]], size: int, window: int | None = None
    ) -> None:
        self.size, self._window = size, window or size
        self._images: list[Pixels] = []
        places, odds = [], []
        for images, share in groups:
            textures = []
            for image in images:
                self._images.append(np.ascontiguousarray(image.transpose(2, 0, 1)))
                texture = _texture(self._images[-1][1], self._window)
                corners = np.indices(texture.shape).reshape(2, -1).T * _CELL
                places.append(np.insert(corners, 0, len(self._images) - 1, axis=1))
                textures.append(texture.ravel())
            if textures:
                joined = np.concatenate(textures)
                odds.append(joined * (share / joined.sum()))
        self._places = np.concatenate(places)
        self._odds = np.cumsum(np.concatenate(odds))

    def draw(self, count: int, rng: Generator, *, colour: bool, grid: int = 1, size: int = 0) -> Pixels:
        """`count` x C x size x size, flipped and turned at random: RGB, or else one of the channels.

        Each patch starts on a multiple of `grid`. `size` asks for smaller patches than the usual ones.
        """
        size = size or self.size
        out = np.empty((count, len(self._images[0]) // (1 if colour else 3), size, size), np.uint8)
        places = self._places[np.searchsorted(self._odds, rng.random(count) * self._odds[-1])]
        places[:, 1:] += rng.integers(_CELL, size=(count, 2)) - (size - self._window) // 2
        places = places.clip(0)
        channels = np.searchsorted(_CHANNEL_ODDS, rng.random(count)).tolist()
        flips = rng.choice([-1, 1], (count, 3)).tolist()
        for patch, (index, y, x), c, (down, across, turn) in zip(
            out, places.tolist(), channels, flips, strict=True
        ):
            image = self._images[index] if colour else self._images[index][c::3]
            y, x = min(y, image.shape[1] - size) // grid * grid, min(x, image.shape[2] - size) // grid * grid
            window = image[:, y : y + size, x : x + size][:, ::down, ::across]
            patch[:] = window if turn > 0 else window.transpose(0, 2, 1)
        return out
