"""LibRaw knows neither JPEG XL nor a white given as x and y, so it reads a DNG with those restated."""

from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from picosr.media.sensor.opcodes import map_polynomials

if TYPE_CHECKING:
    from tifffile import TiffPage

_LOSSY_JPEG, JPEG_XL = 34892, 52546
_ANALOG_BALANCE, _NEUTRAL, _WHITE_XY = 50727, 50728, 50729
_BLACK, _WHITE, _LINEARIZATION, _LINEAR_OPCODES = 50714, 50717, 50712, 51009
_CALIBRATIONS = ((50721, 50723, 50778), (50722, 50724, 50779))  # two matrices, and their illuminant
_INTERLEAVING = (50975, 52547)  # of rows, and of columns
_RATIONAL_TYPES = (5, 10)
_KELVINS = {
    **dict.fromkeys((3, 17), 2850), 16: 2925, 24: 3200, 15: 3525, 2: 4150, 14: 4150, 23: 5000, 13: 5050,
    **dict.fromkeys((1, 4, 9, 18, 20), 5500), 12: 6400, 10: 6500, 19: 6500, 21: 6500, 11: 7500, 22: 7500,
}  # fmt: skip
"""The temperature of each of EXIF's light sources."""


def numbers(page: "TiffPage", code: int, default: Any) -> NDArray[np.float64]:
    """A tag's values, whichever type it has. A ratio over zero stands for an unknown, and counts as 0."""
    if code not in page.tags:
        return np.array(default, np.float64, ndmin=1)
    tag, file = page.tags[code], page.parent.filehandle
    if tag.dtype not in _RATIONAL_TYPES:
        return np.array(tag.value, np.float64, ndmin=1)
    file.seek(tag.valueoffset)  # tifffile gives only half of a list of more than 1024 ratios
    ratios = np.frombuffer(file.read(8 * tag.count), page.parent.byteorder + tag.dataformat[-1])
    top, bottom = ratios.reshape(-1, 2).T
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom != 0)


def _neutral(first: "TiffPage") -> NDArray[np.float64]:
    """The camera's response to the white that the file states, by chapter 6 of the DNG specification."""
    x, y = numbers(first, _WHITE_XY, ())
    stated = [tags for tags in _CALIBRATIONS if tags[0] in first.tags]
    # Between two calibrations, the weights follow the inverse of the temperature, which McCamy's cubic gives.
    kelvins = np.polyval([449, 3525, 6823.3, 5520.33], np.clip((x - 0.332) / (0.1858 - y), -1, 1))
    ends = [1 / _KELVINS.get(int(numbers(first, tags[2], 0)[0]), 5000) for tags in stated]
    share = np.clip((1 / kelvins - ends[0]) / (ends[-1] - ends[0]), 0, 1) if ends[-1] != ends[0] else 0

    def blended(codes: tuple[int, int], default: Any, shape: tuple[int, int]) -> NDArray[np.float64]:
        one, other = (numbers(first, code, default).reshape(shape) for code in codes)
        return np.asarray(one + share * (other - one))

    matrix = blended((stated[0][0], stated[-1][0]), (), (-1, 3))
    count = len(matrix)
    calibration = blended((stated[0][1], stated[-1][1]), np.eye(count), (count, count))
    neutral = numbers(first, _ANALOG_BALANCE, 1) * (calibration @ matrix @ [x / y, 1, (1 - x - y) / y])
    if not neutral.min() > 0:
        raise ValueError("a white that the camera cannot see")
    return np.asarray(neutral / neutral.max())


def state_neutral(first: "TiffPage", copy: BytesIO) -> None:
    """Turn AsShotWhiteXY into AsShotNeutral. `copy` is the file that `first` is a page of."""
    tags = first.tags
    if _WHITE_XY in tags and _NEUTRAL not in tags and _CALIBRATIONS[0][0] in tags:
        ratios = [part for value in _neutral(first) for part in (round(value * 10**6), 10**6)]
        copy.seek(tags[_WHITE_XY].overwrite(ratios, dtype="2I").offset)
        copy.write(_NEUTRAL.to_bytes(2, "big" if first.parent.byteorder == ">" else "little"))


def decompress(page: "TiffPage", copy: BytesIO) -> None:
    """Store a page of JPEG XL as plain samples, in one piece at the end of `copy`."""
    samples = page.asarray().reshape(page.imagelength, page.imagewidth, -1)
    samples = samples if samples.dtype.kind == "f" else samples.astype(np.uint16, copy=False)
    for axis, code in enumerate(_INTERLEAVING):  # a mosaic may be stored with its four sites side by side
        if (factor := int(numbers(page, code, 1)[0])) > 1:
            stored = np.argsort(np.arange(samples.shape[axis]) % factor, kind="stable")
            samples = samples.take(np.argsort(stored), axis)
    full = 1 if samples.dtype.kind == "f" else 2**page.bitspersample - 1
    levels = float(numbers(page, _BLACK, 0).min()), float(numbers(page, _WHITE, full).max())
    if is_mapped(page):
        map_polynomials(bytes(page.tags.valueof(_LINEAR_OPCODES, b"")), samples, *levels)
    start = copy.seek(0, 2)
    copy.write(samples.astype(page.parent.byteorder + samples.dtype.char).tobytes())
    pieces = {"TileOffsets": start, "TileByteCounts": samples.nbytes, "TileWidth": page.imagewidth}
    pieces |= {"StripOffsets": start, "StripByteCounts": samples.nbytes}
    for name, value in (pieces | dict.fromkeys(("TileLength", "RowsPerStrip"), page.imagelength)).items():
        if name in page.tags:
            page.tags[name].overwrite(value, dtype="I")
    page.tags["Compression"].overwrite(1)
    page.tags["BitsPerSample"].overwrite([8 * samples.itemsize] * samples.shape[2])


def is_mapped(page: "TiffPage") -> bool:
    """Whether decoding applies the page's MapPolynomial opcodes. For lossy JPEG, LibRaw does."""
    return page.compression == _LOSSY_JPEG or (
        page.compression == JPEG_XL and _LINEARIZATION not in page.tags
    )
