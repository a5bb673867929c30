"""The field suite's inputs as the files that users would hold."""

from pathlib import Path

from PIL import Image

from picosr.data.degrade import encode, shrink
from picosr.data.sources.codecs import Planes, encode_video
from picosr.data.sources.field import CLIPS, LOSSY, degrade_still, shrunk_frames
from picosr.models.model import Pixels


def save_still(truth: Pixels, row: str, scale: int, folder: Path) -> Path:
    if row in LOSSY:
        path = folder / f"small.{LOSSY[row][0]}"
        path.write_bytes(encode(shrink(truth, scale), *LOSSY[row]))
    else:
        Image.fromarray(degrade_still(truth, row, scale)).save(path := folder / "small.png", compress_level=0)
    return path


def save_clip(frames: list[Planes], row: str, scale: int, folder: Path) -> Path:
    path = folder / "small.h264"
    path.write_bytes(b"".join(map(bytes, encode_video(shrunk_frames(frames, scale), "h264", CLIPS[row]))))
    return path
