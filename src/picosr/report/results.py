"""The results page: each published table with our figures beside it, as Markdown."""

import re
from collections.abc import Iterable, Sequence

from picosr.data.datasets import MOSAIC_SETS, STANDARD_SETS
from picosr.measure.energy import Energy, estimate
from picosr.measure.published import Published, PublishedTable, published_scores, published_tables
from picosr.models.catalogue import load_counted
from picosr.models.cost import DataType
from picosr.report.figures import Figures
from picosr.report.rows import memory, with_prefix

# A reproduction counts as missed when it is more than this far under the paper, in dB.
TOLERANCE = 0.10

# Fields that `Published` and `Energy` share: their titles, and how to write them.
_COSTS = {
    "multiplications": ("multiplications", with_prefix),
    "additions": ("additions", with_prefix),
    "picojoules": ("pJ", with_prefix),
    "table_bytes": ("tables", memory),
    "receptive_field": ("field", lambda side: f"{side}x{side}"),
}

_INTRODUCTION = """\
# Results

Scores are PSNR in dB / SSIM, on luma, by [the standard protocol](measuring.md). A model that
[adapts](sources.md) runs with `--source pristine`, as the papers' methods know their input. A default call
has `source="auto"` and must estimate the source, so a tier then scores up to 0.13 dB lower. `clean`
then assumes compression, and loses 0.2 dB on Set5 at x2. With `pristine` it is the same as `balanced`.

Energies and counts are [estimates](energy.md) for one plane of a 1280x720 output. The papers' energies rest
on their authors' own counts, which [differ from ours](energy.md#against-the-papers) for tables. A model with
weights is priced as it runs: `conv-small` and the interpolators in float32, and the others in integers. In
AdderSR's tables all are priced in float32, as there. No figure here depends on the machine.

| figures | meaning |
| --- | --- |
| measured | scored from the shipped weights by the command below |
| recorded | scored once: models that ship no weights, and other libraries' methods |
| counted | costs alone, from an architecture that was not trained here |
| published | quoted from a paper, and not reproduced here |

In brackets is our PSNR less the published one. This command writes the page, and fills the columns of each
standard set whose folder it is given:

```text
{command}
```
"""

_DEMOSAICING = """\
## Demosaicing

Scores are over all three channels of an RGGB mosaic, by [its protocol](demosaicing.md#quality), and energies
are for all three colours. `benchmarks/demosaic_peers.py` records other libraries' methods by the same code.
"""


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(" ".join(cell.split()) for cell in cells) + " |\n"

    return line(header) + line(["---"] * len(header)) + "".join(map(line, rows))


def plain(text: str) -> str:
    """Text from a user's file, kept from being read as Markdown."""
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", text)


def _gap(ours: float, published: float) -> float:
    """At the papers' precision, so that a gap is the difference of the two figures shown."""
    return round(round(ours, 2) - published, 2) + 0.0


def _gap_text(gap: float) -> str:
    return f"**{gap:+.2f}**" if gap < -TOLERANCE else f"{gap:+.2f}"


def _our_cell(ours: Figures, dataset: str, paper: Published | None = None) -> str:
    if not (score := ours.scores.get(dataset)):
        return "not measured"
    gap = f" ({_gap_text(_gap(score.psnr, paper.psnr[dataset]))})" if paper and dataset in paper.psnr else ""
    spread = f" ± {ours.spreads[dataset]:.2f}" if dataset in ours.spreads else ""
    return f"{score.psnr:.2f}{spread} / {score.ssim:.4f}{gap}"


def _published_cell(paper: Published, dataset: str) -> str:
    psnr = f"{paper.psnr[dataset]:.2f}" if dataset in paper.psnr else ""
    return psnr + (f" / {paper.ssim[dataset]:.4f}" if dataset in paper.ssim else "")


def _cost_cells(figures: Published | Energy | None, fields: Sequence[str]) -> list[str]:
    values = {field: getattr(figures, field, None) for field in fields}
    return ["" if value is None else _COSTS[field][1](value) for field, value in values.items()]


def shortfalls(figures: Sequence[Figures]) -> str:
    found, compared = [], 0
    for ours in figures:
        for dataset, score in ours.scores.items():
            for paper in published_scores(dataset, ours.scale):
                if paper.model != ours.model:
                    continue
                compared += 1
                gap = _gap(score.psnr, paper.psnr[dataset])
                if gap < 0 or round(score.ssim, 4) < paper.ssim.get(dataset, 0):
                    names = [f"`{ours.model}`", plain(ours.origin), f"x{ours.scale}", dataset]
                    found.append(
                        (gap, [*names, _our_cell(ours, dataset, paper), _published_cell(paper, dataset)])
                    )
    missed = sum(gap < -TOLERANCE for gap, _ in found)
    text = (
        f"## Shortfalls\n\nOf {compared} scores that have a published counterpart, {len(found)} are under "
        f"it in PSNR or SSIM, and {missed} by more than {TOLERANCE:.2f} dB (in bold).\n"
    )
    if absent := [name for name in STANDARD_SETS if not any(name in ours.scores for ours in figures)]:
        text += f"Not measured at all: {', '.join(absent)}.\n"
    if found:
        found.sort(key=lambda item: item[0])
        header = ("model", "figures", "scale", "set", "ours", "published")
        text += "\n" + markdown_table(header, (cells for _, cells in found))
    return text


def _every_model(figures: Sequence[Figures]) -> str:
    shipped = [ours for ours in figures if ours.energy]
    datasets = [name for name in STANDARD_SETS if any(name in ours.scores for ours in shipped)]
    costs = ("picojoules", "table_bytes", "receptive_field")
    header = ["model", *datasets, *(_COSTS[field][0] for field in costs), "pJ with reads"]
    text = "## Every model, measured\n"
    for scale in sorted({ours.scale for ours in shipped}):
        rows = (
            [
                f"`{ours.model}`",
                *(_our_cell(ours, dataset) for dataset in datasets),
                *_cost_cells(ours.energy, costs),
                with_prefix(ours.energy.picojoules_with_reads),
            ]
            for ours in shipped
            if ours.scale == scale and ours.energy
        )
        text += f"\n### x{scale}\n\n{markdown_table(header, rows)}"
    return text


def _demosaicing(figures: Sequence[Figures]) -> str:
    costs = ("picojoules", "table_bytes", "receptive_field")
    header = ["method", "figures", *MOSAIC_SETS, *(_COSTS[field][0] for field in costs)]
    rows = (
        [
            f"`{ours.model}`" if ours.energy else plain(ours.model),
            plain(ours.origin),
            *(_our_cell(ours, dataset) for dataset in MOSAIC_SETS),
            *_cost_cells(ours.energy, costs),
        ]
        for ours in figures
    )
    return f"{_DEMOSAICING}\n{markdown_table(header, rows)}"


def beside_published(table: PublishedTable, figures: Sequence[Figures]) -> str:
    datasets = [name for name in STANDARD_SETS if any(name in paper.psnr for paper in table.rows)]
    costs = [field for field in _COSTS if any(getattr(paper, field) for paper in table.rows)]
    several_scales = len({paper.scale for paper in table.rows}) > 1
    rows = []
    for paper in table.rows:
        scale = f" at x{paper.scale}" if several_scales else ""
        scores = [_published_cell(paper, dataset) for dataset in datasets]
        rows.append([paper.method + scale, "published", *_cost_cells(paper, costs), *scores])
        found = [f for f in figures if f.scale == paper.scale and f.model in (paper.model, paper.ablation)]
        if paper.model and costs and not (found and datasets):
            found = [Figures(paper.model, paper.scale, "counted", {})]
        for ours in found:
            # AdderSR prices all in float32, so an 8-bit price here would pass for a saving.
            dtype: DataType | None = "float32" if paper.in_float else None
            energy = estimate(load_counted(ours.model, ours.scale), dtype=dtype) if costs else None
            scores = [_our_cell(ours, dataset, paper) for dataset in datasets]
            rows.append([f"`{ours.model}`{scale}", plain(ours.origin), *_cost_cells(energy, costs), *scores])
    header = ["method", "figures", *(_COSTS[field][0] for field in costs), *datasets]
    return f"## {table.citation}: {table.about}\n\n{markdown_table(header, rows)}"


def results_page(figures: Sequence[Figures], command: str) -> str:
    """The page for `figures`, which says that `command` writes it."""
    demosaicers = [ours for ours in figures if ours.scale == 1]
    figures = [ours for ours in figures if ours.scale > 1]
    sections = [_INTRODUCTION.format(command=command), _every_model(figures), shortfalls(figures)]
    sections += [_demosaicing(demosaicers)] if demosaicers else []
    return "\n".join(sections + [beside_published(table, figures) for table in published_tables()])
