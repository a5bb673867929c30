"""How `auto` chooses a model for a picture."""

from picosr.models.catalogue import DEFAULT_MODEL
from picosr.models.choosing import Signs, read_signs
from picosr.models.model import Pixels
from picosr.models.source import Traits
from picosr.pipeline.pixel_art import is_pixel_art
from picosr.pipeline.plan import Size
from picosr.pipeline.request import Request
from picosr.pipeline.scene import Scene

# A sign must reach these, of 255, since redrawing a good photo harms more than leaving a drawing does.
_DRAWN, _WORN = 180, 190
_COARSE_JPEG = 86  # Below about quality 70, the blocks hide the blur and the noise that make a photo worn.
_STILL_DRAWN = 100  # A moving picture that has been taken for drawn stays so down to here.
_SAVED = 30  # With no marks of compression, a soft or grainy picture may be a texture that is meant so.
_WHITE_NOISE = 65  # `photo` takes such noise for detail that is hidden by blur, and the tiers do better.
_NOISIEST = 145  # The tiers have learned much stronger noise than the redrawing models.


class Chooser:
    """Names a model for each picture. The frames of a `moving` one come in order, and share one choice for as
    long as their signs hold steady."""

    def __init__(self, request: Request, *, moving: bool) -> None:
        self._request, self._was_drawn = request, False
        self._scene = Scene(lambda sample: Traits(*read_signs(sample))) if moving else None
        self._is_pixel_art: bool | None = None

    def choose(self, sample: Pixels, tiles: Pixels | None, size: Size) -> str:
        """`sample` is what an estimator sees. `tiles` are the same as stored, for an 8-bit still."""
        # An animation is pixel art or not by its first frame. `nearest` cannot undo a source that is named.
        if self._is_pixel_art is None or not self._scene:
            self._is_pixel_art = tiles is not None and not self._request.pinned and is_pixel_art(tiles, size)
        if self._is_pixel_art:
            return "nearest"
        signs = (
            Signs(*self._scene.follow(sample)[: len(Signs._fields)]) if self._scene else read_signs(sample)
        )
        is_drawn = signs.drawn >= (_STILL_DRAWN if self._scene and self._was_drawn else _DRAWN)
        self._was_drawn = is_drawn
        if signs.roughest > _NOISIEST:
            return DEFAULT_MODEL
        if is_drawn:
            return "drawing-fast" if self._scene else "drawing"
        # A picture of more than 8 bits may be a measurement, whose softness is its own.
        may_be_redrawn = self._request.measures and not self._scene and tiles is not None
        return "photo" if may_be_redrawn and _is_worn(signs) else DEFAULT_MODEL


def _is_worn(signs: Signs) -> bool:
    has_lost_detail = signs.worn >= _WORN and max(signs.jpeg, signs.codec) >= _SAVED
    return (has_lost_detail or signs.jpeg >= _COARSE_JPEG) and signs.noise < _WHITE_NOISE
