"""Still and animated images, with their metadata, read and written as bands of rows."""

from picosr.media.still.convert import upscale_still

__all__ = ["upscale_still"]
