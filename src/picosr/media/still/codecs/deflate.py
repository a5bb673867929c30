"""Compressing the rows of a PNG, TIFF or JPEG file on several threads."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from picosr.media.still.frame import Layout
from picosr.pipeline.steps import Array

_STRIP_BYTES = 1 << 18

Item = TypeVar("Item")


def strip_rows(layout: Layout) -> int:
    return min(layout.size[1], max(1, _STRIP_BYTES // layout.row_bytes))


def deflate(differences: Array, *, whole: bool) -> bytes:
    """A `whole` zlib stream, or blocks that can be joined to others.

    On the differences between enlarged pixels, coding runs alone packs as well as a search for matches.
    """
    packer = zlib.compressobj(1, zlib.DEFLATED, 15 if whole else -15, 9, zlib.Z_RLE)
    return packer.compress(differences.data) + packer.flush(zlib.Z_FINISH if whole else zlib.Z_SYNC_FLUSH)


def map_strips(
    work: Callable[[Array, Array], Item], bands: Iterable[Array], rows: int, threads: int
) -> Iterator[Item]:
    """`work(strip, row above it)` for each strip of `rows` rows, in order. Zeros lie above the first."""
    with ThreadPoolExecutor(threads, "picosr-deflate") as pool:
        rest = None  # the last row that is done, and those that do not yet fill a strip
        for band in bands:
            rest = np.zeros_like(band[:1]) if rest is None else rest
            first = rows + 1 - len(rest)
            rest = np.concatenate([rest, band[:first]])
            if len(rest) <= rows:
                continue
            tops = range(first, len(band) + 1, rows)
            parts = [rest, *(band[top - 1 : top + rows] for top in tops[:-1])]
            yield from pool.map(lambda part: work(part[1:], part[0]), parts)
            rest = band[tops[-1] - 1 :].copy()
        if rest is not None and len(rest) > 1:
            yield work(rest[1:], rest[0])
