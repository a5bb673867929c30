"""Editing an XMP packet as text, so that all that is not edited keeps its bytes."""

import re
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

from picosr.pipeline.plan import Size

_END = b"</rdf:RDF>"
_EMPTY = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    + _END
    + b"</x:xmpmeta>"
)
_CLIP = re.compile(rb"ftyp(?<=\0\0\0.ftyp)(?:mp4|iso|qt |avc|3gp)", re.DOTALL)  # the start of an MP4 file
_TEXT_NAMESPACE = "urn:picosr:text:"
_GAIN_MAP_DIRECTORY = (
    '<rdf:Description rdf:about="" xmlns:Container="http://ns.google.com/photos/1.0/container/" '
    'xmlns:Item="http://ns.google.com/photos/1.0/container/item/" '
    'xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0"><Container:Directory><rdf:Seq>'
    '<rdf:li rdf:parseType="Resource"><Container:Item Item:Semantic="Primary" Item:Mime="image/jpeg"/>'
    '</rdf:li><rdf:li rdf:parseType="Resource"><Container:Item Item:Semantic="GainMap" '
    'Item:Mime="image/jpeg" Item:Length="{}"/></rdf:li></rdf:Seq></Container:Directory></rdf:Description>'
)


def _without(xmp: bytes, name: bytes) -> bytes:
    """`xmp` without the first element whose name fits that pattern."""
    found = re.search(rb"<(%s)\b[^<>/]*>" % name, xmp)
    if not found or (end := xmp.find(closing := b"</%s>" % found[1], found.end())) < 0:
        return xmp
    return xmp[: found.start()] + xmp[end + len(closing) :]


def with_description(xmp: bytes | None, description: str) -> bytes:
    before, _, after = (xmp if xmp and _END in xmp else _EMPTY).rpartition(_END)
    return before + description.encode() + _END + after


def as_text(text: str) -> str:
    """`text` as the content of an element, without the characters that XML forbids."""
    from html import escape

    return escape(re.sub("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "", text))


def with_texts(xmp: bytes | None, texts: Iterable[tuple[str, bytes]]) -> bytes:
    """`xmp` with a property for each name in `texts`."""
    properties: dict[str, list[str]] = {}
    for name, text in texts:
        allowed = re.sub(r"[^A-Za-z0-9]|^(?![A-Za-z])", "_", name)
        properties.setdefault(allowed, []).append(as_text(text.decode(errors="replace")))
    body = "".join(
        "<text:{0}>{1}</text:{0}>".format(name, "\n".join(parts)) for name, parts in properties.items()
    )
    return with_description(
        xmp, f'<rdf:Description rdf:about="" xmlns:text="{_TEXT_NAMESPACE}">{body}</rdf:Description>'
    )


def clip_notes(file: bytes | memoryview, xmp: bytes) -> list[str]:
    """A note if a clip follows the picture in its `file`. Some phones say so in `xmp`, and some do not."""
    is_listed = re.search(rb"""Camera:(MotionPhoto|MicroVideo)(="|='|>)1""", xmp)
    return ["the clip of this motion photo is left out"] if is_listed or _CLIP.search(file, 16) else []


def shortened_xmp(xmp: bytes, most: int) -> tuple[bytes | None, list[str]]:
    """`xmp` in at most so many bytes, and the names of the longest properties, which had to go for that."""
    from xml.dom import minidom
    from xml.parsers.expat import ExpatError

    try:
        root: Any = minidom.parseString(xmp.rstrip(b"\0")).documentElement
        parts = [
            (len((part.nodeValue or part.toxml()).encode()), part, holder)
            for holder in root.getElementsByTagName("rdf:Description")
            if holder.parentNode.nodeName == "rdf:RDF"
            for part in (*holder.childNodes, *holder.attributes.values())
            if part.prefix not in (None, "xmlns", "rdf")
        ]
        excess, lost = len(root.toxml().encode()) - most, list[str]()
    except (ExpatError, RecursionError):
        return None, []
    for length, part, holder in sorted(parts, key=lambda found: -found[0]):
        if excess > 0:
            (holder.removeChild if part.nodeValue is None else holder.removeAttributeNode)(part)
            excess, lost = excess - length, [*lost, part.nodeName]
    return (root.toxml().encode() if excess <= 0 else None), lost


def without_directory(xmp: bytes) -> bytes:
    """`xmp` without what it says of the gain map and the clip that follow the picture in its file."""
    xmp = _without(_without(xmp, b"G?Container:Directory"), b"hdrgm:Version")
    xmp = re.sub(rb"""\bhdrgm:Version=["'][\d.]*["']""", b"", xmp)
    return _edit(xmp, b"G?Camera:(?:MotionPhoto|MicroVideo)", lambda _: 0)


def with_gain_map(xmp: bytes | None, length: int) -> bytes:
    """`xmp` that says a gain map of `length` bytes follows the picture, as Ultra HDR asks."""
    return with_description(xmp, _GAIN_MAP_DIRECTORY.format(length))


def _edit(xmp: bytes, names: bytes, change: Callable[[Fraction], object]) -> bytes:
    """Change a number that is written as an attribute or as an element."""
    pattern = (
        rb"""(\b(?:%s)(?:\s*=\s*["']|>\s*))(\d{1,12}(?:/[1-9]\d{0,11}|\.\d{1,20})?)(?=\s*["'<])""" % names
    )
    return re.sub(pattern, lambda found: found[1] + str(change(Fraction(found[2].decode()))).encode(), xmp)


def _rational(value: Fraction) -> str:
    return f"{value.numerator}/{value.denominator}"


def xmp_with_dpi(xmp: bytes, dpi: tuple[Fraction, Fraction]) -> bytes:
    """`xmp` with that density across and down, if it states one."""
    xmp = _edit(xmp, b"tiff:XResolution", lambda _: _rational(dpi[0]))
    xmp = _edit(xmp, b"tiff:YResolution", lambda _: _rational(dpi[1]))
    return _edit(xmp, b"tiff:ResolutionUnit", lambda _: 2)


def resized_xmp(xmp: bytes, size: Size, zoom: tuple[Fraction, Fraction], orientation: int) -> bytes:
    def scaled(factor: Fraction) -> Callable[[Fraction], str]:
        return lambda value: _rational(value * factor)

    xmp = _without(xmp, b"x[ma]p:Thumbnails")
    xmp = _edit(xmp, b"tiff:ImageWidth|exif:PixelXDimension", lambda _: size[0])
    xmp = _edit(xmp, b"tiff:ImageLength|exif:PixelYDimension", lambda _: size[1])
    xmp = _edit(xmp, b"tiff:XResolution|exif:FocalPlaneXResolution", scaled(zoom[0]))
    xmp = _edit(xmp, b"tiff:YResolution|exif:FocalPlaneYResolution", scaled(zoom[1]))
    return xmp if orientation == 1 else _edit(xmp, b"tiff:Orientation", lambda _: 1)
