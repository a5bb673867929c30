"""AdderSR: networks whose inner layers add up distances, and their convolutional baselines."""

from functools import partial

from picosr.models.adder.design import DESIGNS, Design
from picosr.models.cost import Cost
from picosr.models.entry import Entry


def _cost(design: Design, scale: int) -> Cost:
    from picosr.models.adder.graph import build_graph

    return build_graph(design, scale).cost()


def _network(name: str, design: Design) -> Entry:
    kind = "AdderSR" if design.adder else "Convolutional baseline"
    plan = "a small chain" if design.plan == "small" else design.plan.upper()
    summary = f"{kind}: {plan} of {design.channels} channels"
    return Entry(name, summary, count=partial(_cost, design))


MODELS = ("model.AdderModel",)
ENTRIES = tuple(_network(name, design) for name, design in DESIGNS.items())
