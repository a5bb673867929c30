"""`picosr.demosaic`."""

from numbers import Real
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from picosr import _native
from picosr.errors import InputError, UsageError
from picosr.models.catalogue import DEFAULT_DEMOSAICER, ModelLike, for_task, load_model
from picosr.models.demosaic.bayer import Site, mosaic_at, red_site, sites
from picosr.models.demosaic.model import Demosaicer
from picosr.pipeline.bands import for_each_band, thread_count
from picosr.pipeline.coding import Coding
from picosr.pipeline.defects import find_defects
from picosr.pipeline.noise import Noise, measure_noise
from picosr.pipeline.probe import probe

MOST_DENOISE = 4
_STRIP = (24, 128)  # rows and columns
# The sigmas, in codes, that are taken for noise. Less may be a clean picture's grain. No sensor gives more.
_NOISE = (2.3, 40)


class MosaicFlaws(NamedTuple):
    """What was found in a mosaic and taken out of it."""

    noise: float = 0
    """The sigma of the noise, in 8-bit codes."""
    defects: int = 0

    def __str__(self) -> str:
        defects = f"{self.defects} hot or dead pixel" + "s" * (self.defects > 1)
        return ", ".join(
            [f"noise of sigma {self.noise:.1f}"] * bool(self.noise) + [defects] * bool(self.defects)
        )


def resolve_demosaicer(model: ModelLike | None) -> Demosaicer:
    return cast(Demosaicer, load_model(for_task(DEFAULT_DEMOSAICER if model is None else model, "demosaic")))


def demosaic(
    mosaic: ArrayLike,
    pattern: str = "RGGB",
    model: ModelLike | None = None,
    threads: int | None = None,
    *,
    linear: bool | None = None,
    denoise: float = 1,
) -> NDArray[Any]:
    """Turn a Bayer mosaic into H x W x 3 RGB of the same type, on the same scale.

    mosaic: H x W, of uint8, uint16 or floats. Any number of a uint16's bits may be in use. A sensor's
        samples may keep their black level and lack their white balance.
    pattern: the top-left 2x2 cell in reading order: RGGB, BGGR, GRBG or GBRG.
    model: a catalogue name, a model file, or what `load_model` returned.
    threads: every core, if left out. The pixels do not depend on it.
    linear: whether uint16 or float samples are linear light, as a sensor's are, or gamma-encoded. Left out,
        the model tries both on a few rows. uint8 is never re-encoded.
    denoise: a factor on the noise that is found, from 0 to 4. With 0, and in a clean mosaic with no hot
        pixels, measured samples stay as they are.
    """
    return demosaic_and_tell(mosaic, pattern, model, threads, linear=linear, denoise=denoise)[0]


def check_denoise(denoise: float) -> None:
    if not (isinstance(denoise, Real) and 0 <= denoise <= MOST_DENOISE):
        raise UsageError(f"denoise must be a number from 0 to {MOST_DENOISE}, not {denoise!r}")


def demosaic_and_tell(
    mosaic: ArrayLike,
    pattern: str,
    model: ModelLike | None,
    threads: int | None,
    *,
    linear: bool | None,
    denoise: float,
    balanced: bool = False,
) -> tuple[NDArray[Any], MosaicFlaws]:
    """As `demosaic`. A `balanced` mosaic is known to have its black at zero and its white balanced."""
    red, demosaicer, cores = red_site(pattern), resolve_demosaicer(model), thread_count(threads)
    check_denoise(denoise)
    given = _checked(np.asarray(mosaic))
    samples = np.ascontiguousarray(given, np.float32 if given.dtype.kind == "f" else given.dtype.type)
    height, width = samples.shape
    tiles, adapts = probe(samples, red), bool(demosaicer.for_sensors and denoise)
    codings = [] if samples.dtype == np.uint8 else Coding.candidates(samples, tiles, linear, balanced)
    coding, codes = None if demosaicer.any_depth else next(iter(codings), None), samples
    if coding:
        tiles = coding.for_noise().encode(tiles.reshape(-1, tiles.shape[2]), (0, 0))
    sigma, least = measure_noise(tiles) if adapts else Noise()
    adapts = adapts and sigma < _NOISE[1]
    noise = sigma if adapts and least * max(1, denoise) >= _NOISE[0] else 0
    if coding:
        if noise:  # Noise shows that it is a sensor's linear light, and would drown a trial of both curves.
            coding = coding.for_noise(noise * min(1, denoise))
        elif len(codings) > 1:
            coding = _most_predictable(demosaicer, samples, red, codings, cores)
        codes = _encoded(samples, red, coding, cores)

    places, mended = find_defects(codes, red, sigma, cores) if adapts else (np.empty(0, np.intp),) * 2
    if len(places):
        samples = samples.copy()
        codes = codes if coding else samples
        codes.put(places, mended)
        if coding:
            colours = (places // width + red[0]) % 2 + (places % width + red[1]) % 2
            samples.put(places, coding.decode(mended, colours) + (samples.dtype.kind == "u") / 2)

    out = np.empty((height, width, 3), samples.dtype)
    filler = demosaicer.for_noise(noise * denoise) if noise else demosaicer

    def fill(start: int, stop: int) -> None:
        _fill(filler, samples, codes, coding, red, start, out[start:stop], denoised=bool(noise))

    for_each_band(fill, range(height), width, cores)
    out = out.astype(given.dtype, copy=False)
    if given.dtype.itemsize > samples.dtype.itemsize and not (noise or len(places)):
        for rows, columns, colour in sites(red):
            out[rows, columns, colour] = given[rows, columns]
    return out, MosaicFlaws(noise, len(places))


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


def _most_predictable(
    model: Demosaicer, mosaic: NDArray[Any], red: Site, codings: list[Coding], threads: int
) -> Coding:
    """The wrong curve costs several decibels. A few strips are demosaiced, sampled one column further on and
    demosaiced again: the right curve comes back closest to the samples that were measured."""
    (height, width), moved = mosaic.shape, (red[0], 1 - red[1])
    rows, columns = (min(side, most) // 2 * 2 for side, most in zip(mosaic.shape, _STRIP, strict=True))
    places = ((1, 2), (2, 4), (3, 1), (4, 3))  # in fifths, down and across
    corners = (((height - rows) * y // 10 * 2, (width - columns) * x // 10 * 2) for y, x in places)
    strip = np.hstack([mosaic[top : top + rows, left : left + columns] for top, left in corners])
    black = min(coding.limits[0] for coding in codings)

    def resampled(samples: NDArray[Any], coding: Coding, given: Site, wanted: Site) -> NDArray[Any]:
        colours = np.empty((*samples.shape, 3), samples.dtype)
        _fill(model, samples, coding.encode(samples, given), coding, given, 0, colours, denoised=False)
        return mosaic_at(colours, wanted)

    def weighed(samples: NDArray[Any]) -> NDArray[Any]:
        """The samples off the edges, on a curve between the two on trial, so that neither is favoured."""
        inner = samples.reshape(rows, -1, columns)[4:-4, :, 4:-4]
        return np.asarray(np.abs(inner.astype(np.float32) - black) ** 0.7)

    measured, errors = weighed(strip), np.empty(len(codings))

    def try_out(start: int, stop: int) -> None:
        for index, coding in enumerate(codings[start:stop], start):
            again = resampled(resampled(strip, coding, red, moved), coding, moved, red)
            errors[index] = np.abs(measured - weighed(again)).sum()

    for_each_band(try_out, range(len(codings)), strip.size, threads)
    return codings[errors.argmin()]


def _encoded(samples: NDArray[Any], red: Site, coding: Coding, threads: int) -> NDArray[np.uint8]:
    codes = np.empty(samples.shape, np.uint8)

    def encode(start: int, stop: int) -> None:
        coding.encode(samples[start:stop], ((red[0] + start) % 2, red[1]), codes[start:stop])

    for_each_band(encode, range(len(samples)), samples.shape[1], threads)
    return codes


def _fill(
    model: Demosaicer,
    samples: NDArray[Any],
    codes: NDArray[Any],
    coding: Coding | None,
    red: Site,
    start: int,
    out: NDArray[Any],
    *,
    denoised: bool,
) -> None:
    """Write a band. With a `coding`, the model answers in codes, at the start of each row of `out`, and
    `native/kernels/mosaic/passes.cpp` makes samples of them."""
    rows, width, _ = out.shape
    answer = out.view(np.uint8).reshape(rows, -1)[:, : 3 * width].reshape(rows, width, 3) if coding else out
    model.fill(codes, red, start, start + rows, answer)
    if coding:
        variance = coding.variance if denoised else -1
        _native.mosaic_deepen(samples, red, start, start + rows, out, codes, coding.native, variance)
