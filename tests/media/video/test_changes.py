"""Streams that change midway, and pictures in a row."""

import io
import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from picosr import upscale_file
from picosr.media.file import is_video

GREEN = np.array([40, 180, 80])
SHARES = {1: (0.2126, 0.0722), 2: (0.299, 0.114), 6: (0.299, 0.114), 9: (0.2627, 0.0593)}


@pytest.fixture
def joined(clip, tmp_path):
    """A broadcast of programmes, each given as the arguments of `clip`."""

    def make(*parts):
        (tmp_path / "in.ts").write_bytes(b"".join(clip("part.ts", **part).read_bytes() for part in parts))
        return tmp_path / "in.ts"

    return make


def coded(rgb, matrix, full=False):
    """Y, Cb and Cr of an 8-bit colour."""
    (of_red, of_blue), (red, green, blue) = SHARES[matrix], rgb / 255
    luma = of_red * red + (1 - of_red - of_blue) * green + of_blue * blue
    chroma = np.array([(blue - luma) / (2 - 2 * of_blue), (red - luma) / (2 - 2 * of_red)])
    return np.array([255 * luma, *128 + 255 * chroma] if full else [16 + 219 * luma, *128 + 224 * chroma])


def flat_frames(frame_of, yuv, size=(32, 24), format="yuv420p"):
    return [frame_of([np.full(size[::-1], round(yuv[0])), *np.rint(yuv[1:])], format) for _ in range(3)]


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize(
    "codings", [((6, 1), (1, 1)), ((1, 1), (6, 1)), ((2, 1), (1, 1)), ((1, 1), (9, 2)), ((6, 2), (6, 1))]
)
def test_a_colour_stays_through_a_change_of_matrix_or_range(
    joined, convert, read, frame_of, planes, codings, piped
):
    parts = [
        {"frames": flat_frames(frame_of, coded(GREEN, m, r == 2)), "colorspace": m, "color_range": r}
        for m, r in codings
    ]
    source = joined(*parts)
    seen = read(convert(io.BytesIO(source.read_bytes()) if piped else source, crf=0))
    expected = coded(GREEN, seen.colour[1], seen.colour[0] == 2)
    assert len(seen.frames) == 6
    for frame in seen.frames:
        assert [plane.mean() for plane in planes(frame)] == pytest.approx(expected, abs=1.2)


def test_a_programme_in_hdr_makes_the_track_hdr(joined, convert, read, frame_of, planes):
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": 16}
    source = joined(
        {"frames": flat_frames(frame_of, [235, 128, 128]), "colorspace": 1, "color_trc": 1},
        {"frames": flat_frames(frame_of, [801, 500, 520], format="yuv420p10le"), **tags},
    )
    seen = read(convert(source, codec="h264", crf=0))
    assert (seen.format, seen.colour[1:]) == ("yuv420p10le", (9, 9, 16))
    # ITU-R BT.2408 puts the white of ordinary video at 58% of PQ.
    assert seen.levels == [pytest.approx(64 + 0.58 * 876, abs=6)] * 3 + [pytest.approx(801, abs=1)] * 3


def test_a_file_keeps_the_richest_pixel_format_and_a_pipe_tells_of_it(joined, convert, read, flat, notes):
    source = joined({"frames": [flat(0)] * 3}, {"frames": [flat(1, format="yuv444p10le")] * 3})
    seen = read(convert(source, "out.mkv", codec="ffv1"))
    assert (seen.format, seen.levels) == ("yuv444p10le", [160] * 3 + [200] * 3)
    assert not any("gain depth" in note for note in notes)
    assert read(convert(io.BytesIO(source.read_bytes()), crf=0)).levels == [40] * 3 + [50] * 3
    assert any("gain depth" in note for note in notes)


@pytest.mark.parametrize("codec", ["mpeg2video", "libx264"])
def test_each_programme_keeps_its_shape(joined, convert, read, flat, planes, codec):
    part = {"codec": codec, "options": {"bf": "2"}}
    parts = [
        part | {"frames": [flat(10, (64, 48)) for _ in range(6)], "sample_aspect_ratio": aspect}
        for aspect in (Fraction(1), Fraction(4, 3), Fraction(1))
    ]
    seen = read(convert(joined(*parts)))
    shapes = [(planes(frame)[0][9] > 80).sum() * seen.aspect / frame.height for frame in seen.frames]
    assert shapes == pytest.approx([4 / 3] * 6 + [16 / 9] * 6 + [4 / 3] * 6, abs=0.03)


def test_the_largest_frames_set_a_files_size(joined, convert, read, flat, planes, notes):
    sizes = [(32, 24), (96, 72), (48, 72)]
    source = joined(*({"frames": [flat(5 + i, size)] * 2} for i, size in enumerate(sizes)))
    seen = read(convert(source, crf=0, model="nearest"))
    assert {(frame.width, frame.height) for frame in seen.frames} == {(192, 144)}
    assert seen.levels[:4] == [90, 90, 100, 100]
    assert planes(seen.frames[5])[0][0].tolist() == [16] * 48 + [110] * 96 + [16] * 48
    assert not any("shrunk" in note for note in notes)
    assert read(convert(io.BytesIO(source.read_bytes()), "piped.mp4")).size == (64, 48)
    assert "the frames grow midway, and are shrunk to fit the result; give a larger --size" in notes


def tone(layout, rate):
    """The arguments of `clip` for 0.4 s of AAC, with a tone in every channel."""

    def setup(output, _):
        stream = output.add_stream("aac", rate, layout=layout)
        wave = np.sin(np.arange(rate * 2 // 5) * 2 * np.pi * 440 / rate).astype(np.float32) / 4
        frame = av.AudioFrame.from_ndarray(
            np.tile(wave, (av.AudioLayout(layout).nb_channels, 1)), "fltp", layout
        )
        frame.sample_rate, frame.pts = rate, 0
        return lambda: output.mux(stream.encode(frame) + stream.encode())

    return {"frames": 10, "setup": setup}


@pytest.mark.parametrize(
    ("name", "piped", "later", "form"),
    [
        ("out.mp4", False, ("5.1", 48000), (6, 48000)),
        ("out.mkv", False, ("5.1", 48000), (6, 48000)),
        ("out.webm", False, ("5.1", 48000), (6, 48000)),
        ("out.flv", False, ("mono", 48000), (2, 48000)),
        ("out.mov", False, ("stereo", 32000), (2, 48000)),
        ("out.mp4", True, ("5.1", 48000), (2, 48000)),
    ],
)
def test_sound_that_changes_its_form_is_whole(joined, convert, notes, name, piped, later, form):
    source = joined(tone("stereo", 48000), tone(*later))
    with av.open(convert(io.BytesIO(source.read_bytes()) if piped else source, name)) as result:
        frames = list(result.decode(audio=0))
    assert {(frame.layout.nb_channels, frame.sample_rate) for frame in frames} == {form}
    resampler = av.AudioResampler("fltp")
    wave = np.concatenate([part.to_ndarray()[0] for frame in frames for part in resampler.resample(frame)])
    assert len(wave) / 48000 == pytest.approx(0.87, abs=0.07)
    for half in np.array_split(wave, 2):
        assert np.abs(np.fft.rfft(half, 48000)).argmax() == pytest.approx(440, abs=2)
    assert any("is converted" in note for note in notes)


def picture(number, format, mode="RGB", **options):
    file = io.BytesIO()
    Image.new("L", (32, 24), 40 + 20 * number).convert(mode).save(file, format, **options)
    return file.getvalue()


def greys(seen):
    return [frame.to_ndarray(format="rgb24").mean() for frame in seen.frames]


def exif():
    tags = Image.Exif()
    tags[271] = "Maker"
    return tags


@pytest.mark.parametrize(
    ("name", "before", "options"),
    [
        ("in.mjpeg", b"", {"format": "JPEG"}),
        ("in.jpg", b"", {"format": "JPEG", "exif": exif()}),
        ("in.mjpg", b"\r\n--cam\r\nContent-Type: image/jpeg\r\n\r\n", {"format": "JPEG"}),
        ("in.ppm", b"", {"format": "PPM"}),
        ("in.pgm", b"", {"format": "PPM", "mode": "L"}),
        ("in.png", b"", {"format": "PNG"}),
        ("in", b"", {"format": "BMP"}),
        ("in", b"", {"format": "WEBP", "lossless": True}),
    ],
)
def test_pictures_in_a_row_are_video(convert, read, tmp_path, name, before, options):
    data = b"".join(before + picture(number, **options) for number in range(4))
    (tmp_path / name).write_bytes(data)
    assert is_video(tmp_path / name)
    upscale_file(tmp_path / name, tmp_path / "file.mkv", model="bicubic")
    for result in tmp_path / "file.mkv", convert(io.BytesIO(data), "piped.mkv"):
        assert greys(read(result)) == pytest.approx([40, 60, 80, 100], abs=2)


def test_two_pictures_of_one_size_are_video(tmp_path):
    (tmp_path / "in.jpg").write_bytes(picture(0, "JPEG") + picture(1, "JPEG"))
    assert is_video(tmp_path / "in.jpg")


def test_a_photo_with_its_parts_after_it_is_no_video(tmp_path):
    views = picture(0, "MPO", save_all=True, append_images=[Image.new("RGB", (32, 24))] * 2)
    Image.new("RGB", (16, 12)).save(preview := io.BytesIO(), "JPEG")
    plain, tagged = picture(0, "JPEG"), picture(0, "JPEG", exif=exif())
    for data in plain, views, tagged + plain * 3, plain + preview.getvalue():
        (tmp_path / "in.jpg").write_bytes(data)
        assert not is_video(tmp_path / "in.jpg")


def test_the_command_takes_pictures_in_a_row_from_a_pipe(read):
    command = [sys.executable, "-m", "picosr", "upscale", "-m", "bicubic", "-", "-o", "-"]
    data = b"".join(picture(number, "JPEG") for number in range(4))
    assert len(read(subprocess.run(command, input=data, capture_output=True, check=True).stdout).frames) == 4
