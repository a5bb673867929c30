"""What a picture carries besides its pixels, and how that follows a new size."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

from picosr.media.still.exif import resized_exif
from picosr.pipeline.plan import Size

Chunk = tuple[bytes, bytes]
"""A four-letter name and its data."""

EXIF_PREFIX = b"Exif\0\0"
_XMP_THUMBNAILS = re.compile(rb"<(x[ma]p:Thumbnails)\b[^>/]*>.*?</\1>", re.DOTALL)


@dataclass(frozen=True)
class Metadata:
    icc: bytes | None = None
    exif: bytes | None = None
    """Without `EXIF_PREFIX`."""
    xmp: bytes | None = None
    iptc: bytes | None = None
    dpi: tuple[float, float] | None = None
    """Across and down the upright picture."""
    png_chunks: tuple[Chunk, ...] = ()
    """Colour, pixel shape and text, as only PNG holds them."""
    orientation: int = 1
    """The turn that reading gives the pixels, which `exif` and `xmp` do not yet reflect."""

    def stripped(self) -> Self:
        """With only what decides how the picture looks."""
        chunks = tuple(chunk for chunk in self.png_chunks if chunk[0] not in (b"tEXt", b"zTXt", b"iTXt"))
        return replace(self, exif=None, xmp=None, iptc=None, png_chunks=chunks)

    def resized(self, old: Size, new: Size) -> Self:
        """For an upright picture of size `old` that now has size `new`, and so prints as large as before."""
        zoom = Fraction(new[0], old[0]), Fraction(new[1], old[1])
        return replace(
            self,
            exif=self.exif and resized_exif(self.exif, new, zoom, self.orientation > 4),
            xmp=self.xmp and _resized_xmp(self.xmp, new, zoom, self.orientation),
            dpi=self.dpi and (self.dpi[0] * float(zoom[0]), self.dpi[1] * float(zoom[1])),
            orientation=1,
        )


def _edit(xmp: bytes, names: bytes, change: Callable[[Fraction], object]) -> bytes:
    """Change a number that is written as an attribute or as an element."""
    pattern = rb"""(\b(?:%s)(?:\s*=\s*["']|>\s*))(\d{1,12}(?:/[1-9]\d{0,11})?)(?=\s*["'<])""" % names
    return re.sub(pattern, lambda found: found[1] + str(change(Fraction(found[2].decode()))).encode(), xmp)


def _resized_xmp(xmp: bytes, size: Size, zoom: tuple[Fraction, Fraction], orientation: int) -> bytes:
    def scaled(factor: Fraction) -> Callable[[Fraction], str]:
        return lambda value: "{}/{}".format(*(value * factor).as_integer_ratio())

    xmp = _XMP_THUMBNAILS.sub(b"", xmp)
    xmp = _edit(xmp, b"tiff:ImageWidth|exif:PixelXDimension", lambda _: size[0])
    xmp = _edit(xmp, b"tiff:ImageLength|exif:PixelYDimension", lambda _: size[1])
    xmp = _edit(xmp, b"tiff:XResolution|exif:FocalPlaneXResolution", scaled(zoom[0]))
    xmp = _edit(xmp, b"tiff:YResolution|exif:FocalPlaneYResolution", scaled(zoom[1]))
    return xmp if orientation == 1 else _edit(xmp, b"tiff:Orientation", lambda _: 1)
