"""What each video encoder is told: quality, speed, delay and HDR metadata."""

import os
from dataclasses import dataclass

from picosr.errors import UsageError
from picosr.media.description import Hdr
from picosr.media.video.codecs import Codec
from picosr.media.video.track import Track

# x264's and x265's names, with the nearest of SVT-AV1's presets and of libvpx's speeds.
_PRESETS = {
    "ultrafast": (12, 8),
    "superfast": (11, 7),
    "veryfast": (10, 5),
    "faster": (8, 4),
    "fast": (7, 3),
    "medium": (6, 2),
    "slow": (5, 1),
    "slower": (4, 1),
    "veryslow": (2, 0),
    "placebo": (0, 0),
}
_LIVE_KEY_SECONDS = 2  # the longest that a viewer who joins a live stream waits for a picture
_LEAST_CUTREE_WIDTH = 64  # x265's rate control writes past a buffer if a row has under four blocks of 16
_CTU_SIDES = (16, 64)  # x265 garbles frames that are one coding tree unit wide. These are its least and usual


@dataclass(frozen=True, kw_only=True)
class EncoderSettings:
    track: Track
    codec: Codec
    crf: float | None
    is_exact: bool
    """Whether a codec that is usually lossy is to lose nothing."""
    preset: str | None
    is_live: bool
    """Whether each frame must come out before the next goes in."""
    threads: int


def check_preset(preset: str | None, asked: Codec | None) -> None:
    if preset is not None and preset not in _PRESETS:
        raise UsageError(f"unknown preset '{preset}'; choose from {', '.join(_PRESETS)}")
    if preset is not None and asked and not asked.crfs:
        raise UsageError(f"{asked.name} has no --preset; leave it out, or choose another --codec")


def encoder_options(encoding: EncoderSettings) -> dict[str, str]:
    codec, track, is_live = encoding.codec, encoding.track, encoding.is_live
    preset = encoding.preset or ("veryfast" if is_live else "fast" if codec.name == "hevc" else "faster")
    options = {"chroma_sample_location": track.siting}
    if codec.crf is not None:
        options["crf"] = str(codec.crf if encoding.crf is None else int(encoding.crf))
        options["g"] = str(max(1, round(_LIVE_KEY_SECONDS * track.rate))) if is_live else ""
    tuned = {"preset": preset, "tune": "zerolatency" if is_live else ""}
    match codec.name:
        case "h264":
            parameters = _hdr_parameters(track.hdr, "mastering-display", "cll")
            options |= tuned | {"x264-params": ":".join(parameters)}
            options |= {"crf": "", "qp": "0"} if encoding.is_exact else {}
        case "hevc":
            parameters = ["log-level=none", f"pools={encoding.threads}"] + ["lossless=1"] * encoding.is_exact
            parameters += ["cutree=0"] * (track.size[0] < _LEAST_CUTREE_WIDTH)
            if track.size[0] <= _CTU_SIDES[0]:
                raise UsageError(f"hevc needs over {_CTU_SIDES[0]} pixels across; choose another --codec")
            parameters += [f"ctu={_CTU_SIDES[0]}"] * (track.size[0] <= _CTU_SIDES[1])
            parameters += _hdr_parameters(track.hdr, "master-display", "max-cll")
            options |= tuned | {"a53cc": "1", "x265-params": ":".join(parameters)}
        case "av1":
            os.environ.setdefault("SVT_LOG", "0")  # it prints a page of settings otherwise
            parameters = [f"lp={min(encoding.threads, 6)}"] + ["pred-struct=1"] * is_live
            parameters += _hdr_parameters(track.hdr, "mastering-display", "content-light", whole=False)
            options |= {"preset": str(_PRESETS[preset][0]), "svtav1-params": ":".join(parameters)}
        case "vp9":
            options |= {"cpu-used": str(_PRESETS[preset][1]), "row-mt": "1"}
            options |= {"deadline": "realtime", "lag-in-frames": "0"} if is_live else {}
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
