"""The HDR gain map of an AVIF or a HEIC. The decoder reads it from a copy whose main picture is the map."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from picosr.errors import InputError
from picosr.media.description import Colour
from picosr.media.still import gain
from picosr.media.still.codecs.heif import Heif, described
from picosr.media.still.colour import profile_of
from picosr.media.still.frame import Frame, Still, decoding
from picosr.media.still.metadata import Metadata

_APPLE = b"urn:com:apple:photo:2020:aux:hdrgainmap"


def _marked(frame: Frame, parameters: bytes, icc: bytes | None = None) -> Frame:
    turn = frame.metadata.orientation
    return replace(frame, metadata=Metadata(gain=parameters, colour=Colour(icc=icc), orientation=turn))


def _gain_map(file: Heif, main: Frame, read: Callable[[bytes], Still]) -> Frame | None:
    for item, inputs in file.links(b"dimg").items():
        if inputs[:1] == (file.main,) and file.kind(item) == b"tmap":
            content = file.content(item)
            if content[0] == 0 and (parameters := gain.standard(content[1:])):
                other = described(Metadata(), file.properties(item)).colour
                icc = other.icc or profile_of(Colour(primaries=other.primaries), False)
                frame = read(file.with_main(inputs[1])).frames[0]
                return _marked(frame, parameters, None if gain.in_own_colours(parameters) else icc)
    if apples := file.auxiliary(file.main, _APPLE):
        frame = read(file.with_main(apples)).frames[0]
        headroom = gain.apple_headroom(frame.metadata.xmp or b"", main.metadata.exif or b"") or 1
        if headroom > 1:
            grey = replace(frame.layout, colours=1, alpha=False)
            frame = frame.mapped(lambda band: gain.apple_in_stops(band[..., :1], headroom), grey)
            return _marked(frame, gain.parameters_for(headroom))
    return None


def read_with_gain_map(path: Path, data: bytes, read: Callable[[bytes], Still]) -> Still:
    """The main picture as `read` gives it, with its gain map as a companion."""
    still, file = read(data), Heif(data)
    if b"tmap" not in map(file.kind, file.entries) and _APPLE not in bytes(file.meta[b"iprp"]):
        return still
    with suppress(InputError), decoding(path):  # the picture is whole without its map
        if found := _gain_map(file, still.frames[0], read):
            return replace(still, companions=[found])
    return replace(still, notes=[*still.notes, "its HDR gain map cannot be read, and is left out"])
