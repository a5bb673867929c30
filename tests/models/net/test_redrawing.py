import pickle
from statistics import fmean

import numpy as np
import pytest

import picosr
from picosr.data.drawn.cels import cels
from picosr.data.sources.looks import degrade_look
from picosr.errors import InputError
from picosr.measure.scores import colour_psnr, plane_psnr
from picosr.media import read_pixels
from picosr.models.file import read_tensors, save_model, write_tensors
from picosr.models.source import Traits

NAMES = ("drawing", "drawing-fast", "photo")
RUINED = Traits(blur=110, grain=100, jpeg=130)


@pytest.fixture(scope="module")
def cel():
    return next(picture for picture in cels(9, 1000) if np.ptp(picture, axis=2).mean() > 30)[:192, :192]


def run(picture, scale, model, **options):
    return (
        picosr.upscale(picture, scale, model, **options)
        if scale > 1
        else picosr.restore(picture, model, **options)
    )


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("scale", [1, 2, 3, 4])
def test_flat_stays_flat_and_grey_stays_grey(name, scale, cel):
    model = picosr.load_model(name, scale).adapted(RUINED)
    assert (run(np.full((5, 9, 3), (200, 30, 90), np.uint8), scale, model) == (200, 30, 90)).all()
    grey = cel[:20, :70, 1]
    assert np.array_equal(run(np.dstack([grey] * 3), scale, model), np.dstack([run(grey, scale, model)] * 3))


@pytest.mark.parametrize("scale", [1, 2, 3, 4])
def test_the_bytes_do_not_depend_on_the_instruction_set_or_the_bands(isa, select_isa, scale, cel):
    model, picture = picosr.load_model("drawing-fast", scale).adapted(RUINED), cel[:23, :67]
    made = np.empty((23 * scale, 67 * scale, 3), np.uint8)
    for start, stop in (0, 1), (1, 14), (14, 23):
        model.run(picture, start, stop, made[start * scale : stop * scale])
    select_isa("scalar")
    assert np.array_equal(made, run(picture, scale, model))


def test_one_file_serves_every_scale_and_restores(tmp_path, cel):
    save_model(picosr.load_model("drawing-fast", 2), path := tmp_path / "mine.safetensors")
    small = degrade_look(cel, "worn", 4)
    for scale in 1, 2, 2.5, 4, 6:
        assert np.array_equal(run(small, scale, path), run(small, scale, "drawing-fast"))
    again = pickle.loads(pickle.dumps(picosr.load_model(path, 3)))
    assert np.array_equal(picosr.upscale(small, model=again), picosr.upscale(small, 3, "drawing-fast"))


@pytest.mark.parametrize("key", ["luma.tail", "chroma.directions.skip", "estimator.choice"])
def test_a_tensor_of_the_wrong_shape_is_refused(tmp_path, key):
    save_model(picosr.load_model("drawing-fast", 2), path := tmp_path / "mine.safetensors")
    tensors, metadata = read_tensors(path, "model", 1)
    write_tensors(path, "model", 1, {**tensors, key: tensors[key][1:]}, metadata, overwrite=True)
    with pytest.raises(InputError, match="damaged model file"):
        picosr.load_model(path)


def test_ycbcr_gives_the_picture_that_rgb_does(cel):
    matrix = np.array([[38, 75, 15], [-19, -37.5, 56.5], [45, -37.5, -7.5]]) / 128

    def converted(rgb):
        return np.rint(rgb @ matrix.T + (0, 127.75, 127.75)).astype(np.uint8)

    small, model = (
        degrade_look(cel // 2 + 64, "web", 2),
        picosr.load_model("drawing", 2).adapted(Traits(jpeg=71)),
    )
    made = picosr.upscale(converted(small), 2, model.for_ycbcr())
    assert colour_psnr(converted(picosr.upscale(small, 2, model)), made) > 46


@pytest.mark.parametrize("name", ["drawing", "drawing-fast"])
def test_more_strength_undoes_more(name, cel):
    small = degrade_look(cel, "old", 2)
    scores = [colour_psnr(cel, picosr.upscale(small, 2, name, strength=s)) for s in (0, 0.5, 1)]
    assert scores[0] + 0.3 < scores[1] < scores[2]


@pytest.mark.parametrize(
    ("name", "folder", "look", "scale", "floor"),
    [
        ("drawing", "Drawings", "clean", 2, 42.5),
        ("drawing", "Drawings", "web", 2, 32.8),
        ("drawing", "Drawings", "old", 2, 28.1),
        ("drawing", "Drawings", "worn", 4, 24.2),
        ("drawing", "Text", "web", 2, 26.9),
        ("drawing-fast", "Drawings", "clean", 2, 40.5),
        ("drawing-fast", "Drawings", "worn", 2, 28.7),
        ("photo", "Kodak", "old", 2, 25.5),
    ],
)
def test_the_shipped_weights_keep_their_scores(data, name, folder, look, scale, floor):
    truths = [read_pixels(path) for path in sorted((data / "test" / folder).iterdir())]
    if folder == "Kodak":
        truths = [t[len(t) // 2 - 192 :, t.shape[1] // 2 - 192 :][:384, :384] for t in truths[::3]]
    scores = (
        plane_psnr(np.float32(t), picosr.upscale(degrade_look(t, look, scale), scale, name)) for t in truths
    )
    assert fmean(scores) > floor
