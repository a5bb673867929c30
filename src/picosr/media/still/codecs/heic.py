"""HEIC, as phones and cameras write it. libheif crops and turns the picture."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from picosr.media.description import LIMITED
from picosr.media.formats import HEIC
from picosr.media.still.codecs.heif import described, open_heif, properties
from picosr.media.still.codecs.heif_gain import read_with_gain_map
from picosr.media.still.frame import Check, Frame, Layout, Still, in_bands
from picosr.media.still.samples import full_range, widened
from picosr.pipeline.steps import Array


def read(path: Path, check: Check) -> Still:
    return read_with_gain_map(path, path.read_bytes(), check, _read_picture)


def _read_picture(path: Path, data: bytes, check: Check) -> Still:
    picture, metadata, notes = open_heif(data)
    metadata = replace(described(metadata, properties(data)), premultiplied=picture.premultiplied_alpha)
    bits, colours = picture.info["bit_depth"], 3 if picture.mode.startswith("RGB") else 1

    def bands() -> Iterator[Array]:
        for band in in_bands(np.asarray(picture)):
            # libheif widens the range only as it converts to RGB.
            limited = colours == 1 and metadata.colour.range == LIMITED
            yield full_range(widened(band, bits), 1, bits) if limited else widened(band, bits)

    layout = Layout(picture.size, colours, picture.has_alpha, 16 if bits > 8 else 8)
    return Still(HEIC, [Frame.stored(path, layout, bands, metadata)], lossy=True, notes=notes)
