"""Writing pictures to a file, in the format that its suffix names."""

from collections.abc import Sequence
from pathlib import Path

from picosr.atomic import atomic_path
from picosr.errors import InputError
from picosr.media.formats import PNG, format_for
from picosr.media.still.codecs import codec_for
from picosr.media.still.frame import Encoding, Page
from picosr.pipeline.bands import thread_count


def write_still(
    path: Path,
    pages: Sequence[Page],
    *,
    plays: int = 0,
    poster: Page | None = None,
    quality: int | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    original: Path | None = None,
) -> None:
    """Write `pages`, which the format must be able to hold (see `fit`), with no partial file on failure.

    pages: for JPEG and AVIF, the picture and then its companions.
    plays: how often an animation plays, 0 being for ever.
    poster: what an APNG shows where it is not played. Other formats have no place for it.
    quality: from 1 to 100, for a lossy format. In all but JPEG, 100 is lossless.
    original: a file whose permissions limit the result's.
    """
    format = format_for(path)
    width, height = max((page.layout.size for page in pages), key=max)
    if max(width, height) > format.max_side:
        advice = ", or write png or tif" if max(width, height) <= PNG.max_side else ""
        raise InputError(
            f"{path}: {width}x{height} is too large for {format.name}, which holds "
            f"{format.max_side:,} pixels a side; choose a smaller size{advice}"
        )
    encoding = Encoding(plays, poster, quality or format.quality, thread_count(threads))
    try:
        with (
            atomic_path(path, overwrite=overwrite, original=original) as temporary,
            temporary.open("wb") as file,
        ):
            codec_for(format).write(file, pages, encoding)
    except RuntimeError as error:  # how the encoders fail
        raise InputError(f"{path}: cannot be written as {format.name} ({error}); try png or tif") from error
