"""Every shipped upscaler beside Lanczos and FSRCNN, interleaved in one run. Prints tables of Markdown.

python benchmarks/upscale.py [--isa avx2] [--rounds 5]
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import typer
from timing import Ratio, hold_to, judge, machine, median_milliseconds, photo

import picosr
from picosr.models.adder.design import DESIGNS
from picosr.models.catalogue import CATALOGUE

LANCZOS, MULUT_PLANE, FSRCNN = "OpenCV Lanczos4", "mulut-sdy-x2, one plane", "FSRCNN, one plane"
AGAINST_LANCZOS = {"fast": (0.5, 0.6), "balanced": (1, 1.5), "best": (5, 5)}  # the aim and the guard
OUTPUTS = {"1080p": (1920, 1080), "ten times": (6072, 3416)}

Case = tuple[str, str, int]  # name, output, threads


def model_names(scale: int) -> list[str]:
    """Adder networks and their baselines would take minutes, and adder.py times their kind."""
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


def print_table(times: dict[Case, float]) -> None:
    print("| | 1080p, 1 thread | 2 threads | against Lanczos4 | 10x pixels, 1 thread | 2 threads |")
    print("| --- |" + " ---: |" * 5)
    names = {case[0] for case in times}
    for name in sorted(names, key=lambda n: times.get((n, "1080p", 2), times[n, "1080p", 1])):
        cells = [f"{times[c]:.1f}" if (c := (name, o, t)) in times else "" for o in OUTPUTS for t in (1, 2)]
        ratio = f"{times[name, '1080p', 2] / times[LANCZOS, '1080p', 2]:.2f}" if cells[1] else ""
        label = f"`{name}`" if name in CATALOGUE else name
        print("| " + " | ".join([label, *cells[:2], ratio, *cells[2:]]) + " |")


def ratios(times: dict[Case, float]) -> Iterator[Ratio]:
    def ms(name: str, output: str = "1080p", threads: int = 2) -> float:
        return times[name, output, threads]

    for name, limits in AGAINST_LANCZOS.items():
        yield Ratio(f"`{name}` against Lanczos4", ms(name) / ms(LANCZOS), *limits)
        yield Ratio(f"`{name}`, ten times the pixels against 1080p", ms(name, "ten times") / ms(name), 11, 12)
    yield Ratio("`mulut-sdy-x2` against FSRCNN, one plane", ms(MULUT_PLANE) / ms(FSRCNN), 0.2, 0.2)
    yield Ratio(
        "`mulut-sdy-x2`, two threads against one", ms(MULUT_PLANE) / ms(MULUT_PLANE, threads=1), 0.59, 0.75
    )


def main(isa: str | None = None, rounds: int = 5) -> None:
    """The instruction set is avx2 by default, where the CPU has it."""
    isa = hold_to(isa)

    print(f"Measured on {machine()}, with everything held to {isa}.")
    times = {scale: measure(scale, rounds) for scale in (2, 4)}
    for scale, own in times.items():
        print(f"\n### x{scale}\n")
        print_table(own)
    judge(list(ratios(times[2])))


if __name__ == "__main__":
    typer.run(main)
