"""Demosaicing one file into another."""

from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picosr.atomic import refuse_existing
from picosr.errors import InputError
from picosr.media.description import Colour
from picosr.media.formats import JPEG, PNM, Format, format_for, sniff
from picosr.media.options import Options
from picosr.media.outcome import Note
from picosr.media.sensor.camera import is_camera_raw, read_camera
from picosr.media.sensor.dump import read_dump
from picosr.media.sensor.settings import Settings
from picosr.media.sensor.stored import pnm_samples, stored_mosaic
from picosr.media.still.fit import fit, refuse_frames
from picosr.media.still.frame import Frame, Page
from picosr.media.still.metadata import Metadata
from picosr.media.still.read import open_still, refuse_oversize
from picosr.media.still.write import write_still
from picosr.pipeline.bands import thread_count
from picosr.pipeline.coding import srgb_decode
from picosr.pipeline.demosaic import MosaicFlaws, demosaic_and_tell
from picosr.pipeline.develop import Capture, clipping_level, develop, estimate_gains
from picosr.pipeline.request import Request
from picosr.pipeline.resample import resample
from picosr.pipeline.upscale import upscale


@dataclass(frozen=True)
class _Conversion:
    path: Path
    settings: Settings
    holds_16_bits: bool
    """Whether the output's format holds 16-bit samples."""
    threads: int
    summaries: list[str]
    notes: list[str]
    sizes: list[tuple[int, int]]
    """The sizes of the frames before they were enlarged."""

    def pictures(self, format: Format) -> tuple[list[Frame], int | None]:
        """The demosaiced frames, and how often they play."""
        path, settings = self.path, self.settings
        if not path.is_file():
            raise InputError(f"{path}: no such file; check the name")
        if dump := settings.dump:
            refuse_oversize(f"{path}: it has", dump.size[0] * dump.size[1], settings.max_pixels)
            pixels = self._from_samples(read_dump(path, dump), settings.develop is not False)
            return [self._frame(pixels, Metadata())], None
        if is_camera_raw(path):
            return [self._from_camera()], None
        if not sniff(path):
            raise InputError(
                f"{path}: not an image or a camera's raw file; for a headerless dump, give --raw-size WxH "
                "and --bits N"
            )
        still = open_still(path, settings.max_pixels)
        refuse_frames(still, format)
        return [self._from_image(frame, is_pnm=still.format is PNM) for frame in still.frames], still.plays

    def _from_image(self, frame: Frame, is_pnm: bool) -> Frame:
        mosaic, white, developed = stored_mosaic(frame), None, self.settings.develops
        if developed and mosaic.dtype.kind == "f":
            raise InputError(f"{self.path}: holds float samples, which have no levels; use --no-develop")
        if is_pnm and (developed or self.settings.bits):
            mosaic, white = pnm_samples(self.path, mosaic)
        # A grey profile does not describe the colours, and developing gives them a curve of their own.
        colour = Colour() if developed else replace(frame.metadata.colour, icc=None)
        metadata = replace(frame.metadata, colour=colour, sample_type=None, no_data=None)
        return self._frame(self._from_samples(mosaic, developed, white), metadata, frame.seconds)

    def _from_samples(self, mosaic: NDArray[Any], developed: bool, white: int | None = None) -> NDArray[Any]:
        bits, pattern = self.settings.bits, self.settings.cell or "RGGB"
        if min(mosaic.shape) < 2:
            raise InputError(f"{self.path}: is one pixel high or wide, so it lacks a colour")
        if bits and mosaic.max() >= 2**bits:
            raise InputError(
                f"{self.path}: holds samples up to {mosaic.max()}, above the {2**bits - 1} of "
                f"--bits {bits}; give the right depth, or 16 if they fill the top of their words"
            )
        if bits and bits > 8 * mosaic.itemsize:
            raise InputError(f"{self.path}: has 8-bit samples, not the {bits} of --bits; leave that out")
        if not developed:
            return self._demosaiced(mosaic, pattern, linear=True if self.settings.dump else None)
        capture = Capture(mosaic, pattern, 2**bits - 1 if bits else white or np.iinfo(mosaic.dtype).max)
        deep = self.holds_16_bits and mosaic.itemsize > 1
        return self._developed(replace(capture, white=clipping_level(capture)), deep)

    def _from_camera(self) -> Frame:
        shot = read_camera(self.path, self.settings.max_pixels)
        capture = shot.capture
        if capture.pattern is None:
            self._refuse_mosaic_options()
        elif self.settings.cell not in (None, capture.pattern):
            raise InputError(
                f"{self.path}: says its pattern is {capture.pattern}, not {self.settings.cell}; "
                "leave out --pattern"
            )
        if self.settings.bits:
            raise InputError(f"{self.path}: says its own levels; leave out --bits")
        if self.settings.develop is False and capture.pattern:
            return self._frame(self._demosaiced(capture.samples, capture.pattern, linear=True), shot.metadata)
        self.notes.extend(shot.notes)
        pixels = self._developed(capture, deep=False)
        pixels = shot.undistort(pixels) if shot.undistort else pixels
        if (aspect := shot.pixel_aspect) != 1:
            height, width = pixels.shape[:2]
            size = round(width * max(1, aspect)), round(height / min(1, aspect))
            pixels = resample(pixels, size, "bicubic", self.threads)
        return self._frame(pixels, shot.metadata)

    def _refuse_mosaic_options(self) -> None:
        settings = self.settings
        if settings.cell or settings.blacks or settings.white_level or settings.develop is False:
            raise InputError(
                f"{self.path}: is not a Bayer mosaic, so LibRaw reads its levels and interpolates it; "
                "leave out --pattern, --black-level, --white-level and --no-develop"
            )

    def _sum_up(self, *parts: str | MosaicFlaws) -> None:
        self.summaries.append(", ".join(filter(None, map(str, parts))))

    def _demosaiced(self, mosaic: NDArray[Any], pattern: str, linear: bool | None) -> NDArray[Any]:
        model, denoise = self.settings.demosaicer, self.settings.noise_factor
        try:
            pixels, found = demosaic_and_tell(
                mosaic, pattern, model, self.threads, linear=linear, denoise=denoise
            )
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None
        self._sum_up(pattern, found, f"model {model.name}")
        if pixels.dtype != np.uint16 or self.holds_16_bits:
            return pixels
        # The bits in use fill the 8, or 10-bit samples would come out black.
        white = 2 ** (self.settings.bits or max(8, int(mosaic.max()).bit_length())) - 1
        table = np.rint(np.arange(1 << 16).clip(0, white) * (255 / white))
        return np.asarray(table, np.uint8).take(pixels)

    def _developed(self, capture: Capture, deep: bool) -> NDArray[Any]:
        settings = self.settings
        if settings.white_level:
            capture = replace(capture, white=settings.white_level, clips=True)
        if settings.blacks:
            capture = replace(capture, blacks=(settings.blacks * 4)[:4], pedestal=None)
        if max(capture.blacks) >= capture.white:
            raise InputError(
                f"{self.path}: the black level, {max(capture.blacks)}, is not below the white level, "
                f"{capture.white}; check --black-level and --white-level"
            )
        known = (
            capture.gains
            if (asked := settings.gains) is None
            else None
            if isinstance(asked, str)
            else tuple(asked)
        )
        red, green, blue = gains = known or estimate_gains(capture)
        listed = ",".join(f"{gain / gains[1]:.3f}" for gain in gains)
        method = f"model {settings.demosaicer.name}" if capture.pattern else "interpolated by LibRaw"
        balance = f"{'' if known else 'estimated '}gains {listed}"
        # Linear light is developed with sRGB's curve if it is to be enlarged, because the models expect that.
        deep = deep if settings.rendering == "srgb" else settings.enlarges
        pixels, found = develop(
            capture,
            (red, green, blue),
            rendering="srgb16" if deep else settings.rendering,
            exposure=settings.exposure or 0,
            model=settings.demosaicer,
            threads=self.threads,
            denoise=settings.noise_factor,
        )
        self._sum_up(capture.pattern or "not Bayer", balance, found, method)
        return pixels

    def _enlarged(self, pixels: NDArray[Any]) -> NDArray[Any]:
        settings = self.settings
        request = Request(scale=settings.scale, model=settings.upscale_model)
        width, height = request.result_size((pixels.shape[1], pixels.shape[0]))
        refuse_oversize(f"{self.path}: its result would have", width * height, settings.max_pixels)
        pixels = upscale(pixels, settings.scale, settings.upscale_model, self.threads)
        if settings.rendering != "linear":
            return pixels
        return np.rint(srgb_decode(np.linspace(0, 1, 1 << 16)) * 65535).astype(np.uint16).take(pixels)

    def _frame(self, pixels: NDArray[Any], metadata: Metadata, seconds: Fraction = Fraction(0)) -> Frame:
        self.sizes.append(Frame.of(self.path, pixels, metadata, seconds).layout.size)
        pixels = self._enlarged(pixels) if self.settings.enlarges else pixels
        if self.settings.rendering == "linear":
            metadata = replace(metadata, colour=Colour(gamma=1.0))
        return Frame.of(self.path, pixels, metadata, seconds)


def developed_pixels(path: Path, settings: Settings, threads: int, note: Note) -> NDArray[Any]:
    """The picture as an upright array. A file of several frames is refused."""
    conversion = _Conversion(path, settings, False, threads, [], [], [])
    [frame], _ = conversion.pictures(JPEG)
    for line in conversion.notes:
        note(f"{path}: {line}")
    return np.concatenate(list(frame.bands()))


def demosaic_file(path: Path, target: Path, settings: Settings, options: Options, note: Note) -> str:
    """Write the picture, and return a few words on what was done. `options` say how it is written."""
    format, threads = format_for(target), thread_count(options.threads)
    refuse_existing(target, options.overwrite)
    conversion = _Conversion(path, settings, format.bits > 8, threads, [], [], [])
    frames, plays = conversion.pictures(format)
    pages, notes = [], conversion.notes
    for made, before in zip(frames, conversion.sizes, strict=True):
        frame, changed = fit(
            replace(made, metadata=made.metadata.stripped()) if options.strip else made, format
        )
        metadata = frame.metadata.resized(before, frame.layout.size)
        pages.append(Page(frame.layout, frame.bands(), metadata, frame.seconds))
        notes += changed
    write_still(
        target,
        pages,
        plays=1 if plays is None else plays,
        quality=options.quality,
        overwrite=options.overwrite,
        threads=threads,
        original=path,
    )
    for line in dict.fromkeys(notes):
        note(line)
    return "{}x{}, {}".format(*pages[0].layout.size, conversion.summaries[0])
