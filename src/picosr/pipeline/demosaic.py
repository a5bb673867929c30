"""`picosr.demosaic`."""

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from picosr import _native
from picosr.errors import InputError
from picosr.models.catalogue import DEFAULT_DEMOSAICER, ModelLike, for_task, load_model
from picosr.models.demosaic.bayer import Site, mosaic_at, red_site, sites
from picosr.models.demosaic.model import Demosaicer
from picosr.pipeline.bands import for_each_band, for_each_chunk, thread_count
from picosr.pipeline.coding import Coding

_STRIP = (24, 512)  # rows and columns


def resolve_demosaicer(model: ModelLike | None) -> Demosaicer:
    return cast(Demosaicer, load_model(for_task(DEFAULT_DEMOSAICER if model is None else model, "demosaic")))


def demosaic(
    mosaic: ArrayLike,
    pattern: str = "RGGB",
    model: ModelLike | None = None,
    threads: int | None = None,
    *,
    linear: bool | None = None,
) -> NDArray[Any]:
    """Turn a Bayer mosaic into H x W x 3 RGB of the same type. Measured samples stay as they are.

    mosaic: H x W, of uint8, uint16 or floats. Any number of a uint16's bits may be in use.
    pattern: the top-left 2x2 cell in reading order: RGGB, BGGR, GRBG or GBRG.
    model: a catalogue name, a model file, or what `load_model` returned.
    threads: every core, if left out. The pixels do not depend on it.
    linear: whether uint16 or float samples are linear light, as a sensor's are, or gamma-encoded. Left out,
        the model tries both on a few rows. uint8 is never re-encoded.
    """
    red, demosaicer, cores = red_site(pattern), resolve_demosaicer(model), thread_count(threads)
    given = _checked(np.asarray(mosaic))
    samples = np.ascontiguousarray(given, np.float32 if given.dtype.kind == "f" else given.dtype.type)
    height, width = samples.shape
    out = np.empty((height, width, 3), samples.dtype)
    codings = [] if samples.dtype == np.uint8 else Coding.candidates(samples, linear)

    def fill(start: int, stop: int) -> None:
        demosaicer.fill(samples, red, start, stop, out[start:stop])

    if codings and not demosaicer.any_depth:
        coding = _most_predictable(demosaicer, samples, red, codings)
        _fill_deep(demosaicer, samples, red, coding, cores, out)
    else:
        for_each_band(fill, range(height), width, cores)
    out = out.astype(given.dtype, copy=False)
    if given.dtype.itemsize > samples.dtype.itemsize:
        for rows, columns, colour in sites(red):
            out[rows, columns, colour] = given[rows, columns]
    return out


def _checked(mosaic: NDArray[Any]) -> NDArray[Any]:
    if mosaic.dtype.kind != "f" and mosaic.dtype.type not in (np.uint8, np.uint16):
        raise InputError(
            f"expected a mosaic of uint8, uint16 or floats, not {mosaic.dtype}; convert it first"
        )
    if mosaic.shape[2:] in ((3,), (4,)):
        raise InputError(f"an array of shape {mosaic.shape} is a colour image, not a mosaic, which is H x W")
    if mosaic.ndim < 2 or mosaic.shape[2:] not in ((), (1,)):
        raise InputError(f"expected a mosaic of shape H x W, not {mosaic.shape}")
    if min(mosaic.shape[:2]) < 2:
        raise InputError(f"a mosaic of shape {mosaic.shape} lacks a colour; it must be at least 2 x 2")
    return mosaic.reshape(mosaic.shape[:2])


def _most_predictable(model: Demosaicer, mosaic: NDArray[Any], red: Site, codings: list[Coding]) -> Coding:
    """The wrong curve costs several decibels. A few strips are demosaiced, sampled one column further on and
    demosaiced again: the right curve comes back closest to the samples that were measured."""
    if len(codings) == 1:
        return codings[0]
    (height, width), moved = mosaic.shape, (red[0], 1 - red[1])
    left = max(0, width - _STRIP[1]) // 4 * 2
    tops = {max(0, height - _STRIP[0]) * fifth // 10 * 2 for fifth in range(1, 5)}
    strips = [mosaic[top : top + _STRIP[0], left : left + _STRIP[1]].copy() for top in tops]
    black = min(coding.limits[0] for coding in codings)

    def resampled(strip: NDArray[Any], coding: Coding, given: Site, wanted: Site) -> NDArray[Any]:
        _fill_deep(model, strip, given, coding, 1, colours := np.empty((*strip.shape, 3), strip.dtype))
        return mosaic_at(colours, wanted)

    def error(coding: Coding) -> float:
        total = 0.0
        for strip in strips:
            again = resampled(resampled(strip, coding, red, moved), coding, moved, red)
            # The power weighs shadows between the ways that the two curves do.
            measured, predicted = (np.abs(part.astype(np.float32) - black) ** 0.7 for part in (strip, again))
            total += float(np.abs(measured - predicted)[4:-4, 4:-4].sum())
        return total

    return min(codings, key=error)


def _fill_deep(
    model: Demosaicer, mosaic: NDArray[Any], red: Site, coding: Coding, threads: int, out: NDArray[Any]
) -> None:
    """Run the model on 8-bit codes. `native/mosaic/deep.h` then restores what coding rounded away."""
    height, width = mosaic.shape
    codes = np.empty((height, width), np.uint8)

    def encode(rows: slice) -> None:
        codes[rows] = coding.encode(mosaic[rows])

    def fill(start: int, stop: int) -> None:
        answer = np.empty((stop - start, width, 3), np.uint8)
        model.fill(codes, red, start, stop, answer)
        _native.mosaic_deepen(
            mosaic,
            red,
            start,
            stop,
            out[start:stop],
            codes,
            answer,
            coding.values,
            coding.steps,
            coding.limits,
        )

    for_each_chunk(encode, height, width, threads)
    for_each_band(fill, range(height), width, threads)
