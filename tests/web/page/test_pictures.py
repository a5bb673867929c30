"""What the page makes of one picture's file."""

import struct
import zipfile
import zlib
from functools import cache
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps, ImageSequence

import picosr

expect = pytest.importorskip("playwright.sync_api").expect


def rgb(image):
    return np.asarray(image.convert("RGB"))


def distance(one, other):
    return np.abs(rgb(one).astype(int) - rgb(other)).mean()


@cache
def odd_profile():
    """sRGB with its red and green swapped, which a conversion could not hide."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"swap").replace(b"gXYZ", b"rXYZ").replace(b"swap", b"gXYZ")


def test_a_saved_png_has_the_commands_pixels(app, photo, encoded, commanded):
    sprite = Image.fromarray(np.uint8(np.tri(24)[..., None] * (200, 40, 0) + (20, 30, 90)))
    app.choose(format="png")
    for name, content in {
        "photo.png": encoded(photo),
        "worn.jpg": encoded(photo, "JPEG", quality=40),
        "grey.jpg": encoded(photo.convert("L"), "JPEG", quality=80),
        "sprite.png": encoded(sprite),
    }.items():
        app.add({name: content})
        expect(app["name"]).to_have_text(name)
        np.testing.assert_array_equal(rgb(app.saved_picture()), rgb(commanded(content)), name)
        app["close"].click()


def test_a_noisy_photo_made_in_bands_has_the_commands_pixels(app, photo, encoded, commanded):
    noise = np.random.default_rng(0).normal(0, 12, (701, 500, 3))
    noisy = Image.fromarray((rgb(photo.resize((500, 701))) + noise).clip(0, 255).astype(np.uint8))
    app.choose(model="balanced")
    app.add({"noisy.png": (content := encoded(noisy, compress_level=1))})
    np.testing.assert_array_equal(rgb(app.saved_picture()), rgb(commanded(content, "-m", "balanced")))
    expect(app["found"]).to_contain_text("Found noise")
    assert app.page.evaluate("posted.filter(({ task }) => task === 'enlarge').length") == 2


def test_the_controls_are_the_commands_options(app, photo, encoded, commanded):
    app.add({"cat.jpg": (content := encoded(photo, "JPEG", quality=40))})
    expect(app["found"]).to_contain_text("Chose Old photo. Found JPEG compression (quality about 37)")
    app.choose(3, model="fast", source="noisy", deblur=30, format="png")
    made = commanded(content, "-s", "3", "-m", "fast", "--source", "noisy", "--deblur", "0.3")
    np.testing.assert_array_equal(rgb(app.saved_picture()), rgb(made))

    app["deblurAuto"].check()
    app.hold("enlarge")
    app.choose(1, model="drawing", source="auto", denoise=50, deblock=0, strength=60)
    expect(app["workText"]).to_contain_text("Restoring")
    name, saved = app.save(meanwhile=app.release)
    amounts = "--denoise", "0.5", "--deblock", "0", "--strength", "0.6"
    made = commanded(content, "-m", "drawing", *amounts, command="restore")
    np.testing.assert_array_equal(rgb(Image.open(BytesIO(saved))), rgb(made))
    assert name == "cat_restored.png"


def test_a_choice_that_a_model_lacks_comes_back(app):
    app.choose(1, source="compressed", model="balanced")
    app.choose(model="tiny")
    expect(app["scaleHint"]).to_have_text("Tiny only enlarges, so this is \xd72.")
    expect(app["source"]).to_be_disabled()
    app.choose(model="balanced")
    expect(app.page.get_by_label("Same", exact=True)).to_be_checked()
    expect(app["source"]).to_have_value("compressed")


def test_formats_and_quality(app, photo, encoded):
    result = Image.fromarray(picosr.upscale(rgb(photo), 2, "fast"))
    app.choose(model="fast")
    app.add({"cat.webp": encoded(photo, "WEBP", lossless=True)})
    name, content = app.save()
    assert (name, distance(Image.open(BytesIO(content)), result)) == ("cat_x2.webp", 0)
    expect(app["quality"]).to_be_hidden()
    for format, suffix in ("jpeg", "jpg"), ("webp", "webp"):
        app.choose(format=format, quality=95)
        name, fine = app.save()
        app.choose(quality=30)
        coarse, image = app.save()[1], Image.open(BytesIO(fine))
        assert (name, image.format, len(coarse) < len(fine) / 2) == (f"cat_x2.{suffix}", format.upper(), True)
        assert distance(image, result) < 2.5


def test_transparency_is_kept_or_laid_on_white_with_a_word(app, photo, encoded):
    cut = photo.convert("RGBA")
    cut.paste((255, 0, 0, 0), (0, 0, 40, 80))
    app.add({"cut.png": encoded(cut)})
    alpha = np.asarray(app.saved_picture())[..., 3]
    np.testing.assert_array_equal(alpha, picosr.upscale(np.asarray(cut))[..., 3])
    app.choose(format="jpeg")
    expect(app["warnings"]).to_contain_text("clear parts become white")
    assert rgb(app.saved_picture())[:, :60].min() > 250


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_a_photo_is_upright_and_keeps_its_profile_and_details(app, photo, encoded, commanded, format):
    exif = Image.Exif()
    exif.update({0x112: 6, 0x10F: "Acme", 0x8769: {0xA002: 120, 0xA003: 80, 0x9003: "2021:06:05 10:00:00"}})
    exif[0x8825] = {1: "N", 2: (52.0, 1.0, 2.0)}
    app.choose(model="fast")
    app.add({"turned": (content := encoded(photo, format, exif=exif, icc_profile=odd_profile(), quality=95))})
    saved = app.saved_picture()
    tags = saved.getexif()
    assert (saved.format, saved.size, saved.info["icc_profile"]) == (format, (160, 240), odd_profile())
    assert (tags[0x112], tags[0x10F], tags.get_ifd(0x8825)[1]) == (1, "Acme", "N")
    assert tags.get_ifd(0x8769) == {0xA002: 160, 0xA003: 240, 0x9003: "2021:06:05 10:00:00"}
    assert distance(saved, commanded(content, "-m", "fast")) < 2.5

    expect(app["resultName"]).to_have_text("Result")
    screen, stored = app.screen().astype(int), rgb(photo).mean(axis=(0, 1))
    for side in np.array_split(screen, 2, axis=1):  # Both sides are shown through the profile.
        assert (side[..., 1].sum() > side[..., 0].sum()) == (stored[0] > stored[1])

    app["details"].uncheck()
    bare = app.saved_picture()
    assert (dict(bare.getexif()), bare.size, bare.info["icc_profile"]) == ({}, (160, 240), odd_profile())


def test_every_orientation(app, photo, encoded):
    files, exif = {}, Image.Exif()
    for exif[0x112] in range(1, 9):
        files[f"{exif[0x112]}.webp"] = encoded(photo.crop((0, 0, 15, 8)), "WEBP", exif=exif, lossless=True)
    app.choose(model="nearest")
    app.add(files)
    archive = zipfile.ZipFile(BytesIO(app.save("saveAll")[1]))
    for name, content in files.items():
        upright = rgb(ImageOps.exif_transpose(Image.open(BytesIO(content))))
        np.testing.assert_array_equal(
            rgb(Image.open(archive.open(f"{name[0]}_x2.webp")))[::2, ::2], upright, name
        )


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP"])
def test_an_animation_keeps_its_frames_timing_and_loops(app, encoded, format):
    frames = [Image.new("RGBA", (24, 16)) for _ in range(3)]
    for at, frame in enumerate(frames):
        frame.paste((201, 33 + at, 77, 255), (6 * at, 4, 6 * at + 7, 11))
    options = {
        "duration": [50, 120, 300],
        "loop": 3,
        "lossless": True,
        "disposal": 2 if format == "GIF" else 0,
    }
    app.choose(model="nearest")
    app.add({"walk": encoded(frames[0], format, save_all=True, append_images=frames[1:], **options)})
    saved, durations = app.saved_picture(), []
    assert (saved.format, saved.n_frames, saved.info["loop"]) == (format, 3, 3)
    for given, made in zip(frames, ImageSequence.Iterator(saved), strict=True):
        pixels = np.asarray(made.convert("RGBA"))[::2, ::2]
        np.testing.assert_array_equal(pixels * (pixels[..., 3:] > 0), given)
        durations.append(made.info["duration"])
    assert durations == [50, 120, 300]
    app.hold("cut")
    app.choose(format="jpeg")
    expect(app["warnings"]).to_contain_text("JPEG holds only the first frame")


def test_a_gif_of_many_colours(app, photo, encoded):
    frames = [photo, photo.rotate(180)]
    app.add({"cat.gif": encoded(photo, "GIF", save_all=True, append_images=frames[1:])})
    for given, made in zip(frames, ImageSequence.Iterator(app.saved_picture()), strict=True):
        assert distance(made.convert("RGB").reduce(2), given) < 5


def png_of_size(width, height, encoded):
    content = bytearray(encoded(Image.new("L", (1, 1))))
    content[16:24] = struct.pack(">II", width, height)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return bytes(content)


def test_each_bad_file_gets_its_cause_and_a_next_step(app, photo, encoded):
    jpeg = encoded(photo, "JPEG")
    cases = {
        "empty.png": (b"", "The file is empty. Download"),
        "words.png": (b"words", "not a picture or a video that a browser can read. Use a JPEG"),
        "cut.png": (encoded(photo)[:9000], "cut off before its end. Download"),
        "cut.jpg": (jpeg[: len(jpeg) // 2], "cut off before its end. Download"),
        "cut.webp": (encoded(photo, "WEBP")[:900], "cut off before its end. Download"),
        "scan.tif": (encoded(photo, "TIFF"), "cannot read TIFF or raw photos. Save it as a PNG"),
        "logo.svg": (b'<?xml version="1.0"?><svg/>', "An SVG is made of shapes"),
        "old.avi": (b"RIFF\0\0\0\0AVI LIST", "Convert it to MP4"),
        "wide.png": (
            png_of_size(5000, 4000, encoded),
            "too large at \xd73. A result here may have 120 megapixels. Choose \xd72",
        ),
        "vast.png": (
            png_of_size(17000, 9, encoded),
            "too large. A result here may have 16,384 pixels a side. Use the",
        ),
    }
    app.choose(3)
    app.add({name: content for name, (content, _) in cases.items()})
    for name, (_, message) in cases.items():
        app.row(name).get_by_role("button").first.click()
        expect(app["error"]).to_contain_text(message)
        expect(app.page.get_by_role("alert")).to_contain_text(name)
        expect(app["save"]).to_be_disabled()


@pytest.mark.parametrize("progressive", [False, True])
def test_zeros_in_a_jpeg_get_a_warning_but_a_flat_jpeg_does_not(app, photo, encoded, progressive):
    options = {"progressive": progressive, "optimize": True}
    holed = bytearray(encoded(photo.resize((360, 240)), "JPEG", quality=98, **options))
    holed[-6000:-2000] = bytes(4000)
    flat = encoded(Image.new("L", (800, 800), 128), "JPEG", **options)
    assert bytes(1000) in flat
    app.choose(model="nearest")
    app.add({"holed.jpg": bytes(holed), "flat.jpg": flat})
    expect(app["warnings"]).to_contain_text("may be damaged")
    expect(app.row("flat.jpg")).to_contain_text("Done")
    expect(app.row("flat.jpg")).not_to_contain_text("damaged")


@pytest.mark.parametrize("refusal", ["return null", "throw new RangeError()", "this.width = 1"])
def test_a_browsers_canvas_limit_is_told_before_the_work(app, photo, encoded, refusal):
    app.page.evaluate(f"""() => {{
        const getContext = OffscreenCanvas.prototype.getContext;
        OffscreenCanvas.prototype.getContext = function (kind) {{
            if (this.width * this.height > 50000) {refusal};
            return getContext.call(this, kind);
        }};
    }}""")
    app.choose(3)
    app.add({"cat.png": encoded(photo)})
    expect(app["error"]).to_contain_text("This browser cannot hold a picture of 360\xd7240. Choose \xd72")
    assert not app.page.evaluate("posted.some(({ task }) => task === 'cut')")
    app.choose(2)
    assert app.saved_picture().size == (240, 160)
