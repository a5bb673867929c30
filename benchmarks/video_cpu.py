"""The CPU time of decoding a clip and enlarging it to 1080p, against FFmpeg's Lanczos. Nothing is encoded.
Then the frames a second from 720p on two threads, by the wall clock and with the command's start.

    python benchmarks/video_cpu.py CLIP [--model fast] [--frames 240] [--rounds 3]

CLIP is repeated to fill 540p and 720p, and saved by x264 at crf 23. This needs `ffmpeg`.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import typer
from timing import Ratio, judge, least_milliseconds, machine

AIM, GUARDS = 2.5, {540: 3.5, 720: 3.5}
RATES = {"fast": 60, "drawing-fast": 30}
FFMPEG = ["ffmpeg", "-v", "error", "-threads", "1", "-filter_threads", "1"]
run = partial(subprocess.run, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)


def children_seconds() -> float:
    return os.times().children_user + os.times().children_system


def make_clip(video: Path, path: Path, height: int, frames: int) -> None:
    tiles = "split=3[a][b][c];[a][b][c]hstack=3,split=3[d][e][f];[d][e][f]vstack=3"
    shape = f"{tiles},crop={height * 16 // 9}:{height}:0:0,format=yuv420p"
    coding = ["-frames:v", str(frames), "-an", "-c:v", "libx264", "-preset", "veryfast", "-crf", "23"]
    run([*FFMPEG, "-stream_loop", "-1", "-i", video, "-vf", shape, *coding, path])


def upscaling(clip: Path, model: str, threads: int) -> list[str]:
    command = [sys.executable, "-m", "picosr", "upscale", str(clip), "-o", "-", "--size", "1920x1080"]
    return [*command, "-m", model, "--threads", str(threads)]


def main(clip: Path, model: str = "fast", frames: int = 240, rounds: int = 3) -> None:
    """The clip must have at least 427x240 pixels. The best of the rounds counts."""
    print(f"{machine()}\n\n| to 1080p from | FFmpeg, ms a frame | `{model}` |")
    print("| --- |" + " ---: |" * 2)
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for height, guard in GUARDS.items():
            tiled = Path(folder, f"{height}.mp4")
            make_clip(clip, tiled, height, frames)
            lanczos = [*FFMPEG, "-i", str(tiled), "-vf", "scale=1920:1080:flags=lanczos"]
            lanczos += ["-f", "yuv4mpegpipe", "-"]
            calls = [partial(run, command) for command in (lanczos, upscaling(tiled, model, 1))]
            theirs, ours = (ms / frames for ms in least_milliseconds(calls, rounds, children_seconds))
            ratios.append(Ratio(f"from {height}p, against FFmpeg", ours / theirs, AIM, guard))
            print(f"| {height}p | {theirs:.1f} | {ours:.1f} |")
        calls = [partial(run, upscaling(Path(folder, "720.mp4"), name, 2)) for name in RATES]
        times = least_milliseconds(calls, rounds, time.perf_counter)
    for (name, wanted), taken in zip(RATES.items(), times, strict=True):
        print(f"\n`{name}`: {(rate := 1000 * frames / taken):.0f} frames a second")
        ratios.append(Ratio(f"{wanted} frames a second over those of `{name}`", wanted / rate, 1, None))
    judge(ratios)


if __name__ == "__main__":
    typer.run(main)
