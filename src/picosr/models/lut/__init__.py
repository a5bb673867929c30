"""4-D table models: SR-LUT and MuLUT."""

from functools import partial

from picosr.models.cost import Cost
from picosr.models.entry import Entry


def _count(stages: tuple[str, ...], scale: int) -> Cost:
    from picosr.models.lut.model import LutModel

    return LutModel.blank(stages, scale).cost()


def _tables(name: str, summary: str, *stages: str) -> Entry:
    return Entry(name, summary, count=partial(_count, stages))


MODELS = ("model.LutModel",)
ENTRIES = (
    _tables("sr-lut-s", "SR-LUT: one table of pattern S", "s"),
    _tables("sr-lut-deep", "SR-LUT, its table filled by a deeper network", "s"),
    _tables("sr-lut-imdn", "SR-LUT, its table filled by a branching network", "s"),
    _tables("mulut-sdy", "MuLUT: patterns S, D and Y in one stage", "sdy"),
    _tables("mulut-sdy-x2", "MuLUT: patterns S, D and Y in two stages", "sdy", "sdy"),
    _tables("mulut-sdy-x3", "MuLUT: patterns S, D and Y in three stages", "sdy", "sdy", "sdy"),
)
