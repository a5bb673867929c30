"""What a picture carries besides its pixels, and how that follows a new size."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

from picosr.media.description import Description
from picosr.media.still.exif import dpi_of, orientation_of, resized_exif
from picosr.media.still.measures import TiffTags
from picosr.media.still.xmp import resized_xmp
from picosr.pipeline.plan import Size

EXIF_PREFIX = b"Exif\0\0"
ISO_GAIN_MAP = b"urn:iso:std:iso:ts:21496:-1\0"
COMMENT = "Comment"
"""The name that is given to a comment with no name of its own."""
IPTC_RESOURCE = 0x0404
"""The number that IPTC has among Photoshop's resources."""
_IPTC_HEAD = b"8BIM" + IPTC_RESOURCE.to_bytes(2)


def named_text(name: str, text: bytes) -> bytes:
    """A text for a format whose comments have no names."""
    return text if name == COMMENT else name.encode() + b": " + text


def photoshop_resources(iptc: bytes) -> bytes:
    return _IPTC_HEAD + bytes(2) + len(iptc).to_bytes(4) + iptc + bytes(len(iptc) % 2)


def iptc_within(block: bytes) -> bytes | None:
    """The IPTC of a block that is either that itself, or Photoshop's resources."""
    if block.startswith(b"\x1c"):
        return block
    rest = block.partition(_IPTC_HEAD)[2]
    start = (rest[0] + 2 & ~1) + 4 if rest else 0  # after its name, which is padded to an even length
    return rest[start:][: int.from_bytes(rest[start - 4 : start])] or None


@dataclass(frozen=True, kw_only=True)
class Metadata(Description):
    """Reading turns the pixels by `orientation`, which `exif` and `xmp` do not reflect until `resized`."""

    exif: bytes | None = None
    """The EXIF block, without `EXIF_PREFIX`."""
    xmp: bytes | None = None
    iptc: bytes | None = None
    dpi: tuple[float, float] | None = None
    """The density across and down the upright picture."""
    pixel_size: tuple[int, float, float] | None = None
    """PNG's physical scale: its unit, and what a stored pixel spans of the subject, across and down."""
    texts: tuple[tuple[str, bytes], ...] = ()
    """Comments, and texts such as a generator's prompt, each with its name. Most are UTF-8."""

    extended_xmp: tuple[bytes, ...] = ()
    """The segments of a JPEG in which its XMP goes on."""
    jpeg_segments: tuple[bytes, ...] = ()
    """The APP2 segments that tie a JPEG's pictures together: the index, and a gain map's parameters."""
    gain: bytes | None = None
    """A gain map's parameters (see `still.gain`). Its profile, if any, names the colours they apply in."""
    jpeg_role: int = 0
    """The flags and the type that the index gives this picture (CIPA DC-007)."""

    tiff_tags: TiffTags = TiffTags()  # noqa: RUF009 (frozen)
    sample_type: str | None = None
    """NumPy's name for what a TIFF's samples are stored as, if reading makes them float32."""
    inverted: bool = False
    """Whether float samples show their lowest value as white."""

    @classmethod
    def of(cls, exif: bytes | None, xmp: bytes | None) -> Self:
        """Metadata with these blocks, and the orientation and DPI that `exif` states."""
        exif = (exif or b"").removeprefix(EXIF_PREFIX)
        return cls(exif=exif or None, xmp=xmp or None, dpi=dpi_of(exif), orientation=orientation_of(exif))

    @property
    def has_gain_parameters(self) -> bool:
        """Whether a further picture is a gain map, by ISO 21496-1, Adobe or Apple."""
        in_xmp = any(name in (self.xmp or b"") for name in (b"hdrgm:", b"HDRGainMap"))
        in_segments = any(segment.startswith(ISO_GAIN_MAP) for segment in self.jpeg_segments)
        return in_xmp or in_segments or self.gain is not None

    def stripped(self) -> Self:
        """A copy with only what decides how the picture looks."""
        return replace(self, exif=None, xmp=None, iptc=None, texts=(), extended_xmp=(), tiff_tags=TiffTags())

    def resized(self, old: Size, new: Size) -> Self:
        """A copy for an upright picture resized from `old` to `new`. The DPI keeps its printed size."""
        zoom, transposed = (Fraction(new[0], old[0]), Fraction(new[1], old[1])), self.orientation > 4
        pixel_size = None
        if self.pixel_size:
            unit, *sides = self.pixel_size
            across, down = sides[::-1] if transposed else sides
            pixel_size = unit, across / zoom[0], down / zoom[1]
        return replace(
            self,
            pixel_size=pixel_size,
            exif=self.exif and resized_exif(self.exif, new, zoom, transposed),
            xmp=self.xmp and resized_xmp(self.xmp, new, zoom, self.orientation),
            dpi=self.dpi and (self.dpi[0] * float(zoom[0]), self.dpi[1] * float(zoom[1])),
            aspect=1 / self.aspect if self.aspect and transposed else self.aspect,
            tiff_tags=self.tiff_tags.resized((float(zoom[0]), float(zoom[1]))),
            orientation=1,
        )
