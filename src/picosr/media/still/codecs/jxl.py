"""JPEG XL, through imagecodecs. Its encoder cannot tag colours, so what is written is 8-bit sRGB."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

import imagecodecs

from picosr.errors import InputError
from picosr.media.description import Colour
from picosr.media.formats import JXL
from picosr.media.still.codecs.boxes import box, boxes
from picosr.media.still.codecs.jxl_header import read_header
from picosr.media.still.frame import Check, Encoding, Frame, Layout, Page, Still, in_bands
from picosr.media.still.metadata import Metadata
from picosr.media.still.samples import widened
from picosr.pipeline.steps import Array

_BARE = b"\xff\x0a"  # how a codestream starts
_HEADER_BYTES, _MOST_METADATA_BYTES = 1 << 13, 1 << 24
_EFFORT = 3


def _parts(data: bytes) -> tuple[bytes, dict[bytes, bytes]]:
    """The start of the codestream, and the other boxes."""
    if data.startswith(_BARE):
        return data[:_HEADER_BYTES], {}
    start, found = b"", {}
    for name, content in boxes(data):
        if name in (b"jxlc", b"jxlp"):
            start += content[4 * (name == b"jxlp") :][: _HEADER_BYTES - len(start)]
        elif name != b"brob":
            found[name] = bytes(content)
        elif bytes(content[:4]) in (b"Exif", b"xml "):
            inflated = imagecodecs.brotli_decode(bytes(content[4:]), out=_MOST_METADATA_BYTES)
            found[bytes(content[:4])] = bytes(inflated)
    return start, found


def _profile(data: bytes) -> bytes | None:
    """The ICC profile, which is compressed within the codestream. pylibjxl is not built for every system."""
    if not find_spec("pylibjxl"):
        return None
    import pylibjxl

    profile: bytes | None = pylibjxl.decode(data, metadata=True)[1].get("icc")
    return profile


def read(path: Path, check: Check) -> Still:
    data = path.read_bytes()
    start, found = _parts(data)
    header = read_header(start[len(_BARE) :])
    check(header.size, 1)
    if header.unread:
        raise InputError(f"{path}: a JPEG XL file with {header.unread} is not read; convert it with djxl")
    if b"jbrd" in found:  # a packed JPEG, which comes back with all its metadata
        from picosr.media.still.codecs.jpeg import read_bytes

        jpeg = bytes(imagecodecs.jpegxl_decode_jpeg(data, numthreads=1))
        return replace(read_bytes(path, jpeg, check), format=JXL)
    if header.depth_at is not None and header.bits == 8:
        # Linear light needs more than 8 bits. A lossy file's depth is only advice, and one bit makes it 12.
        byte, bit = divmod(header.depth_at + 2, 8)
        at = data.index(start[: len(_BARE) + byte + 1]) + len(_BARE) + byte
        data, header = data[:at] + bytes([data[at] | 1 << bit]) + data[at + 1 :], replace(header, bits=12)
    if header.colour is None and (profile := _profile(data)):
        header = replace(header, colour=Colour(icc=profile))
    exif = found.get(b"Exif", b"")
    metadata = replace(
        Metadata.of(exif[4 + int.from_bytes(exif[:4]) :], found.get(b"xml ")),
        colour=header.colour or Colour(),
        orientation=header.orientation,
        premultiplied=header.premultiplied,
    )
    bits = 32 if header.floats or header.bits > 16 else 16 if header.bits > 8 else 8
    layout = Layout(header.size, 1 if header.grey else 3, header.alpha, bits)

    def bands() -> Iterator[Array]:
        for band in in_bands(imagecodecs.jpegxl_decode(data, keeporientation=True)):
            yield band.astype(layout.dtype) if bits == 32 else widened(band, header.bits)

    notes = [] if header.colour else ["without pylibjxl its ICC profile is not read, and is taken for sRGB"]
    notes += ["its HDR gain map is left out"] if b"jhgm" in found else []
    return Still(JXL, [Frame.stored(path, layout, bands, metadata)], lossy=header.lossy, notes=notes)


def write(file: BinaryIO, pages: Sequence[Page], encoding: Encoding) -> None:
    pixels, metadata = pages[0].pixels(), pages[0].metadata
    lossless = encoding.quality == 100
    data = imagecodecs.jpegxl_encode(
        pixels[..., 0] if pixels.shape[2] == 1 else pixels,
        None if lossless else encoding.quality,
        lossless=lossless,
        effort=_EFFORT,
        usecontainer=True,
        numthreads=encoding.threads,
    )
    blocks = {b"Exif": metadata.exif and bytes(4) + metadata.exif, b"xml ": metadata.xmp}
    # Each box is written again with its length, because a last box may state none, and more must follow it.
    file.writelines(box(*pair) for pair in boxes(bytes(data)))
    file.writelines(box(name, block) for name, block in blocks.items() if block)
