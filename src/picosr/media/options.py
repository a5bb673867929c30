"""The options of a file job. The command, `upscale_file` and the converters all pass this one object."""

from dataclasses import dataclass

from picosr.errors import UsageError
from picosr.media.formats import MAX_PIXELS
from picosr.models.catalogue import ModelLike
from picosr.pipeline.bands import thread_count
from picosr.pipeline.plan import (
    USUAL,
    Plan,
    Size,
    Treatment,
    WantedSize,
    check_request,
    make_plan,
    own_scale,
    target_size,
)


@dataclass(frozen=True, kw_only=True)
class Options:
    """`upscale_file` says what each means. A wrong value is refused here, before any file is touched."""

    scale: float | None = None
    size: WantedSize | None = None
    fit: Size | None = None
    model: ModelLike | None = None
    treatment: Treatment = USUAL
    wrap: bool = False
    strip: bool = False
    quality: int | None = None
    codec: str | None = None
    crf: float | None = None
    preset: str | None = None
    threads: int | None = None
    overwrite: bool = False
    max_pixels: int = MAX_PIXELS

    def __post_init__(self) -> None:
        check_request(self.scale, self.size)
        thread_count(self.threads)
        if self.fit is not None:
            if self.scale is not None or self.size is not None:
                raise UsageError("give only one of a scale, a size and a box to fit")
            check_request(None, self.fit)
            if not all(self.fit):
                raise UsageError(f"fit must be a width and a height, not {self.fit!r}")
        if self.quality is not None and self.quality not in range(1, 101):
            raise UsageError(f"quality must be a whole number from 1 to 100, not {self.quality!r}")

    def wanted_size(self, shown: Size) -> WantedSize | None:
        """`size`, or for `fit` the side at which a picture that is `shown` so large meets the box."""
        if self.fit is None:
            return self.size
        width, height = self.fit
        return (width, None) if width * shown[1] <= height * shown[0] else (None, height)

    def result_size(self, shown: Size) -> Size:
        wanted = self.wanted_size(shown)
        return target_size(shown, 1 if wanted else self.scale or own_scale(self.model), wanted)

    def plan(self, source: Size, size: Size | None = None) -> Plan:
        """How a picture of size `source` is enlarged: to `size`, or else as these options ask."""
        size = size or self.result_size(source)
        return make_plan(source, size=size, model=self.model, wrap=self.wrap, treatment=self.treatment)

    def refuse_other_kind(self, is_video: bool) -> None:
        """Refuse an option that cannot apply to a result of this kind."""
        if is_video and self.quality is not None:
            raise UsageError("--quality is for images; a video takes --crf")
        if not is_video and (self.codec or self.crf is not None or self.preset):
            raise UsageError("--codec, --crf and --preset are for videos; an image takes -f and --quality")
