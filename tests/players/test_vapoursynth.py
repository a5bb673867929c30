"""The filters in the real VapourSynth, and the ready script in the real mpv."""

import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from threading import Barrier

import numpy as np
import pytest

import picosr
from picosr.media import read_pixels
from picosr.models.interpolation import Interpolator

vs = pytest.importorskip("vapoursynth", reason="VapourSynth is not installed; .ci/players installs it")
core = vs.core

EXAMPLES = Path(__file__).parents[2] / "examples"
PHOTO = read_pixels(EXAMPLES / "cat.png")


def planes_of(frame):
    return [np.array(plane) for plane in frame]


def film(format, width=76, height=44, length=3, **props):
    """A pan over the photo, with more noise in each frame."""
    blank = core.std.BlankClip(None, width, height, vs.RGB24, length, 24000, 1001)

    def draw(n, f):
        out, crop = f.copy(), PHOTO[90 : 90 + height, 130 + n : 130 + n + width]
        noisy = (crop + np.random.default_rng(n).normal(0, 3 * n, crop.shape)).clip(0, 255)
        for channel, plane in enumerate(out):
            np.asarray(plane)[...] = noisy[..., channel]
        return out

    is_rgb = core.get_video_format(format).color_family == vs.RGB
    clip = blank.std.ModifyFrame(blank, draw).resize.Bicubic(format=format, matrix=0 if is_rgb else 1)
    return clip.std.SetFrameProps(**props) if props else clip


def write_y4m(clip, path):
    with path.open("wb") as file:
        clip.output(file, y4m=True)
    return path


def y4m_frames(path):
    return [frame.partition(b"\n")[2] for frame in path.read_bytes().split(b"FRAME")[1:]]


@pytest.mark.parametrize("format", ["GRAY8", "GRAY16", "YUV420P8", "YUV410P8", "YUV444P12", "RGB24", "RGB30"])
@pytest.mark.parametrize("scale", [1, 2, 3])
def test_luma_and_rgb_are_the_librarys(format, scale):
    clip = film(getattr(vs, format))
    options = {"model": "fast"} | ({"scale": scale} if scale > 1 else {"source": "noisy", "strength": 0.7})
    name = "upscale" if scale > 1 else "restore"
    out = getattr(picosr.vapoursynth, name)(clip, **options)
    assert (out.format, out.fps, len(out), out.width) == (clip.format, clip.fps, 3, 76 * scale)
    count, bits = 3 if "RGB" in format else 1, clip.format.bits_per_sample
    for before, after in zip(clip.frames(), out.frames(), strict=True):
        expected = getattr(picosr, name)(np.dstack(planes_of(before)[:count]), bits=bits, **options)
        np.testing.assert_array_equal(np.dstack(planes_of(after)[:count]), expected)


@pytest.mark.parametrize(
    ("format", "width", "tag", "location"),
    [("YUV420P8", 128, "C420mpeg2", 0), ("YUV420P8", 76, "C420jpeg", 1), ("YUV422P10", 76, "C422p10", 0)],
)
@pytest.mark.parametrize("name", ["upscale", "restore"])
def test_a_frame_is_what_a_video_of_that_frame_gives(tmp_path, format, width, tag, location, name):
    clip = film(getattr(vs, format), width, _ChromaLocation=location)[2]
    header = f"YUV4MPEG2 W{width} H44 F25:1 Ip {tag}\nFRAME\n".encode()
    (tmp_path / "in.y4m").write_bytes(header + b"".join(map(bytes, planes_of(clip.get_frame(0)))))
    getattr(picosr, f"{name}_file")(tmp_path / "in.y4m", tmp_path / "file.y4m", model="fast")
    write_y4m(getattr(picosr.vapoursynth, name)(clip, model="fast"), tmp_path / "filter.y4m")
    assert y4m_frames(tmp_path / "filter.y4m") == y4m_frames(tmp_path / "file.y4m")


def test_properties_are_kept():
    clip = film(
        vs.YUV420P10, _Transfer=16, _SARNum=32, _SARDen=27, Mine=[1.5, 2.5], Note="cut", Raw=b"\xff\0"
    )
    assert dict(picosr.vapoursynth.upscale(clip).get_frame(1).props) == dict(clip.get_frame(1).props)


def test_any_size_has_whole_chroma_samples_and_keeps_the_shown_shape():
    clip = film(vs.YUV420P8, _SARNum=1, _SARDen=1)
    frame = picosr.vapoursynth.upscale(clip, 1.25).get_frame(0)
    assert (frame.width, frame.height) == (96, 56)
    assert frame.width * frame.props["_SARNum"] * 44 == frame.height * frame.props["_SARDen"] * 76
    expected = picosr.upscale(planes_of(clip.get_frame(0))[0], size=(96, 56))
    np.testing.assert_array_equal(planes_of(frame)[0], expected)
    assert picosr.vapoursynth.upscale(clip, size=(None, 88)).width == 152


def test_the_order_of_frames_does_not_matter():
    first, second = (picosr.vapoursynth.upscale(film(vs.YUV420P8, length=9)) for _ in range(2))
    asked = {n: second.get_frame_async(n) for n in np.random.default_rng(0).permutation(9).tolist()}
    for n in range(9):
        np.testing.assert_equal(planes_of(asked[n].result()), planes_of(first.get_frame(n)))


@dataclass(frozen=True, eq=False, kw_only=True)
class Meeting(Interpolator):
    """It gets past its barrier only if three frames are in it at once."""

    barrier: Barrier = field(default_factory=lambda: Barrier(3, timeout=30))

    def run(self, image, start, stop, out):
        self.barrier.wait()
        super().run(image, start, stop, out)


def test_frames_run_side_by_side():
    threads, core.num_threads = core.num_threads, 4
    try:
        out = picosr.vapoursynth.upscale(film(vs.GRAY8), model=Meeting.named("bicubic", 2))
        assert [asked.result().width for asked in [out.get_frame_async(n) for n in range(3)]] == [152] * 3
    finally:
        core.num_threads = threads


def test_an_interlaced_frames_fields_stay_apart():
    dark, light = (core.std.BlankClip(None, 32, 8, vs.GRAY8, 1, color=value) for value in (40, 200))
    woven = core.std.DoubleWeave(dark + light, tff=True)[0]
    [plane] = planes_of(picosr.vapoursynth.upscale(woven).get_frame(0))
    assert (np.unique(plane[::2]).tolist(), np.unique(plane[1::2]).tolist()) == ([40], [200])


def test_the_manuals_script_in_vspipe(tmp_path):
    [script] = re.findall(
        "```py\n(.*?)```", (EXAMPLES.parent / "docs/players.md").read_text("utf-8"), re.DOTALL
    )
    (tmp_path / "script.vpy").write_text(script)
    piped = subprocess.check_output(["vspipe", "-c", "y4m", "-e", "1", tmp_path / "script.vpy", "-"])
    assert (b"C420p10 W640 H360" in piped[:40], piped.count(b"FRAME")) == (True, 2)


def test_mistakes_are_named_before_any_frame():
    clip = film(vs.YUV420P8)
    for arguments, message in [
        ([film(vs.RGBS)], "RGBS; convert it to integers"),
        ([core.std.Splice([clip, film(vs.GRAY8)], mismatch=True)], "varies"),
        ([PHOTO], "expected a VapourSynth video clip"),
        ([clip, 0.5], "scale must be"),
        ([clip, 300], "at most 16384"),
        ([clip, 2, "demosaic-balanced"], "cannot enlarge"),
    ]:
        with pytest.raises(picosr.PicosrError, match=message):
            picosr.vapoursynth.upscale(*arguments)


@pytest.mark.parametrize(
    ("format", "words", "arguments"),
    [("YUV420P8", "", (2, "fast")), ("YUV420P10", ":user-data=[model=balanced,scale=3]", (3, "balanced"))],
)
def test_mpv_plays_a_file_enlarged(tmp_path, format, words, arguments):
    if not (mpv := shutil.which("mpv")):
        pytest.skip("mpv is not installed")
    clip = film(getattr(vs, format), length=6)
    source = write_y4m(clip, tmp_path / "in.y4m")
    output = ["--o=played.y4m", "--of=yuv4mpegpipe", "--ofopts=strict=-1", "--ovc=wrapped_avframe"]
    command = [mpv, "--no-config", f"--vf=vapoursynth=[{EXAMPLES / 'picosr.vpy'}]{words}", *output, source]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    expected = picosr.vapoursynth.upscale(clip, *arguments)
    lumas = [bytes(planes_of(frame)[0]) for frame in expected.frames()]
    played = [frame[: len(lumas[0])] for frame in y4m_frames(tmp_path / "played.y4m")]
    assert played == lumas, done.stdout + done.stderr
