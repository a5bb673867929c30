import json

import pytest

import picosr
from picosr.models.catalogue import CATALOGUE
from picosr.models.entry import WEIGHTS


def test_the_listing_says_which_models_load(cli):
    rows = json.loads(cli("models", "--json").out)
    assert {row["name"] for row in rows} == set(CATALOGUE)
    for row in rows:
        if row["trained"]:
            model = picosr.load_model(row["name"], row["scale"])
            assert (model.name, model.task, model.scale) == (row["name"], row["task"], row["scale"])
        else:
            with pytest.raises(picosr.UsageError, match=f"picosr train {row['name']} -s {row['scale']}"):
                picosr.load_model(row["name"], row["scale"])


def test_shipped_weights_are_listed_and_come_from_open_data():
    listed = {entry.weights(scale) for entry in CATALOGUE.values() for scale in (1, *entry.scales)}
    shipped = set(WEIGHTS.iterdir())
    assert shipped
    assert shipped <= listed
    folders = {name for path in shipped for name in picosr.load_model(path).origin["data"].split(", ")}
    assert folders <= {"open", "photos", "art", "screens", "video", "synthetic", "clipart", "cels", "pages"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["fsat"], "unknown model 'fsat'.*fast"),
        (["absent.safetensors"], "no such model file"),
        (["fast", 5], "no scale 5"),
        ([CATALOGUE["fast"].weights(3), 2], "is for scale 3, not 2"),
        ([7], "not int"),
    ],
)
def test_a_wrong_model_is_named(arguments, cause):
    with pytest.raises(picosr.PicosrError, match=cause):
        picosr.load_model(*arguments)
