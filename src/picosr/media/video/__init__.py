"""Video files and streams, enlarged frame by frame on their own planes. PyAV is imported on first use."""

from picosr.media.video.containers import is_numbered, is_pictures
from picosr.media.video.convert import convert_video, frame_size, is_whole, upscale_video
from picosr.media.video.signatures import is_video, is_written, output_suffix

__all__ = [
    "convert_video",
    "frame_size",
    "is_numbered",
    "is_pictures",
    "is_video",
    "is_whole",
    "is_written",
    "output_suffix",
    "upscale_video",
]
