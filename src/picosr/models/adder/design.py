"""The architectures by name."""

from typing import NamedTuple


class Design(NamedTuple):
    """What a model file keeps of an architecture. `depth` counts inner layers, or blocks of them."""

    plan: str
    channels: int
    depth: int
    adder: bool = True
    shortcut: bool = True
    power: bool = True
    published: bool = False
    """Whether it goes without our two additions: see `Graph.on_bicubic` and `Graph.zero_sum`."""
    every_scale: bool = False
    """Whether it was trained for x2, x3 and x4 at once, as only VDSR can be."""


_ADDERS = {
    "small": Design("small", 32, 6),
    "vdsr": Design("vdsr", 64, 18),
    "edsr": Design("edsr", 256, 32),
    "carn": Design("carn", 64, 3),
    "carn-2of3": Design("carn", 40, 3),  # the width that gives the paper's energy
    "carn-1of2": Design("carn", 32, 3),
    "carn-1of4": Design("carn", 16, 3),
}
DESIGNS = {f"adder-{name}": design for name, design in _ADDERS.items()} | {
    "conv-small" if name == "small" else name: design._replace(adder=False)
    for name, design in _ADDERS.items()
}
