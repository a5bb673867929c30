"""HEIC, as phones and cameras write it. libheif crops and turns the picture."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path

import numpy as np

from picosr.errors import InputError
from picosr.media.description import LIMITED
from picosr.media.formats import HEIC
from picosr.media.still.codecs.heif import Heif
from picosr.media.still.codecs.heif_gain import read_with_gain_map
from picosr.media.still.frame import Check, Frame, Layout, Still, in_bands
from picosr.media.still.samples import full_range, widened
from picosr.pipeline.steps import Array


def read(path: Path, check: Check) -> Still:
    if not find_spec("pillow_heif"):
        raise InputError(f"{path}: reading HEIC needs its decoder; run pip install pillow-heif")
    return read_with_gain_map(path, path.read_bytes(), partial(_read_picture, path))


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    """libheif calls much of what the standard allows invalid, so only missing data counts as damage."""
    try:
        yield
    except (ValueError, SyntaxError, RuntimeError, EOFError) as error:
        cause = str(error).strip().partition("\n")[0]
        if "end of file" in cause.lower():
            raise
        raise InputError(
            f"{path}: libheif does not read this kind of HEIF ({cause}); save it as png with another program"
        ) from None


def _read_picture(path: Path, data: bytes) -> Still:
    import pillow_heif

    file = Heif(data)
    if file.movie and not file.main:
        raise InputError(
            f"{path}: a HEIF image sequence is not read; make it a video with 'ffmpeg -i FILE film.mp4'"
        )
    notes = file.notes()
    with _refusing(path):
        pictures = pillow_heif.open_heif(BytesIO(data), convert_hdr_to_8bit=False, hdr_to_16bit=False)
        if not len(pictures):
            raise ValueError(f"its picture is coded as {file.kind(file.main).decode('ascii', 'replace')!r}")
    picture = pictures[pictures.primary_index]
    metadata = replace(file.metadata(), premultiplied=picture.premultiplied_alpha)
    bits, colours = picture.info["bit_depth"], 3 if picture.mode.startswith("RGB") else 1

    def bands() -> Iterator[Array]:
        with _refusing(path):
            pixels = np.asarray(picture)
        for band in in_bands(pixels):
            # libheif widens the range only as it converts to RGB.
            limited = colours == 1 and metadata.colour.range == LIMITED
            yield full_range(widened(band, bits), 1, bits) if limited else widened(band, bits)

    layout = Layout(picture.size, colours, picture.has_alpha, 16 if bits > 8 else 8)
    return Still(HEIC, [Frame.stored(path, layout, bands, metadata)], lossy=True, notes=notes)
