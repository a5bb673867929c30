"""What the eight orientations of EXIF do to stored pixels."""

from picosr.pipeline.steps import Array


def directions(orientation: int) -> tuple[int, int]:
    """For the upright picture's rows and its columns, -1 if they are stored in reverse, and otherwise 1."""
    return -1 if orientation in (3, 4, 7, 8) else 1, -1 if orientation in (2, 3, 6, 7) else 1


def turned(pixels: Array, orientation: int) -> Array:
    """An upright view of a picture or a plane that is stored under that EXIF orientation."""
    down, across = directions(orientation)
    return (pixels.swapaxes(0, 1) if orientation > 4 else pixels)[::down, ::across]
