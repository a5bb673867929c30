"""Video through `picosr upscale`, with real pipes."""

import signal
import subprocess
import sys

import numpy as np
import pytest

import picosr

HEADER = b"YUV4MPEG2 W64 H64 F25:1 Cmono\n"
FRAME = b"FRAME\n" + bytes(64 * 64)


def launch(*args):
    command = [sys.executable, "-m", "picosr", "upscale", "-m", "bicubic", *map(str, args)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_a_clip_lands_beside_its_source(cli, clip, read, tmp_path):
    result = cli("upscale", clip("clip.mp4"), "-m", "bicubic", "--codec", "hevc", "--crf", "10")
    seen = read(tmp_path / "clip_x2.mp4")
    assert (result.status, result.out, seen.size, seen.codec, len(seen.frames)) == (
        0,
        "",
        (64, 48),
        "hevc",
        5,
    )


def test_y4m_flows_from_standard_input_to_standard_output(y4m):
    frames = np.random.default_rng(5).integers(0, 256, (3, 1, 8, 12), np.uint8)
    with launch("-", "-o", "-") as process:
        out, _ = process.communicate(y4m("W12 H8 F25:1 Cmono", frames))
    expected = [[picosr.upscale(luma, 2, "bicubic")] for (luma,) in frames]
    assert (process.returncode, out) == (0, y4m("W24 H16 F25:1 Ip A0:0 Cmono", expected))


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_a_frame_comes_out_before_the_next_goes_in_and_ctrl_c_ends_the_wait():
    with launch("-", "-o", "-") as process:
        process.stdin.write(HEADER + FRAME)
        process.stdin.flush()
        process.stdout.readline()
        assert process.stdout.read(6 + 128 * 128) == b"FRAME\n" + bytes(128 * 128)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) != 0
        assert b"Traceback" not in process.stderr.read()


def test_a_reader_that_leaves_early_gets_no_traceback():
    with launch("-", "-o", "-") as process:
        process.stdout.close()
        _, err = process.communicate(HEADER + FRAME * 20)
    assert process.returncode == 1
    assert len(err.splitlines()) <= 1
