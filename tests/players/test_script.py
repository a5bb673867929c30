"""The script of `picosr play`, in the real VapourSynth and the real mpv."""

import shutil
import subprocess
import sys
from itertools import groupby

import numpy as np
import pytest

import picosr

vs = pytest.importorskip("vapoursynth", reason="VapourSynth is not installed; .ci/players installs it")

PICTURE = np.random.default_rng(0).integers(0, 256, (12, 16), np.uint8).repeat(3, 0).repeat(4, 1)


def still(length, rate):
    blank = vs.core.std.BlankClip(None, 64, 36, vs.GRAY8, length, *rate)

    def draw(n, f):
        np.asarray((out := f.copy())[0])[...] = PICTURE
        return out

    return blank.std.ModifyFrame(blank, draw)


def played(clip, user_data, screen):
    from picosr.player.script import for_mpv

    return for_mpv({"video_in": clip, "user_data": user_data, "display_res": screen})


def models_of(clip):
    """The model that made each frame, with repeats left out."""
    size = clip.width, clip.height
    names = {picosr.upscale(PICTURE, size=size, model=m).tobytes(): m for m in ("best", "balanced", "fast")}
    made = (names.get(np.asarray(clip.get_frame(n)[0]).tobytes(), "plain") for n in range(len(clip)))
    return [name for name, _ in groupby(made)]


def test_a_video_that_fills_the_screen_is_left_alone():
    clip = still(1, (25, 1))
    assert played(clip, "", (64, 48)) is clip
    assert played(clip, "fit=32x32", (1920, 1080)) is clip


def test_with_time_to_spare_one_model_makes_every_frame():
    clip = played(still(20, (1, 1000)), "model=best", (96, 96))
    assert ((clip.width, clip.height), models_of(clip)) == ((96, 54), ["best"])


def test_with_no_time_it_steps_down_tier_by_tier_and_a_seek_remembers(capsys):
    hurried = still(20, (10**9, 1)), "model=best", (128, 128)
    assert models_of(played(*hurried)) == ["best", "balanced", "fast", "plain"]
    assert "down to fast" in capsys.readouterr().err
    assert models_of(played(*hurried)) == ["plain"]


@pytest.mark.parametrize(("width", "made"), [(64, "W96 H54"), (65, "W96 H54"), (128, "W128 H36")])
def test_the_command_plays_a_file_at_the_size_of_the_box(tmp_path, width, made):
    if not shutil.which("mpv"):
        pytest.skip("mpv is not installed")
    luma = np.tile(PICTURE, 2)[:, :width]
    frame = b"FRAME\n" + luma.tobytes() + bytes([128]) * (36 * -(-width // 2))
    (tmp_path / "a, [b].y4m").write_bytes(f"YUV4MPEG2 W{width} H36 F1:1 Ip C420\n".encode() + 2 * frame)
    output = [
        "--no-config",
        "--o=played.y4m",
        "--of=yuv4mpegpipe",
        "--ovc=wrapped_avframe",
        "--force-window=no",
    ]
    command = [sys.executable, "-m", "picosr", "play", "a, [b].y4m", "-m", "fast", "--fit", "96x96", "--"]
    subprocess.run([*command, *output], cwd=tmp_path, check=True, timeout=120)
    header, *frames = (tmp_path / "played.y4m").read_bytes().split(b"FRAME\n")
    expected = luma if width == 128 else picosr.upscale(PICTURE, 1.5, "fast")
    assert (made in header.decode(), len(frames)) == (True, 2)
    assert frames[1].startswith(expected.tobytes())
