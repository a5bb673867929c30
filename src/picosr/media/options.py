"""The options of a file job. The command, `upscale_file` and the converters all pass this one object."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import Field, dataclass, fields
from numbers import Real
from typing import Any, TypeVar

from picosr.errors import UsageError
from picosr.media.formats import MAX_DPI, MAX_PIXELS
from picosr.pipeline.bands import thread_count
from picosr.pipeline.request import Request, option

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True, kw_only=True)
class Options(Request):
    """A request, and what only files need.

    An `option` here or in `Request` is a keyword of every function for files, and a flag of the commands.
    """

    strip: bool = option(False, "Leave out metadata, location included. The look is kept.")
    apart: bool = option(False, "For images that pack data: treat each channel, alpha too, on its own.")
    quality: int | None = option(
        None, "Default: 95, or 90 for AVIF. In all but JPEG, 100 is lossless.", "Q", min=1, max=100
    )
    dpi: float | None = option(None, "Pixels an inch in print. Default: the printed size is kept.", "N")
    codec: str | None = option(None, "For video: h264, hevc, av1, vp9, prores, ffv1 or png.", "NAME")
    crf: float | None = option(None, "For video: lower is better and larger.", "N")
    preset: str | None = option(None, "For video: from ultrafast to veryslow. Slower is smaller.", "NAME")
    threads: int | None = option(None, "Default: every core.", "N", min=1)
    overwrite: bool = option(False, "Replace outputs that exist.")
    resume: bool = option(False, "Go on with a long video near where an earlier run stopped.")
    max_pixels: int = option(
        MAX_PIXELS, "Refuse an image with more pixels in all, or a video with more in a frame.", "N", min=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        thread_count(self.threads)
        if self.quality is not None and self.quality not in range(1, 101):
            raise UsageError(f"quality must be a whole number from 1 to 100, not {self.quality!r}")
        if self.dpi is not None and not (isinstance(self.dpi, Real) and 1 <= self.dpi <= MAX_DPI):
            raise UsageError(f"dpi must be a number from 1 to {MAX_DPI}, not {self.dpi!r}")

    def refuse_other_kind(self, is_video: bool) -> None:
        """Refuse an option that cannot apply to a result of this kind."""
        if is_video and self.quality is not None:
            raise UsageError("--quality is for images; a video takes --crf")
        if is_video and self.apart:
            raise UsageError("--apart is for images, and a video's planes go together")
        if is_video and self.dpi is not None:
            raise UsageError("--dpi is for images; a video has no print size")
        if not is_video and (self.codec or self.crf is not None or self.preset):
            raise UsageError("--codec, --crf and --preset are for videos; an image takes -f and --quality")


OPTIONS = {field.name: field for field in fields(Options) if field.metadata}


def takes_options(
    but: Collection[str] = (),
    annotation: Callable[[str], object] | None = None,
    options: Mapping[str, Field[Any]] = OPTIONS,
) -> Callable[[Function], Function]:
    """Spell out a function's `**options` in its signature, which `help`, editors and Typer read."""

    def spell_out(function: Function) -> Function:
        signature, keyword = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
        *own, _ = signature.parameters.values()
        added = [
            inspect.Parameter(
                name,
                keyword,
                default=field.default,
                annotation=annotation(name) if annotation else field.type,
            )
            for name, field in options.items()
            if name not in but and name not in signature.parameters
        ]
        vars(function)["__signature__"] = signature.replace(parameters=[*own, *added])
        return function

    return spell_out
