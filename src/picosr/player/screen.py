"""How far a video must grow to fill a screen."""

from picosr.media.video.track import MAX_SIDE
from picosr.pipeline.plan import Size

_WORTH_GROWING = 1.05  # A side that needs less is left to the player's own scaler.


def fitted_size(stored: Size, shown: Size, box: Size, step: Size) -> Size:
    """The size at which frames fill `box`, in whole chroma samples of that `step`. No side shrinks.

    `shown` is the size at which the frames are displayed, which differs where pixels are not square.
    """
    zoom = min(box[0] / shown[0], box[1] / shown[1], MAX_SIDE / max(shown))
    width, height = (
        int(zoom * side + 0.5) // unit * unit if zoom * side > _WORTH_GROWING * old else old
        for old, side, unit in zip(stored, shown, step, strict=True)
    )
    return width, height
