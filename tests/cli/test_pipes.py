import io
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from picosr.cli import main

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 5, 3), np.uint8)
Y4M = b"YUV4MPEG2 W2 H1 F25:1 Ip A1:1 Cmono\nFRAME\n\x20\x40"


@pytest.fixture
def pipe(tmp_path, monkeypatch, capsysbinary):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PIXELS).save("a.png")

    def run(data, *args):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
        monkeypatch.setattr(sys, "argv", ["picosr", "upscale", "-m", "nearest", *args])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsysbinary.readouterr()
        return stopped.value.code or 0, out, err.decode()

    return run


@pytest.mark.parametrize(
    ("args", "format"),
    [(["-"], "PNG"), (["-", "-o", "-", "-f", "tif"], "TIFF"), (["a.png", "-o", "-"], "PNG")],
)
def test_an_image_goes_to_standard_output(pipe, args, format):
    status, out, err = pipe(Path("a.png").read_bytes(), *args)
    assert (status, err.partition(" -> ")[2]) == (0, "standard output (5x6 to 10x12, model nearest)\n")
    with Image.open(io.BytesIO(out)) as image:
        assert image.format == format
        np.testing.assert_array_equal(image, PIXELS.repeat(2, 0).repeat(2, 1))


def test_standard_input_goes_to_a_file_once(pipe):
    assert pipe(Path("a.png").read_bytes(), "-", "-o", "b.bmp")[:2] == (0, b"")
    assert Path("b.bmp").read_bytes().startswith(b"BM")
    status, _, err = pipe(Path("a.png").read_bytes(), "-", "-o", "b.bmp")
    assert (status, err) == (1, "picosr: b.bmp: already exists; pass --overwrite to replace it\n")


@pytest.mark.parametrize(
    ("length", "cause"), [(0, "the file is empty"), (2, "not an image"), (90, "damaged")]
)
def test_bad_standard_input_is_named_and_writes_nothing(pipe, length, cause):
    status, out, err = pipe(Path("a.png").read_bytes()[:length], "-")
    assert (status, out) == (1, b"")
    assert err.startswith(f"picosr: standard input: {cause}")


@pytest.mark.parametrize("args", [["-"], ["clip.y4m", "-o", "-"]])
def test_y4m_flows_through(pipe, args):
    Path("clip.y4m").write_bytes(Y4M)
    status, out, _ = pipe(Y4M, *args)
    assert (status, out[:16]) == (0, b"YUV4MPEG2 W4 H2 ")
    assert out.endswith(b"\nFRAME\n" + b"\x20\x20\x40\x40" * 2)


def test_a_terminal_is_not_sent_an_image(pipe, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert pipe(b"", "a.png", "-o", "-")[::2] == (
        2,
        "picosr: standard output is a terminal; redirect it, or name a file with -o\n",
    )


@pytest.mark.parametrize("data", [b"", b"some text"])
def test_standard_input_that_is_no_video_is_named(pipe, data):
    status, _, err = pipe(data, "-", "-o", "b.mp4")
    assert (status, err.startswith("picosr: standard input: is not a Y4M stream")) == (1, True)
