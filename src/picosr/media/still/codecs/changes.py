"""An animation as the rectangle that changes in each frame."""

from collections.abc import Iterator, Sequence

import numpy as np

from picosr.media.still.frame import Page
from picosr.pipeline.steps import Array


def changes(pages: Sequence[Page]) -> Iterator[tuple[Page, int, int, Array]]:
    """Each page, with the left, the top and the pixels of its change. WebP needs the corner to be even.

    A frame that repeats the last one gives one pixel, and so stays a frame: the libraries would drop it.
    """
    before = None
    for page in pages:
        pixels = page.pixels()
        height, width, channels = pixels.shape
        left, top, right, bottom = 0, 0, width, height
        if before is not None:
            changed = (pixels != before).reshape(height, -1)
            rows = np.flatnonzero(changed.any(axis=1)).tolist() or [0]
            columns = (np.flatnonzero(changed.any(axis=0)) // channels).tolist() or [0]
            left, top, right, bottom = columns[0] & ~1, rows[0] & ~1, columns[-1] + 1, rows[-1] + 1
        yield page, left, top, pixels[top:bottom, left:right]
        before = pixels
