"""Files to arrays with their metadata, and back. Importing the package itself loads no codec."""

from picosr.media.folders import list_images
from picosr.media.pixels import read_pixels

__all__ = ["list_images", "read_pixels"]
