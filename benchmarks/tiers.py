"""The tiers beside int8 CNNs of their quality, interleaved in one run. Prints tables of Markdown.

    python benchmarks/tiers.py DATA [--plot FILE] [--isa avx2] [--rounds 3]

DATA holds `train/open`, `train/art`, `train/video` and `test/Set5`.
"""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean

import contents
from timing import hold_to, machine, median_milliseconds

import picosr
from picosr.measure.published import published_scores
from picosr.report.plot import Chart, Point, save_plot

# Each tier's peer, and the most of that peer's time that it should take with AVX2, and with AVX-512 VNNI.
PEERS = {
    "fast": ("ECBSR-M4C8", 0.4, 0.5),
    "balanced": ("ECBSR-M4C16", 0.5, 0.8),
    "best": ("SESR-M11", 0.5, 0.8),
}
CNNS = ("ECBSR-M4C8", "ECBSR-M4C16", "SESR-M5", "SESR-M11")
PHOTOS, DETAIL, LANCZOS, PRISTINE = "photos", "all detail", "OpenCV Lanczos4", "{}, pristine"
MOST_ON_DETAIL, MOST_FOR_ADAPTING = 1.8, 1.1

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


def print_times(times: dict[Case, float], ours: dict[str, float], published: dict[str, float]) -> None:
    columns = list(dict.fromkeys(case[1:] for case in times))
    print("| | Set5 |" + "".join(f" {kind}, {threads} |" for kind, threads in columns))
    print("| --- | ---: |" + " ---: |" * len(columns))
    for name in sorted([*PEERS, *CNNS, LANCZOS], key=lambda name: times[name, PHOTOS, 1]):
        psnr = f"{ours[name]:.2f}" if name in ours else f"*{published[name]:.2f}*" if name in CNNS else ""
        cells = (f"{times[name, *column]:.1f}" for column in columns)
        print("| " + " | ".join([f"`{name}`" if name in PEERS else name, psnr, *cells]) + " |")


def print_targets(times: dict[Case, float], wide: bool) -> bool:
    """Whether all of them are met."""
    rows = []
    for name, (peer, *limits) in PEERS.items():
        own = times[name, PHOTOS, 1]
        rows += [
            (f"`{name}` against {peer}", own / times[peer, PHOTOS, 1], limits[wide]),
            (f"`{name}`, all detail against photos", times[name, DETAIL, 1] / own, MOST_ON_DETAIL),
            (
                f"`{name}` against its `pristine`",
                own / times[PRISTINE.format(name), PHOTOS, 1],
                MOST_FOR_ADAPTING,
            ),
        ]
    print("\n| ratio of times, one thread | measured | at most | |\n| --- | ---: | ---: | --- |")
    for what, ratio, limit in rows:
        print(f"| {what} | {ratio:.2f} | {limit} | {'met' if ratio <= limit else '**missed**'} |")
    return all(ratio <= limit for _, ratio, limit in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--plot", type=Path, help="draw PSNR against time")
    parser.add_argument("--isa", help="avx2 by default, where the CPU has it")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    isa = hold_to(options.isa)
    times = measure(options.data / "train", options.rounds)
    scored = picosr.evaluate(options.data / "test/Set5", list(PEERS), scale=2, source="pristine")
    ours = {name: row["psnr"] for name, row in zip(PEERS, scored, strict=True)}
    published = {row.method: row.psnr["Set5"] for row in published_scores("Set5", 2) if row.method in CNNS}

    print(f"Measured on {machine()}, with everything held to {isa}.\n")
    print_times(times, ours, published)
    met = print_targets(times, isa == "avx512")
    if options.plot:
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
        save_plot(charts, options.plot, overwrite=True)
    sys.exit(not met)


if __name__ == "__main__":
    main()
