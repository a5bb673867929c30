"""The filters in the real VapourSynth, and the ready script in the real mpv."""

import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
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


def frames_of(clip):
    """Asks for the frames side by side. VapourSynth's own `frames` can spin for ever on a busy machine."""
    with ThreadPoolExecutor(core.num_threads) as pool:
        return list(pool.map(clip.get_frame, range(len(clip))))


def bytes_of(clip):
    return [b"".join(map(bytes, planes_of(frame))) for frame in frames_of(clip)]


def write_y4m(clip, path, tag):
    header = f"YUV4MPEG2 W{clip.width} H{clip.height} F25:1 Ip {tag}\n".encode()
    path.write_bytes(b"FRAME\n".join([header, *bytes_of(clip)]))
    return path


def y4m_frames(path):
    return [frame.partition(b"\n")[2] for frame in path.read_bytes().split(b"FRAME")[1:]]


@pytest.mark.parametrize("format", ["GRAY8", "GRAY16", "YUV420P8", "YUV410P8", "YUV444P12", "RGB24", "RGB30"])
@pytest.mark.parametrize("scale", [1, 2, 3])
def test_a_first_frames_luma_and_rgb_are_the_librarys(format, scale):
    clip = film(getattr(vs, format))[2]
    options = {"model": "fast"} | ({"scale": scale} if scale > 1 else {"source": "noisy", "strength": 0.7})
    name = "upscale" if scale > 1 else "restore"
    if "YUV" in format:  # Chroma has a part in the estimate, and in denoising luma.
        options["source"] = "pristine"
    out = getattr(picosr.vapoursynth, name)(clip, **options)
    assert (out.format, out.fps, len(out), out.width) == (clip.format, clip.fps, 1, 76 * scale)
    count, bits = 3 if "RGB" in format else 1, clip.format.bits_per_sample
    for before, after in zip(frames_of(clip), frames_of(out), strict=True):
        expected = getattr(picosr, name)(np.dstack(planes_of(before)[:count]), bits=bits, **options)
        np.testing.assert_array_equal(np.dstack(planes_of(after)[:count]), expected)


@pytest.mark.parametrize("name", ["upscale", "restore"])
def test_amounts_give_the_librarys_pixels(name):
    clip, options = film(vs.RGB24)[2], {"model": "fast", "denoise": 0.3, "deblur": 0.6, "deblock": 0.2}
    out = getattr(picosr.vapoursynth, name)(clip, **options)
    given, made = (np.dstack(planes_of(own.get_frame(0))) for own in (clip, out))
    np.testing.assert_array_equal(made, getattr(picosr, name)(given, **options))


@pytest.mark.parametrize(
    ("format", "width", "tag", "location"),
    [("YUV420P8", 128, "C420mpeg2", 0), ("YUV420P8", 76, "C420jpeg", 1), ("YUV422P10", 76, "C422p10", 0)],
)
@pytest.mark.parametrize("name", ["upscale", "restore"])
def test_playing_from_the_start_gives_a_files_frames(tmp_path, format, width, tag, location, name):
    clip = film(getattr(vs, format), width, length=14, _ChromaLocation=location)
    write_y4m(clip, tmp_path / "in.y4m", tag)
    getattr(picosr, f"{name}_file")(tmp_path / "in.y4m", tmp_path / "file.y4m", model="fast")
    filtered = getattr(picosr.vapoursynth, name)(clip, model="fast")
    assert bytes_of(filtered) == y4m_frames(tmp_path / "file.y4m")


def test_properties_are_kept():
    clip = film(
        vs.YUV420P10, _Transfer=16, _SARNum=32, _SARDen=27, Mine=[1.5, 2.5], Note="cut", Raw=b"\xff\0"
    )
    assert dict(picosr.vapoursynth.upscale(clip).get_frame(1).props) == dict(clip.get_frame(1).props)


def test_any_size_has_whole_chroma_samples_and_keeps_the_shown_shape():
    clip = film(vs.YUV420P8, _SARNum=1, _SARDen=1)
    frame = picosr.vapoursynth.upscale(clip, 1.25, source="pristine").get_frame(0)
    assert (frame.width, frame.height) == (96, 56)
    assert frame.width * frame.props["_SARNum"] * 44 == frame.height * frame.props["_SARDen"] * 76
    expected = picosr.upscale(planes_of(clip.get_frame(0))[0], size=(96, 56), source="pristine")
    np.testing.assert_array_equal(planes_of(frame)[0], expected)
    assert picosr.vapoursynth.upscale(clip, size=(None, 88)).width == 152


@pytest.fixture
def threads(request):
    usual, core.num_threads = core.num_threads, request.param
    yield request.param
    core.num_threads = usual


def assert_same_frames(made, expected):
    for ours, theirs in zip(made, expected, strict=True):
        np.testing.assert_equal(planes_of(ours), planes_of(theirs))


@pytest.mark.parametrize("threads", [1, 8], indirect=True)
@pytest.mark.parametrize("format", ["YUV420P8", "RGB24"])
def test_the_order_of_frames_does_not_matter(threads, format):
    first, second = (picosr.vapoursynth.upscale(film(getattr(vs, format), length=25)) for _ in range(2))
    asked = {n: second.get_frame_async(n) for n in np.random.default_rng(0).permutation(25).tolist()}
    assert_same_frames([asked[n].result() for n in range(25)], map(first.get_frame, range(25)))


def test_the_estimate_is_held_through_a_scene():
    clip, options = film(vs.GRAY8), {"source": "soft", "denoise": 0}  # Nothing is averaged.
    clip = clip[0].std.BoxBlur() + clip[0].std.Convolution([1, 2, 1, 2, 4, 2, 1, 2, 1])
    held = picosr.vapoursynth.upscale(clip, 2, "fast", **options)
    first, second = (planes_of(clip.get_frame(n))[0] for n in range(2))
    traits = picosr.find_source(first, 2, "fast", **options).traits
    assert traits != picosr.find_source(second, 2, "fast", **options).traits
    expected = picosr.upscale(second, 2, picosr.load_model("fast").adapted(traits))
    np.testing.assert_array_equal(planes_of(held.get_frame(1))[0], expected)


@pytest.mark.parametrize("threads", [4], indirect=True)
def test_a_seek_reads_only_a_few_earlier_frames_and_leaves_no_trace(threads):
    looped, read = film(vs.YUV420P8, length=9) * 10_000, set()
    clip = looped.std.ModifyFrame(looped, lambda n, f: read.add(n) or f)
    played = picosr.vapoursynth.upscale(clip)
    sought = [played.get_frame(n) for n in (50_004, 50_002, 50_006)]
    assert read == set(range(50_000, 50_007))
    assert_same_frames(sought, map(picosr.vapoursynth.upscale(looped[50_000:]).get_frame, (4, 2, 6)))
    assert_same_frames(map(played.get_frame, range(12)), frames_of(picosr.vapoursynth.upscale(looped[:12])))
    scattered = np.random.default_rng(0).integers(0, 300, 60).tolist()
    assert {asked.result().width for asked in list(map(played.get_frame_async, scattered))} == {152}


@dataclass(frozen=True, eq=False, kw_only=True)
class Meeting(Interpolator):
    """It gets past its barrier only if three frames are in it at once."""

    barrier: Barrier = field(default_factory=lambda: Barrier(3, timeout=30))

    def run(self, image, start, stop, out):
        self.barrier.wait()
        super().run(image, start, stop, out)


@pytest.mark.parametrize("threads", [4], indirect=True)
def test_frames_run_side_by_side(threads):
    out = picosr.vapoursynth.upscale(film(vs.GRAY8), model=Meeting(name="meeting", scale=2, filter="bicubic"))
    assert [asked.result().width for asked in [out.get_frame_async(n) for n in range(3)]] == [152] * 3


def test_an_interlaced_frames_fields_stay_apart():
    dark, light = (core.std.BlankClip(None, 32, 8, vs.GRAY8, 1, color=value) for value in (40, 200))
    woven = core.std.DoubleWeave(dark + light, tff=True)[0]
    [plane] = planes_of(picosr.vapoursynth.upscale(woven).get_frame(0))
    assert (np.unique(plane[::2]).tolist(), np.unique(plane[1::2]).tolist()) == ([40], [200])


@pytest.mark.parametrize(
    ("format", "rows", "height"), [("YUV420P8", 24, 30), ("YUV420P8", 22, 46), ("GRAY8", 21, 45)]
)
def test_fields_are_resized_from_and_to_any_height(format, rows, height):
    blank = core.std.BlankClip(None, 32, rows, getattr(vs, format), 1)

    def draw(n, f):  # a ramp downwards, which is lighter in the bottom field
        out, y = f.copy(), np.arange(rows)[:, None]
        np.asarray(out[0])[...] = 20 + 4 * y + 100 * (y % 2)
        return out

    clip = blank.std.ModifyFrame(blank, draw).std.SetFieldBased(2)
    frame, y = picosr.vapoursynth.upscale(clip, size=(64, height)).get_frame(0), np.arange(height)
    expected = 20 + 4 * ((y + 0.5) * rows / height - 0.5) + 100 * (y % 2)
    assert np.abs(planes_of(frame)[0][:, 9] - expected)[6:-6].max() < 1
    assert 64 * frame.props["_SARNum"] * rows == height * frame.props["_SARDen"] * 32


def test_pixels_of_no_stated_shape_are_taken_as_square():
    clip = core.std.BlankClip(None, 16, 12, vs.GRAY8, 1)
    props = picosr.vapoursynth.upscale(clip, size=(64, 36)).get_frame(0).props
    assert (props["_SARNum"], props["_SARDen"]) == (3, 4)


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
    # mpv takes the chroma of 8-bit Y4M as centred, and the denoiser's luma depends on where chroma lies.
    clip = film(getattr(vs, format), length=40, _ChromaLocation=int(format == "YUV420P8"))
    source = write_y4m(clip, tmp_path / "in.y4m", "C420" if format == "YUV420P8" else "C420p10")
    output = ["--o=played.y4m", "--of=yuv4mpegpipe", "--ofopts=strict=-1", "--ovc=wrapped_avframe"]
    command = [mpv, "--no-config", f"--vf=vapoursynth=[{EXAMPLES / 'picosr.vpy'}]{words}", *output, source]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    expected = picosr.vapoursynth.upscale(clip, *arguments)
    lumas = [bytes(planes_of(frame)[0]) for frame in frames_of(expected)]
    played = [frame[: len(lumas[0])] for frame in y4m_frames(tmp_path / "played.y4m")]
    assert played == lumas, done.stdout + done.stderr


@pytest.mark.parametrize("format", ["YUV420P8", "RGB24"])
def test_what_repeats_is_reused_with_the_same_bytes(format):
    scene = film(getattr(vs, format), 260, 200, 3)
    spots = [scene[n].std.Crop(right=250, bottom=190) for n in (0, 1, 1, 2, 0)]
    column = [core.std.StackVertical([spot, scene[0].std.Crop(right=250, top=10)]) for spot in spots]
    frames = [core.std.StackHorizontal([left, scene[0].std.Crop(left=10)]) for left in column]
    options = {"scale": 1.5, "model": "fast", "source": "pristine"}
    made = picosr.vapoursynth.upscale(core.std.Splice(frames), **options)
    for frame, alone in zip(frames_of(made), frames, strict=True):
        expected = picosr.vapoursynth.upscale(alone, **options).get_frame(0)
        assert list(map(bytes, planes_of(frame))) == list(map(bytes, planes_of(expected)))


@pytest.mark.parametrize("format", ["GRAY8", "RGB24"])
def test_noise_is_averaged_over_time_as_in_python(format):
    clip = film(getattr(vs, format), 120, 80, 9)[4:]
    frames = [np.dstack(planes_of(frame)) for frame in frames_of(clip)]
    made = [np.dstack(planes_of(frame)) for frame in frames_of(picosr.vapoursynth.restore(clip, "fast"))]
    np.testing.assert_array_equal(made, list(picosr.restore_frames(frames, "fast")))
