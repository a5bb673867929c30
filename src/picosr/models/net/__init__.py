"""Table networks: deep stacks of tables small enough to sit in a vector register."""

from functools import partial

from picosr.models.entry import Entry
from picosr.models.net.adaptive import AdaptiveUpscaler

_redrawing = partial(Entry, restores=True)
_tier = partial(Entry, restores=True, borrow=AdaptiveUpscaler.with_denoiser_of)

MODELS = ("redrawing.RedrawingUpscaler", "adaptive.AdaptiveUpscaler", "upscaler.NetUpscaler")
ENTRIES = (
    _tier("fast", "Table network: MuLUT's quality in half the time of a Lanczos resize"),
    _tier("balanced", "Table network: a small CNN's quality in the time of a Lanczos resize", quicker="fast"),
    _tier("best", "Table network: the sharpest, in the time of a few Lanczos resizes", quicker="balanced"),
    _redrawing(
        "drawing",
        "Table network: redraws cartoons, comics, logos, screenshots and text, in colour",
        quicker="drawing-fast",
    ),
    _redrawing(
        "drawing-fast", "Table network: the same for video, in a fraction of the time", quicker="fast"
    ),
    _redrawing(
        "photo",
        "Table network: cleans and sharpens old, soft, grainy and often-saved photos",
        quicker="balanced",
    ),
    _tier(
        "clean",
        "Table network: balanced, pinned to a compressed source",
        pin=("balanced", "compressed"),
        quicker="fast",
    ),
    Entry("tiny", "Table network: for microcontrollers, in about a third of fast's instructions"),
)
