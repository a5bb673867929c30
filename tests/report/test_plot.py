from itertools import combinations
from pathlib import Path

from matplotlib.figure import Figure

import picosr
from picosr.data.datasets import Dataset, Sample
from picosr.measure.evaluate import Result
from picosr.measure.protocol import Score, Upscaling
from picosr.report.plot import Chart, Point, energy_charts, save_plot


def test_crowded_labels_stay_apart_and_inside_and_published_points_look_different(tmp_path, monkeypatch):
    figures, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda figure, path: (figures.append(figure), save(figure, path)))
    crowd = [Point(f"a long name {n}", 100 + n, 30 + n / 500, published=n % 2 == 1) for n in range(6)]
    points = [*crowd, Point(r"$\nonsense$", 1, 28), Point("far right", 1e5, 33), Point("free", 0, 27)]
    save_plot([Chart(r"$\title$", "ms", points)], tmp_path / "plot.png")

    [axes] = figures[0].axes
    boxes = [text.get_window_extent() for text in axes.texts]
    frame = axes.get_window_extent()
    assert len(boxes) == 8
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(frame.contains(*box.p0) and frame.contains(*box.p1) for box in boxes)
    assert "Off the axes: free" in axes.get_xlabel()

    (measured, published), labels = axes.get_legend_handles_labels()
    assert labels == ["measured", "published"]
    assert (len(measured.get_xdata()), len(published.get_xdata())) == (5, 3)
    assert measured.get_marker() != published.get_marker()


def test_a_chart_says_which_prices_each_point_has():
    dataset = Dataset("Set5", tuple(Sample(Path(str(n))) for n in range(5)))
    scores = {sample.truth: Score(37, 0.9) for sample in dataset.samples}
    names = "adder-small", "conv-small", "sr-lut-s"
    [chart] = energy_charts([Result(picosr.load_model(n, 2), dataset, Upscaling(2), scores) for n in names])
    x = {point.label: point.x for point in chart.points}
    assert all(label.endswith(")") for label in x)
    assert x["conv-small (float32)"] / x["adder-small (integers)"] > 50
    assert 2.4 < x["conv-small (float32)"] / x["adder-small (priced as float32)"] < 2.6
    assert {"sr-lut-s (integers)", "VDSR (float32)"} < set(x)
