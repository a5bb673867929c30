"""Demosaicing models: from a Bayer mosaic to red, green and blue at every pixel."""

from functools import partial

from picosr.models.demosaic.bilinear import BilinearDemosaicer
from picosr.models.demosaic.net import NetDemosaicer
from picosr.models.demosaic.tables import CellTables, PlaneTables
from picosr.models.entry import Entry

_demosaicer = partial(Entry, task="demosaic")

MODELS = (NetDemosaicer, CellTables, PlaneTables)
ENTRIES = (
    _demosaicer("demosaic-balanced", "Table network: the best colours, in the time of OpenCV's VNG"),
    _demosaicer("demosaic-mulut", "MuLUT: a table of 2x2 cells, then patterns S, D and Y on each colour"),
    _demosaicer("demosaic-baseline-a", "MuLUT's first baseline: an x2 SR-LUT on each Bayer plane"),
    _demosaicer("demosaic-baseline-b", "MuLUT's second baseline: the table of 2x2 cells alone"),
    _demosaicer("demosaic-bilinear", "Linear interpolation of each colour", build=BilinearDemosaicer),
)
