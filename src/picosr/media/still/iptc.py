"""Restating IPTC's fields in XMP, by the IPTC Core schema, for the formats that hold only that."""

from collections.abc import Iterator

from picosr.media.still.xmp import as_text, with_description

_MARK, _EDITORIAL = 0x1C, 2  # what starts a field, and the record that describes the picture
_NAMESPACES = (
    'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/"'
)
# By the field's number: its property, and the kind of list that holds its values.
_PROPERTIES = {
    5: ("dc:title", "Alt"),
    25: ("dc:subject", "Bag"),
    40: ("photoshop:Instructions", None),
    80: ("dc:creator", "Seq"),
    85: ("photoshop:AuthorsPosition", None),
    90: ("photoshop:City", None),
    95: ("photoshop:State", None),
    101: ("photoshop:Country", None),
    103: ("photoshop:TransmissionReference", None),
    105: ("photoshop:Headline", None),
    110: ("photoshop:Credit", None),
    115: ("photoshop:Source", None),
    116: ("dc:rights", "Alt"),
    120: ("dc:description", "Alt"),
    122: ("photoshop:CaptionWriter", None),
}


def _fields(iptc: bytes) -> Iterator[tuple[int, str]]:
    at = 0
    while at + 5 <= len(iptc) and iptc[at] == _MARK:
        record, number, length = iptc[at + 1], iptc[at + 2], int.from_bytes(iptc[at + 3 : at + 5])
        value, at = iptc[at + 5 : at + 5 + length], at + 5 + length
        if record == _EDITORIAL and number:  # 0 is the record's version
            try:
                yield number, value.decode()
            except UnicodeDecodeError:  # few files state their encoding, and the older ones have this
                yield number, value.decode("cp1252", "replace")


def with_iptc(xmp: bytes | None, iptc: bytes) -> tuple[bytes | None, bool]:
    """`xmp` with the fields of `iptc` that it lacks, and whether each field has a property."""
    values: dict[int, list[str]] = {}
    for number, text in _fields(iptc):
        values.setdefault(number, []).append(as_text(text))
    body = ""
    for number, (name, kind) in _PROPERTIES.items():
        if number not in values or name.encode() in (xmp or b""):
            continue
        content = " ".join(values[number])
        if kind == "Alt":
            content = f'<rdf:Alt><rdf:li xml:lang="x-default">{content}</rdf:li></rdf:Alt>'
        elif kind:
            listed = "".join(f"<rdf:li>{value}</rdf:li>" for value in values[number])
            content = f"<rdf:{kind}>{listed}</rdf:{kind}>"
        body += f"<{name}>{content}</{name}>"
    if body:
        xmp = with_description(xmp, f'<rdf:Description rdf:about="" {_NAMESPACES}>{body}</rdf:Description>')
    return xmp, bool(values) and values.keys() <= _PROPERTIES.keys()
