"""AdderSR: networks whose inner layers add up distances, and their convolutional baselines."""

from picosr.models.adder.graph import DESIGNS, Design, build_graph
from picosr.models.entry import Entry


def _network(name: str, design: Design) -> Entry:
    kind = "AdderSR" if design.adder else "Convolutional baseline"
    plan = "a small chain" if design.plan == "small" else design.plan.upper()
    summary = f"{kind}: {plan} of {design.channels} channels"
    return Entry(name, summary, count=lambda scale: build_graph(design, scale).cost())


MODELS = ("model.AdderModel",)
ENTRIES = tuple(_network(name, design) for name, design in DESIGNS.items())
