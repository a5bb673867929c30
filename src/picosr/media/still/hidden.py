"""Noticing detail in the colours of clear pixels, which enlarging replaces."""

from collections.abc import Iterable, Iterator

from picosr.media.outcome import Note
from picosr.pipeline.steps import Array

_ROW_STEP = 4
_LEAST_CHANGES, _LEAST_SHARE = 16, 0.05  # of the clear pixels in those rows


def noting_hidden_detail(bands: Iterable[Array], note: Note) -> Iterator[Array]:
    """`bands`, which have alpha. Detail is where a clear pixel differs from the clear one beside it."""
    pairs = changes = 0
    for band in bands:
        rows = band[::_ROW_STEP]
        clear = rows[..., -1] == 0
        if count := int((clear := clear[:, 1:] & clear[:, :-1]).sum()):
            differs = clear & False
            for channel in range(band.shape[2] - 1):
                differs |= rows[:, 1:, channel] != rows[:, :-1, channel]
            pairs, changes = pairs + count, changes + int((differs & clear).sum())
            if changes >= max(_LEAST_CHANGES, _LEAST_SHARE * pairs):
                note("the colours of its clear pixels hold detail, which is not kept; --apart keeps it")
        yield band
