"""Turning one way of stating colour into another, and turning pixels into sRGB."""

from functools import lru_cache

import numpy as np

from picosr.media.description import BT709, BT2020, HLG, LINEAR, UNSPECIFIED, Colour
from picosr.media.still.samples import full_scale, stored_as
from picosr.pipeline.coding import srgb_decode, srgb_encode
from picosr.pipeline.steps import Array

D50, _D65, _C = (0.3457, 0.3585), (0.3127, 0.3290), (0.310, 0.316)
_P3 = 0.680, 0.320, 0.265, 0.690, 0.150, 0.060
_SMPTE = *_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070
CHROMATICITIES: dict[int, tuple[float, ...]] = {
    BT709: (*_D65, 0.640, 0.330, 0.300, 0.600, 0.150, 0.060),
    4: (*_C, 0.670, 0.330, 0.210, 0.710, 0.140, 0.080),
    5: (*_D65, 0.640, 0.330, 0.290, 0.600, 0.150, 0.060),
    6: _SMPTE,
    7: _SMPTE,
    8: (*_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),
    BT2020: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    12: (*_D65, *_P3),
    22: (*_D65, 0.630, 0.340, 0.295, 0.605, 0.155, 0.077),
}
"""The white, red, green and blue of each code point for primaries, from table 2 of ITU-T H.273."""

# Browsers show a still picture that has a camera's curve, such as BT.709's, as if it had sRGB's.
_GAMMAS = {4: 2.2, 5: 2.8, LINEAR: 1.0, 17: 2.6}
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
_HDR_WHITE = 203  # cd/m2 of a sheet of paper, by ITU-R BT.2408
_KNEE = 0.5  # the share of white up to which tone mapping changes nothing


def has_codes(colour: Colour) -> bool:
    return (colour.primaries, colour.transfer) != (UNSPECIFIED, UNSPECIFIED)


def is_gamut(points: tuple[float, ...]) -> bool:
    """Whether these chromaticities have a white that lies well inside the triangle of their primaries."""
    white, *primaries = (complex(x, y) for x, y in zip(points[::2], points[1::2], strict=True))
    spokes = [primary - white for primary in primaries]
    areas = [(spokes[at - 1].conjugate() * spokes[at]).imag for at in range(3)]
    return all(points[1::2]) and max(map(abs, points)) < 2 and (min(areas) > 1e-3 or max(areas) < -1e-3)


def _chromaticities(colour: Colour) -> tuple[float, ...]:
    return CHROMATICITIES.get(colour.primaries) or colour.chromaticities or CHROMATICITIES[BT709]


def _gamma(colour: Colour) -> float | None:
    """The power of the curve. `None` if it is sRGB's, or a power that is commonly written to mean that."""
    gamma = colour.gamma if colour.transfer == UNSPECIFIED else _GAMMAS.get(colour.transfer)
    return None if gamma is None or abs(gamma - 2.2) < 0.03 else gamma


def has_srgb_primaries(colour: Colour) -> bool:
    return all(
        abs(a - b) < 0.002 for a, b in zip(_chromaticities(colour), CHROMATICITIES[BT709], strict=True)
    )


def is_plain(colour: Colour) -> bool:
    """Whether the samples look right with no tag at all."""
    return not (colour.icc or colour.is_hdr or _gamma(colour)) and has_srgb_primaries(colour)


@lru_cache(16)
def profile_of(colour: Colour, grey: bool) -> bytes:
    """An ICC profile that says what `colour` does, which is not HDR."""
    if colour.icc:
        return colour.icc
    import imagecodecs

    white, *primaries = np.column_stack([np.reshape(_chromaticities(colour), (4, 2)), np.ones(4)])
    gamma = _gamma(colour)
    curve = None if gamma else stored_as(srgb_decode(np.linspace(0, 1, 256)) * 65535, np.dtype("u2"))
    profile = imagecodecs.cms_profile(
        "gray" if grey else "rgb",
        whitepoint=white.tolist(),
        primaries=None if grey else np.ravel(primaries).tolist(),
        gamma=gamma,
        transferfunction=curve,
    )
    return _undated(profile)


def adobe_rgb() -> Colour:
    import imagecodecs

    return Colour(icc=_undated(imagecodecs.cms_profile("adobergb")))


def _undated(profile: bytes) -> bytes:
    """`profile` with a fixed date, so that equal runs give equal files."""
    return profile[:24] + bytes((7, 208, 0, 1, 0, 1)).ljust(12, b"\0") + profile[36:]


def through_profile(samples: Array, profile: bytes) -> Array:
    """Grey, RGB or CMYK `samples` under that ICC profile, in sRGB. Grey stays grey."""
    import imagecodecs

    colours = samples.shape[2]
    converted: Array = imagecodecs.cms_transform(
        np.ascontiguousarray(samples[..., 0] if colours == 1 else samples),
        profile,
        imagecodecs.cms_profile("srgb"),
        colorspace={1: "gray", 3: "rgb", 4: "cmyk"}[colours],
        outcolorspace="rgb",
        intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
        # The library's short cut for 8 bits is several levels off in the shadows of a linear picture.
        flags=imagecodecs.CMS.FLAGS.BLACKPOINTCOMPENSATION
        | (imagecodecs.CMS.FLAGS.NOOPTIMIZE * (colours == 1)),
    )
    return converted[..., 1:2] if colours == 1 else converted


def _xyz(x: float, y: float) -> Array:
    return np.array([x / y, 1, (1 - x - y) / y])


def _xyz_of_rgb(chromaticities: tuple[float, ...]) -> Array:
    white, *primaries = (_xyz(*chromaticities[at : at + 2]) for at in range(0, 8, 2))
    matrix = np.column_stack(primaries)
    return np.asarray(matrix * np.linalg.solve(matrix, white))


def _srgb_of_xyz(white: tuple[float, ...]) -> Array:
    """The matrix to linear sRGB, with `white` adapted to sRGB's own by Bradford's method."""
    gains = (_BRADFORD @ _xyz(*_D65)) / (_BRADFORD @ _xyz(*white))
    return np.linalg.solve(_BRADFORD @ _xyz_of_rgb(CHROMATICITIES[BT709]), gains[:, None] * _BRADFORD)


def _encoded(light: Array, like: Array) -> Array:
    return stored_as(srgb_encode(light.clip(0, 1)) * full_scale(like.dtype), like.dtype)


def lab_in_srgb(samples: Array, signed: bool, white: tuple[float, ...]) -> Array:
    """TIFF's 8-bit or 16-bit Lab, in sRGB. Its a* and b* are `signed`, or else have 128 added."""
    step = 256 ** (samples.itemsize - 1)
    chroma = samples[..., 1:].astype(f"i{samples.itemsize}" if signed else float) / step - 128 * (not signed)
    y = (samples[..., 0] * (100 / (full_scale(samples.dtype) if signed else 255 * step)) + 16) / 116
    roots = np.dstack([y + chroma[..., 0] / 500, y, y - chroma[..., 1] / 200])
    xyz = np.where(roots > 6 / 29, roots**3, (roots - 4 / 29) * (108 / 841)) * _xyz(*white)
    return _encoded(xyz @ _srgb_of_xyz(white).T, samples)


def _displayed_light(signal: Array, transfer: int) -> Array:
    """The light of a PQ or HLG signal in cd/m2, by ITU-R BT.2100. HLG is for a display that reaches 1000."""
    if transfer == HLG:
        scene = np.where(
            signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        )
        weights = np.array([0.2627, 0.6780, 0.0593], "f4")
        luminance = scene if scene.shape[2] == 1 else (scene @ weights)[..., None]
        return np.asarray(1000 * luminance**0.2 * scene)
    power = signal ** (32 / 2523)
    return np.asarray(
        10000 * (np.maximum(power - 107 / 128, 0) / (2413 / 128 - 299 / 16 * power)) ** (8192 / 1305)
    )


def tone_mapped(samples: Array, colour: Colour) -> Array:
    """PQ or HLG `samples` in sRGB. Shadows and middle tones keep their light, and highlights roll off."""
    light = _displayed_light(samples / np.float32(full_scale(samples.dtype)), colour.transfer) / _HDR_WHITE
    if samples.shape[2] == 3:
        own = _chromaticities(colour)
        light = light @ (_srgb_of_xyz(own[:2]) @ _xyz_of_rgb(own)).T.astype(np.float32)
    # All three channels are scaled alike, which keeps the hue.
    peak = np.maximum(light.max(axis=2, keepdims=True), _KNEE)
    excess = (peak - _KNEE) / (1 - _KNEE)
    return _encoded(light * (_KNEE + (1 - _KNEE) * excess / (1 + excess)) / peak, samples)
