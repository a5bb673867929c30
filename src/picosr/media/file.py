"""`picosr.upscale_file` and `picosr.restore_file`: sending a file to the converter of its kind."""

from contextlib import suppress
from os import PathLike
from pathlib import Path

from picosr.errors import InputError, PicosrError
from picosr.media import formats
from picosr.media.options import Options
from picosr.media.outcome import Outcome, Progress
from picosr.models.catalogue import ModelLike
from picosr.pipeline.plan import Size, Treatment, WantedSize


def upscale_file(
    source: str | PathLike[str],
    target: str | PathLike[str],
    scale: float | None = None,
    model: ModelLike | None = None,
    threads: int | None = None,
    *,
    size: WantedSize | None = None,
    fit: Size | None = None,
    source_kind: str = "auto",
    strength: float = 1.0,
    wrap: bool = False,
    strip: bool = False,
    quality: int | None = None,
    codec: str | None = None,
    crf: float | None = None,
    preset: str | None = None,
    overwrite: bool = False,
    max_pixels: int = formats.MAX_PIXELS,
    progress: Progress | None = None,
) -> Outcome:
    """Enlarge an image or a video into `target`, whose suffix names its format.

    scale, model, threads, size, strength: as for `picosr.upscale`.
    source_kind: what `picosr.upscale` calls `source`.
    fit: a (width, height). The result is the largest picture of the source's shape within that box.
    wrap: treat opposite edges as neighbours, so that a texture still tiles.
    strip: leave out the metadata, location included, but keep what decides how the picture looks.
    quality: from 1 to 100, for a lossy image format.
    codec, crf, preset: for a video's encoder.
    overwrite: replace `target` if it exists.
    max_pixels: refuse a larger source or result.
    progress: called with the amount done, and the total if that is known.
    """
    options = Options(
        scale=scale,
        model=model,
        threads=threads,
        size=size,
        fit=fit,
        treatment=Treatment(source_kind, strength),
        wrap=wrap,
        strip=strip,
        quality=quality,
        codec=codec,
        crf=crf,
        preset=preset,
        overwrite=overwrite,
        max_pixels=max_pixels,
    )
    return convert_file(Path(source), Path(target), options, progress or (lambda done, total: None))


def restore_file(
    source: str | PathLike[str],
    target: str | PathLike[str],
    model: ModelLike | None = None,
    threads: int | None = None,
    *,
    source_kind: str = "auto",
    strength: float = 1.0,
    wrap: bool = False,
    strip: bool = False,
    quality: int | None = None,
    codec: str | None = None,
    crf: float | None = None,
    preset: str | None = None,
    overwrite: bool = False,
    max_pixels: int = formats.MAX_PIXELS,
    progress: Progress | None = None,
) -> Outcome:
    """Denoise, deblock and deblur an image or a video at its own size. The arguments are `upscale_file`'s."""
    options = Options(
        scale=1,
        model=model,
        threads=threads,
        treatment=Treatment(source_kind, strength, restore=True),
        wrap=wrap,
        strip=strip,
        quality=quality,
        codec=codec,
        crf=crf,
        preset=preset,
        overwrite=overwrite,
        max_pixels=max_pixels,
    )
    return convert_file(Path(source), Path(target), options, progress or (lambda done, total: None))


def is_video(path: Path) -> bool:
    from picosr.media import video

    with suppress(OSError):
        return video.is_video(path) and not (path.is_file() and formats.sniff(path))
    return False


def is_animation(path: Path) -> bool:
    """Whether `path` is a picture that plays, and so can become a video."""
    from picosr.media.still.read import open_still

    with suppress(OSError, PicosrError):
        return open_still(path).plays is not None
    return False


def is_unfinished(path: Path) -> bool:
    """Whether `path` is empty, or is an image or a video that is cut short, as a full disk leaves one."""
    from picosr.media import video
    from picosr.media.still.read import is_whole
    from picosr.media.video.signatures import HEAD_BYTES, kind_of

    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if not any(head):
        return True
    if formats.sniff(path):
        return not is_whole(path)
    if not kind_of(head):
        raise InputError(f"{path}: exists, and is no image or video; pass --overwrite to replace it")
    return not video.is_whole(path)


def convert_file(source: Path, target: Path, options: Options, progress: Progress) -> Outcome:
    """Do one job. The options that are for the other kind of file are passed over."""
    from picosr.media import video

    is_numbered = video.is_numbered(target) and is_animation(source)
    if is_video(source) or is_numbered or video.is_written(target.suffix):
        return video.convert_video(source, target, options, progress)
    from picosr.media.still.convert import convert_still

    return convert_still(source, target, options, progress)
