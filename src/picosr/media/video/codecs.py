"""The video encoders: which is chosen, and the layout that it stores a track in."""

from dataclasses import dataclass, replace

import av

from picosr.errors import InputError, UsageError
from picosr.media.description import BT601_525, BT601_625, BT709, FULL, LIMITED, UNSPECIFIED, Hdr
from picosr.media.outcome import Note
from picosr.media.video.containers import Container
from picosr.media.video.plan import stored_as
from picosr.media.video.track import Track
from picosr.pipeline.planes import PixelFormat


@dataclass(frozen=True)
class Codec:
    name: str
    encoder: str
    crf: int | None = None
    crfs: range = range(0)
    usual_bits: int = 16
    """Players seldom take more, so deeper video defaults to the container's next codec."""
    alpha: bool = False
    whole_chroma: bool = False
    """Whether the sides must be multiples of the chroma step."""
    hdr: bool = False
    captions: bool = False

    def layouts(self) -> list[PixelFormat]:
        names = [format.name for format in av.Codec(self.encoder, "w").video_formats or ()]
        layouts = [layout for name in names if (layout := PixelFormat.parse(name))]
        if self.name == "png":  # PyAV packs the planes on the way in
            return [PixelFormat("gbr", bits, alpha=alpha) for bits in (8, 16) for alpha in (False, True)]
        if self.name == "ffv1":  # it takes 8-bit RGB only packed, which PyAV does on the way in
            return [*layouts, PixelFormat("gbr"), PixelFormat("gbr", alpha=True)]
        return [layout for layout in layouts if layout.kind != "gbr" and (self.alpha or not layout.alpha)]


CODECS = {
    codec.name: codec
    for codec in (
        Codec("h264", "libx264", 17, range(52), usual_bits=8, whole_chroma=True, hdr=True, captions=True),
        Codec("hevc", "libx265", 19, range(52), whole_chroma=True, hdr=True, captions=True),
        Codec("av1", "libsvtav1", 24, range(1, 64), hdr=True),
        Codec("vp9", "libvpx-vp9", 24, range(64), usual_bits=8, alpha=True),
        Codec("prores", "prores_ks", alpha=True),
        Codec("ffv1", "ffv1", alpha=True),
        Codec("png", "png", alpha=True),
    )
}
_EXACT_TOO = ("h264", "hevc")  # lossy codecs with a lossless mode
_ALIASES = {codec.encoder: codec.name for codec in CODECS.values()} | {"h265": "hevc", "avc": "h264"}


def choose_codec(
    asked: str | None, crf: float | None, container: Container, track: Track, note: Note
) -> tuple[Codec, bool]:
    """The codec, and whether to ask it to lose nothing. Left to choose, a lossless input stays lossless."""
    layout, lossless = track.layout, track.lossless if asked is None and crf is None else None
    exact = [name for name in container.exact if name != "png" or layout.kind == "gbr"]
    if lossless and exact and (lossless not in _EXACT_TOO or layout.kind == "gbr"):
        return CODECS[exact[0]], False
    held = {name: CODECS[name] for name in container.codecs}
    if "vp9" in held and not container.is_matroska:  # its alpha is a second picture that only Matroska stores
        held["vp9"] = replace(held["vp9"], alpha=False)
    if asked is None:
        codec = min(held.values(), key=lambda c: (layout.bits > c.usual_bits, layout.alpha and not c.alpha))
    elif (name := _ALIASES.get(asked.lower(), asked.lower())) not in CODECS:
        raise UsageError(f"unknown codec '{asked}'; choose from {', '.join(CODECS)}")
    elif name not in held:
        raise UsageError(
            f"{container.muxer} cannot hold {name}; choose from {', '.join(held)}, or write .mkv"
        )
    else:
        codec = held[name]
    if crf is not None and not codec.crfs:
        raise UsageError(f"{codec.name} has no --crf; leave it out, or choose another --codec")
    if crf is not None and crf not in codec.crfs:
        raise UsageError(f"--crf for {codec.name} is a whole number from {codec.crfs[0]} to {codec.crfs[-1]}")
    is_wanted = lossless in _EXACT_TOO or bool(lossless and container.exact)
    is_exact = is_wanted and codec.name in _EXACT_TOO and layout.kind == "yuv"
    if lossless and not is_exact:
        note(f"the input is lossless, but {codec.name} is not; --codec ffv1 in .mkv loses nothing")
    return codec, is_exact


def fitted(track: Track, codec: Codec, container: Container, name: str, note: Note) -> Track:
    """The nearest track that `codec` and `container` can store."""
    track = track if container.rotation else track.upright()
    if codec.name == "ffv1" and container.muxer == "avi":
        track = _untagged(track, note)
    own = track.layout
    # RGB becomes what every player takes, unless the codec is one for editing.
    step = (2, 2) if own.kind != "yuv" and codec.crfs else own.step

    def loss(layout: PixelFormat) -> tuple[int, ...]:
        return (
            codec.whole_chroma and any(side % n for side, n in zip(track.size, layout.step, strict=True)),
            layout.bits == 8 < own.bits,
            layout.alpha != own.alpha,
            layout.kind != own.kind,
            layout.kind != "yuv",
            layout.step[0] > step[0] or layout.step[1] > step[1],
            max(own.bits - layout.bits, 0),
            -layout.step[0] * layout.step[1],
            layout.bits,
        )

    layout = min(codec.layouts(), key=loss)
    if layout.bits == 8 < own.bits:
        raise InputError(
            f"{name}: has {own.bits} bits and {codec.name} would keep 8; use --codec av1 or hevc"
        )
    if layout.bits < own.bits:
        note(f"{codec.name} keeps {layout.bits} of the {own.bits} bits; ffv1 in .mkv keeps them all")
    if layout.kind == "yuv" and layout.step != step:
        why = "at an odd size" if loss(replace(layout, step=step))[0] else "for this input"
        note(f"{codec.name} {why} is written as {':'.join(layout.sampling)}")
    if track.hdr != Hdr() and not codec.hdr:
        note(f"{codec.name} cannot carry the HDR mastering metadata; hevc and av1 can")
    track = stored_as(track, layout)
    if codec.name == "prores":  # it has no flag for full range
        track = replace(track, colour=replace(track.colour, range=LIMITED))
    x264_tells = codec.name == "h264" and track.stereo in ("left_right", "top_bottom")
    if track.stereo and not (x264_tells or container.is_matroska):
        note(f"{codec.name} in {container.muxer} cannot tell of the two views ({track.stereo}); .mkv can")
    return track if _tells_siting(track, codec, container) else replace(track, siting="left")


def _tells_siting(track: Track, codec: Codec, container: Container) -> bool:
    """Whether the result can state its chroma siting. A codec's own default, left, overrides a container."""
    if codec.name in ("h264", "hevc"):
        return track.layout.sampling == "420"
    if codec.name == "av1":
        return track.siting == "topleft"
    return container.is_matroska


def _untagged(track: Track, note: Note) -> Track:
    """`track` for a file with no colour tags. Players take YUV as limited BT.601, so others become RGB."""
    colour, layout = track.colour, track.layout
    if colour.is_hdr or colour.primaries not in (UNSPECIFIED, BT709, BT601_525, BT601_625):
        note("ffv1 in .avi has no tags for HDR or wide colour; .mkv keeps them")
    if layout.kind == "gray":
        return replace(track, colour=replace(colour, range=FULL))
    if colour.range != FULL and colour.matrix in (UNSPECIFIED, BT601_525, BT601_625):
        return track
    return stored_as(track, replace(layout, kind="gbr", step=(1, 1)))


def pixel_format(layout: PixelFormat, codec: Codec) -> str:
    if codec.name == "png":
        return {"gbrp": "rgb24", "gbrap": "rgba", "gbrp16le": "rgb48be", "gbrap16le": "rgba64be"}[layout.name]
    return {"gbrp": "bgr0", "gbrap": "bgra"}.get(layout.name, layout.name)
