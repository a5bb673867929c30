"""Both papers again: every table and figure that the weights at hand allow, and a page that holds them."""

import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

from picosr.data.datasets import KNOWN_SETS, Sample, find_dataset
from picosr.measure.energy import estimate, published_picojoules, tables_as_published
from picosr.measure.evaluate import Result
from picosr.measure.protocol import Demosaicing, Protocol, Upscaling
from picosr.measure.published import PublishedFigure, PublishedPicture, published_figures, published_tables
from picosr.media import read_pixels
from picosr.models.catalogue import load_counted
from picosr.models.model import Model
from picosr.report.comparison import Comparer, most_detailed
from picosr.report.features import draw_features
from picosr.report.figures import measured_figures
from picosr.report.plot import energy_charts, save_plot
from picosr.report.results import beside_published, markdown_table, plain, shortfalls
from picosr.report.rows import score_rows, with_prefix, write_csv
from picosr.report.sheet import draw_sheet

Weights = Mapping[tuple[str, int], Model]
"""The models at hand, by name and scale. A name such as "adder-vdsr, plain" has a route in it."""

_CROP_SIDE, _FEATURE_SIDE, _FEATURE_MAPS = 32, 64, 4

_INTRODUCTION = """\
# MuLUT and AdderSR, reproduced

Rows marked *published* are quoted from MuLUT's supplement (Li et al., ECCV 2022) and from AdderSR (Song et
al., CVPR 2021). *Measured* rows were scored by picosr for this page, and *counted* rows come from an
architecture alone. A score is PSNR in dB / SSIM on luma, and in brackets is our PSNR less the published one.
[scores.csv](scores.csv) has every picture's. Energies are estimates for one plane of a 1280x720 output. In
AdderSR's tables, all are at float32 prices.
"""
_HTML = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>MuLUT and AdderSR, reproduced</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; margin: 2em auto; max-width: 80em; padding: 0 1em }
table { border-collapse: collapse; display: block; overflow-x: auto; margin: 1em 0 }
th, td { border: 1px solid #ccc; padding: 0.2em 0.6em; text-align: left }
img { max-width: 100% }
</style>
"""


def wanted_models() -> list[tuple[str, int]]:
    """The name and scale of each model that a table or a figure of the two papers can show."""
    wanted = [(row.ours, row.scale) for table in published_tables() for row in table.rows if row.ours]
    for figure in published_figures():
        wanted += [(name, figure.scale) for names in figure.models for name in names]
    return list(dict.fromkeys(wanted))


def protocol_at(scale: int) -> Protocol:
    return Demosaicing() if scale == 1 else Upscaling(scale)


def _missing_weights(weights: Weights) -> str:
    citations: dict[tuple[str, int], list[str]] = {}
    for table in published_tables():
        for row in table.rows:
            if row.ours and row.psnr and (row.ours, row.scale) not in weights:
                citations.setdefault((row.ours, row.scale), []).append(table.citation)
    rows = []
    for (label, scale), tables in citations.items():
        name, _, route = label.partition(", ")
        file = f"{name}{'_' + route if route else ''}_x{scale}.safetensors"
        options = f"-s {scale}{' --route ' + route if route else ''} --data IMAGES --minutes M"
        command = f"`picosr train {name} {options} -o WEIGHTS/{file}`"
        rows.append([f"`{label}`", f"x{scale}", "; ".join(tables), command])
    return markdown_table(("model", "scale", "rows of", "command"), rows)


def _left_out(sets: Mapping[str, Path], weights: Weights, pictures: Sequence[str]) -> str:
    others = (
        row.method for table in published_tables() for row in table.rows if not row.ours and table.reproduced
    )
    lines = [
        f"Other authors' methods, which are only quoted: {', '.join(dict.fromkeys(others))}.",
        "MuLUT supplement, Figure 1, which is a diagram.",
        *pictures,
    ]
    if absent := [name for name in KNOWN_SETS if name not in sets]:
        lines.insert(0, f"The columns of {', '.join(absent)}. Give `picosr reproduce` their folders.")
    return (
        "## Left out\n\n"
        + "".join(f"- {line}\n" for line in lines)
        + "\nThese models have no weights here. Train them on a folder IMAGES for M minutes, and then run "
        + f"`picosr reproduce --weights WEIGHTS`.\n\n{_missing_weights(weights)}"
    )


def _table_energies() -> str:
    [table] = (table for table in published_tables() if table.citation == "MuLUT supplement, Table 2")
    rows = []
    for row in table.rows:
        model, published = load_counted(row.model or "", row.scale), published_picojoules(row) or 0
        counts = (
            estimate(model).picojoules,
            estimate(model, dtype="int32").picojoules,
            tables_as_published(model),
        )
        rows.append(
            [f"`{row.model}`", *map(with_prefix, (*counts, published)), f"{counts[-1] / published - 1:+.1%}"]
        )
    header = "pJ at x4", "as picosr runs it", "all in int32", "and dividing each look-up", "published", "gap"
    title = f"{table.citation}: the energies, counted as the authors' code works"
    return f"## {title}\n\n{markdown_table(header, rows)}"


def _weights_used(weights: Weights) -> str:
    """A model trained for a moment, or at a smaller size, must not pass for the paper's."""
    rows = []
    for (name, scale), model in weights.items():
        if origin := getattr(model, "origin", None):
            made = (plain(origin.get(key, "")) for key in ("steps", "batch", "route", "data"))
            rows.append([f"`{name}`", f"x{scale}", *made, with_prefix(estimate(model).additions)])
    header = "model", "scale", "steps of the last run", "batch", "route", "data", "additions"
    return f"## The weights\n\n{markdown_table(header, rows)}"


def _find(picture: PublishedPicture, folder: Path, scale: int) -> Sample | None:
    def bare(name: str) -> str:
        return re.sub(r"_srf_.*|[\W_]", "", name.lower())

    samples = find_dataset(folder, scale, supplied=protocol_at(scale).takes_supplied).samples
    return next((s for s in samples if bare(s.truth.stem) in map(bare, picture.names)), None)


class Reproduction:
    """Draws the figures into `place(name)`, the path that a file of that name is to be written at."""

    def __init__(
        self, sets: Mapping[str, Path], weights: Weights, place: Callable[[str], Path], threads: int | None
    ) -> None:
        self._sets, self._weights, self._place, self._threads = sets, weights, place, threads
        self._undrawn: list[str] = []

    def write(self, results: Sequence[Result]) -> None:
        from markdown_it import MarkdownIt

        figures = [ours for ours in measured_figures(results) if ours.scale > 1]
        tables = [beside_published(table, figures) for table in published_tables() if table.reproduced]
        drawn = [*self._trade_off(results), *(text for f in published_figures() for text in self._figure(f))]
        left_out = _left_out(self._sets, self._weights, self._undrawn)
        summary = [shortfalls(figures)] if figures else []
        used = _weights_used(self._weights)
        page = "\n".join([_INTRODUCTION, *tables, _table_energies(), *drawn, *summary, used, left_out])
        write_csv(score_rows(results, per_image=True), scores := io.StringIO())
        self._place("scores.csv").write_text(scores.getvalue(), "utf-8")
        self._place("index.md").write_text(page, "utf-8")
        self._place("index.html").write_text(_HTML + MarkdownIt("js-default").render(page), "utf-8")

    def _trade_off(self, results: Sequence[Result]) -> Iterator[str]:
        """The paper's is on Urban100. Without that set, the largest one at hand stands in."""
        at_x2 = [result for result in results if result.protocol.scale == 2 and result.benchmark]
        if not at_x2 or not find_spec("matplotlib"):
            lacking = "`picosr[plot]`" if at_x2 else "a set to score"
            self._undrawn.append(f"AdderSR, Figure 1, which needs {lacking}.")
            return
        name = max((r.benchmark or "" for r in at_x2), key=lambda n: (n == "Urban100", KNOWN_SETS[n]))
        charts = energy_charts([result for result in at_x2 if result.benchmark == name])
        save_plot(charts, self._place("addersr-figure-1.png"), overwrite=True)
        yield f"## AdderSR, Figure 1: PSNR against energy\n\n![{name} at x2](addersr-figure-1.png)\n"

    def _figure(self, figure: PublishedFigure) -> Iterator[str]:
        models, notes = [], ""
        for names in figure.models:
            found = next((name for name in names if (name, figure.scale) in self._weights), None)
            models += [self._weights[found, figure.scale]] if found else []
            if found != names[0]:
                notes += f"`{names[0]}` has no weights here" + (
                    f", so `{found}` stands in. " if found else ". "
                )
        sheets = []
        for picture in figure.pictures:
            folder = self._sets.get(picture.set)
            if sample := folder and _find(picture, folder, figure.scale):
                sheets.append(self._sheet(figure, picture, sample, models))
            else:
                self._undrawn.append(f"{figure.citation}: `{picture.names[0]}` of {picture.set}.")
        if sheets:
            yield "\n".join([f"## {figure.citation}: {figure.about}\n\n{notes}\n", *sheets])

    def _sheet(
        self, figure: PublishedFigure, picture: PublishedPicture, sample: Sample, models: list[Model]
    ) -> str:
        protocol, subject = protocol_at(figure.scale), f"{picture.names[0]} of {picture.set}"
        problem = protocol.pose(
            read_pixels(sample.truth), read_pixels(sample.supplied) if sample.supplied else None
        )
        file = re.sub(r"\W+", "-", f"{figure.citation} {picture.names[0]}".lower()) + ".png"
        text = f"![{subject}]({file})\n"
        if figure.features:
            given = most_detailed(problem.given, _FEATURE_SIDE).cut(problem.given)
            draw_features(subject, given, models, _FEATURE_MAPS).save(self._place(file))
            return text
        region = most_detailed(problem.truth, _CROP_SIDE * max(2, figure.scale))
        comparer = Comparer(protocol.title(subject), sample.truth, region, protocol, models, self._threads)
        comparison = comparer.with_truth(problem)
        draw_sheet(comparison).save(self._place(file))
        rows = [
            [f"`{panel.label}`", panel.score_text, f"{psnr:.2f} dB / {ssim:.4f}"]
            for panel, (psnr, ssim) in zip(comparison.answers, picture.scores, strict=False)
        ]
        return text + ("\n" + markdown_table((subject, "measured", "published"), rows) if rows else "")
