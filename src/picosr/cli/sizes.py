"""Sizes as text: in `--size` and `--crop`, and in the tag that ends a result's name."""

import re
from typing import TYPE_CHECKING

from picosr.errors import UsageError
from picosr.media.options import Options
from picosr.models.model import Pixels
from picosr.pipeline.plan import Size
from picosr.pipeline.request import WantedSize, scaled

if TYPE_CHECKING:
    from picosr.report.comparison import Box

ANY_TAG = r"_(?:x\d+(?:\.\d+)?|\d+x\d+|fit\d+x\d+|[wh]\d+)"
RESTORED_TAG = "_restored"
_SIZE = r"(\d{0,9})[xX\u00d7](\d{0,9})"


def parse_size(text: str) -> WantedSize:
    if not (found := re.fullmatch(_SIZE, text)) or not any(found.groups()):
        raise UsageError(f"--size is WxH, such as 3840x2160, 3840x or x2160, not '{text}'")
    return int(found[1]) if found[1] else None, int(found[2]) if found[2] else None


def parse_sides(text: str, option: str, least: int = 1) -> tuple[int, int]:
    """A WxH with both sides."""
    found = re.fullmatch(_SIZE, text)
    if not found or min(int(side or 0) for side in found.groups()) < least:
        raise UsageError(f"{option} is WxH, such as 1920x1080 and at least {least}x{least}, not '{text}'")
    return int(found[1]), int(found[2])


def parse_crop(crop: str, picture: Pixels) -> "Box":
    from picosr.report.comparison import Box

    if not re.fullmatch(r"\d{1,9}(, ?\d{1,9}){3}", crop):
        raise UsageError(f"--crop takes X,Y,WIDTH,HEIGHT such as 100,80,64,64, not {crop!r}")
    box = Box(*map(int, crop.split(",")))
    height, width = picture.shape[:2]
    if not (0 < box.width <= width - box.x and 0 < box.height <= height - box.y):
        raise UsageError(f"--crop {crop} is empty or reaches outside the {width}x{height} pixels")
    return box


def size_tag(options: Options) -> str:
    if options.restore:
        return RESTORED_TAG
    if options.fit:
        return "_fit{}x{}".format(*options.fit)
    if not options.size:
        return f"_x{options.wanted_scale:.10g}"
    width, height = options.size
    return f"_{width}x{height}" if width and height else f"_w{width}" if width else f"_h{height}"


def fits_tag(new: Size, old: Size, tag: str) -> bool:
    """Whether enlarging `old` as the tag says could give `new`. A video's may be made even, or turned."""
    tag = "_x1" if tag == RESTORED_TAG else tag
    if tag[1] == "x":
        exact = sorted(scaled(old, float(tag[2:])))
        return all(
            a == b or (a % 2 == 0 and abs(a - b) == 1) for a, b in zip(sorted(new), exact, strict=True)
        )
    if tag.startswith("_fit"):
        box = parse_sides(tag[4:], "--fit", 0)
        return any(max(width - box[0], height - box[1]) in (0, -1) for width, height in (new, new[::-1]))
    return any(
        tag[1:] in (f"w{width}", f"h{height}", f"{width}x{height}") for width, height in (new, new[::-1])
    )
