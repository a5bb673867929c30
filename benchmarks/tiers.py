"""The tiers beside int8 CNNs of their quality, interleaved in one run. Prints tables of Markdown.

    python benchmarks/tiers.py DATA [--plot FILE] [--isa avx2] [--rounds 3] [--cpu-time]

DATA holds `test/Kodak`, `test/Clips`, `test/Set5`, `train/open` and `train/art`.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean

import contents
import typer
from timing import Ratio, hold_to, judge, machine, median_milliseconds, thread_counts

import picosr
from picosr.measure.published import published_scores
from picosr.report.plot import Chart, Point, save_plot

# Each tier's peer, and the aim for its share of that peer's time on Kodak's pictures.
PEERS = {"fast": ("ECBSR-M4C8", 0.4), "balanced": ("ECBSR-M4C16", 0.4), "best": ("SESR-M11", 0.5)}
# The guards for those three shares, and then for `balanced` against Lanczos4. Other sets have no figures.
GUARDS = {"avx2": (0.55, 0.55, 0.7, 1.5), "avx512vbmi": (0.55, 0.8, 1.1, 1)}
CNNS = ("ECBSR-M4C8", "ECBSR-M4C16", "SESR-M5", "SESR-M11")
KODAK, FIFTH, NOISE = "Kodak", "Kodak 5", "noise"
LANCZOS, PRISTINE = "OpenCV Lanczos4", "{}, pristine"

Case = tuple[str, str, int]  # name, kind of picture, threads


def measure(data: Path, rounds: int, clock: Callable[[], float]) -> dict[Case, float]:
    """The mean, over the pictures of a kind, of each one's median time. A peer's is the same on any kind."""
    import peers

    kodak = contents.kodak(data / "test")
    columns = {
        (KODAK, 1): kodak,
        (FIFTH, 1): contents.kodak(data / "test", (5,)),
        ("clips", 1): contents.clips(data / "test"),
        ("smooth photos", 1): contents.smooth_photos(data / "train"),
        ("line art", 1): contents.line_art(data / "train"),
        (NOISE, 1): contents.noise(),
    } | {(KODAK, threads): kodak for threads in thread_counts(clock)}
    calls: dict[tuple[Case, int], Callable[[], object]] = {}
    for (kind, threads), pictures in columns.items():
        for (index, picture), name in product(enumerate(pictures), PEERS):
            call = calls[(name, kind, threads), index] = partial(picosr.upscale, picture, 2, name, threads)
            if (kind, threads) == (KODAK, 1):
                calls[(PRISTINE.format(name), kind, 1), index] = partial(call, source="pristine")
    for threads in thread_counts(clock):
        others = {name: peers.cnn(name, kodak[0][..., 1], 2, threads) for name in CNNS}
        others[LANCZOS] = peers.opencv_lanczos(kodak[0], 2, threads)
        for (name, other), index in product(others.items(), range(len(kodak))):  # as often as a tier
            calls[(name, KODAK, threads), index] = other
    times = median_milliseconds(calls, rounds, clock)
    return {case: fmean(ms for (own, _), ms in times.items() if own == case) for case, _ in times}


def print_times(times: dict[Case, float]) -> None:
    columns = list(dict.fromkeys(case[1:] for case in times))
    print("| |" + "".join(f" {kind}{', 2 threads' * (threads - 1)} |" for kind, threads in columns))
    print("| --- |" + " ---: |" * len(columns))
    for name in sorted([*PEERS, *CNNS, LANCZOS], key=lambda name: times[name, KODAK, 1]):
        cells = (f"{times[name, *column]:.1f}" if (name, *column) in times else "" for column in columns)
        print("| " + " | ".join([f"`{name}`" if name in PEERS else name, *cells]) + " |")


def ratios(times: dict[Case, float], isa: str) -> Iterator[Ratio]:
    """On one thread."""
    *guards, lanczos_guard = GUARDS.get(isa, (None,) * 4)
    for (name, (peer, aim)), guard in zip(PEERS.items(), guards, strict=True):
        own, pristine = times[name, KODAK, 1], times[PRISTINE.format(name), KODAK, 1]
        yield Ratio(f"`{name}` against {peer}", own / times[peer, KODAK, 1], aim, guard)
        yield Ratio(f"`{name}`, noise against Kodak", times[name, NOISE, 1] / own, None, 4)
        yield Ratio(f"`{name}` against its `pristine`", own / pristine, 1.1, 1.35)
    share = times["balanced", FIFTH, 1] / times[LANCZOS, KODAK, 1]
    yield Ratio(f"`balanced` on {FIFTH} against Lanczos4", share, 1, lanczos_guard)


def main(
    data: Path, plot: Path | None = None, isa: str | None = None, rounds: int = 3, cpu_time: bool = False
) -> None:
    """The instruction set is avx2 by default, where the CPU has it. The plot is of PSNR against time."""
    isa = hold_to(isa)
    times = measure(data, rounds, time.process_time if cpu_time else time.perf_counter)
    scored = picosr.evaluate(data / "test/Set5", list(PEERS), scale=2, source="pristine")
    ours = {name: row["psnr"] for name, row in zip(PEERS, scored, strict=True)}
    published = {row.method: row.psnr["Set5"] for row in published_scores("Set5", 2) if row.method in CNNS}

    print(f"Measured on {machine()}, with everything held to {isa}.\n")
    print_times(times)
    if plot:
        charts = [
            Chart(
                f"Set5 at x2, {words}, {isa}",
                f"Milliseconds, Kodak at 960x540 (OpenCV's Lanczos4: {times[LANCZOS, KODAK, threads]:.0f})",
                [
                    Point(n, times[n, KODAK, threads], psnr, n in CNNS)
                    for n, psnr in (ours | published).items()
                ],
                published_label="int8 CNN: published PSNR, measured time",
            )
            for threads, words in ((1, "one thread"), (2, "two threads"))
            if (LANCZOS, KODAK, threads) in times
        ]
        save_plot(charts, plot, overwrite=True)
    judge(list(ratios(times, isa)))


if __name__ == "__main__":
    typer.run(main)
