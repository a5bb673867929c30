"""The memory of `picosr upscale` through an hour of small frames with sound, from H.264 to H.264.

    python benchmarks/video_memory.py [--minutes 60] [--suffix mkv]

This needs Linux and `ffmpeg`.
"""

import mmap
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import typer
from timing import Ratio, judge

SOURCES = ["-f", "lavfi", "-i", "testsrc2=size=64x36:rate=24", "-f", "lavfi", "-i", "sine=sample_rate=22050"]
PARTS, GUARD = 6, 1.1


def main(minutes: float = 60, suffix: str = "mkv") -> None:
    with tempfile.TemporaryDirectory() as folder:
        short, long, result = (Path(folder, name) for name in ("short.mkv", "long.mkv", f"result.{suffix}"))
        ffmpeg = ["ffmpeg", "-nostdin", "-v", "error"]
        subprocess.run([*ffmpeg, *SOURCES, "-t", "10", "-c:a", "aac", short], check=True)
        subprocess.run(
            [*ffmpeg, "-stream_loop", "-1", "-i", short, "-t", str(60 * minutes), "-c", "copy", long],
            check=True,
        )
        options = ["-s", "1.5", "-m", "fast", "--preset", "ultrafast", "--threads", "1"]
        job = subprocess.Popen([sys.executable, "-m", "picosr", "upscale", long, "-o", result, *options])
        resident = []
        while job.poll() is None:
            resident.append(int(Path(f"/proc/{job.pid}/statm").read_text().split()[1]) * mmap.PAGESIZE / 1e6)
            time.sleep(0.2)
    if job.returncode:
        sys.exit(job.returncode)
    peaks = [part.max() for part in np.array_split(resident, PARTS)]
    print(f"The most MB in each of {PARTS} parts of the run:", *(f"{peak:.1f}" for peak in peaks))
    judge([Ratio("the last part against the first", peaks[-1] / peaks[0], 1, GUARD)])


if __name__ == "__main__":
    typer.run(main)
