"""Every shipped upscaler beside its peers, interleaved in one run. Prints a page of Markdown.

python benchmarks/upscale.py [--set DIR] [--plot FILE] [--isa avx2] [--rounds 5]
"""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from timing import hold_to, machine, median_milliseconds, photo

import picosr
from picosr.data.datasets import find_dataset
from picosr.measure.evaluate import evaluate
from picosr.measure.protocol import Upscaling
from picosr.measure.published import published_scores
from picosr.models.catalogue import CATALOGUE
from picosr.report.plot import Chart, Point, save_plot

LANCZOS, MULUT_PLANE, FSRCNN = "OpenCV Lanczos4", "mulut-sdy-x2, one plane", "FSRCNN, one plane"
PRISTINE = "{}, pristine"
AGAINST_LANCZOS = {"fast": 0.5, "balanced": 1.0, "best": 5.0}
OUTPUTS = {"1080p": (1920, 1080), "ten times": (6072, 3416)}
INTRODUCTION = """\
# Speed

Written by `python benchmarks/upscale.py --set SETS/Set5 --plot docs/speed.png > docs/speed.md`, which needs
the `bench` extra. Times are median milliseconds for a whole call, array to array, on RGB unless marked. All
rows take turns in one run. A tier has a row for its default call, which [adapts to the source](sources.md),
and one for `source="pristine"`, the papers' case. The CNNs run in OpenVINO, in float32, with random weights;
their PSNR, in italics, is published. [Video](video.md), [demosaicing](demosaicing.md#speed) and
[adder networks](adder.md#speed) have timings of their own.

Measured on {machine}, with everything held to {isa}."""

Case = tuple[str, str, int]  # name, output, threads


def model_names(scale: int) -> list[str]:
    return [e.name for e in CATALOGUE.values() if e.task == "upscale" and e.trained(scale)]


def calls(output: str, scale: int) -> dict[Case, Callable[[], object]]:
    import peers

    image = photo(*(side // scale for side in OUTPUTS[output]))
    plane = image[..., 1].copy()
    made: dict[Case, Callable[[], object]] = {
        ("Pillow Lanczos", output, 1): peers.pillow_lanczos(image, scale)
    }
    for threads in (1, 2):
        for name in model_names(scale):
            if output == "1080p" or not name.endswith("-small"):  # those two would take minutes
                made[name, output, threads] = partial(picosr.upscale, image, scale, name, threads)
        for name in AGAINST_LANCZOS if output == "1080p" else ():
            made[PRISTINE.format(name), output, threads] = partial(
                picosr.upscale, image, scale, name, threads, source="pristine"
            )
        made[MULUT_PLANE, output, threads] = partial(picosr.upscale, plane, scale, "mulut-sdy-x2", threads)
        made[LANCZOS, output, threads] = peers.opencv_lanczos(image, scale, threads)
        for name in peers.CNNS:
            made[f"{name}, one plane", output, threads] = peers.cnn(name, plane, scale, threads)
    return made


def measure(scale: int, rounds: int) -> dict[Case, float]:
    """Each round runs the small cases three times and the large ones once."""
    small, large = (calls(output, scale) for output in OUTPUTS)
    turns = {(case, turn): call for turn in range(3) for case, call in small.items()}
    times = median_milliseconds(turns | {(case, 0): call for case, call in large.items()}, rounds)
    return {case: float(np.median([t for (c, _), t in times.items() if c == case])) for case in small | large}


def scores(folder: Path | None, scale: int) -> tuple[dict[str, float], dict[str, float]]:
    """Measured PSNR of picosr's models, and published PSNR of the CNNs."""
    if folder is None:
        return {}, {}
    dataset, models = find_dataset(folder, scale), [picosr.load_model(n, scale) for n in model_names(scale)]
    tiers = [model for model in models if model.name in AGAINST_LANCZOS]
    measured = {
        label.format(result.model.name): result.mean.psnr
        for label, source, scored in (("{}", "auto", models), (PRISTINE, "pristine", tiers))
        for result in evaluate(dataset, Upscaling(scale, source=source), scored)
        if result.mean
    }
    name = dataset.standard_name or ""
    return measured, {f"{row.method}, one plane": row.psnr[name] for row in published_scores(name, scale)}


def print_table(times: dict[Case, float], measured: dict[str, float], published: dict[str, float]) -> None:
    print("| | PSNR | 1080p, 1 thread | 2 threads | against Lanczos4 | 10x pixels, 1 thread | 2 threads |")
    print("| --- |" + " ---: |" * 6)
    for name in sorted(
        {case[0] for case in times}, key=lambda n: times.get((n, "1080p", 2), times[n, "1080p", 1])
    ):
        psnr = (
            f"{measured[name]:.2f}"
            if name in measured
            else f"*{published[name]:.2f}*"
            if name in published
            else ""
        )
        cells = [f"{times[c]:.1f}" if (c := (name, o, t)) in times else "" for o in OUTPUTS for t in (1, 2)]
        ratio = f"{times[name, '1080p', 2] / times[LANCZOS, '1080p', 2]:.2f}" if cells[1] else ""
        label = f"`{name}`" if name in CATALOGUE else name
        print("| " + " | ".join([label, psnr, *cells[:2], ratio, *cells[2:]]) + " |")


def print_targets(times: dict[Case, float]) -> bool:
    """Whether all of them are met."""

    def ms(name: str, output: str = "1080p", threads: int = 2) -> float:
        return times[name, output, threads]

    most = {f"`{n}` against Lanczos4": (ms(n) / ms(LANCZOS), limit) for n, limit in AGAINST_LANCZOS.items()}
    most |= {
        f"`{n}`, ten times the pixels against 1080p": (ms(n, "ten times") / ms(n), 11)
        for n in AGAINST_LANCZOS
    }
    least = {
        "FSRCNN against `mulut-sdy-x2`, one plane": (ms(FSRCNN) / ms(MULUT_PLANE), 5),
        "`mulut-sdy-x2`, one thread against two": (ms(MULUT_PLANE, threads=1) / ms(MULUT_PLANE), 1.7),
    }
    rows = [(what, ratio, f"at most {limit:g}", ratio <= limit) for what, (ratio, limit) in most.items()]
    rows += [(what, ratio, f"at least {limit:g}", ratio >= limit) for what, (ratio, limit) in least.items()]
    print("\n| ratio of times | measured | target | |\n| --- | ---: | --- | --- |")
    for what, ratio, target, met in rows:
        print(f"| {what} | {ratio:.2f} | {target} | {'met' if met else '**missed**'} |")
    return all(row[-1] for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--set", type=Path, help="a folder of ground truth, for the PSNR column")
    parser.add_argument("--plot", type=Path, help="draw PSNR against time; needs --set")
    parser.add_argument("--isa", help="avx2 by default, where the CPU has it")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    options.isa = hold_to(options.isa)

    print(INTRODUCTION.format(machine=machine(), isa=options.isa))
    charts, met = [], True
    for scale in (2, 4):
        times, (measured, published) = measure(scale, options.rounds), scores(options.set, scale)
        print(f"\n## x{scale}" + (f", with PSNR on {options.set.name}\n" if options.set else "\n"))
        print_table(times, measured, published)
        if scale == 2:
            met = print_targets(times)
        points = [
            Point(name, times[name, "1080p", 2], psnr, published=name in published)
            for name, psnr in (measured | published).items()
            if (name, "1080p", 2) in times and name not in ("nearest", "bilinear")
        ]
        x_label = (
            f"Milliseconds to 1080p on two threads (OpenCV's Lanczos4: {times[LANCZOS, '1080p', 2]:.0f})"
        )
        title = f"{options.set.name if options.set else ''} at x{scale}"
        charts.append(Chart(title, x_label, points, published_label="published PSNR, measured time"))
    if options.plot:
        save_plot(charts, options.plot, overwrite=True)
        print(f"\n![PSNR against time]({options.plot.name})")
    sys.exit(not met)


if __name__ == "__main__":
    main()
