"""What `restore` gains on a noisy video from its earlier frames, over the same frames restored one by one.

    python benchmarks/merging.py FOLDER [-m balanced] [-f gbrp -f yuv420p] [--sigma 12] [--crf N] [--scale 1]

FOLDER has a folder of frames for each clip. They get white noise in R, G and B, and are converted to each
pixel format. With `--crf` they then go through x264, which freezes much of the noise. With `--scale` they are
shrunk first, and enlarged again. A score is a frame's PSNR over the samples of all its planes. This needs
PyAV.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Annotated

import av
import numpy as np
import typer
from timing import Ratio, judge, least_milliseconds, machine

from picosr import _native
from picosr.media import read_pixels
from picosr.media.options import Options
from picosr.media.video.enlarge import TrackJob
from picosr.media.video.frames import views
from picosr.media.video.track import Picture, Track
from picosr.models.model import Pixels
from picosr.pipeline.planes import PixelFormat, Plane
from picosr.pipeline.resample import resample

FORMATS = ("gbrp", "gbrp10le", "yuv444p", "yuv444p10le", "yuv420p", "yuv420p10le")
AIM, GUARD = 1.5, 1.7  # of the clip's time over its frames'

Frames = list[list[Plane]]


def stored(pictures: Sequence[Pixels], layout: PixelFormat, crf: int | None = None) -> Frames:
    frames = [
        av.VideoFrame.from_ndarray(picture, "rgb24").reformat(format=layout.name) for picture in pictures
    ]
    if crf is not None:
        encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
        encoder.width, encoder.height, encoder.pix_fmt = frames[0].width, frames[0].height, layout.name
        encoder.time_base, encoder.options = Fraction(1, 25), {"crf": str(crf), "threads": "1"}
        for number, frame in enumerate(frames):
            frame.pts = number
        packets = [packet for frame in (*frames, None) for packet in encoder.encode(frame)]
        frames = [frame for packet in (*packets, None) for frame in decoder.decode(packet)]
    return [views(frame, layout) for frame in frames]


def run(new_job: Callable[[], TrackJob], frames: Frames, made: Frames, *, singly: bool) -> None:
    """Take frames the way that a video file's go, less the decoding and the encoding."""
    job = new_job()
    made.clear()
    for planes in frames:
        job = new_job() if singly else job
        made.append(job.run(job.suit(Picture(0, planes, 0, 1)), 1)().planes)


def scores(made: Frames, truths: Frames, bits: int) -> Plane:
    errors = [
        np.concatenate([(a.astype(np.float32) - b).ravel() for a, b in zip(*pair, strict=True)]) ** 2
        for pair in zip(made, truths, strict=True)
    ]
    return 10 * np.log10(((1 << bits) - 1) ** 2 / np.mean(errors, axis=1).clip(1e-6))


def main(
    folder: Path,
    models: Annotated[list[str] | None, typer.Option("-m", "--model")] = None,
    formats: Annotated[list[str] | None, typer.Option("-f", "--format")] = None,
    sigma: float = 12,
    crf: int | None = None,
    scale: int = 1,
    rounds: int = 1,
) -> None:
    """The time is that of the best of the rounds."""
    print(f"{machine()}, {_native.isa()}\n")
    print("| model | format | clip | singly, dB | gain | least gain of a frame |")
    print("| --- | --- | --- |" + " ---: |" * 3)
    rng, ratios, clips = np.random.default_rng(0), [], {}
    for clip in sorted(path for path in folder.iterdir() if path.is_dir()):
        truths = [read_pixels(path) for path in sorted(clip.iterdir())]
        size = truths[0].shape[1] // scale, truths[0].shape[0] // scale
        given = (rng.normal(resample(truth, size, "bicubic"), sigma) for truth in truths)
        clips[clip.name] = truths, [np.rint(picture).clip(0, 255).astype(np.uint8) for picture in given]
    for model in models or ["balanced"]:
        for name in formats or (FORMATS if crf is None else ["yuv420p"]):
            layout, times = PixelFormat.parse(name), np.zeros(2)
            for clip, (truths, noisy) in clips.items():
                track = Track(
                    size=noisy[0].shape[1::-1], layout=layout, rate=Fraction(25), time_base=Fraction(1)
                )
                options, results = Options(model=model, restore=scale == 1), ([], [])
                new_job = partial(
                    TrackJob, track, replace(track, size=truths[0].shape[1::-1]), options, print
                )
                call = partial(run, new_job, stored(noisy, layout, crf))
                times += least_milliseconds([partial(call, results[n], singly=not n) for n in (0, 1)], rounds)
                alone, together = (scores(made, stored(truths, layout), layout.bits) for made in results)
                gains = together - alone
                figures = f"{alone.mean():.2f} | {gains.mean():+.2f} | {gains.min():+.2f}"
                print(f"| `{model}` | {name} | {clip} | {figures} |")
            ratios.append(
                Ratio(f"`{model}`, {name}: the clip's time over its frames'", times[1] / times[0], AIM, GUARD)
            )
    judge(ratios)


if __name__ == "__main__":
    typer.run(main)
