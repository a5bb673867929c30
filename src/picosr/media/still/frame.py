"""What readers give and writers take."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import numpy as np

from picosr.errors import InputError, PicosrError
from picosr.media.description import Crop
from picosr.media.formats import Format
from picosr.media.outcome import CutShort
from picosr.media.still.metadata import Metadata
from picosr.media.still.samples import unpremultiplied
from picosr.pipeline.depth import Levels
from picosr.pipeline.plan import Size
from picosr.pipeline.steps import Array

SAMPLE_TYPES: dict[int, np.dtype[Any]] = {8: np.dtype("u1"), 16: np.dtype("u2"), 32: np.dtype("f4")}
CUT_SHORT: str = CutShort("the file is cut short, so its last frames may be missing")
_READ_BYTES = 1 << 20  # libvips keeps dozens of reads in its caches of rows

Read = Callable[[], Iterable[Array]]
"""Gives the pixels as they are stored, from the top, as consecutive arrays of rows x W x C."""

Check = Callable[[Size, int], None]
"""Takes a size and a number of frames, and raises before decoding if they pass the pixel limit."""


@dataclass(frozen=True)
class Layout:
    size: Size
    colours: int
    """1 for grey, 3 for RGB, 4 for CMYK."""
    alpha: bool = False
    bits: int = 8
    """8, 16, or 32 for floats."""
    extras: int = 0
    """Channels that are not shown, such as infrared. They come after the colours and before alpha."""

    @property
    def channels(self) -> int:
        return self.colours + self.extras + self.alpha

    @property
    def dtype(self) -> np.dtype[Any]:
        return SAMPLE_TYPES[self.bits]

    @property
    def row_bytes(self) -> int:
        return self.size[0] * self.channels * self.bits // 8

    @property
    def band_rows(self) -> int:
        """How many rows to read at a time."""
        return max(1, _READ_BYTES // self.row_bytes)

    @classmethod
    def of(cls, pixels: Array) -> Self:
        """The layout of an H x W x C array of grey or RGB, with or without alpha."""
        height, width, channels = pixels.shape
        return cls((width, height), 3 if channels > 2 else 1, channels % 2 == 0, 8 * pixels.itemsize)


def in_bands(pixels: Array) -> Iterator[Array]:
    """A whole picture as bands, so that what is done to them needs little memory."""
    pixels = np.atleast_3d(pixels)
    rows = max(1, _READ_BYTES // pixels[0].nbytes)
    return (pixels[top : top + rows] for top in range(0, len(pixels), rows))


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Turn whatever a decoder raises into one line about `path`."""
    try:
        yield
    except (PicosrError, MemoryError, ImportError):
        raise
    except Exception as error:  # between them, the libraries raise nearly every kind
        if isinstance(error, OSError) and error.errno and error.filename:  # the system failed, not the file
            raise
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{path}: damaged or truncated image ({cause}); copy or save it again") from error


@dataclass(frozen=True)
class Frame:
    """One picture of a file, its layout upright. The frames of an animation are fastest read in order."""

    path: Path
    layout: Layout
    read: Read
    metadata: Metadata
    seconds: Fraction = Fraction(0)
    multiscan: bool = False
    """Whether the decoder holds the whole picture. Such a frame is first decoded to a temporary file."""
    exact: Read | None = None
    """The samples in their own type, if `read` rounds them to 32-bit floats."""

    @classmethod
    def stored(
        cls, path: Path, layout: Layout, read: Read, metadata: Metadata, multiscan: bool = False
    ) -> Self:
        """A frame from a picture as it is stored. Its crop is applied, and its alpha is made straight."""
        crop, (width, height) = metadata.crop, metadata.crop.shown(layout.size)
        if min(width, height) < 1 or min(crop) < 0:
            raise ValueError("it has no pixels, or its crop lies outside them")

        def shown() -> Iterator[Array]:
            top = -crop.top
            for band in read():
                if band.shape[1:] != (layout.size[0], layout.channels) or band.dtype != layout.dtype:
                    raise ValueError("its pixels are not what its header says")
                part = band[max(0, -top) : max(0, height - top), crop.left : crop.left + width]
                top += len(band)
                if len(part):
                    yield unpremultiplied(part) if metadata.premultiplied and layout.alpha else part
            if top != height + crop.bottom:
                raise ValueError("its rows are not as many as its header says")

        applied = replace(metadata, crop=Crop(), premultiplied=False)
        if metadata.orientation > 4:
            applied = replace(applied, dpi=metadata.dpi and metadata.dpi[::-1])
        size = (height, width) if metadata.orientation > 4 else (width, height)
        return cls(path, replace(layout, size=size), shown, applied, multiscan=multiscan)

    @classmethod
    def of(cls, path: Path, pixels: Array, metadata: Metadata, seconds: Fraction = Fraction(0)) -> Self:
        """A frame from an array of grey or RGB, with or without alpha, that is not yet turned upright."""
        layout = Layout.of(np.atleast_3d(pixels))
        if metadata.orientation > 4:
            layout = replace(layout, size=layout.size[::-1])
        return cls(path, layout, lambda: in_bands(pixels), metadata, seconds)

    def mapped(self, step: Callable[[Array], Array], layout: Layout) -> Self:
        """This frame with `step` done to each pixel."""
        return replace(self, read=lambda: map(step, self.read()), layout=layout)

    def stored_bands(self) -> Iterator[Array]:
        """The pixels before they are turned upright."""
        with decoding(self.path):
            yield from self.read()

    def bands(self) -> Iterator[Array]:
        """The upright pixels, as consecutive arrays of rows x W x C."""
        if self.metadata.orientation == 1 and not self.multiscan:
            return self.stored_bands()
        from picosr.media.still.upright import upright

        return upright(self.stored_bands(), self.metadata.orientation, 4 * self.layout.band_rows)

    def levels(self) -> Levels | None:
        """The range of a deep image's samples. Finding it decodes the image once more."""
        if self.layout.bits == 8:
            return None
        return Levels.spanning(self.stored_bands(), self.layout.alpha, f"{self.path}: the image")


@dataclass(frozen=True)
class Still:
    """An opened file."""

    format: Format
    frames: Sequence[Frame]
    plays: int | None = None
    """How often an animation plays, 0 being for ever. `None` if the frames are pages."""
    lossy: bool = False
    jpeg_quality: int = 0
    poster: Frame | None = None
    """What an APNG shows where it is not played, if that is not its first frame."""
    companions: Sequence[Frame] = ()
    """Further pictures: a gain map, or a JPEG's depth map or other view of a stereo pair."""
    notes: list[str] = field(default_factory=list)
    """What is amiss with the file, or is not read of it. Reading the pixels may add to these."""

    def companions_in(self, format: Format) -> Sequence[Frame]:
        """The companions that `format` holds. A gain map is of no use with a tone-mapped picture."""
        if format.companions == "gain map":
            return [frame for frame in self.companions if frame.metadata.gain][:1]
        return self.companions if format.companions and not self.frames[0].metadata.colour.is_hdr else ()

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


@dataclass(frozen=True)
class Encoding:
    """What a writer is told besides the pages. `write_still` says what each means."""

    plays: int
    poster: Page | None
    quality: int
    threads: int
