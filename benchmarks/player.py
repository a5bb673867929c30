"""The VapourSynth filter beside the library on the same planes, on one thread. Prints a Markdown table.

python benchmarks/player.py

The library is `picosr.upscale_frames` for grey and RGB, and for YUV what `upscale_file` calls for each frame.
"""

import time
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import count, cycle

import numpy as np
import vapoursynth as vs
from timing import hold_to, machine, median_milliseconds, photo

import picosr
from picosr.media.options import Options
from picosr.media.video.enlarge import TrackJob
from picosr.media.video.track import Picture, Track
from picosr.pipeline.planes import PixelFormat

WIDTH, HEIGHT = 960, 540
PAN = (0, 2, 4, 6, 8, 10, 8, 6, 4, 2)
FORMATS = {"GRAY8": "gray", "YUV420P8": "yuv420p", "YUV420P10": "yuv420p10le", "RGB24": "gbrp"}


def panning_clip(format: int) -> vs.VideoNode:
    """A long clip whose frames cost nothing to make. It pans to and fro, so that no result can be reused."""
    scene, blank = (
        photo(WIDTH + max(PAN), HEIGHT),
        vs.core.std.BlankClip(None, WIDTH, HEIGHT, vs.RGB24, len(PAN)),
    )

    def draw(n: int, f: vs.VideoFrame) -> vs.VideoFrame:
        for plane, channel in zip(frame := f.copy(), scene.transpose(2, 0, 1), strict=True):
            np.asarray(plane)[...] = channel[:, PAN[n] : PAN[n] + WIDTH]
        return frame

    clip = blank.std.ModifyFrame(blank, draw).resize.Bicubic(format=format, matrix=int(format != vs.RGB24))
    frames = [clip.get_frame(n) for n in range(len(PAN))]
    long = blank.std.BlankClip(format=format, length=10_000, keep=True)
    return long.std.ModifyFrame(long, lambda n, f: frames[n % len(PAN)])


def library_frames(frames: list[list[np.ndarray]], layout: PixelFormat, model: str) -> Iterator[object]:
    if layout.kind != "yuv":
        return picosr.upscale_frames(cycle(map(np.dstack, frames)), 2, model, 1)
    track = Track(size=(WIDTH, HEIGHT), layout=layout, rate=Fraction(25), time_base=Fraction(1))
    job = TrackJob(track, replace(track, size=(2 * WIDTH, 2 * HEIGHT)), Options(model=model), print)
    return (job.run(job.suit(Picture(0, planes, n, 1)), 1)() for n, planes in enumerate(cycle(frames)))


def take_pan(frames: Iterator[object]) -> None:
    for _ in PAN:
        next(frames)


def main() -> None:
    isa = hold_to()
    print(f"{machine()}, {isa}, VapourSynth R{vs.__version__.release_major}, {WIDTH}x{HEIGHT} at x2\n")
    print(
        "| format | model | library, CPU ms | filter | ratio, aiming at 1.15 |\n| --- | --- |" + " ---: |" * 3
    )
    for name, pixel_format in FORMATS.items():
        clip, layout = panning_clip(getattr(vs, name)), PixelFormat.parse(pixel_format)
        frames = [[np.array(plane) for plane in clip.get_frame(n)] for n in range(len(PAN))]
        for model in "fast", "balanced":
            filtered = map(picosr.vapoursynth.upscale(clip, 2, model).get_frame, count())
            ways = {"library": library_frames(frames, layout, model), "filter": filtered}
            calls = {way: partial(take_pan, made) for way, made in ways.items()}
            direct, through = (
                ms / len(PAN) for ms in median_milliseconds(calls, 5, time.process_time).values()
            )
            print(f"| {name} | `{model}` | {direct:.1f} | {through:.1f} | {through / direct:.2f} |")


if __name__ == "__main__":
    main()
