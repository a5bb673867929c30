"""Video files and streams, enlarged frame by frame on their own planes. PyAV is imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from picosr.media.video.containers import is_numbered, is_pictures
from picosr.media.video.signatures import is_video, is_written, output_suffix

if TYPE_CHECKING:
    from picosr.media.video.convert import convert_video, frame_size, is_whole, upscale_video
else:

    def __getattr__(name: str) -> Any:
        """The converter is imported on first use too: enlarging a picture only asks whether it is a video."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.convert"), name)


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
