"""The VapourSynth filter beside the library on the same planes, on one thread. Prints a Markdown table.

python benchmarks/player.py

The library is `picosr.upscale` for grey and RGB, and for YUV what `upscale_file` calls for each frame.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import count

import numpy as np
import vapoursynth as vs
from timing import hold_to, machine, median_milliseconds, photo

import picosr
from picosr.media.options import Options
from picosr.media.video.enlarge import TrackJob
from picosr.media.video.track import Picture, Track
from picosr.pipeline.planes import PixelFormat

WIDTH, HEIGHT = 960, 540
FORMATS = {"GRAY8": "gray", "YUV420P8": "yuv420p", "YUV420P10": "yuv420p10le", "RGB24": "gbrp"}


def still_clip(format: int) -> vs.VideoNode:
    """An endless clip whose frames cost nothing to make."""
    frame = vs.core.create_video_frame(vs.core.get_video_format(vs.RGB24), WIDTH, HEIGHT)
    for plane, channel in zip(frame, photo(WIDTH, HEIGHT).transpose(2, 0, 1), strict=True):
        np.asarray(plane)[...] = channel
    blank = vs.core.std.BlankClip(None, WIDTH, HEIGHT, vs.RGB24, 1)
    clip = blank.std.ModifyFrame(blank, lambda n, f: frame)
    converted = clip.resize.Bicubic(format=format, matrix=int(format != vs.RGB24)).get_frame(0)
    blank = blank.std.BlankClip(format=format, length=10_000, keep=True)
    return blank.std.ModifyFrame(blank, lambda n, f: converted)


def yuv_call(planes: list[np.ndarray], layout: PixelFormat, model: str) -> Callable[[], Picture]:
    track = Track(size=(WIDTH, HEIGHT), layout=layout, rate=Fraction(25), time_base=Fraction(1))
    job = TrackJob(track, replace(track, size=(2 * WIDTH, 2 * HEIGHT)), Options(model=model), print)
    return lambda: job.run(job.suit(Picture(0, planes, 0, 1)), 1)()


def next_frame(clip: vs.VideoNode, numbers: count) -> None:
    clip.get_frame(next(numbers)).close()


def main() -> None:
    isa = hold_to()
    print(f"{machine()}, {isa}, VapourSynth R{vs.__version__.release_major}, {WIDTH}x{HEIGHT} at x2\n")
    print(
        "| format | model | library, CPU ms | filter | ratio, at most 1.15 |\n| --- | --- |" + " ---: |" * 3
    )
    for name, pixel_format in FORMATS.items():
        clip, layout = still_clip(getattr(vs, name)), PixelFormat.parse(pixel_format)
        planes = [np.array(plane) for plane in clip.get_frame(0)]
        for model in "fast", "balanced":
            if layout.kind == "yuv":
                library = yuv_call(planes, layout, model)
            else:
                library = partial(picosr.upscale, np.dstack(planes), 2, model, 1)
            filtered = partial(next_frame, picosr.vapoursynth.upscale(clip, 2, model), count())
            calls = {"library": library, "filter": filtered}
            direct, through = median_milliseconds(calls, 21, time.process_time).values()
            print(f"| {name} | `{model}` | {direct:.1f} | {through:.1f} | {through / direct:.2f} |")


if __name__ == "__main__":
    main()
