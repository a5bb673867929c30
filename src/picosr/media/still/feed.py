"""Streaming bands of rows through an encoder of libvips."""

import os
from collections.abc import Callable, Iterable
from typing import BinaryIO

import numpy as np
import pyvips

from picosr.media.still.frame import Layout
from picosr.media.still.tags import BIG, strip_directory
from picosr.pipeline.stages import Array

_STRIP_ROWS = 16


class _VirtualTiff:
    """Bands as an uncompressed TIFF file that is read from the top: libvips pulls rows only from a file."""

    def __init__(self, layout: Layout, bands: Iterable[Array]) -> None:
        height = layout.size[1]
        lengths = [min(_STRIP_ROWS, height - top) * layout.row_bytes for top in range(0, height, _STRIP_ROWS)]
        self._head = BIG + strip_directory(BIG, layout, _STRIP_ROWS, lengths).tobytes(len(BIG))
        self._length = len(self._head) + sum(lengths)
        self._bands, self._band, self._band_start = iter(bands), memoryview(b""), len(self._head)
        self._position = 0

    def seek(self, offset: int, whence: int) -> int:
        self._position = (
            offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._length}[whence]
        )
        return self._position

    def read(self, count: int) -> bytes | memoryview:
        data: bytes | memoryview = self._head[self._position : self._position + count]
        if not data and self._position < self._length:
            while self._position >= self._band_start + len(self._band):
                self._band_start += len(self._band)
                band = next(self._bands)
                self._band = np.ascontiguousarray(band, band.dtype.newbyteorder("<")).data.cast("B")
            if self._position < self._band_start:
                raise RuntimeError("libvips asked for rows that have passed")
            data = self._band[self._position - self._band_start :][:count]
        self._position += len(data)
        return data


def encode(
    file: BinaryIO,
    layout: Layout,
    bands: Iterable[Array],
    save: Callable[[pyvips.Image, pyvips.Target], None],
) -> None:
    """Call `save(image, target)` with an image that draws on `bands` and a target that writes to `file`."""
    tiff = _VirtualTiff(layout, bands)
    failures: list[BaseException] = []

    # An exception cannot cross libvips, so each callback puts it aside and reports a failure.
    def read(count: int) -> bytes | memoryview | None:
        try:
            return None if failures else tiff.read(count)
        except BaseException as error:
            failures.append(error)
            return None

    def write(data: bytes) -> int:
        try:
            return file.write(data)
        except BaseException as error:
            failures.append(error)
            return -1

    source, target = pyvips.SourceCustom(), pyvips.TargetCustom()
    source.on_read(read)
    source.on_seek(tiff.seek)
    target.on_write(write)
    try:
        save(
            pyvips.Image.tiffload_source(source, access="sequential", fail_on="error", unlimited=True), target
        )
    except pyvips.Error:
        if not failures:
            raise
    if failures:
        raise failures[0]
