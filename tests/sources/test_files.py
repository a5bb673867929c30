import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageSequence

from picosr import evaluate, find_source, load_model, restore, restore_file, upscale, upscale_file
from picosr.media import read_pixels
from picosr.media.still import convert, frame
from picosr.media.still.codecs import vips


@pytest.mark.parametrize("huge", [False, True])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_file_gives_the_pixels_of_its_upright_array(touchy, cat, monkeypatch, orientation, huge):
    exif = Image.Exif()
    exif[0x112] = orientation
    Image.fromarray(cat[:103, :241]).save("in.png", exif=exif, compress_level=1)
    upright, readings, decode = read_pixels("in.png"), [], vips.pyvips.Region.new
    monkeypatch.setattr(frame, "_READ_BYTES", 5000)
    monkeypatch.setattr(vips.pyvips.Region, "new", lambda image: readings.append(1) or decode(image))
    if huge:
        monkeypatch.setattr(convert, "HELD_BYTES", 5000)
    outcome = upscale_file("in.png", "out.ppm", model=touchy())
    assert len(readings) == 1 + huge
    assert outcome.found == find_source(upright, model=touchy())
    np.testing.assert_array_equal(read_pixels("out.ppm"), upscale(upright, model=touchy()))


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_so_does_a_deep_one_with_alpha(touchy, rng, dtype):
    image = (rng.random((80, 110, 4)) * (4095 if dtype is np.uint16 else 1)).astype(dtype)
    tifffile.imwrite("in.tif", image, photometric="rgb", extrasamples=["unassalpha"])
    restore_file("in.tif", "out.tif", touchy(1), source_kind="soft", strength=0.5)
    np.testing.assert_array_equal(
        tifffile.imread("out.tif"), restore(image, touchy(1), source="soft", strength=0.5)
    )


def test_a_wrapped_picture_is_adapted_as_it_is_and_still_tiles(cat, noisy):
    tile = noisy(cat[100:140, 100:148])  # The denoiser's grid then repeats with the tile.
    Image.fromarray(tile).save("in.png")
    model = load_model("fast", 2).adapted(find_source(tile, 2, "fast").traits)
    upscale_file("in.png", "out.ppm", 2, "fast", wrap=True)
    np.testing.assert_array_equal(
        read_pixels("out.ppm"), upscale(np.tile(tile, (7, 7, 1)), 2, model)[240:320, 288:384]
    )


def test_a_coarse_jpeg_is_a_worn_photo_and_its_quality_is_a_hint(touchy, cat):
    Image.fromarray(cat[:60, :60]).save("in.jpg", quality=40)
    assert upscale_file("in.jpg", "a.png").model == "photo"
    assert upscale_file("in.jpg", "b.png", model=touchy()).found.traits.jpeg == 40


@pytest.mark.parametrize(("name", "together"), [("in.png", True), ("in.tif", False)])
def test_an_animation_is_one_scene_and_pages_stand_alone(touchy, cat, name, together):
    frames = [cat[100:150, index : index + 50] // 2 for index in range(3)]
    first, *rest = map(Image.fromarray, frames)
    first.save(name, save_all=True, append_images=rest)
    upscale_file(name, "out" + name[2:], model=touchy())
    with Image.open("out" + name[2:]) as result:
        for given, made in zip(frames, ImageSequence.Iterator(result), strict=True):
            model = touchy().adapted(touchy().estimate(frames[0] if together else given))
            np.testing.assert_array_equal(made.convert("RGB"), upscale(given, 2, model))


def test_the_commands_restore_a_folder_resume_it_and_say_what_they_found(cli, cat, noisy):
    image = noisy(cat[:80, :90])
    Image.fromarray(image).save("a.png")
    result = cli("restore", ".", "--source", "noisy", "--strength", 0.5)
    assert f"-m names another); source: {find_source(image, 1, source='noisy')})" in result.err
    np.testing.assert_array_equal(read_pixels("a_restored.png"), restore(image, source="noisy", strength=0.5))
    assert cli("restore", ".").status == 0
    assert sorted(map(str, Path().iterdir())) == ["a.png", "a_restored.png"]

    assert cli("upscale", ".", "--source", "sharp", "--strength", 0.5).status == 0
    assert not Path("a_restored_x2.png").exists()
    np.testing.assert_array_equal(read_pixels("a_x2.png"), upscale(image, source="sharp", strength=0.5))


@pytest.mark.parametrize(
    "call",
    [
        "restore . -s 2",
        "restore . -m lanczos",
        "restore . --strength 2",
        "upscale . --source blurry",
        "upscale . --source soft -m lanczos",
        "eval . --source soft -m lanczos",
        "eval . --field --source blurry",
        "compare a.png -o b.png --source soft -m lanczos",
    ],
)
def test_a_wrong_call_touches_no_file(cli, cat, call):
    Image.fromarray(cat[:70, :70]).save("a.png")
    assert cli(*call.split()).status == 2
    assert list(Path().iterdir()) == [Path("a.png")]


def test_scores_name_their_source_and_are_pristine_beside_published_ones(cli, cat):
    Image.fromarray(cat[100:200, 100:200]).save("a.png")

    def rows(*options):
        return json.loads(cli("eval", ".", "--json", "--degrade", "noise", *options).out)

    auto, published, pinned = rows(), rows("--published"), rows("--source", "noisy")
    assert [row["source"] for row in auto + published + pinned] == [
        None,
        "auto",
        None,
        "pristine",
        None,
        "noisy",
    ]
    assert published == evaluate(".", ["bicubic", "balanced"], degrade="noise", source="pristine")
    assert min(auto[1]["psnr"], pinned[1]["psnr"]) > published[1]["psnr"] + 0.5
    found, plain = (rows("--field", "-m", "balanced", "--source", kind)[0] for kind in ("auto", "pristine"))
    assert found["luma_gain"] > plain["luma_gain"] + 0.5
