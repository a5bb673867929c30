"""Frames from Pillow. Its classes are called directly, as `Image.open` has a pixel limit below ours."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from picosr.media.description import Colour
from picosr.media.still.codecs.animation import animation
from picosr.media.still.frame import Check, Frame, Layout, Page, in_bands
from picosr.media.still.metadata import Metadata
from picosr.pipeline.pillow import plain_mode
from picosr.pipeline.steps import Array

Opener = Callable[[Path], Any]


def metadata_of(image: Image.Image) -> Metadata:
    metadata = Metadata.of(image.info.get("exif"), image.info.get("xmp"))
    return replace(metadata, colour=Colour(icc=image.info.get("icc_profile") or None))


def single_frame(path: Path, opener: Opener, metadata: Metadata) -> Frame:
    """An 8-bit picture, whose decoding waits until its pixels are asked for."""

    def read() -> Iterator[Array]:
        with opener(path) as image:
            return in_bands(np.asarray(plain_mode(image)))

    with opener(path) as image:
        layout = Layout(image.size, 1 if image.mode in ("1", "L", "LA") else 3, image.mode.endswith("A"))
    return Frame.stored(path, layout, read, metadata)


def animated_frames(path: Path, opener: Opener, check: Check, metadata: Metadata) -> list[Frame]:
    seconds: list[Fraction] = []

    def pictures() -> Iterator[Array]:
        with opener(path) as image:
            width, height = image.size
            check(image.size, image.n_frames)
            for index in range(image.n_frames):
                image.seek(index)
                # Pillow widens a GIF's canvas for a frame that overhangs it. Browsers clip the frame.
                picture = np.asarray(image.convert("RGBA"))[:height, :width]
                seconds[index : index + 1] = [Fraction(round(image.info.get("duration", 0)), 1000)]
                yield picture

    return animation(path, pictures, seconds, metadata)


def image_of(page: Page) -> Image.Image:
    pixels = page.pixels()
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
