"""The video encoders: their defaults, their options, and the layout each stores a track in."""

import os
from dataclasses import dataclass, replace

import av

from picosr.errors import InputError, UsageError
from picosr.media.video.containers import Container
from picosr.media.video.plan import stored_as
from picosr.media.video.track import LIMITED, Hdr, Layout, Note, Track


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
    """The sides must be multiples of the chroma step."""
    hdr: bool = False
    captions: bool = False

    def layouts(self) -> list[Layout]:
        names = [format.name for format in av.Codec(self.encoder, "w").video_formats or ()]
        layouts = [layout for name in names if (layout := Layout.parse(name))]
        if self.name == "ffv1":  # it takes 8-bit RGB only packed, which PyAV does on the way in
            return [*layouts, Layout("gbr"), Layout("gbr", alpha=True)]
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
    )
}
_ALIASES = {codec.encoder: codec.name for codec in CODECS.values()} | {"h265": "hevc", "avc": "h264"}


def choose_codec(asked: str | None, crf: float | None, container: Container, layout: Layout) -> Codec:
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
    return codec


def fitted(track: Track, codec: Codec, container: Container, name: str, note: Note) -> Track:
    """The nearest track that `codec` and `container` can store."""
    track = track if container.rotation else track.upright()
    own = track.layout
    # RGB becomes what every player takes, unless the codec is one for editing.
    step = (2, 2) if own.kind != "yuv" and codec.crfs else own.step

    def loss(layout: Layout) -> tuple[int, ...]:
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
        why = "at an odd size" if loss(replace(layout, step=step))[0] else "for this source"
        note(f"{codec.name} {why} is written as {':'.join(layout.sampling)}")
    if track.hdr != Hdr() and not codec.hdr:
        note(f"{codec.name} cannot carry the HDR mastering metadata; hevc and av1 can")
    track = stored_as(track, layout)
    if codec.name == "prores":  # it has no flag for full range
        track = replace(track, colour=replace(track.colour, range=LIMITED))
    if not (codec.name in ("h264", "hevc") or container.is_matroska):  # nowhere to put the tag
        track = replace(track, siting="left")
    return track


def pixel_format(layout: Layout) -> str:
    return {"gbrp": "bgr0", "gbrap": "bgra"}.get(layout.name, layout.name)


def encoder_options(codec: Codec, track: Track, crf: float | None, threads: int) -> dict[str, str]:
    options = {"chroma_sample_location": track.siting}
    if codec.crf is not None:
        options["crf"] = str(codec.crf if crf is None else int(crf))
    match codec.name:
        case "h264":
            parameters = _hdr_parameters(track.hdr, "mastering-display", "cll")
            options |= {"preset": "faster", "x264-params": ":".join(parameters)}
        case "hevc":
            parameters = ["log-level=none", f"pools={threads}"]
            parameters += _hdr_parameters(track.hdr, "master-display", "max-cll")
            options |= {"preset": "fast", "a53cc": "1", "x265-params": ":".join(parameters)}
        case "av1":
            os.environ.setdefault("SVT_LOG", "0")  # it prints a page of settings otherwise
            parameters = [f"lp={min(threads, 6)}"]
            parameters += _hdr_parameters(track.hdr, "mastering-display", "content-light", whole=False)
            options |= {"preset": "8", "svtav1-params": ":".join(parameters)}
        case "vp9":
            options |= {"cpu-used": "4", "row-mt": "1"}
        case "prores":
            options["profile"] = "hq" if track.layout.sampling == "422" else "4444"
        case "ffv1":  # version 3 has checksums and threads, but its slices need some room
            options["level"] = "3" if min(track.size) >= 16 else "1"
    return {key: value for key, value in options.items() if value}


def _hdr_parameters(hdr: Hdr, mastering: str, light: str, whole: bool = True) -> list[str]:
    """x264 and x265 count in the standard's units of 0.00002 and 0.0001 cd/m2; SVT-AV1 takes decimals."""
    parameters = []
    if hdr.mastering:
        units = (50000,) * 8 + (10000,) * 2
        values = [
            round(v * unit) if whole else f"{v:.5f}" for v, unit in zip(hdr.mastering, units, strict=True)
        ]
        parameters.append("{}=G({},{})B({},{})R({},{})WP({},{})L({},{})".format(mastering, *values))
    if hdr.light:
        parameters.append(f"{light}={hdr.light[0]},{hdr.light[1]}")
    return parameters
