"""A PNG's metadata to its chunks and back. libvips drops those for colour, and sees none after the pixels."""

import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from picosr.media.description import BT709, FULL, LIMITED, SRGB, Colour
from picosr.media.still.codecs.chunks import Chunk
from picosr.media.still.codecs.hdr import PNG_HDR
from picosr.media.still.colour import has_codes, is_gamut
from picosr.media.still.metadata import EXIF_PREFIX, Metadata, iptc_within, photoshop_resources

_XMP, _RAW = "XML:com.adobe.xmp", "Raw profile type "
_MOST_INFLATED_BYTES = 64 << 20  # for all the texts of a file together, and for its profile
_UNIT = 100_000
_INCH = 0.0254


def _inflated(data: bytes, most: int) -> bytes:
    unpacker = zlib.decompressobj()
    inflated = unpacker.decompress(data, max(1, most))
    if not unpacker.eof:
        raise zlib.error("too long, or cut short")
    return inflated


def _texts(chunks: Sequence[Chunk], notes: list[str]) -> Iterator[tuple[str, bytes]]:
    room = _MOST_INFLATED_BYTES
    for kind, data in (chunk for chunk in chunks if chunk[0] in (b"tEXt", b"zTXt", b"iTXt")):
        name, _, text = data.partition(b"\0")
        packed = kind == b"zTXt" or (kind == b"iTXt" and text[:1] == b"\1")
        text = text[2:].split(b"\0", 2)[-1] if kind == b"iTXt" else text[packed:]
        try:
            text = _inflated(text, room) if packed else text
        except zlib.error:
            notes.append("a text that is damaged or too long is left out")
            room //= 2  # so that many such chunks cannot take long
            continue
        room -= len(text) * packed
        latin = kind != b"iTXt" and not _is_utf8(text)  # many programs put UTF-8 where Latin-1 belongs
        yield name.decode("latin-1"), text.decode("latin-1").encode() if latin else text


def _is_utf8(text: bytes) -> bool:
    return text.decode(errors="ignore").encode() == text


def _colour(named: dict[bytes, bytes]) -> Colour:
    """Viewers pass over a damaged colour chunk, and so does this."""
    colour = Colour()
    if len(data := named.get(b"gAMA", b"")) == 4 and 0 < int.from_bytes(data) < 100 * _UNIT:
        colour = replace(colour, gamma=_UNIT / int.from_bytes(data))
    if len(data := named.get(b"cHRM", b"")) == 32:
        points = tuple(n / _UNIT for n in struct.unpack(">8I", data))
        colour = replace(colour, chromaticities=points if is_gamut(points) else None)
    with suppress(KeyError, zlib.error):
        colour = replace(colour, icc=_inflated(named[b"iCCP"].partition(b"\0")[2][1:], _MOST_INFLATED_BYTES))
    if len(data := named.get(b"cICP", b"")) == 4:
        return replace(colour, primaries=data[0], transfer=data[1], range=FULL if data[3] else LIMITED)
    return replace(colour, primaries=BT709, transfer=SRGB) if b"sRGB" in named and not colour.icc else colour


def read_metadata(chunks: Sequence[Chunk], notes: list[str]) -> Metadata:
    named, texts = dict(chunks), list(_texts(chunks, notes))
    # ImageMagick stores a block as text: its kind, its length, and its bytes in hexadecimal.
    raw: dict[str, bytes] = {}
    for name, text in texts:
        if name.startswith(_RAW):
            with suppress(ValueError):
                raw[name[len(_RAW) :].lower()] = bytes.fromhex(text.split(b"\n", 3)[-1].decode())
    app1 = raw.get("app1", b"")
    exif = named.get(b"eXIf") or raw.get("exif") or (app1 if app1.startswith(EXIF_PREFIX) else None)
    metadata, colour = Metadata.of(exif, dict(texts).get(_XMP) or raw.get("xmp")), _colour(named)
    if len(named.get(b"pHYs", b"")) == 9:
        across, down, in_metres = struct.unpack(">2IB", named[b"pHYs"])
        dpi = (across * _INCH, down * _INCH) if in_metres and across and down else None
        metadata = replace(metadata, dpi=dpi)
        if not in_metres and across and down:
            metadata = replace(metadata, aspect=Fraction(down, across))
    with suppress(KeyError, IndexError, ValueError):
        wide, high = map(float, named[b"sCAL"][1:].split(b"\0"))
        metadata = replace(metadata, pixel_size=(named[b"sCAL"][0], wide, high))
    return replace(
        metadata,
        colour=replace(colour, icc=colour.icc or raw.get("icc") or raw.get("icm")),
        hdr=PNG_HDR.read(named),
        iptc=iptc_within(raw.get("iptc") or raw.get("8bim") or b""),
        texts=tuple(pair for pair in texts if pair[0] != _XMP and not pair[0].startswith(_RAW)),
    )


def _text_chunk(name: str, text: bytes) -> Chunk:
    if name != _XMP and (text.isascii() or not _is_utf8(text)):
        return b"tEXt", name.encode("latin-1") + b"\0" + text.replace(b"\0", b"")
    return b"iTXt", name.encode("latin-1") + bytes(5) + text


def metadata_chunks(metadata: Metadata) -> Iterator[Chunk]:
    colour = metadata.colour
    if (colour.primaries, colour.transfer) == (BT709, SRGB) and not colour.icc:
        yield b"sRGB", b"\0"
    elif has_codes(colour):
        yield b"cICP", bytes([colour.primaries, colour.transfer, 0, 1])
    if colour.icc:
        yield b"iCCP", b"ICC profile\0\0" + zlib.compress(colour.icc)
    if colour.gamma:
        yield b"gAMA", round(_UNIT / colour.gamma).to_bytes(4)
    if colour.chromaticities and min(colour.chromaticities) >= 0:
        yield b"cHRM", struct.pack(">8I", *(round(value * _UNIT) for value in colour.chromaticities))
    yield from PNG_HDR.stored(metadata.hdr).items()
    if metadata.dpi:
        yield b"pHYs", struct.pack(">2IB", *(min(round(dpi / _INCH), 2**31 - 1) for dpi in metadata.dpi), 1)
    elif metadata.aspect:
        yield b"pHYs", struct.pack(">2IB", metadata.aspect.denominator, metadata.aspect.numerator, 0)
    if metadata.pixel_size:
        yield b"sCAL", b"%c%.12g\0%.12g" % metadata.pixel_size
    if metadata.exif:
        yield b"eXIf", metadata.exif
    if metadata.xmp:
        yield _text_chunk(_XMP, metadata.xmp)
    if metadata.iptc:
        block = photoshop_resources(metadata.iptc)
        yield _text_chunk(f"{_RAW}iptc", b"\niptc\n%8d\n%s\n" % (len(block), block.hex("\n", -36).encode()))
    yield from (_text_chunk(*pair) for pair in metadata.texts)
