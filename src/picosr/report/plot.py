"""Quality against cost, with measured and published points told apart."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from picosr.atomic import atomic_path, refuse_existing
from picosr.errors import UsageError, require_extra
from picosr.measure.energy import estimate, published_picojoules
from picosr.measure.evaluate import Result
from picosr.measure.published import published_scores
from picosr.models.model import Model

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MEASURED, _PUBLISHED = "#0b62c4", "#a8500a"
_MARKER_POINTS = 8
# Where a label may go, best first: (x, y) in points from its marker.
_BESIDE = [(8, 0), (-8, 0), (0, 8), (0, -8)]
_AWAY = [(x * r, y * r) for r in (14, 26, 38, 50, 62) for x in (1, -1, 0) for y in (1, -1, 0) if x or y]


@dataclass(frozen=True)
class Point:
    label: str
    x: float
    y: float
    published: bool = False


@dataclass(frozen=True)
class Chart:
    """Points over a logarithmic x axis."""

    title: str
    x_label: str
    points: Sequence[Point]
    y_label: str = "PSNR (dB)"
    published_label: str = "published"
    levels: Sequence[tuple[str, float]] = ()
    """The label and the y of each method whose x is not known. It is drawn as a line across the chart."""


def check_plot(path: Path, overwrite: bool) -> None:
    """Stop, before any work, if `save_plot` could not write `path`."""
    require_extra("plot", "matplotlib", "plotting")
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UsageError(f"{path}: a plot's name must end in .png, .svg or .pdf")
    refuse_existing(path, overwrite)


def _literal(text: str) -> str:
    """Matplotlib reads text between dollar signs as mathematics."""
    return text.replace("$", r"\$")


def _drawable(chart: Chart) -> list[Point]:
    return [point for point in chart.points if point.x > 0 and math.isfinite(point.y)]


def _draw_points(axes: "Axes", chart: Chart) -> None:
    drawn = _drawable(chart)
    styles = (
        (False, "measured", "o", _MEASURED, _MEASURED),
        (True, chart.published_label, "D", _PUBLISHED, "none"),
    )
    for published, label, marker, edge, face in styles:
        if points := [point for point in drawn if point.published == published]:
            xs, ys = [point.x for point in points], [point.y for point in points]
            axes.plot(xs, ys, marker, label=label, ms=_MARKER_POINTS, mec=edge, mfc=face, mew=1.3)
    levels = [(label, y) for label, y in chart.levels if math.isfinite(y)]
    for index, (label, y) in enumerate(levels):
        axes.axhline(y, color=f"C{index + 2}", ls="--", lw=1, label=_literal(f" {label}, cost unknown"))
    axes.set_xscale("log")
    if drawn:
        low, high = min(point.x for point in drawn), max(point.x for point in drawn)
        room = max(2.0, (high / low) ** 0.1)
        axes.set_xlim(low / room, high * room)
    if drawn or levels:
        axes.legend(loc="lower right")
    axes.margins(y=0.12)
    axes.grid(color="0.9")
    left_out = ", ".join(point.label for point in chart.points if point not in drawn)
    axes.set_xlabel(_literal(chart.x_label + (f"\nOff the axes: {left_out}" if left_out else "")))
    axes.set_ylabel(_literal(chart.y_label))
    axes.set_title(_literal(chart.title), wrap=True)


def _label_points(axes: "Axes", points: Sequence[Point]) -> None:
    """Give each label the nearest free place. One that is far from its marker gets a line to it."""
    from matplotlib.transforms import Bbox

    dots = axes.figure.dpi / 72
    frame = axes.get_window_extent()
    centres = [axes.transData.transform((point.x, point.y)) for point in points]
    taken = [Bbox([centre, centre]).padded(dots * _MARKER_POINTS * 0.7) for centre in centres]
    if legend := axes.get_legend():
        taken.append(legend.get_window_extent())

    def hidden_area(box: Bbox) -> float:
        inside, *covered = (Bbox.intersection(box, other) for other in (frame, *taken))
        outside = box.width * box.height - (inside.width * inside.height if inside else 0)
        return round(outside + sum(part.width * part.height for part in covered if part))

    for point, centre in zip(points, centres, strict=True):
        colour = _PUBLISHED if point.published else _MEASURED
        text = axes.annotate(
            _literal(point.label), (point.x, point.y), (0, 0), textcoords="offset points", color=colour
        )
        size = np.array(text.get_window_extent().size)
        boxes = []
        for x, y in _BESIDE + _AWAY:
            corner = (
                centre + np.multiply((x, y), dots) - size * (0.5 if not x else x < 0, 0.5 if not y else y < 0)
            )
            boxes.append(Bbox([corner, corner + size]))
        box = min(boxes, key=lambda box: hidden_area(box.padded(dots)))
        text.set(position=tuple((box.p0 - centre) / dots), verticalalignment="bottom")
        taken.append(box)
        if boxes.index(box) >= len(_BESIDE):
            end = axes.transData.inverted().transform(centre.clip(box.p0, box.p1))
            axes.plot((point.x, end[0]), (point.y, end[1]), color=colour, lw=0.5, scalex=False, scaley=False)


def save_plot(charts: Sequence[Chart], path: Path, *, overwrite: bool = False) -> None:
    """Draw the charts, up to three abreast, into a PNG, SVG or PDF file."""
    check_plot(path, overwrite)
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    columns = min(len(charts), 2 if len(charts) == 4 else 3)
    rows = math.ceil(len(charts) / columns)
    with rc_context({"font.size": 9.5}):
        figure = Figure((7.5 * columns, 5 * rows), dpi=144, layout="constrained")
        drawn = [(figure.add_subplot(rows, columns, index + 1), chart) for index, chart in enumerate(charts)]
        for axes, chart in drawn:
            _draw_points(axes, chart)
        figure.draw_without_rendering()
        figure.set_layout_engine("none")  # labels are placed in the final frame
        for axes, chart in drawn:
            _label_points(axes, _drawable(chart))
        with atomic_path(path, overwrite=overwrite) as temporary:
            figure.savefig(temporary)


def _priced(model: Model, psnr: float) -> Iterator[Point]:
    """A model at the prices of the types that it runs in, which its label names.

    An 8-bit network without tables is priced in float32 too, which is how AdderSR compares.
    """
    energy = estimate(model)
    kind = energy.main_type
    yield Point(
        f"{model.name} ({kind if kind == 'float32' else 'integers'})" if kind else model.name,
        energy.picojoules,
        psnr,
    )
    if kind == "int8" and not energy.lookups:
        yield Point(f"{model.name} (priced as float32)", estimate(model, dtype="float32").picojoules, psnr)


def energy_charts(results: Sequence[Result]) -> list[Chart]:
    """PSNR against the papers' estimate of energy: a chart for each set and scale."""
    charts = []
    for (dataset, protocol), same_set in groupby(results, lambda result: (result.dataset, result.protocol)):
        group = list(same_set)
        scored = [(result.model, result.mean.psnr) for result in group if result.mean]
        points = [point for m, psnr in scored if isinstance(m, Model) for point in _priced(m, psnr)]
        levels = [(m.name, psnr) for m, psnr in scored if not isinstance(m, Model)]
        benchmark = group[0].benchmark or ""
        for row in published_scores(benchmark, protocol.scale):
            if picojoules := published_picojoules(row):
                kind = "float32" if row.in_float else "integers"
                points.append(
                    Point(f"{row.method} ({kind})", picojoules, row.psnr[benchmark], published=True)
                )
        title = protocol.title(dataset.name)
        x_label = (
            "Estimated energy of the arithmetic, one 1280x720 plane (pJ)\n"
            "Brackets give the prices used. An addition costs 30 times more in float32 than in int8"
        )
        charts.append(
            Chart(
                title, x_label, points, published_label="published, by the authors' own counts", levels=levels
            )
        )
    return charts
