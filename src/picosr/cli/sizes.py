"""Sizes as text: in `--size`, and in the tag that ends a result's name."""

import re
from pathlib import Path

from picosr.errors import PicosrError, UsageError
from picosr.pipeline.plan import WantedSize, target_size

ANY_TAG = r"_(?:x\d+(?:\.\d+)?|\d+x\d+|[wh]\d+)"


def parse_size(text: str) -> WantedSize:
    if not (found := re.fullmatch(r"(\d{0,9})[xX\u00d7](\d{0,9})", text)) or not any(found.groups()):
        raise UsageError(f"--size is WxH, such as 3840x2160, 3840x or x2160, not '{text}'")
    return int(found[1]) if found[1] else None, int(found[2]) if found[2] else None


def size_tag(scale: float, size: WantedSize | None) -> str:
    if not size:
        return f"_x{scale:.10g}"
    width, height = size
    return f"_{width}x{height}" if width and height else f"_w{width}" if width else f"_h{height}"


def made_from(result: Path, source: Path, tag: str) -> bool:
    """False for a picture of someone's own that merely has a result's name: its size does not fit the tag."""
    from picosr.media.still.read import open_still

    try:
        old, new = (open_still(path).frames[0].layout.size for path in (source, result))
    except (PicosrError, OSError):
        return True
    if tag[1] == "x":
        return new == target_size(old, float(tag[2:]), None)
    return tag[1:] in (f"w{new[0]}", f"h{new[1]}", f"{new[0]}x{new[1]}")
