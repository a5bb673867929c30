"""The tiers beside int8 CNNs of their quality, interleaved in one run. Prints tables of Markdown.

    python benchmarks/tiers.py DATA [--plot FILE] [--isa avx2] [--rounds 3]

DATA holds `train/open`, `train/art`, `train/video` and `test/Set5`.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean

import contents
import typer
from timing import Ratio, hold_to, judge, machine, median_milliseconds

import picosr
from picosr.measure.published import published_scores
from picosr.report.plot import Chart, Point, save_plot

# Each tier's peer, and the aim and the guard for its share of that peer's time with AVX2.
PEERS = {
    "fast": ("ECBSR-M4C8", 0.4, 0.65),
    "balanced": ("ECBSR-M4C16", 0.5, 0.65),
    "best": ("SESR-M11", 0.5, 0.8),
}
CNNS = ("ECBSR-M4C8", "ECBSR-M4C16", "SESR-M5", "SESR-M11")
PHOTOS, DETAIL, LANCZOS, PRISTINE = "photos", "all detail", "OpenCV Lanczos4", "{}, pristine"

Case = tuple[str, str, int]  # name, kind of picture, threads


def measure(train: Path, rounds: int) -> dict[Case, float]:
    """The mean, over the pictures of a kind, of each one's median time."""
    import peers

    kinds = {
        PHOTOS: contents.photos(train),
        "line art": contents.line_art(train),
        "video frames": contents.video_frames(train),
        DETAIL: contents.all_detail(),
    }
    calls: dict[tuple[Case, int], Callable[[], object]] = {}
    for threads in (1, 2):
        for kind, pictures in kinds.items():
            for index, picture in enumerate(pictures):
                for name in PEERS:
                    call = calls[(name, kind, threads), index] = partial(
                        picosr.upscale, picture, 2, name, threads
                    )
                    if (kind, threads) == (PHOTOS, 1):
                        calls[(PRISTINE.format(name), kind, 1), index] = partial(call, source="pristine")
            calls[(LANCZOS, kind, threads), 0] = peers.opencv_lanczos(pictures[0], 2, threads)
            for name in CNNS:
                calls[(name, kind, threads), 0] = peers.cnn(name, pictures[0][..., 1], 2, threads)
    times = median_milliseconds(calls, rounds)
    return {case: fmean(ms for (own, _), ms in times.items() if own == case) for case, _ in times}


def print_times(times: dict[Case, float]) -> None:
    columns = list(dict.fromkeys(case[1:] for case in times))
    print("| |" + "".join(f" {kind}, {threads} |" for kind, threads in columns))
    print("| --- |" + " ---: |" * len(columns))
    for name in sorted([*PEERS, *CNNS, LANCZOS], key=lambda name: times[name, PHOTOS, 1]):
        cells = (f"{times[name, *column]:.1f}" for column in columns)
        print("| " + " | ".join([f"`{name}`" if name in PEERS else name, *cells]) + " |")


def ratios(times: dict[Case, float], isa: str) -> Iterator[Ratio]:
    """On one thread. Only AVX2 has documented figures against the peers."""
    for name, (peer, *limits) in PEERS.items():
        own, pristine = times[name, PHOTOS, 1], times[PRISTINE.format(name), PHOTOS, 1]
        aim, guard = limits if isa == "avx2" else (None, None)
        yield Ratio(f"`{name}` against {peer}", own / times[peer, PHOTOS, 1], aim, guard)
        yield Ratio(f"`{name}`, all detail against photos", times[name, DETAIL, 1] / own, 1.8, 2.3)
        yield Ratio(f"`{name}` against its `pristine`", own / pristine, 1.1, 1.35)


def main(data: Path, plot: Path | None = None, isa: str | None = None, rounds: int = 3) -> None:
    """The instruction set is avx2 by default, where the CPU has it. The plot is of PSNR against time."""
    isa = hold_to(isa)
    times = measure(data / "train", rounds)
    scored = picosr.evaluate(data / "test/Set5", list(PEERS), scale=2, source="pristine")
    ours = {name: row["psnr"] for name, row in zip(PEERS, scored, strict=True)}
    published = {row.method: row.psnr["Set5"] for row in published_scores("Set5", 2) if row.method in CNNS}

    print(f"Measured on {machine()}, with everything held to {isa}.\n")
    print_times(times)
    if plot:
        charts = [
            Chart(
                f"Set5 at x2, {words}",
                f"Milliseconds, 960x540 photos (OpenCV's Lanczos4: {times[LANCZOS, PHOTOS, threads]:.0f})",
                [
                    Point(n, times[n, PHOTOS, threads], psnr, n in CNNS)
                    for n, psnr in (ours | published).items()
                ],
                published_label="int8 CNN: published PSNR, measured time",
            )
            for threads, words in ((1, "one thread"), (2, "two threads"))
        ]
        save_plot(charts, plot, overwrite=True)
    judge(list(ratios(times, isa)))


if __name__ == "__main__":
    typer.run(main)
