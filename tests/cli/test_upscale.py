import os
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import pyvips
from PIL import Image

import picosr
from picosr.models.catalogue import DEFAULT_MODEL
from picosr.models.entry import WEIGHTS

PIXELS = np.random.default_rng(0).integers(0, 256, (12, 20, 3), np.uint8)
COMMAND = [sys.executable, "-m", "picosr", "upscale"]
Y4M = b"YUV4MPEG2 W4 H2 F25:1 Ip A1:1 Cmono\nFRAME\n" + bytes(range(8))


@pytest.fixture
def upscale(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PIXELS).save("a.png")
    return lambda *args: cli("upscale", "-m", "nearest", *args)


def described(path):
    with Image.open(path) as image:
        return image.format, image.size


def names():
    return sorted(path.name for path in Path().iterdir())


def test_the_result_lies_beside_the_input_and_the_model_is_named(upscale, cli):
    result = cli("upscale", "a.png")
    assert (result.status, result.out) == (0, "")
    found = picosr.find_source(PIXELS)
    model = f"model {picosr.choose_model(PIXELS)} (chosen by auto; -m names another)"
    assert result.err == f"a.png -> a_x2.png (20x12 to 40x24, {model}; source: {found})\n"
    with Image.open("a_x2.png") as out:
        np.testing.assert_array_equal(out, picosr.upscale(PIXELS))


def test_a_model_file_brings_its_own_scale(upscale):
    assert upscale("a.png", "-m", WEIGHTS / f"{DEFAULT_MODEL}_x3.safetensors").status == 0
    assert described("a_x3.png") == ("PNG", (60, 36))


@pytest.mark.parametrize(
    ("args", "name", "expected"),
    [
        (["-s", "1.5"], "a_x1.5.png", ("PNG", (30, 18))),
        (["-s", "8"], "a_x8.png", ("PNG", (160, 96))),
        (["--size", "384x216"], "a_384x216.png", ("PNG", (384, 216))),
        (["--size", "x60"], "a_h60.png", ("PNG", (100, 60))),
        (["-f", "JPEG"], "a_x2.jpeg", ("JPEG", (40, 24))),
        (["-o", "b.webp"], "b.webp", ("WEBP", (40, 24))),
        (["-o", "new/b.TIF", "-f", "tiff"], "new/b.TIF", ("TIFF", (40, 24))),
        (["-o", "new"], "new/a_x2.png", ("PNG", (40, 24))),
        (["-o", "v1.2"], "v1.2/a_x2.png", ("PNG", (40, 24))),
        (["-o", "new.d/"], "new.d/a_x2.png", ("PNG", (40, 24))),
    ],
)
def test_options_set_the_size_the_format_and_the_name(upscale, args, name, expected):
    assert upscale("a.png", *args).status == 0
    assert described(name) == expected


def test_quality_reaches_the_encoder(upscale):
    upscale("a.png", "-o", "b.jpg", "--quality", "50")
    with Image.open("b.jpg") as out:
        assert out.quantization[0][0] == 16


@pytest.mark.parametrize(
    ("name", "stored", "mode", "result", "format"),
    [
        ("B.JPG", "JPEG", "RGB", "B_x2.JPG", "JPEG"),
        ("b.png", "JPEG", "RGB", "b_x2.png", "PNG"),
        ("b.jpg", "PNG", "RGBA", "b_x2.png", "PNG"),  # as a JPEG it would lose its alpha
        ("b", "WEBP", "RGB", "b_x2.webp", "WEBP"),
        ("b.mp4", "GIF", "RGB", "b_x2.gif", "GIF"),
        ("my [red] {0} 写真 ё.tif", "TIFF", "RGB", "my [red] {0} 写真 ё_x2.tif", "TIFF"),
        ("b.jpg[Q=1]", "JPEG", "RGB", "b_x2.jpg", "JPEG"),
    ],
)
def test_any_name_works(upscale, name, stored, mode, result, format):
    Image.fromarray(PIXELS).convert(mode).save(name, stored)
    assert upscale(name).status == 0
    assert described(result) == (format, (40, 24))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such names")
def test_a_name_that_is_not_utf8_works(upscale):
    Path("a.png").rename(os.fsdecode(b"caf\xe9.png"))
    subprocess.run([*COMMAND, ".", "-m", "nearest"], check=True, capture_output=True)
    assert described(os.fsdecode(b"caf\xe9_x2.png")) == ("PNG", (40, 24))


def test_laying_alpha_on_white_is_said(upscale):
    Image.new("RGBA", (4, 4)).save("clear.png")
    assert (
        "clear.png: JPEG holds no alpha, so the transparent parts are laid on white\n"
        in upscale("clear.png", "-f", "jpg").err
    )


def test_a_file_is_replaced_only_with_overwrite(upscale):
    Path("a_x2.png").write_bytes(b"mine")
    result = upscale("a.png")
    assert (result.status, result.err) == (
        1,
        "picosr: a_x2.png: already exists; pass --overwrite to replace it\n",
    )
    assert Path("a_x2.png").read_bytes() == b"mine"
    assert upscale("a.png", "--overwrite").status == 0
    assert described("a_x2.png") == ("PNG", (40, 24))


@pytest.mark.parametrize(
    ("args", "status", "cause"),
    [
        (["gone.png"], 1, "gone.png: no such file"),
        (["empty.png"], 1, "empty.png: the file is empty"),
        (["cut.png"], 1, "cut.png: damaged or truncated"),
        (["text.png"], 1, "text.png: not an image"),
        (["a.png", "-m", "bad.safetensors"], 1, "bad.safetensors: damaged"),
        (
            ["a.png", "--max-pixels", "900"],
            1,
            "a.png: enlarged, it would have 960 pixels, past the limit of 900",
        ),
        (["a.png", "--size", "16384x9", "-f", "webp"], 1, "too large for WebP"),
        (["a.png", "-o", "text.png/b.png"], 1, "text.png/b.png: cannot be written"),
        (["a.png", "-m", "sharp"], 2, "unknown model 'sharp'"),
        (["a.png", "-m", "sr-lut-imdn"], 2, "ships without weights"),
        (["a.png", "-s", "0"], 2, "scale must be a number from 1"),
        (["a.png", "-s", "2", "--size", "9x9"], 2, "not both"),
        (["a.png", "--size", "4k"], 2, "--size is WxH"),
        (["a.png", "-f", "xyz"], 2, "cannot be written as 'xyz'"),
        (["a.png", "-o", "b.xyz"], 2, "cannot be written as 'xyz'"),
        (["a.png", "-f", "mp4"], 2, "not a format for an image"),
        (["a.png", "--crf", "9"], 2, "are for videos"),
        (["clip.mp4", "--quality", "9"], 2, "is for images"),
        (["a.png", "-f", "jpg", "-o", "b.png"], 2, "does not match"),
        (["a.png", "cut.png", "-o", "b.png"], 2, "several inputs"),
        (["a.png", "-"], 2, "one file at a time"),
    ],
)
def test_a_failure_is_one_line_and_leaves_nothing(upscale, args, status, cause):
    files = {
        "empty.png": b"",
        "cut.png": Path("a.png").read_bytes()[:400],
        "text.png": b"hello",
        "bad.safetensors": b"x",
    }
    for name, content in files.items():
        Path(name).write_bytes(content)
    before, result = names(), upscale(*args)
    assert (result.status, result.err.count("\n"), names()) == (status, 1, before)
    assert cause in result.err


def test_videos_are_taken_from_folders_and_f_applies_to_its_own_kind(upscale):
    Path("clip.y4m").write_bytes(Y4M)
    result = upscale(".", "-f", "jpg")
    assert (result.status, result.err.splitlines()[-1]) == (0, "2 done")
    assert names() == ["a.png", "a_x2.jpg", "clip.y4m", "clip_x2.y4m"]
    assert Path("clip_x2.y4m").read_bytes().startswith(b"YUV4MPEG2 W8 H4 ")


def test_codec_and_crf_reach_the_video_encoder(upscale):
    av = pytest.importorskip("av")
    Path("clip.y4m").write_bytes(b"YUV4MPEG2 W16 H16 F25:1 Ip C420jpeg\nFRAME\n" + bytes(384))
    assert upscale("clip.y4m", "-f", "mkv", "--codec", "ffv1").status == 0
    with av.open("clip_x2.mkv") as clip:
        assert clip.streams.video[0].codec_context.name == "ffv1"
    assert upscale("clip.y4m", "-f", "mp4", "--crf", "31").status == 0
    assert b"crf=31.0" in Path("clip_x2.mp4").read_bytes()


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_a_full_disk_leaves_no_partial_file(upscale, suffix):
    result = subprocess.run(
        [*COMMAND, "a.png", "-m", "lanczos", "-s", "16", "-f", suffix],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, names()) == (1, ["a.png"])
    assert (
        result.stderr
        == f"picosr: a_x16.{suffix}: cannot be written (File too large); name another place with -o\n"
    )


@pytest.mark.parametrize(
    ("sent", "suffix"),
    [(signal.SIGKILL, "png"), (signal.SIGTERM, "tif"), (signal.SIGINT, "jpg"), (signal.SIGHUP, "png")],
)
def test_a_kill_leaves_no_partial_file(upscale, sent, suffix):
    with subprocess.Popen(
        [*COMMAND, "a.png", "-m", "nearest", "--size", "20480x12288", "-f", suffix],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: [
            signal.signal(number, signal.SIG_DFL) for number in (signal.SIGINT, signal.SIGHUP)
        ],
    ) as process:
        while len(names()) == 1:
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.02)
        process.send_signal(sent)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == (-sent if sent == signal.SIGKILL else 128 + sent)
    assert [name for name in names() if sent != signal.SIGKILL or not name.startswith(".")] == ["a.png"]


@pytest.mark.skipif(sys.platform != "linux", reason="the peak is read from /proc")
@pytest.mark.parametrize("suffix", ["png", "jpg", "tif"])
def test_100_megapixels_take_under_500_mb(upscale, suffix):
    options = {"png": {"compression": 1}, "jpg": {}, "tif": {"compression": "packbits"}}[suffix]
    flat = pyvips.Image.black(1, 1).new_from_image([10, 120, 200]).copy(interpretation="srgb")
    flat.embed(0, 0, 12000, 8400, extend="copy").write_to_file(f"huge.{suffix}", **options)
    code = "import picosr.cli\ntry: picosr.cli.main()\nfinally: print(open('/proc/self/status').read())"
    status = subprocess.check_output(
        [sys.executable, "-c", code, "upscale", f"huge.{suffix}", "-m", "nearest"], text=True
    )
    assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024 < 500e6
    out = pyvips.Image.new_from_file(f"huge_x2.{suffix}")
    assert (out.width, out.height) == (24000, 16800)
