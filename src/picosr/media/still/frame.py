"""What readers give and writers take."""

import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyvips
from PIL.Image import DecompressionBombError

from picosr.errors import InputError, PicosrError
from picosr.media.formats import Format
from picosr.media.still.metadata import Metadata
from picosr.media.still.upright import upright
from picosr.pipeline.depth import Levels
from picosr.pipeline.plan import Size
from picosr.pipeline.stages import Array

SAMPLE_TYPES: dict[int, np.dtype[Any]] = {8: np.dtype("u1"), 16: np.dtype("u2"), 32: np.dtype("f4")}
_READ_BYTES = 1 << 20  # libvips keeps dozens of reads in its caches of rows

# A cached load would hold on to its pixels, and would not see that its file had been replaced.
pyvips.cache_set_max(0)
# Its caches of rows also grow with its threads, which have little to do here.
pyvips.concurrency_set(min(2, pyvips.concurrency_get()))


@dataclass(frozen=True)
class Layout:
    size: Size
    colours: int
    """1 for grey, 3 for RGB, 4 for CMYK."""
    alpha: bool = False
    bits: int = 8
    """8, 16, or 32 for floats."""

    @property
    def channels(self) -> int:
        return self.colours + self.alpha

    @property
    def row_bytes(self) -> int:
        return self.size[0] * self.channels * self.bits // 8

    @property
    def interpretation(self) -> str:
        """As libvips names it."""
        shallow, deep = {1: ("b-w", "grey16"), 3: ("srgb", "rgb16"), 4: ("cmyk", "cmyk")}[self.colours]
        return deep if self.bits == 16 else shallow

    @classmethod
    def of(cls, pixels: Array) -> Self:
        """The layout of an H x W x C array of grey or RGB, with or without alpha."""
        height, width, channels = pixels.shape
        return cls((width, height), 3 if channels > 2 else 1, channels % 2 == 0, 8 * pixels.itemsize)


def cause_of(error: Exception) -> str:
    """The first line of what a library said."""
    detail: str = error.detail or error.message if isinstance(error, pyvips.Error) else str(error)
    return detail.strip().partition("\n")[0]


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Turn whatever a decoder raises into one line about `path`."""
    try:
        yield
    except PicosrError:
        raise
    except (
        *(pyvips.Error, DecompressionBombError, struct.error, zlib.error),
        *(
            OSError,
            ValueError,
            SyntaxError,
            EOFError,
            LookupError,
            TypeError,
            RuntimeError,
        ),  # all from Pillow
    ) as error:
        if isinstance(error, OSError) and error.filename:
            raise
        raise InputError(
            f"{path}: damaged or truncated image ({cause_of(error)}); copy or save it again"
        ) from error


@dataclass(frozen=True)
class Frame:
    """One picture of a file, its layout upright. The frames of an animation must be read in order."""

    path: Path
    layout: Layout
    load: Callable[[], pyvips.Image]
    """Opens the pixels as they are stored, which can then be read once, from the top."""
    metadata: Metadata
    seconds: Fraction = Fraction(0)
    multiscan: bool = False
    """Whether its decoder holds the whole picture, which is best let go before the work starts."""

    def _stored_bands(self) -> Iterator[Array]:
        dtype, channels = SAMPLE_TYPES[self.layout.bits], self.layout.channels
        with decoding(self.path):
            image = self.load()  # it owns the pixels of an array, and a region does not keep it alive
            region, width, height = pyvips.Region.new(image), image.width, image.height
            rows = max(1, _READ_BYTES // (width * channels * dtype.itemsize))
            for top in range(0, height, rows):
                data = region.fetch(0, top, width, min(rows, height - top))
                yield np.frombuffer(data, dtype).reshape(-1, width, channels)

    def bands(self) -> Iterator[Array]:
        """The upright pixels, as consecutive arrays of rows x W x C."""
        if self.metadata.orientation == 1 and not self.multiscan:
            return self._stored_bands()
        return upright(
            self._stored_bands(), self.metadata.orientation, max(1, 4 * _READ_BYTES // self.layout.row_bytes)
        )

    def levels(self) -> Levels | None:
        """The range that a deep image spans, which takes a reading of its own."""
        if self.layout.bits == 8:
            return None
        return Levels.spanning(self._stored_bands(), self.layout.alpha, f"{self.path}: the image")


@dataclass(frozen=True)
class Still:
    """An opened file."""

    format: Format
    frames: Sequence[Frame]
    plays: int | None = None
    """How often an animation plays, 0 being for ever. `None` if the frames are pages."""
    lossy: bool = False
    jpeg_quality: float | None = None
    poster: Frame | None = None
    """What an APNG shows where it is not played, if that is not its first frame."""

    def frames_fit(self, format: Format) -> bool:
        return len(self.frames) == 1 or format.frames == ("pages" if self.plays is None else "animation")


@dataclass(frozen=True)
class Page:
    """One picture to write."""

    layout: Layout
    bands: Iterable[Array]
    metadata: Metadata = Metadata()  # noqa: RUF009 (frozen)
    seconds: Fraction = Fraction(0)

    def pixels(self) -> Array:
        return np.concatenate(list(self.bands))


def to_vips(pixels: Array) -> pyvips.Image:
    """An H x W or H x W x C array of grey or RGB as a libvips image."""
    pixels = np.ascontiguousarray(np.atleast_3d(pixels))
    return pyvips.Image.new_from_array(pixels, interpretation=Layout.of(pixels).interpretation)
