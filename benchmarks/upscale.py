"""Every shipped upscaler beside Lanczos and FSRCNN, interleaved in one run. Prints tables of Markdown.

python benchmarks/upscale.py [--set DIR] [--isa avx2] [--rounds 5]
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
from picosr.models.adder.graph import DESIGNS
from picosr.models.catalogue import CATALOGUE

LANCZOS, MULUT_PLANE, FSRCNN = "OpenCV Lanczos4", "mulut-sdy-x2, one plane", "FSRCNN, one plane"
AGAINST_LANCZOS = {"fast": 0.5, "balanced": 1.0, "best": 5.0}
OUTPUTS = {"1080p": (1920, 1080), "ten times": (6072, 3416)}

Case = tuple[str, str, int]  # name, output, threads


def model_names(scale: int) -> list[str]:
    """Adder networks and their twins would take minutes, and adder.py times their kind."""
    names = (e.name for e in CATALOGUE.values() if e.task == "upscale" and e.trained(scale))
    return [name for name in names if name not in DESIGNS]


def calls(output: str, scale: int) -> dict[Case, Callable[[], object]]:
    import peers

    image = photo(*(side // scale for side in OUTPUTS[output]))
    plane = image[..., 1].copy()
    made: dict[Case, Callable[[], object]] = {
        ("Pillow Lanczos", output, 1): peers.pillow_lanczos(image, scale)
    }
    for threads in (1, 2):
        for name in model_names(scale):
            made[name, output, threads] = partial(picosr.upscale, image, scale, name, threads)
        made[MULUT_PLANE, output, threads] = partial(picosr.upscale, plane, scale, "mulut-sdy-x2", threads)
        made[LANCZOS, output, threads] = peers.opencv_lanczos(image, scale, threads)
        if output == "1080p":
            made[FSRCNN, output, threads] = peers.cnn("FSRCNN", plane, scale, threads, int8=False)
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
    results = evaluate(dataset, Upscaling(scale, source="auto"), models)
    measured = {result.model.name: result.mean.psnr for result in results if result.mean}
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
    parser.add_argument("--isa", help="avx2 by default, where the CPU has it")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    options.isa = hold_to(options.isa)

    print(f"Measured on {machine()}, with everything held to {options.isa}.")
    met = True
    for scale in (2, 4):
        times, (measured, published) = measure(scale, options.rounds), scores(options.set, scale)
        print(f"\n### x{scale}" + (f", with PSNR on {options.set.name}\n" if options.set else "\n"))
        print_table(times, measured, published)
        if scale == 2:
            met = print_targets(times)
    sys.exit(not met)


if __name__ == "__main__":
    main()
