import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import pyvips
import tifffile
from PIL import Image, ImageSequence

from picosr import InputError
from picosr.media.still.codecs.chunks import PNG_SIGNATURE, png_chunk
from picosr.media.still.convert import output_suffix
from picosr.media.still.read import open_still

DELAYS = [30, 10, 1250, 70]
ANIMATED = ["gif", "webp", "png"]


def moving_square(clear):
    frames = np.full((4, 20, 24, 4), (0, 0, 0, 0) if clear else (10, 90, 200, 255), np.uint8)
    for index, frame in enumerate(frames):
        frame[3 + index : 9 + index, 1 + 5 * index : 7 + 5 * index] = (250, 60 * index, 20, 255)
    return frames


def save(frames, path, **options):
    first, *rest = map(Image.fromarray, frames)
    options = {"duration": DELAYS, "lossless": True, "disposal": 2 if path.endswith("gif") else 0, **options}
    first.save(path, save_all=True, append_images=rest, **options)


def played(path):
    """The frames with hidden colour made black, their delays, and the loop count as the file states it."""
    with Image.open(path) as image:
        loop = image.info.get("loop")
        shown = [
            (np.asarray(f.convert("RGBA")), f.info.get("duration", 0)) for f in ImageSequence.Iterator(image)
        ]
    return np.array([frame * (frame[..., 3:] > 0) for frame, _ in shown]), [delay for _, delay in shown], loop


def apng(path, depth, frames):
    """RGBA frames of (pixels, left, top, delay ratio, disposal, blend), after a picture that is no frame."""
    height, width = frames[0][0].shape[:2]

    def packed(pixels):
        return zlib.compress(b"".join(b"\0" + row.astype(f">u{depth // 8}").tobytes() for row in pixels))

    chunks = [
        (b"IHDR", struct.pack(">2I2B3x", width, height, depth, 6)),
        (b"acTL", struct.pack(">2I", len(frames), 0)),
        (b"IDAT", packed(np.full((height, width, 4), 77))),
    ]
    for index, (pixels, left, top, delay, *modes) in enumerate(frames):
        place = (pixels.shape[1], len(pixels), left, top)
        chunks.append((b"fcTL", struct.pack(">5I2H2B", 2 * index, *place, *delay, *modes)))
        chunks.append((b"fdAT", (2 * index + 1).to_bytes(4) + packed(pixels)))
    Path(path).write_bytes(PNG_SIGNATURE + b"".join(png_chunk(*chunk) for chunk in [*chunks, (b"IEND", b"")]))


@pytest.mark.parametrize("old", ANIMATED)
@pytest.mark.parametrize("new", ANIMATED)
@pytest.mark.parametrize("clear", [False, True])
def test_every_frame_keeps_its_pixels_and_timing(enlarge, old, new, clear):
    frames = moving_square(clear)
    save(frames, f"in.{old}", loop=3 if old == "gif" else 4)  # GIF counts repeats, and the others plays
    enlarge(f"in.{old}", f"out.{new}", quality=100)
    pixels, delays, loop = played(f"out.{new}")
    np.testing.assert_array_equal(pixels, frames.repeat(2, 1).repeat(2, 2))
    assert (delays, loop) == (DELAYS, 3 if new == "gif" else 4)


@pytest.mark.parametrize(
    ("suffix", "loop"), [("gif", None), ("gif", 0), ("gif", 1), ("webp", 0), ("webp", 1), ("png", 0)]
)
def test_once_and_for_ever_stay_so(enlarge, suffix, loop):
    save(moving_square(False), f"in.{suffix}", **{} if loop is None else {"loop": loop})
    enlarge(f"in.{suffix}", f"out.{suffix}")
    assert played(f"out.{suffix}")[2] == loop


@pytest.mark.parametrize("suffix", ANIMATED)
def test_repeated_frames_stay_frames_and_thirtieths_do_not_drift(enlarge, suffix):
    apng("in.png", 8, [(moving_square(False)[0], 0, 0, (1, 30), 0, 0)] * 6)
    enlarge("in.png", f"out.{suffix}", quality=100)
    pixels, delays, _ = played(f"out.{suffix}")
    if suffix == "png":  # the poster is kept too
        assert (pixels[0] == 77).all()
        pixels = pixels[1:]
    assert (len(pixels), sum(delays)) == (6, pytest.approx(200))
    assert (pixels == moving_square(False)[0].repeat(2, 0).repeat(2, 1)).all()


def test_a_16_bit_apng_is_blended_and_disposed_as_it_says(enlarge):
    blue, red = np.full((2, 4, 4), (0, 0, 60001, 65535)), np.full((2, 2, 4), (50001, 0, 0, 16384))
    apng(
        "in.png",
        16,
        [
            (blue, 0, 0, (1, 9), 0, 0),
            (red, 2, 0, (0, 0), 2, 1),
            (red, 0, 0, (1, 0), 1, 0),
            (red[:1, :1], 3, 1, (1, 1), 0, 0),
        ],
    )
    enlarge("in.png", "out.png")
    rows = [next(frame.bands())[0, ::4].tolist() for frame in open_still(Path("out.png")).frames]
    plain = [0, 0, 60001, 65535]
    assert rows == [
        [plain, plain],
        [plain, [12500, 0, 45001, 65535]],
        [[50001, 0, 0, 16384], plain],
        [[0] * 4, plain],
    ]
    assert pyvips.Image.new_from_file("out.png").format == "ushort"


def test_an_animated_webp_keeps_its_metadata_and_is_turned(enlarge):
    exif = Image.Exif()
    exif.update({274: 6, 271: "Acme"})
    save(moving_square(False), "in.webp", exif=exif, xmp=b"<x/>", icc_profile=b"odd")
    enlarge("in.webp", "out.webp")
    with Image.open("out.webp") as out:
        assert (dict(out.getexif()), out.info["xmp"], out.info["icc_profile"]) == (
            {274: 1, 271: "Acme"},
            b"<x/>",
            b"odd",
        )
    np.testing.assert_array_equal(
        played("out.webp")[0][:, ::2, ::2], np.rot90(moving_square(False), -1, (1, 2))
    )


def test_an_animated_avif_goes_to_a_format_that_keeps_its_frames(enlarge):
    save(moving_square(False), "in.avif")
    assert output_suffix(Path("in.avif")) == ".png"
    enlarge("in.avif", "out.png")
    pixels, delays, _ = played("out.png")
    assert (pixels.shape, delays) == ((4, 40, 48, 4), DELAYS)


def test_tiff_pages_may_differ_and_a_thumbnail_is_no_page(enlarge, photo):
    pages = [photo, photo[:9, :7, 0].astype(np.uint16) * 201, photo[::-1]]
    with tifffile.TiffWriter("in.tif") as file:
        file.write(pages[0], resolution=(100, 200))
        file.write(photo[::4, ::4], subfiletype=1)
        file.write(pages[1])
        file.write(pages[2], compression="zlib", tile=(16, 16))
    enlarge("in.tif", "out.tif")
    with tifffile.TiffFile("out.tif") as out:
        assert out.pages[0].resolution == (200, 400)
        for page, expected in zip(out.pages, pages, strict=True):
            np.testing.assert_array_equal(page.asarray(), expected.repeat(2, 0).repeat(2, 1), strict=True)


@pytest.mark.parametrize(
    ("old", "new"),
    [("gif", "jpg"), ("png", "avif"), ("webp", "bmp"), ("gif", "tif"), ("tif", "png"), ("tif", "jpg")],
)
def test_a_format_that_cannot_hold_the_frames_is_refused(enlarge, old, new):
    save(moving_square(False), f"in.{old}")
    with pytest.raises(InputError, match=r"cannot hold its 4 (frames|pages)"):
        enlarge(f"in.{old}", f"out.{new}")
    assert not Path(f"out.{new}").exists()


@pytest.mark.parametrize("suffix", [*ANIMATED, "tif"])
@pytest.mark.parametrize("kept", [0.45, 0.8])
@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
def test_a_file_cut_short_is_not_taken_for_one_with_fewer_frames(enlarge, suffix, kept):
    source = Path(f"in.{suffix}")
    save(np.random.default_rng(0).integers(0, 256, (4, 30, 30, 3), np.uint8), source.name)
    source.write_bytes(source.read_bytes()[: int(source.stat().st_size * kept)])
    with pytest.raises(InputError, match="damaged or truncated"):
        enlarge(source, f"out.{suffix}")


def test_a_gif_cut_between_two_frames_is_said_to_be(enlarge):
    save(moving_square(False), "in.gif")
    data = Path("in.gif").read_bytes()
    Path("cut.gif").write_bytes(data[: data.rindex(b"!\xf9\x04")])
    Path("padded.gif").write_bytes(data + b"\0more")
    assert "cut short" in enlarge("cut.gif", "a.gif")[0]
    assert enlarge("padded.gif", "b.gif") == ()


@pytest.mark.parametrize("disposal", [1, 2, 3])
def test_a_frame_that_overhangs_a_gif_is_clipped(enlarge, disposal):
    frames = np.zeros((3, 8, 10, 3), np.uint8)
    frames[0], frames[1], frames[2] = (200, 0, 0), (0, 200, 0), (0, 0, 200)
    save(frames, "in.gif", duration=50, disposal=[1, disposal, 1])
    first, second, third = (
        Path("in.gif").read_bytes().split(place := b"," + struct.pack("<4H", 0, 0, 10, 8))[1:]
    )
    start = Path("in.gif").read_bytes().partition(place)[0]
    moved = b"," + struct.pack("<4H", 4, 3, 10, 8)
    Path("in.gif").write_bytes(start + place + first + moved + second + place + third)
    enlarge("in.gif", "out.png")
    frames[1, :3] = frames[1, :, :4] = (200, 0, 0)
    np.testing.assert_array_equal(played("out.png")[0][:, ::2, ::2, :3], frames)
