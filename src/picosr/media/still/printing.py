"""Setting the size at which a picture prints."""

from dataclasses import replace
from fractions import Fraction

from picosr.media.formats import Format
from picosr.media.still.exif import exif_with_dpi
from picosr.media.still.metadata import Metadata
from picosr.media.still.xmp import xmp_with_dpi


def with_dpi(resized: Metadata, before: Metadata, dpi: float, format: Format, notes: list[str]) -> Metadata:
    """`resized` with `dpi` in every place that states one. Pixels that were not square keep their shape."""
    if not (format.dpi or format.metadata):
        notes.append(f"{format.name} holds no DPI, so the print size is not set; png, jpg and tif hold it")
        return resized
    if format.measurements and resized.tiff_tags.resolution:
        notes.append("its resolution is a microscope's scale, so the print size is not set; png holds one")
        return resized
    shape = float(resized.aspect or 1)
    if before.dpi and resized.dpi and before.dpi[0] != before.dpi[1]:
        shape = resized.dpi[1] / resized.dpi[0]
    across, down = (Fraction(float(value)).limit_denominator(1000) for value in (dpi, dpi * shape))
    return replace(
        resized,
        dpi=(float(across), float(down)),
        exif=exif_with_dpi(resized.exif, (across, down)) if resized.exif or not format.dpi else None,
        xmp=resized.xmp and xmp_with_dpi(resized.xmp, (across, down)),
    )
