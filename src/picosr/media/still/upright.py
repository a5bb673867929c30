"""Turning a picture upright in little memory. libvips would hold the whole picture for a quarter turn."""

from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile, gettempdir

import numpy as np

from picosr.errors import InputError
from picosr.media.orientation import directions, turned
from picosr.pipeline.steps import Array

_IN_MEMORY_BYTES = 16 << 20


def upright(bands: Iterable[Array], orientation: int, rows: int) -> Iterator[Array]:
    """Read all of `bands` into a temporary file, then give bands of the picture under that EXIF orientation.

    Each band is turned on its own. A quarter turn makes it a run of columns, so a band of the result
    is `rows` rows of every run, side by side.
    """
    transposed = orientation > 4
    down, across = directions(orientation)
    with SpooledTemporaryFile(_IN_MEMORY_BYTES) as file:
        blocks = []
        for band in bands:
            block = np.ascontiguousarray(turned(band, orientation))
            blocks.append((file.tell(), block.shape))
            try:
                file.write(block.data)
            except OSError as error:
                cause = f"no room to turn the picture ({error.strerror}); set TMPDIR to another folder"
                raise InputError(f"{gettempdir()}: {cause}") from error

        def read(offset: int, shape: tuple[int, ...], start: int, stop: int) -> Array:
            row_bytes = shape[1] * shape[2] * block.itemsize
            file.seek(offset + start * row_bytes)
            data = file.read((min(stop, shape[0]) - start) * row_bytes)
            return np.frombuffer(data, block.dtype).reshape(-1, *shape[1:])

        if transposed:
            for top in range(0, len(block), rows):
                yield np.hstack([read(*run, top, top + rows) for run in blocks[::across]])
        else:
            for offset, shape in blocks[::down]:
                yield read(offset, shape, 0, shape[0])
