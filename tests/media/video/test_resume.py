"""A long job that is stopped goes on with --resume."""

import errno
import signal
import subprocess
import sys
from collections import namedtuple

import numpy as np
import pytest

from picosr import InputError, load_model
from picosr.media.video import checkpoint
from picosr.media.video.enlarge import TrackJob
from picosr.media.video.mux import Muxer
from picosr.models.file import save_model

COUNT = 90


@pytest.fixture(autouse=True)
def saving_at_once(monkeypatch):
    monkeypatch.setattr(checkpoint, "FIRST_SECONDS", 0)
    monkeypatch.setattr(checkpoint, "LATER_SECONDS", 0)


@pytest.fixture
def source(clip, flat, add_audio):
    """Frames at uneven times, with sound."""
    pts = np.cumsum(np.random.default_rng(0).choice([40, 40, 120], COUNT)).tolist()
    frames = [flat(number, (32, 32)) for number in range(COUNT)]
    return clip("in.mkv", frames, pts=pts, options={"crf": "1"}, setup=lambda output, _: add_audio(output))


@pytest.fixture
def stop(convert):
    def run(source, name, after, **options):
        def progress(done, _):
            if done >= after:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            convert(source, name, progress=progress, **options)

    return run


@pytest.fixture
def enlarged(monkeypatch):
    """The times of the frames that are enlarged."""
    times, run = [], TrackJob.run
    monkeypatch.setattr(TrackJob, "run", lambda job, p, threads: times.append(p.pts) or run(job, p, threads))
    return times


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        ("mp4", "h264"),
        ("mp4", "hevc"),
        ("mkv", "av1"),
        ("webm", "vp9"),
        ("ts", "h264"),
        ("avi", "h264"),
        ("mkv", "ffv1"),
    ],
)
def test_a_job_that_is_stopped_twice_has_every_frame_once(
    source, convert, stop, read, enlarged, notes, tmp_path, suffix, codec
):
    options = {"codec": codec} | ({} if codec == "ffv1" else {"preset": "veryfast", "crf": 10})
    whole = read(convert(source, f"whole.{suffix}", **options))
    stop(source, f"out.{suffix}", 60, **options)
    stop(source, f"out.{suffix}", 80, resume=True, **options)
    enlarged.clear()
    notes.clear()
    seen = read(convert(source, f"out.{suffix}", resume=True, **options))
    kept = sum(int(note.split()[-2]) for note in notes if note.startswith("it is resumed after"))
    assert len(enlarged) == COUNT - kept
    # SVT-AV1 encodes in the background, so the machine's load decides how much it has given out by a stop.
    assert kept > COUNT / 3 or codec == "av1"
    assert (seen.times, seen.packets) == (whole.times, whole.packets)
    assert seen.levels == pytest.approx(whole.levels, abs=2)
    assert {path.name for path in tmp_path.iterdir()} == {"in.mkv", f"whole.{suffix}", f"out.{suffix}"}


def test_a_resumed_job_has_the_same_pixels(clip, frame_of, convert, stop, read, planes):
    noise = np.random.default_rng(0).normal(0, 1, (12, 48, 48))
    source = clip("in.mkv", [frame_of([128 + (4 + n) * noise[n], 128, 128]) for n in range(12)], codec="ffv1")
    stop(source, "out.mkv", 3, model="fast")
    resumed, whole = (read(convert(source, n, model="fast", resume=True)) for n in ("out.mkv", "whole.mkv"))
    np.testing.assert_equal(list(map(planes, resumed.frames)), list(map(planes, whole.frames)))


def test_a_resumed_job_averages_noise_with_the_kept_frames(clip, frame_of, convert, stop, read, planes):
    noise, options = np.random.default_rng(0).normal(0, 12, (8, 64, 64)), {"model": "fast", "restore": True}
    source = clip("in.mkv", [frame_of([128 + one, 128, 128]) for one in noise], codec="ffv1")
    stop(source, "out.mkv", 3, **options)
    resumed, whole = (read(convert(source, n, resume=True, **options)) for n in ("out.mkv", "whole.mkv"))
    np.testing.assert_equal(list(map(planes, resumed.frames)), list(map(planes, whole.frames)))
    assert planes(whole.frames[-1])[0].std() < 0.8 * planes(whole.frames[0])[0].std()


def test_alpha_is_resumed(clip, flat, convert, stop, read, planes, notes):
    frames = [flat(number, format="yuva420p") for number in range(50)]
    for frame in frames:
        planes(frame)[3][:] = 100
    stop(source := clip("in.mkv", frames, codec="ffv1"), "out.webm", 40)
    seen = read(convert(convert(source, "out.webm", resume=True), "again.mkv", codec="ffv1", scale=1))
    assert [planes(frame)[3].mean() for frame in seen.frames] == pytest.approx([100] * 50, abs=2)
    assert any(note.startswith("it is resumed after") for note in notes)


def test_a_full_disk_keeps_the_work(source, convert, read, enlarged, monkeypatch):
    def write(muxer, item, write=Muxer.write):
        if muxer.frames[0] == 70:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(muxer, item)

    with monkeypatch.context() as patch, pytest.raises(InputError, match=r"No space.*--resume"):  # noqa: PT012
        patch.setattr(Muxer, "write", write)
        convert(source, "out.mkv", codec="ffv1")
    enlarged.clear()
    assert len(read(convert(source, "out.mkv", codec="ffv1", resume=True)).frames) == COUNT
    assert len(enlarged) == COUNT - 70


@pytest.mark.parametrize(("free", "is_kept"), [(1 << 20, False), (0, True)])
def test_the_copy_gives_way_to_a_result_that_fits_without_it(
    source, stop, monkeypatch, tmp_path, free, is_kept
):
    monkeypatch.setattr("shutil.disk_usage", lambda path: namedtuple("Usage", "free")(free))
    stop(source, "out.mkv", 10, codec="ffv1")
    assert (tmp_path / "out.mkv.picosr-resume").exists() == is_kept


@pytest.mark.parametrize("resume", [False, True])
def test_bad_input_leaves_nothing(y4m, convert, tmp_path, resume):
    (tmp_path / "in.y4m").write_bytes(y4m("W16 H16 Cmono", [[np.zeros((16, 16), np.uint8)]] * 30)[:-9])
    with pytest.raises(InputError, match="cut short"):
        convert(tmp_path / "in.y4m", "out.mkv", codec="ffv1", resume=resume)
    assert [path.name for path in tmp_path.iterdir()] == ["in.y4m"]


@pytest.mark.parametrize(("options", "is_resumed"), [({}, True), ({"crf": 30}, False)])
def test_without_the_option_only_the_same_job_goes_on(
    source, convert, stop, read, enlarged, tmp_path, options, is_resumed
):
    stop(source, "out.mp4", 60)
    enlarged.clear()
    assert read(convert(source, **options)).times == read(source).times
    assert (len(enlarged) < COUNT) == is_resumed
    assert {path.name for path in tmp_path.iterdir()} == {"in.mkv", "out.mp4"}


def test_another_job_is_not_resumed(source, convert, stop, read, enlarged, tmp_path):
    stop(source, "out.mp4", 60)
    for options in {"crf": 30}, {"model": "nearest"}, {"scale": 3}:
        with pytest.raises(InputError, match="another input or other options"):
            convert(source, resume=True, **options)
    source.write_bytes(source.read_bytes())
    with pytest.raises(InputError, match="another input or other options"):
        convert(source, resume=True)
    (tmp_path / "out.mp4.picosr-resume").write_bytes(b"damaged" * 100)
    with pytest.raises(InputError, match=r"cannot be used .* leave out --resume"):
        convert(source, resume=True)
    enlarged.clear()
    assert len(read(convert(source)).frames) == len(enlarged) == COUNT
    assert {path.name for path in tmp_path.iterdir()} == {"in.mkv", "out.mp4"}


def test_other_weights_of_the_same_name_are_not_resumed(source, convert, stop, tmp_path):
    save_model(load_model("fast", 2), model := tmp_path / "mine.safetensors")
    stop(source, "out.mkv", 5, model=model, codec="ffv1")
    save_model(load_model("balanced", 2), model, overwrite=True)
    with pytest.raises(InputError, match="other options"):
        convert(source, "out.mkv", model=model, codec="ffv1", resume=True)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGKILL")
def test_the_command_goes_on_after_a_kill(source, cli, read, tmp_path):
    script = (
        "import os, sys; from picosr.media.video import checkpoint, upscale_video;"
        "checkpoint.FIRST_SECONDS = checkpoint.LATER_SECONDS = 0;"
        "kill = lambda done, _: done > 70 and os.kill(os.getpid(), 9);"
        "upscale_video(*sys.argv[1:], model='bicubic', progress=kill)"
    )
    killed = subprocess.run([sys.executable, "-c", script, source, tmp_path / "out.mp4"], check=False)
    assert killed.returncode == -signal.SIGKILL
    result = cli("upscale", source, "-m", "bicubic", "-o", tmp_path / "out.mp4", "--resume")
    assert (result.status, "it is resumed after" in result.err) == (0, True)
    assert read(tmp_path / "out.mp4").times == read(source).times
    assert {path.name for path in tmp_path.iterdir()} == {"in.mkv", "out.mp4"}
