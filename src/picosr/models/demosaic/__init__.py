"""Demosaicing models: from a Bayer mosaic to red, green and blue at every pixel."""

from functools import partial

from picosr.models.entry import Entry
from picosr.models.model import Model

_demosaicer = partial(Entry, task="demosaic")


def _bilinear(*, name: str, scale: int) -> Model:
    from picosr.models.demosaic.bilinear import BilinearDemosaicer

    return BilinearDemosaicer(name=name, scale=scale)


MODELS = ("net.NetDemosaicer", "tables.CellTables", "tables.PlaneTables")
ENTRIES = (
    _demosaicer("demosaic-balanced", "Table network: the best colours, in the time of OpenCV's VNG"),
    _demosaicer("demosaic-mulut", "MuLUT: a table of 2x2 cells, then patterns S, D and Y on each colour"),
    _demosaicer("demosaic-baseline-a", "MuLUT's first baseline: an x2 SR-LUT on each Bayer plane"),
    _demosaicer("demosaic-baseline-b", "MuLUT's second baseline: the table of 2x2 cells alone"),
    _demosaicer("demosaic-bilinear", "Linear interpolation of each colour", build=_bilinear),
)
