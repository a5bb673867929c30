"""Opening a file: its header and metadata now, its pixels when they are asked for."""

import os
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np
import pyvips
from PIL import Image

from picosr.errors import InputError
from picosr.media.formats import AVIF, BMP, GIF, JPEG, MAX_PIXELS, PNG, PNM, TIFF, WEBP, Format, format_of
from picosr.media.still import tags
from picosr.media.still.apng import Apng
from picosr.media.still.chunks import png_chunks, riff_chunks
from picosr.media.still.exif import dpi_of, orientation_of
from picosr.media.still.frame import Frame, Layout, Still, decoding, to_vips
from picosr.media.still.metadata import EXIF_PREFIX, Metadata
from picosr.pipeline.pillow import plain_mode
from picosr.pipeline.plan import Size
from picosr.pipeline.stages import Array

Load = Callable[[], pyvips.Image]
Check = Callable[[Size, int], None]
"""Refuses so many frames of that size, before any is decoded."""

_BITS = {"uchar": 8, "ushort": 16, "float": 32}
_PNG_KEPT = (b"gAMA", b"cHRM", b"sRGB", b"cICP", b"mDCV", b"cLLI", b"tEXt", b"zTXt", b"iTXt")
_PNG_STALE = (b"XML:com.adobe.xmp\0", b"Raw profile type ")
_STANDARD_LUMA_SUM = 3688  # of the quantisation table in annex K of the JPEG standard, which is quality 50


def open_still(path: Path, max_pixels: int = MAX_PIXELS) -> Still:
    """Open an image of any format that picosr reads, whatever its name says."""

    def check(size: Size, frames: int) -> None:
        refuse_oversize(f"{path}: it has", size[0] * size[1] * frames, max_pixels)

    reader = _READERS[format_of(path)]
    with decoding(path):
        still = reader(path, check)
    for frame in still.frames:
        check(frame.layout.size, 1)
    return still


def refuse_oversize(subject: str, pixels: int, max_pixels: int) -> None:
    if pixels > max_pixels:
        raise InputError(
            f"{subject} {pixels:,} pixels, past the limit of {max_pixels:,}; --max-pixels raises it"
        )


def _frame(path: Path, load: Load, layout: Layout, metadata: Metadata, multiscan: bool = False) -> Frame:
    """From the layout and the metadata of a picture as it is stored."""
    if metadata.orientation > 4:
        layout = replace(layout, size=layout.size[::-1])
        metadata = replace(metadata, dpi=metadata.dpi and metadata.dpi[::-1])
    return Frame(path, layout, load, metadata, multiscan=multiscan)


def _field(image: pyvips.Image, name: str) -> bytes | None:
    return image.get(name) if image.get_typeof(name) else None


def _metadata(icc: bytes | None, exif: bytes | None, xmp: bytes | None) -> Metadata:
    exif = (exif or b"").removeprefix(EXIF_PREFIX)
    return Metadata(
        icc or None, exif or None, xmp or None, dpi=dpi_of(exif), orientation=orientation_of(exif)
    )


def _open_vips(path: Path, loader: str, **options: object) -> tuple[Load, Layout, Metadata]:
    def load() -> pyvips.Image:
        # Naming the loader keeps libvips from reading brackets in the path as options.
        image = pyvips.Operation.call(
            loader, os.fsencode(path), access="sequential", fail_on="error", **options
        )
        return image.colourspace("rgb16") if image.interpretation in ("lab", "labs") else image

    image = load()
    colours = 4 if image.interpretation == "cmyk" else 3 if image.bands > 2 else 1
    if image.format not in _BITS or image.bands > colours + 1:
        raise InputError(
            f"{path}: holds {image.bands} channel(s) of type {image.format}; save it as grey, RGB or CMYK "
            "with unsigned 8-bit, unsigned 16-bit or float samples"
        )
    layout = Layout((image.width, image.height), colours, image.bands > colours, _BITS[image.format])
    metadata = _metadata(*(_field(image, name) for name in ("icc-profile-data", "exif-data", "xmp-data")))
    if loader == "jpegload" and _field(image, "resolution-unit") and min(image.xres, image.yres) > 0:
        metadata = replace(metadata, dpi=(image.xres * 25.4, image.yres * 25.4))
    return load, layout, metadata


def _array_frame(path: Path, pixels: Array) -> Frame:
    return Frame(path, Layout.of(np.atleast_3d(pixels)), partial(to_vips, pixels), Metadata())


def _animation(
    path: Path, pictures: Callable[[], Iterator[Array]], seconds: Sequence[Fraction], metadata: Metadata
) -> list[Frame]:
    """Frames for `pictures`, which have alpha. A first reading finds whether any of them uses it."""
    alpha = False
    for picture in pictures():
        alpha = alpha or bool(picture[..., -1].min() < np.iinfo(picture.dtype).max)
    layout = replace(Layout.of(picture), alpha=alpha)
    numbered, current = enumerate(pictures()), (0 if len(seconds) == 1 else -1, picture)

    def load(index: int) -> pyvips.Image:
        nonlocal current
        while current[0] != index:
            current = next(numbered)
        return to_vips(current[1][..., : layout.channels])

    frames = (_frame(path, partial(load, index), layout, metadata) for index in range(len(seconds)))
    return [replace(frame, seconds=time) for frame, time in zip(frames, seconds, strict=True)]


def _pillow_animation(path: Path, format: Format, check: Check) -> tuple[list[Frame], int | None]:
    """The frames, and the loop count as the file states it."""
    with _open_pillow(path, format) as image:
        count, info = getattr(image, "n_frames", 1), dict(image.info)
        check(image.size, count)
    seconds = [Fraction(0)] * count

    def pictures() -> Iterator[Array]:
        with _open_pillow(path, format) as image:
            for index in range(count):
                image.seek(index)
                picture = np.asarray(image.convert("RGBA"))
                seconds[index] = Fraction(round(image.info.get("duration", 0)), 1000)
                yield picture

    metadata = _metadata(*map(info.get, ("icc_profile", "exif", "xmp")))
    return _animation(path, pictures, seconds, metadata), info.get("loop")


def _open_pillow(path: Path, format: Format) -> Image.Image:
    """`Image.open` without its own pixel limit, which is lower than ours."""
    Image.init() if format in (WEBP, AVIF) else Image.preinit()
    factory, _ = Image.OPEN["PPM" if format is PNM else format.name.upper()]
    return factory(path)  # type: ignore[arg-type, call-arg]


def _read_jpeg(path: Path, check: Check) -> Still:
    load, layout, metadata = _open_vips(path, "jpegload", unlimited=True)
    from PIL.JpegImagePlugin import JpegImageFile

    with JpegImageFile(path) as header:
        percent = 100 * sum(header.quantization.get(0, ())) / _STANDARD_LUMA_SUM
        # Of Photoshop's resources, the others hold thumbnails and the old size.
        metadata = replace(metadata, iptc=header.info.get("photoshop", {}).get(tags.IPTC_RESOURCE))
    quality = 100 - percent / 2 if percent < 100 else 5000 / percent
    frame = _frame(path, load, layout, metadata, multiscan="progressive" in header.info)
    return Still(JPEG, [frame], lossy=True, jpeg_quality=quality)


def _read_png(path: Path, check: Check) -> Still:
    with path.open("rb") as file:
        chunks = list(png_chunks(file, skipped=(b"IDAT", b"fdAT")))
    named = dict(chunks)
    size = struct.unpack_from(">2I", named.get(b"IHDR", b""))
    check(size, max(1, int.from_bytes(named.get(b"acTL", b"")[:4])))
    load, layout, metadata = _open_vips(path, "pngload", unlimited=True)
    kept = [(name, data) for name, data in chunks if name in _PNG_KEPT and not data.startswith(_PNG_STALE)]
    dpi = metadata.dpi
    if b"pHYs" in named:
        across, down, in_metres = struct.unpack(">2IB", named[b"pHYs"])
        if not in_metres:
            kept.append((b"pHYs", named[b"pHYs"]))
        dpi = (across * 0.0254, down * 0.0254) if in_metres and across and down else None
    # libvips sees only the chunks that come before the pixels.
    exif, xmp = (metadata.exif or named.get(b"eXIf"), metadata.xmp)
    for name, data in chunks:
        if name == b"iTXt" and data.startswith(_PNG_STALE[0] + bytes(4)):
            xmp = data[len(_PNG_STALE[0]) + 4 :]
    metadata = replace(_metadata(metadata.icc, exif, xmp), dpi=dpi, png_chunks=tuple(kept))
    if b"acTL" not in named:
        return Still(PNG, [_frame(path, load, layout, metadata, multiscan=bool(named[b"IHDR"][12]))])
    apng = Apng(path)
    frames = _animation(path, apng.pictures, apng.seconds, metadata)
    return Still(PNG, frames[apng.has_poster :], apng.plays, poster=frames[0] if apng.has_poster else None)


def _read_webp(path: Path, check: Check) -> Still:
    names = {name for name, _ in riff_chunks(path.read_bytes())}
    if b"ANIM" in names:
        frames, plays = _pillow_animation(path, WEBP, check)
        return Still(WEBP, frames, plays or 0, lossy=b"VP8 " in names)
    return Still(WEBP, [_frame(path, *_open_vips(path, "webpload"))], lossy=b"VP8 " in names)


def is_avif_sequence(path: Path) -> bool:
    with path.open("rb") as file:
        return b"avis" in file.read(48)


def _read_avif(path: Path, check: Check) -> Still:
    """Pillow reads sequences, and interpolates halved colour where libvips repeats it. But it has 8 bits."""
    if not is_avif_sequence(path):
        load, layout, metadata = _open_vips(path, "heifload", unlimited=True)
        if layout.bits > 8:  # the container's own rotation is what counts, and the decoder has applied it
            frame = _frame(path, load, layout, replace(metadata, orientation=1))
            return Still(AVIF, [frame], lossy=True)
    return Still(AVIF, _pillow_animation(path, AVIF, check)[0], plays=0, lossy=True)


def _read_gif(path: Path, check: Check) -> Still:
    frames, repeats = _pillow_animation(path, GIF, check)
    return Still(GIF, frames, 1 if repeats is None else repeats and repeats + 1)


def _read_tiff(path: Path, check: Check) -> Still:
    frames, lossy = [], False
    for index, page in tags.read_pages(path):
        load, layout, metadata = _open_vips(path, "tiffload", page=index, unlimited=True)
        metadata = replace(
            metadata, exif=page.exif, iptc=page.iptc, dpi=page.dpi, orientation=page.orientation
        )
        frames.append(_frame(path, load, layout, metadata))
        lossy |= page.lossy
    return Still(TIFF, frames, lossy=lossy)


def _read_bmp(path: Path, check: Check) -> Still:
    with _open_pillow(path, BMP) as image:
        check(image.size, 1)
        frame, dpi = _array_frame(path, np.asarray(plain_mode(image))), image.info.get("dpi", (0, 0))
    return Still(BMP, [replace(frame, metadata=Metadata(dpi=dpi if min(dpi) > 0 else None))])


def _read_pnm(path: Path, check: Check) -> Still:
    with _open_pillow(path, PNM) as image:
        check(image.size, 1)
        codec, _, offset, options = image.tile[0]  # type: ignore[attr-defined]
        if image.mode == "1" or options in ("L", "RGB"):
            return Still(PNM, [_array_frame(path, np.asarray(plain_mode(image)))])
    # Pillow would cut 16-bit colour to 8 bits.
    white, shape = (
        options[-1] if codec != "raw" else 65535,
        (image.height, image.width, len(image.getbands())),
    )
    stored = np.dtype(">u2" if white > 255 else "u1")
    data = path.read_bytes()[offset:]
    if codec == "ppm_plain":
        samples = np.array(data.split()[: np.prod(shape)]).astype(np.float32)
    else:
        samples = np.frombuffer(data, stored, np.prod(shape)).astype(np.float32)
    pixels = np.rint(samples.clip(0, white) * (np.iinfo(stored).max / white)).astype(stored.type)
    return Still(PNM, [_array_frame(path, pixels.reshape(shape))])


_READERS: dict[Format, Callable[[Path, Check], Still]] = {
    JPEG: _read_jpeg,
    PNG: _read_png,
    WEBP: _read_webp,
    AVIF: _read_avif,
    GIF: _read_gif,
    TIFF: _read_tiff,
    BMP: _read_bmp,
    PNM: _read_pnm,
}
