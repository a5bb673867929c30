"""What the user says of a sensor's file, and wants made of it."""

from dataclasses import dataclass
from typing import Literal

from picosr.errors import UsageError
from picosr.media.formats import MAX_PIXELS
from picosr.media.sensor.dump import DumpLayout
from picosr.models.catalogue import ModelLike
from picosr.models.demosaic.bayer import red_site
from picosr.models.model import Model
from picosr.pipeline.demosaic import check_denoise
from picosr.pipeline.develop import Rendering
from picosr.pipeline.enlarger import Enlarger
from picosr.pipeline.request import Request

_MOST_GAIN = 1000  # of one colour over another


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`None` leaves a value to the file. A wrong value is refused here, before any file is touched."""

    model: Model
    pattern: str | None = None
    dump: DumpLayout | None = None
    bits: int | None = None
    blacks: tuple[int, ...] | None = None
    """One level, or those of red, the two greens and blue."""
    white: int | None = None
    gains: tuple[float, ...] | Literal["auto"] | None = None
    develop: bool | None = None
    """Left out, dumps and camera files are developed, and images are not."""
    rendering: Rendering = "srgb"
    exposure: float = 0
    denoise: float = 1
    scale: float | None = None
    upscaler: ModelLike | None = None
    quality: int | None = None
    max_pixels: int = MAX_PIXELS

    def __post_init__(self) -> None:
        if self.pattern is not None:
            red_site(self.pattern)
        if self.bits not in (None, *range(8, 17)):
            raise UsageError(f"--bits is from 8 to 16, not {self.bits}")
        if self.blacks is not None and (len(self.blacks) not in (1, 4) or min(self.blacks) < 0):
            raise UsageError("--black-level is one whole number, or four as R,Gr,Gb,B")
        if (gains := self.gains) is not None and gains != "auto":
            usable = not isinstance(gains, str) and all(0 < gain < min(gains) * _MOST_GAIN for gain in gains)
            if len(gains) != 3 or not usable:
                raise UsageError(f"--gains is R,G,B above zero, such as 2.1,1,1.6, or auto, not {gains}")
        if not -8 <= self.exposure <= 8:
            raise UsageError("--exposure is a number of stops, from -8 to 8")
        check_denoise(self.denoise)
        if self.enlarges:
            Enlarger(Request(scale=self.scale, model=self.upscaler)).plan((1, 1))

    @property
    def enlarges(self) -> bool:
        return self.scale != 1 and (self.scale is not None or self.upscaler is not None)


def dump_layout(size: tuple[int, int] | None, bits: int | None, big: bool, packed: bool) -> DumpLayout | None:
    """The layout that the options give, if they say that the file is a headerless dump."""
    if size is None:
        if big or packed:
            raise UsageError("--byte-order and --packed describe a dump; give --raw-size and --bits too")
        return None
    if bits is None:
        raise UsageError("--raw-size needs --bits, from 8 to 16")
    return DumpLayout(size, bits, big, packed)
