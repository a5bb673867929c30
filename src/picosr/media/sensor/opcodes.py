"""A DNG's opcode lists, which undo a lens's shading and distortion. They are always big-endian."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picosr.media.still.samples import stored_as

_WARP, _VIGNETTE, _POLYNOMIAL, _GAIN_MAP = 1, 3, 8, 9
_OTHERS = dict.fromkeys((1, 2, 14), "lens distortion") | dict.fromkeys((4, 5), "bad pixels")
_OPTIONAL = 1
_MOST_OPCODES = 32  # each is a pass over the picture, and a camera writes four or five
_MESH_STEP = 24  # pixels, over which a lens's distortion is all but linear
_MOST_POINTS, _MOST_GAIN = 4096, 1e4
_HEADER, _MAP_HEADER = struct.Struct(">4I"), struct.Struct(">4i6I4dI")
_POLYNOMIAL_HEADER, _MOST_FACTORS = struct.Struct(">4i5I"), 9


@dataclass(frozen=True)
class Area:
    """The sensor's active area, and where in it the centres of the decoded samples lie."""

    shape: tuple[int, int]
    rows: NDArray[np.float64]
    columns: NDArray[np.float64]


def lens_shading(
    lists: Sequence[bytes], area: Area, samples: int, is_mapped: bool = False
) -> tuple[NDArray[np.float32] | None, list[str]]:
    """The gains, as rows x columns x 1 or 3, and the names of the required opcodes that they leave out.

    The three `lists` are for the stored samples, for linear ones, and for demosaiced ones. The first two
    see as many planes as the file has `samples` a pixel. If the file `is_mapped`, decoding applied the second
    list's polynomials.
    """
    gains, skipped, applied = None, [], 0
    for stage, data in enumerate(lists):
        for kind, flags, body in _opcodes(data):
            if (is_mapped and (stage, kind) == (1, _POLYNOMIAL)) or (stage == 2 and _is_warp(kind, body)):
                continue
            if stage == 0 or kind not in (_VIGNETTE, _GAIN_MAP):
                skipped += [] if flags & _OPTIONAL else [_OTHERS.get(kind, f"opcode {kind}")]
                continue
            if (applied := applied + 1) > _MOST_OPCODES:
                raise ValueError(f"more than {_MOST_OPCODES} gain maps")
            if gains is None:
                gains = np.ones((len(area.rows), len(area.columns), 1), np.float32)
            if kind == _VIGNETTE:
                gains *= _vignette(body, area)[..., None]
                continue
            by_colour = stage == 2 or samples == 3
            if by_colour and gains.shape[2] == 1:
                gains = gains.repeat(3, 2)
            _apply_gain_map(body, area, gains, by_colour)
    if gains is not None and not 0 <= gains.min() <= gains.max() < _MOST_GAIN:
        raise ValueError("lens shading that no lens has")
    return gains, list(dict.fromkeys(skipped))


def map_polynomials(data: bytes, samples: NDArray[Any], black: float, white: float) -> None:
    """Apply a list's polynomials in place. They undo the curve with which a lossy DNG stores its samples."""
    for body in islice((body for kind, _, body in _opcodes(data) if kind == _POLYNOMIAL), _MOST_OPCODES):
        top, left, bottom, right, plane, planes, down, across, _ = _POLYNOMIAL_HEADER.unpack_from(body)
        factors = np.frombuffer(body, ">f8", offset=_POLYNOMIAL_HEADER.size)[:_MOST_FACTORS].astype(
            np.float32
        )
        part = samples[top : bottom or None : down, left : right or None : across, plane : plane + planes]
        light = np.polyval(factors[::-1], (part.astype(np.float32) - black) / (white - black))
        is_float = part.dtype.kind == "f"
        part[...] = (
            light * (white - black) + black
            if is_float
            else np.rint(light.clip(0, 1) * (white - black) + black)
        )


def _is_warp(kind: int, body: bytes) -> bool:
    """WarpRectilinear has six factors for one plane or for each of three, and then a centre."""
    return kind == _WARP and (int.from_bytes(body[:4]), len(body)) in ((1, 68), (3, 164))


def required_warps(data: bytes) -> list[NDArray[np.float64]]:
    """The numbers of each correction of distortion that the last list does not mark as optional."""
    bodies = (body for kind, flags, body in _opcodes(data) if _is_warp(kind, body) and not flags & _OPTIONAL)
    warps = [np.frombuffer(body, ">f8", offset=4) for body in islice(bodies, _MOST_OPCODES)]
    if not all((np.abs(warp) < _MOST_GAIN).all() for warp in warps):
        raise ValueError("distortion that no lens has")
    return warps


def undistorted(warps: Sequence[NDArray[np.float64]], area: Area, pixels: NDArray[Any]) -> NDArray[Any]:
    """The demosaiced `pixels` of `area`, each taken from where the lens put it."""
    from PIL import Image

    (height, width), size = pixels.shape[:2], complex(*area.shape[::-1])
    xs, ys = (np.r_[0:side:_MESH_STEP, side] for side in (width, height))
    boxes = [(left, top, right, bottom) for top, bottom in pairwise(ys) for left, right in pairwise(xs)]
    # A place in the area is a complex number. LibRaw may have stretched the samples to square pixels.
    across, down = ((line[-1] - line[0]) / (len(line) - 1) for line in (area.columns, area.rows))
    corner = complex(area.columns[0] - across / 2, area.rows[0] - down / 2)
    places = corner + xs * across + 1j * down * ys[:, None]
    for *factors, x, y in warps:
        centre = complex(x * size.real, y * size.imag)
        farthest = np.hypot(max(x, 1 - x) * size.real, max(y, 1 - y) * size.imag)
        squared = np.abs(offset := (places - centre) / farthest) ** 2
        for colour, (*radial, first, second) in enumerate(np.resize(factors, (3, 6))):
            slant = complex(second, first)
            tangential = 2 * slant * squared + slant.conjugate() * offset**2
            bent = centre - corner + farthest * (offset * np.polyval(radial[::-1], squared) + tangential)
            grid = np.dstack([(bent.real / across).clip(0, width), (bent.imag / down).clip(0, height)])
            quads = np.dstack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]]).reshape(-1, 8)
            # Pillow leaves black what lies on the far edge.
            mesh = list(zip(boxes, (quads * (1 - 1e-9)).tolist(), strict=True))
            plane = Image.fromarray(pixels[..., colour].astype(np.float32))
            moved = plane.transform(plane.size, Image.Transform.MESH, mesh, Image.Resampling.BICUBIC)
            pixels[..., colour] = stored_as(np.asarray(moved), pixels.dtype)
    return pixels


def _opcodes(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    at = 4
    for _ in range(int.from_bytes(data[:4])):
        kind, _, flags, length = _HEADER.unpack_from(data, at)
        at += _HEADER.size + length
        yield kind, flags, data[at - length : at]


def _vignette(body: bytes, area: Area) -> NDArray[np.float32]:
    """A polynomial in the squared distance from a centre, which is 1 at the farthest corner."""
    *factors, x, y = struct.unpack(">7d", body)
    height, width = area.shape
    farthest = (max(y, 1 - y) * height) ** 2 + (max(x, 1 - x) * width) ** 2
    down, across = (area.rows - y * height) ** 2 / farthest, (area.columns - x * width) ** 2 / farthest
    squared = np.add.outer(down.astype(np.float32), across.astype(np.float32))
    return np.asarray(np.polyval(np.array([*factors[::-1], 1], np.float32), squared), np.float32)


def _apply_gain_map(body: bytes, area: Area, gains: NDArray[np.float32], by_colour: bool) -> None:
    """A coarse grid of gains over the whole area, for every so many rows and columns of a part of it."""
    top, left, bottom, right, plane, planes, *fields, depth = _MAP_HEADER.unpack_from(body)
    pitches, points, spacings, origins = (fields[i : i + 2] for i in range(0, 8, 2))
    grid = np.frombuffer(body, ">f4", offset=_MAP_HEADER.size).astype(np.float32).reshape(*points, depth)
    if max(points) > _MOST_POINTS or depth > 4:
        raise ValueError("a gain map of {}x{}x{} points".format(*grid.shape))
    if (top, left, bottom, right) == (0, 0, 0, 0):  # an empty part stands for all of it
        bottom, right = area.shape
    chosen = []
    for axis, (centres, start, stop) in enumerate(((area.rows, top, bottom), (area.columns, left, right))):
        inside = (start <= centres) & (centres < stop) & ((centres.astype(int) - start) % pitches[axis] == 0)
        chosen.append(np.flatnonzero(inside))
        place = (centres[inside] / area.shape[axis] - origins[axis]) / (spacings[axis] or 1)
        grid = _interpolated(grid, place, axis)
    for colour in range(gains.shape[2]):
        own = colour if by_colour else 0
        if plane <= own < plane + planes:
            gains[..., colour][np.ix_(*chosen)] *= grid[..., min(own, depth - 1)]


def _interpolated(grid: NDArray[np.float32], places: NDArray[np.float64], axis: int) -> NDArray[np.float32]:
    """Linear between the grid's points, and level past its ends."""
    places = places.clip(0, grid.shape[axis] - 1)
    before = places.astype(np.intp)
    share = (places - before).astype(np.float32).reshape(-1, *[1] * (2 - axis))
    return grid.take(before, axis) * (1 - share) + grid.take(before + 1, axis, mode="clip") * share
