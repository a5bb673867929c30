"""Writing an animated WebP frame by frame. libwebp's own assembler merges frames and alters short delays."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import BinaryIO

from picosr.media.still.changes import changes
from picosr.media.still.chunks import WEBP_PIXELS, riff_chunk, riff_chunks
from picosr.media.still.frame import Page, to_vips

_ANIMATED, _XMP, _EXIF, _ALPHA, _ICC = 2, 4, 8, 16, 32
_REPLACE = b"\x02"  # neither blend the frame nor clear it afterwards


def _numbers(*values: int) -> bytes:
    return b"".join(min(value, 2**24 - 1).to_bytes(3, "little") for value in values)


def write_animation(file: BinaryIO, pages: Sequence[Page], plays: int, options: Mapping[str, object]) -> None:
    layout, metadata = pages[0].layout, pages[0].metadata
    present = {_ALPHA: layout.alpha, _ICC: metadata.icc, _EXIF: metadata.exif, _XMP: metadata.xmp}
    flags = _ANIMATED + sum(flag for flag, value in present.items() if value)
    chunks = [
        (b"VP8X", bytes([flags, 0, 0, 0]) + _numbers(layout.size[0] - 1, layout.size[1] - 1)),
        (b"ICCP", metadata.icc),
        (b"ANIM", bytes(4) + min(plays, 65535).to_bytes(2, "little")),
    ]
    # Milliseconds are rounded on the running total, so that 1/30 s does not drift.
    elapsed, shown = Fraction(0), 0
    for page, left, top, pixels in changes(pages):
        elapsed += page.seconds * 1000
        delay = round(elapsed) - shown
        shown += delay
        encoded = riff_chunks(to_vips(pixels).webpsave_buffer(keep="none", **options))
        place = _numbers(left // 2, top // 2, pixels.shape[1] - 1, len(pixels) - 1, delay) + _REPLACE
        chunks.append((b"ANMF", place + b"".join(riff_chunk(*c) for c in encoded if c[0] in WEBP_PIXELS)))
    chunks += [(b"EXIF", metadata.exif), (b"XMP ", metadata.xmp)]
    file.write(
        riff_chunk(b"RIFF", b"WEBP" + b"".join(riff_chunk(name, data) for name, data in chunks if data))
    )
