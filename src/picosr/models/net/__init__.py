"""Table networks: deep stacks of tables small enough to sit in a vector register."""

from picosr.models.entry import Entry
from picosr.models.net.upscaler import NetUpscaler

MODELS = (NetUpscaler,)
ENTRIES = (
    Entry("fast", "Table network: MuLUT's quality in half the time of a Lanczos resize"),
    Entry("balanced", "Table network: a small CNN's quality in the time of a Lanczos resize"),
    Entry("best", "Table network: the sharpest, in the time of a few Lanczos resizes"),
    Entry("clean", "Table network: balanced's size, for JPEG input, whose blocks and ringing it removes"),
)
