"""540p to 1080p through Y4M pipes, against the model's own time on the same frames.

python benchmarks/video.py [--model NAME] [--threads 2] [--frames 600] [--rounds 3]

The command's time runs from its launch to its exit, and this script feeds and drains its pipes on the same
cores. The model's time is that of its luma planes alone, on the same number of threads. Both take the source
as pristine, so the ratio is the cost of the pipes and of chroma.
"""

import subprocess
import sys
import threading
import time
from itertools import cycle, islice

import numpy as np
import typer
from timing import Ratio, judge

import picosr
from picosr.models.catalogue import DEFAULT_MODEL
from picosr.pipeline.bands import run_model
from picosr.pipeline.resample import resample

WIDTH, HEIGHT = 960, 540


def make_frames(count=30):
    """A pan across a scene with detail at every scale, as 4:2:0 planes."""
    rng = np.random.default_rng(0)

    def scene(width, height):
        octaves = [rng.normal(size=(height // n, width // n)).astype(np.float32) * n**0.5 for n in (2, 8, 32)]
        total = sum(resample(octave, (width, height)) for octave in octaves)
        return (128 + 7 * total).clip(16, 235).astype(np.uint8)

    luma = scene(WIDTH + 2 * count, HEIGHT)
    chroma = [scene(WIDTH // 2 + count, HEIGHT // 2) for _ in range(2)]
    return [
        [luma[:, 2 * i : 2 * i + WIDTH].copy(), *(plane[:, i : i + WIDTH // 2].copy() for plane in chroma)]
        for i in range(count)
    ]


def time_model(model, frames, count, threads):
    start = time.perf_counter()
    for luma, _, _ in islice(cycle(frames), count):
        run_model(model, luma[..., None], threads)
    return time.perf_counter() - start


def time_command(name, frames, count, threads):
    """The seconds in all, the seconds until the first frame was out, and that frame's bytes."""
    encoded = [b"FRAME\n" + b"".join(plane.tobytes() for plane in frame) for frame in frames]
    command = [sys.executable, "-m", "picosr", "upscale", "-", "-o", "-", "-s", "2", "-m", name]
    frame = bytearray(len(b"FRAME\n") + 4 * WIDTH * HEIGHT * 3 // 2)

    start = time.perf_counter()
    process = subprocess.Popen(
        [*command, "--source", "pristine", "--threads", str(threads)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )

    def feed():
        with process.stdin:
            process.stdin.write(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F60:1 Ip A1:1 C420mpeg2\n".encode())
            process.stdin.writelines(islice(cycle(encoded), count))

    threading.Thread(target=feed, daemon=True).start()
    process.stdout.readline()
    arrivals, made = [], b""
    while process.stdout.readinto(frame) == len(frame):
        arrivals.append(time.perf_counter())
        made = made or bytes(frame[len(b"FRAME\n") :])
    if process.wait() or len(arrivals) != count:
        sys.exit(f"the command gave {len(arrivals)} of {count} frames and status {process.returncode}")
    return time.perf_counter() - start, arrivals[0] - start, made


def main(model: str = DEFAULT_MODEL, threads: int = 2, frames: int = 600, rounds: int = 3) -> None:
    """The best of the rounds counts."""
    scene, loaded = make_frames(), picosr.load_model(model, 2)
    first_luma = picosr.upscale(scene[0][0], 2, loaded, threads, source="pristine").tobytes()
    alone, piped = [], []
    for _ in range(rounds):
        alone.append(time_model(loaded, scene, frames, threads))
        seconds, first, made = time_command(model, scene, frames, threads)
        if not made.startswith(first_luma):
            sys.exit("the command's luma is not the model's")
        piped.append((seconds, first))

    seconds, first = min(piped)
    print(f"{loaded.name}, {WIDTH}x{HEIGHT} to {2 * WIDTH}x{2 * HEIGHT}, {frames} frames, {threads} threads")
    for label, total in (("model alone", min(alone)), ("picosr upscale - -o -", seconds)):
        print(f"{label:22} {1000 * total / frames:7.2f} ms a frame {frames / total:7.1f} frames a second")
    print(f"{first:.2f} s to the first frame")
    judge([Ratio("the command against the model alone", seconds / min(alone), None, 1.25)])


if __name__ == "__main__":
    typer.run(main)
