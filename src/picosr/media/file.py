"""`picosr.upscale_file` and `picosr.restore_file`: sending a file to the converter of its kind."""

from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from picosr.errors import InputError, PicosrError
from picosr.media import formats
from picosr.media.options import Options, takes_options
from picosr.media.outcome import Outcome, Progress
from picosr.models.catalogue import ModelLike
from picosr.pipeline.request import SIZING


@takes_options()
def upscale_file(
    source: str | PathLike[str],
    target: str | PathLike[str],
    scale: float | None = None,
    model: ModelLike | None = None,
    threads: int | None = None,
    *,
    progress: Progress | None = None,
    **options: Any,
) -> Outcome:
    """Enlarge an image or a video into `target`, whose suffix names its format.

    The keywords are the options of `picosr upscale`, with `source_kind` for `--source`. `size` and `fit` are
    each a (width, height). `progress` is called with the amount done, and the total if that is known.
    """
    asked = Options(scale=scale, model=model, threads=threads, **options)
    return convert_file(Path(source), Path(target), asked, progress or (lambda done, total: None))


@takes_options(but=SIZING)
def restore_file(
    source: str | PathLike[str],
    target: str | PathLike[str],
    model: ModelLike | None = None,
    threads: int | None = None,
    *,
    progress: Progress | None = None,
    **options: Any,
) -> Outcome:
    """Denoise, deblock and deblur an image or a video at its own size. The arguments are `upscale_file`'s."""
    return upscale_file(source, target, 1, model, threads, progress=progress, restore=True, **options)


def is_video(path: Path) -> bool:
    from picosr.media import video

    with suppress(OSError):
        return video.is_video(path)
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


def convert_file(path: Path, target: Path, options: Options, progress: Progress) -> Outcome:
    """Do one job. The options that are for the other kind of file are passed over."""
    from picosr.media import video

    is_numbered = video.is_numbered(target) and is_animation(path)
    if is_video(path) or is_numbered or video.is_written(target.suffix):
        return video.convert_video(path, target, options, progress)
    from picosr.media.still.convert import convert_still

    return convert_still(path, target, options, progress)
