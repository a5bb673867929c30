"""Every shipped upscaler beside Lanczos and FSRCNN, interleaved in one run. Prints tables of Markdown.

python benchmarks/upscale.py DATA [--isa avx2] [--rounds 3] [--cpu-time]

DATA holds `test/Kodak`.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import contents
import numpy as np
import typer
from timing import Ratio, hold_to, judge, machine, median_milliseconds, mirrored, thread_counts

import picosr
from picosr.models.adder.design import DESIGNS
from picosr.models.catalogue import CATALOGUE
from picosr.models.model import Pixels

LANCZOS, MULUT_PLANE, FSRCNN = "OpenCV Lanczos4", "mulut-sdy-x2, one plane", "FSRCNN, one plane"
AGAINST_LANCZOS = {"fast": (0.5, 0.6), "balanced": (1, 1.5), "best": (5, 5)}  # the aim and the guard
OUTPUTS = {"1080p": (1920, 1080), "ten times": (6072, 3416)}

Case = tuple[str, str, int]  # name, output, threads


def model_names(scale: int) -> list[str]:
    """Adder networks and their baselines would take minutes, and adder.py times their kind."""
    names = (e.name for e in CATALOGUE.values() if e.task == "upscale" and e.trained(scale))
    return [name for name in names if name not in DESIGNS]


def calls(
    photo: Pixels, output: str, scale: int, counts: tuple[int, ...]
) -> dict[Case, Callable[[], object]]:
    import peers

    image = mirrored(photo, *(side // scale for side in OUTPUTS[output]))
    plane = image[..., 1].copy()
    made: dict[Case, Callable[[], object]] = {
        ("Pillow Lanczos", output, 1): peers.pillow_lanczos(image, scale)
    }
    for threads in counts:
        for name in model_names(scale):
            made[name, output, threads] = partial(picosr.upscale, image, scale, name, threads)
        made[MULUT_PLANE, output, threads] = partial(picosr.upscale, plane, scale, "mulut-sdy-x2", threads)
        made[LANCZOS, output, threads] = peers.opencv_lanczos(image, scale, threads)
        if output == "1080p":
            made[FSRCNN, output, threads] = peers.cnn("FSRCNN", plane, scale, threads, int8=False)
    return made


def measure(photo: Pixels, scale: int, rounds: int, clock: Callable[[], float]) -> dict[Case, float]:
    """Each round runs the small cases three times and the large ones once."""
    small, large = (calls(photo, output, scale, thread_counts(clock)) for output in OUTPUTS)
    turns = {(case, turn): call for turn in range(3) for case, call in small.items()}
    times = median_milliseconds(turns | {(case, 0): call for case, call in large.items()}, rounds, clock)
    return {case: float(np.median([t for (c, _), t in times.items() if c == case])) for case in small | large}


def print_table(times: dict[int, dict[Case, float]]) -> None:
    columns = sorted({(scale, *case[1:]) for scale, own in times.items() for case in own})
    print(
        "| |" + "".join(f" x{s}, {output}{', 2 threads' * (threads - 1)} |" for s, output, threads in columns)
    )
    print("| --- |" + " ---: |" * len(columns))
    first = {
        name: ms
        for own in reversed(times.values())
        for (name, *rest), ms in own.items()
        if rest == ["1080p", 1]
    }
    for name in sorted(first, key=first.__getitem__):
        found = (times[scale].get((name, output, threads)) for scale, output, threads in columns)
        cells = (f"{ms:.1f}" if ms else "" for ms in found)
        print("| " + " | ".join([f"`{name}`" if name in CATALOGUE else name, *cells]) + " |")


def ratios(times: dict[Case, float]) -> Iterator[Ratio]:
    def ms(name: str, output: str = "1080p", threads: int = 1) -> float:
        return times[name, output, threads]

    for name, limits in AGAINST_LANCZOS.items():
        yield Ratio(f"`{name}` against Lanczos4", ms(name) / ms(LANCZOS), *limits)
        yield Ratio(f"`{name}`, ten times the pixels against 1080p", ms(name, "ten times") / ms(name), 11, 12)
    yield Ratio("`mulut-sdy-x2` against FSRCNN, one plane", ms(MULUT_PLANE) / ms(FSRCNN), 0.2, 0.2)
    if (MULUT_PLANE, "1080p", 2) in times:
        share = ms(MULUT_PLANE, threads=2) / ms(MULUT_PLANE)
        yield Ratio("`mulut-sdy-x2`, two threads against one", share, 0.59, 0.75)


def main(data: Path, isa: str | None = None, rounds: int = 3, cpu_time: bool = False) -> None:
    """The instruction set is avx2 by default, where the CPU has it."""
    isa = hold_to(isa)

    print(f"Measured on {machine()}, with everything held to {isa}.\n")
    (photo,) = contents.kodak(data / "test", (14,))
    clock = time.process_time if cpu_time else time.perf_counter
    times = {scale: measure(photo, scale, rounds, clock) for scale in (2, 4)}
    print_table(times)
    judge(list(ratios(times[2])))


if __name__ == "__main__":
    typer.run(main)
