"""Video files and Y4M streams, enlarged frame by frame on their own planes. PyAV is imported on first use."""

from picosr.media.video.containers import is_video, output_suffix
from picosr.media.video.convert import frame_size, upscale_video
from picosr.media.video.y4m import SIGNATURE as Y4M_SIGNATURE

__all__ = ["Y4M_SIGNATURE", "frame_size", "is_video", "output_suffix", "upscale_video"]
