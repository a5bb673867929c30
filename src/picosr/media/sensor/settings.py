"""What the user says of a sensor's file, and wants made of it. Each option is stated here once."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Literal

import numpy as np

from picosr.errors import UsageError
from picosr.media.formats import MAX_PIXELS
from picosr.media.sensor.dump import DumpLayout
from picosr.models.catalogue import ModelLike
from picosr.models.demosaic.bayer import red_site
from picosr.models.model import Model
from picosr.pipeline.demosaic import check_denoise, resolve_demosaicer
from picosr.pipeline.develop import Rendering
from picosr.pipeline.enlarger import Enlarger
from picosr.pipeline.plan import Size
from picosr.pipeline.request import Request, option

_MOST_GAIN = 1000  # of one colour over another


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`None` leaves a value to the file. A wrong value is refused here, before any file is touched.

    An `option` is a flag of `picosr demosaic`, and a keyword of `picosr.develop`.
    """

    pattern: str | None = option(
        None, "The top-left 2x2 cell, read by rows: RGGB (default), BGGR, GRBG or GBRG.", "RGGB"
    )
    model: ModelLike | None = option(None, "A name or a model file.", "MODEL", "-m", "--model")
    denoise: float | None = option(
        None, "On the noise found, from 0 to 4. 0 keeps every sample. Default: 1.", "FACTOR"
    )
    scale: float | None = option(None, "Enlarge the picture too.", "SCALE", "-s", "--scale")
    upscale_model: ModelLike | None = option(None, "The model that enlarges it.", "MODEL")
    raw_size: Size | None = option(None, "Read headerless dumps of this size.", "WxH")
    bits: int | None = option(None, "The bits in use in a sample.", "N", min=8, max=16)
    byte_order: str = option("little", "Of a dump's 16-bit words: little or big.", "ORDER")
    packed: bool = option(False, "The dump is MIPI RAW10, RAW12 or RAW14.")
    black_level: int | Sequence[int] | None = option(
        None, "One level, or four as R,Gr,Gb,B. Default: the file's, or 0.", "N"
    )
    white_level: int | None = option(None, "Where the sensor clips.", "N", min=1, max=65535)
    gains: Sequence[float] | Literal["auto"] | None = option(
        None, "White balance, or auto. Default: the file's, or else auto.", "R,G,B"
    )
    exposure: float | None = option(None, "Brighten or darken.", "STOPS", min=-8, max=8)
    linear: bool = option(False, "Write linear light in 16 bits.")
    deep: bool = option(False, "Write a camera's file as sRGB in 16 bits, not 8.")
    develop: bool | None = option(
        None,
        "Apply levels, white balance and colour, or keep the samples as they are. "
        "Default: develop, except an image that is given none of the options for that.",
        None,
        "--develop/--no-develop",
    )
    max_pixels: int = option(MAX_PIXELS, "Refuse a file of more pixels.", "N", min=1)

    def __post_init__(self) -> None:
        if self.byte_order not in ("little", "big"):
            raise UsageError(f"--byte-order is little or big, not {self.byte_order!r}")
        if self.develops and self.develop is False:
            raise UsageError(
                "--no-develop keeps the samples as they are; leave out levels, gains and rendering"
            )
        if self.cell:
            red_site(self.cell)
        if self.bits not in (None, *range(8, 17)):
            raise UsageError(f"--bits is from 8 to 16, not {self.bits}")
        if self.blacks is not None and (len(self.blacks) not in (1, 4) or min(self.blacks) < 0):
            raise UsageError("--black-level is one whole number, or four as R,Gr,Gb,B")
        if (gains := self.gains) is not None and not (isinstance(gains, str) and gains == "auto"):
            usable = not isinstance(gains, str) and all(0 < gain < min(gains) * _MOST_GAIN for gain in gains)
            if len(gains) != 3 or not usable:
                raise UsageError(f"--gains is R,G,B above zero, such as 2.1,1,1.6, or auto, not {gains}")
        if not -8 <= (self.exposure or 0) <= 8:
            raise UsageError("--exposure is a number of stops, from -8 to 8")
        check_denoise(self.noise_factor)
        _ = self.dump, self.demosaicer  # each refuses its own wrong values
        if self.enlarges:
            Enlarger(Request(scale=self.scale, model=self.upscale_model)).plan((1, 1))

    @cached_property
    def demosaicer(self) -> Model:
        return resolve_demosaicer(self.model)

    @property
    def cell(self) -> str | None:
        """`pattern` in capitals."""
        return self.pattern and self.pattern.upper()

    @property
    def blacks(self) -> tuple[int, ...] | None:
        """One level, or those of red, the two greens and blue."""
        return None if self.black_level is None else tuple(np.atleast_1d(self.black_level).tolist())

    @property
    def develops(self) -> bool:
        """Whether developing is asked for. Dumps and camera files are developed even if it is not."""
        given = self.black_level, self.white_level, self.gains, self.exposure
        return self.develop or self.linear or self.deep or any(value is not None for value in given)

    @property
    def noise_factor(self) -> float:
        return float(self.develop is not False) if self.denoise is None else self.denoise

    @property
    def rendering(self) -> Rendering:
        return "linear" if self.linear else "srgb16" if self.deep else "srgb"

    @property
    def enlarges(self) -> bool:
        return self.scale != 1 and (self.scale is not None or self.upscale_model is not None)

    @property
    def dump(self) -> DumpLayout | None:
        """The layout of a headerless dump, if the options say that the file is one."""
        if self.raw_size is None:
            if self.byte_order == "big" or self.packed:
                raise UsageError("--byte-order and --packed describe a dump; give --raw-size and --bits too")
            return None
        if self.bits is None:
            raise UsageError("--raw-size needs --bits, from 8 to 16")
        return DumpLayout(self.raw_size, self.bits, self.byte_order == "big", self.packed)


SETTINGS = {field.name: field for field in fields(Settings)}
