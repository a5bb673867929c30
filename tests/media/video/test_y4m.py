import io
import os
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from picosr import InputError, upscale

FORMATS = {
    "420jpeg": ("u1", 2, 2, 3),
    "420mpeg2": ("u1", 2, 2, 3),
    "420paldv": ("u1", 2, 2, 3),
    "411": ("u1", 4, 1, 3),
    "422": ("u1", 2, 1, 3),
    "444": ("u1", 1, 1, 3),
    "444alpha": ("u1", 1, 1, 4),
    "mono": ("u1", 1, 1, 1),
    "420p10": ("<u2", 2, 2, 3),
    "444p16": ("<u2", 1, 1, 3),
    "mono12": ("<u2", 1, 1, 1),
}


def level_planes(tag, width, height):
    dtype, across, down, count = FORMATS[tag]
    chroma = -(-height // down), -(-width // across)
    shapes = [(height, width), chroma, chroma, (height, width)][:count]
    return [np.full(shape, level, dtype) for shape, level in zip(shapes, (60, 101, 163, 255), strict=False)]


@given(st.sampled_from(sorted(FORMATS)), st.integers(1, 9), st.integers(1, 9), st.integers(1, 4))
def test_a_level_stream_of_any_format_and_size_stays_level(convert, y4m, tag, width, height, scale):
    def stream(times):
        words = f"W{width * times} H{height * times} F30000:1001 Ip A10:11 C{tag} XCOLORRANGE=FULL"
        return y4m(words, [level_planes(tag, width * times, height * times)] * 2)

    assert convert(io.BytesIO(stream(1)), io.BytesIO(), scale=scale).getvalue() == stream(scale)


@pytest.mark.parametrize("threads", [1, 3, 9])
def test_frames_stay_in_order_on_any_number_of_threads(convert, y4m, threads):
    frames = np.random.default_rng(3).integers(0, 256, (30, 1, 8, 12), np.uint8)
    result = convert(io.BytesIO(y4m("W12 H8 F25:1 Cmono", frames)), io.BytesIO(), threads=threads)
    expected = [[upscale(luma, 2, "bicubic")] for (luma,) in frames]
    assert result.getvalue() == y4m("W24 H16 F25:1 Ip A0:0 Cmono", expected)


def test_a_stream_becomes_a_tagged_file(convert, read, y4m):
    stream = y4m("W32 H24 F30000:1001 A4:3 C420mpeg2", [level_planes("420mpeg2", 32, 24)] * 3)
    seen = read(convert(io.BytesIO(stream), crf=0))
    assert seen.times == [Fraction(1001 * number, 30000) for number in range(3)]
    assert (seen.size, seen.aspect, seen.colour, seen.levels) == (
        (64, 48),
        Fraction(4, 3),
        (1, 6, 6, 6),
        [60] * 3,
    )


def test_a_stream_to_a_stream_has_nothing_to_report(convert, y4m, notes):
    convert(io.BytesIO(y4m("W32 H24", [level_planes("420jpeg", 32, 24)])), io.BytesIO())
    assert notes == []


def test_a_file_becomes_a_stream_that_names_what_it_left(clip, convert, read, add_audio, notes):
    source = clip(frames=4, pts=[0, 10, 20, 500], colorspace=1, setup=lambda output, _: add_audio(output))
    assert read(convert(source, io.BytesIO()).getvalue()).levels == [40, 50, 60, 70]
    assert notes[0] == "a Y4M stream holds only pictures; left out: audio track 1 (aac)"
    assert notes[1].startswith("Y4M has no timestamps")


@pytest.mark.parametrize(
    ("stream", "message"),
    [
        (b"", "is not a Y4M stream"),
        (b"\x89PNG\r\n", "is not a Y4M stream"),
        (b"YUV4MPEG2 W2 H2\n", "has no frames"),
        (b"YUV4MPEG2 W2\n", "the size 2x0"),
        (b"YUV4MPEG2 W2 Hx\n", "unusable Y4M header"),
        (b"YUV4MPEG2 W999999 H999999\n", "outside 1 to 16384"),
        (b"YUV4MPEG2 W2 H2 Crgb\n", "unknown colour format 'rgb'"),
        (b"YUV4MPEG2 W2 H2 F25\n", "unusable Y4M header"),
        (b"YUV4MPEG2 W2 H2\nFRAME\n123456FRAME\n12345", "cut short or damaged at frame 2"),
        (b"YUV4MPEG2 W2 H2\nFRAME\n1234567FRAME\n123456", "cut short or damaged at frame 2"),
    ],
)
def test_a_bad_stream_is_named_and_leaves_no_file(convert, tmp_path, stream, message):
    with pytest.raises(InputError, match=f"standard input: .*{message}"):
        convert(io.BytesIO(stream), "out.y4m")
    assert list(tmp_path.iterdir()) == []


def test_a_closed_pipe_stops_the_reading(convert, y4m):
    source = io.BytesIO(y4m("W8 H8 Cmono", [level_planes("mono", 8, 8)] * 100))
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb", buffering=0) as pipe, pytest.raises(BrokenPipeError):
        convert(source, pipe)
    assert source.tell() < len(source.getvalue()) / 10
