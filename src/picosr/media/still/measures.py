"""The tags that tie a TIFF's pixels to the world: a place on the map (GeoTIFF), or a microscope's scale."""

import re
from typing import Any, NamedTuple, Self

import numpy as np

_PIXEL_SCALE, _TIE_POINTS, _MATRIX, _GEO_KEYS, _CAMERA_MODEL = 33550, 33922, 34264, 34735, 50844
_GEO_DOUBLES = _PIXEL_SCALE, _TIE_POINTS, _MATRIX, 34736, _CAMERA_MODEL
GEO_TAGS = {**dict.fromkeys(_GEO_DOUBLES, "d"), _GEO_KEYS: "H", 34737: "s"}
COPIED_TAGS = {**GEO_TAGS, 297: "H", 42112: "s"}
"""Each tag that is carried from TIFF to TIFF, with its type. The last are PageNumber and GDAL_METADATA."""

_PIXEL_IS_POINT = 1025, 0, 1, 2  # the key that puts whole coordinates at pixels' centres, not corners


class TiffTags(NamedTuple):
    values: tuple[tuple[int, Any], ...] = ()
    """The number and the value of each tag that is copied."""
    ome: str | None = None
    """The description of an OME-TIFF."""
    resolution: tuple[float, float] | None = None
    """Pixels to a unit that only the description names, as in ImageJ's files."""

    @property
    def is_georeferenced(self) -> bool:
        return any(tag in GEO_TAGS for tag, _ in self.values)

    @property
    def has_scale(self) -> bool:
        return bool(self.resolution) or "PhysicalSizeX" in (self.ome or "")

    def resized(self, zoom: tuple[float, float]) -> Self:
        values = tuple(_resized_geo(dict(self.values), zoom).items())
        resolution = self.resolution and (self.resolution[0] * zoom[0], self.resolution[1] * zoom[1])
        ome = self.ome and _resized_ome(self.ome, zoom)
        return self._replace(values=values, ome=ome, resolution=resolution)


def _resized_geo(tags: dict[int, Any], zoom: tuple[float, float]) -> dict[int, Any]:
    keys = tags.get(_GEO_KEYS, ())
    is_point = any(tuple(keys[at : at + 4]) == _PIXEL_IS_POINT for at in range(4, len(keys), 4))
    # A place at column c is at c * zoom + shift in the result. `centred` is the shift between centres.
    factors, centred = np.array(zoom), (np.array(zoom) - 1) / 2
    shift = centred * is_point
    arrays = {tag: np.array(tags[tag], float) for tag in _GEO_DOUBLES if tag in tags}
    if len(steps := arrays.get(_PIXEL_SCALE, np.empty(0))) >= 2:
        steps[:2] /= factors
    if len(points := arrays.get(_TIE_POINTS, np.empty(0))) % 6 == 0:
        places = points.reshape(-1, 6)[:, :2]
        places[...] = places * factors + shift
    if len(matrix := arrays.get(_MATRIX, np.empty(0))) == 16:
        rows = matrix.reshape(4, 4)
        rows[:, :2] /= factors
        rows[:, 3] -= rows[:, :2] @ shift
    if len(model := arrays.get(_CAMERA_MODEL, np.empty(0))) == 92:  # its offsets and scales have rows first
        model[2:4] = model[2:4] * factors[::-1] + centred[::-1]
        model[7:9] *= factors[::-1]
    return tags | {tag: tuple(array.tolist()) for tag, array in arrays.items()}


def _resized_ome(xml: str, zoom: tuple[float, float]) -> str:
    def resized(found: re.Match[str]) -> str:
        physical, axis, value = found[1], found[2], float(found[3])
        factor = zoom[axis == "Y"]
        return f'{physical}Size{axis}="{value / factor if physical else round(value * factor)}"'

    return re.sub(r'\b(Physical|)Size([XY])="(\d{1,12}(?:\.\d+)?(?:[eE]-?\d\d?)?)"', resized, xml)
