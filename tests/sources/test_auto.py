from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import picosr
from picosr.data.drawn.cels import cels
from picosr.data.sources.codecs import read_video, to_planes
from picosr.data.sources.looks import LOOKS, degrade_look
from picosr.errors import UsageError
from picosr.media import read_pixels
from picosr.models.choosing import Signs
from picosr.pipeline import choice
from picosr.pipeline.enlarger import Enlarger
from picosr.pipeline.request import Request
from picosr.pipeline.steps import Samples


@pytest.fixture(scope="module")
def cel():
    return next(picture for picture in cels(9, 1000) if np.ptp(picture, axis=2).mean() > 30)


@pytest.fixture(scope="module")
def pictures(cat, cel):
    colours = np.array([[0, 0, 0, 0], [20, 20, 40, 255], [240, 200, 90, 255], [200, 40, 40, 255]], np.uint8)
    y, x = np.ogrid[-12:12, -12:12]
    sprite = colours[np.digitize(-np.hypot(y, x), [-10.5, -9, -4])]
    worn = degrade_look(cel, "worn", 2)
    return {"balanced": cat, "photo": degrade_look(cat, "old", 2), "drawing": worn, "nearest": sprite}


@pytest.mark.parametrize("name", ["balanced", "photo", "drawing", "nearest"])
def test_arrays_and_files_get_the_model_for_their_kind(cli, pictures, name):
    picture = pictures[name]
    assert picosr.choose_model(picture) == picosr.choose_model(Image.fromarray(picture), 4) == name
    wanted = picosr.upscale(picture, 2, name)
    assert np.array_equal(picosr.upscale(picture), wanted)
    Image.fromarray(picture).save("in.png")
    result = cli("upscale", "in.png", "-m", "auto")
    assert f"model {name} (chosen by auto; -m names another)" in result.out + result.err
    assert np.array_equal(Image.open("in_x2.png"), wanted)
    named = cli("upscale", "in.png", "-m", name, "--overwrite")
    assert "chosen" not in named.out + named.err


def test_restoring_chooses_too_and_leaves_pixel_art_alone(pictures):
    for name in "photo", "drawing":
        assert np.array_equal(picosr.restore(pictures[name]), picosr.restore(pictures[name], name))
    assert np.array_equal(picosr.restore(pictures["nearest"]), pictures["nearest"])


def test_a_named_source_rules_out_what_cannot_suit_it(pictures):
    old, sprite = pictures["photo"], pictures["nearest"]
    assert np.array_equal(
        picosr.upscale(old, source="pristine"), picosr.upscale(old, 2, "balanced", source="pristine")
    )
    assert picosr.find_source(sprite, source="noisy") is not None


def test_noise_beyond_what_the_redrawing_models_know_goes_to_a_tier(cat, noisy):
    assert picosr.choose_model(noisy(cat, 50)) == "balanced"


def test_auto_is_no_model_to_load():
    with pytest.raises(UsageError, match="name one model"):
        picosr.load_model("auto")


def test_a_moving_picture_keeps_its_model_until_a_cut(cat, cel, noisy):
    frames = [picture[40:190, n : n + 150] for picture in (cel, cat) for n in range(12)]
    enlarger = Enlarger(Request(), moving=True)
    plan = enlarger.plan((150, 150))
    names = [enlarger.suit_image(plan, noisy(f, 2, n), Samples()).first.name for n, f in enumerate(frames)]
    assert names == ["drawing-fast"] * 12 + ["balanced"] * 12


def test_a_drawn_video_gets_its_colours_enlarged(cel, tmp_path):
    small = to_planes(degrade_look(cel, "clean", 2))
    frame = b"FRAME\n" + b"".join(plane.tobytes() for plane in small)
    (tmp_path / "in.y4m").write_bytes(b"YUV4MPEG2 W160 H160 F25:1 Ip C420jpeg\n" + 2 * frame)
    errors = {}
    for model in None, "best":
        outcome = picosr.upscale_file("in.y4m", "out.y4m", model=model, overwrite=True)
        made = read_video(tmp_path / "out.y4m")[-1]
        errors[outcome.model] = np.square(np.array(made[1:], float) - to_planes(cel)[1:]).mean()
    assert errors["drawing-fast"] < 0.7 * errors["best"]


def test_no_clean_photo_is_taken_for_anything_else(data):
    paths = [
        path for name in ("Set5", "Kodak", "McMaster", "BSD100") for path in (data / "test" / name).iterdir()
    ]
    assert {picosr.choose_model(read_pixels(path)) for path in paths} == {"balanced"}


@pytest.mark.parametrize(
    ("name", "folders", "looks"), [("drawing", ["Drawings", "Text"], LOOKS), ("photo", ["Kodak"], ["old"])]
)
def test_nine_in_ten_drawings_and_old_photos_are_found(data, name, folders, looks):
    truths = [read_pixels(path) for folder in folders for path in (data / "test" / folder).iterdir()]
    found = [picosr.choose_model(degrade_look(truth, look, 2)) == name for truth in truths for look in looks]
    assert np.mean(found) >= 0.9


@pytest.mark.parametrize(
    ("signs", "name"),
    [
        (Signs(worn=255, codec=60), "photo"),
        (Signs(jpeg=100), "photo"),
        (Signs(worn=255), "balanced"),
        (Signs(worn=255, codec=60, noise=90), "balanced"),
    ],
)
def test_a_worn_photo_has_been_compressed_and_has_little_white_noise(monkeypatch, cat, signs, name):
    model = picosr.load_model("fast", 2)
    kinds = np.zeros_like(model.estimator.kinds)
    kinds[:, : len(signs), -1] = signs  # With no weights, a layer gives its biases.
    fixed = replace(model, estimator=model.estimator._replace(kinds=kinds))
    monkeypatch.setattr(choice, "chooser", lambda: fixed.engine)
    assert picosr.choose_model(cat) == name
    assert picosr.choose_model(cat * np.uint16(257)) == "balanced"
