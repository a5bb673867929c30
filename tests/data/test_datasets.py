from pathlib import Path

import pytest

from picosr import InputError
from picosr.data.datasets import find_dataset, find_training_set


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


@pytest.mark.parametrize(
    ("given", "truth", "supplied", "name"),
    [
        ("mine", "mine/a.png", None, "mine"),
        ("Set5", "Set5/HR/a.png", None, "Set5"),
        ("Set5", "Set5/HR/a.png", "Set5/LR_bicubic/X4/ax4.png", "Set5"),
        ("Set5/HR", "Set5/HR/a.png", "Set5/LR_bicubic/X4/ax4.png", "Set5"),
        ("Manga109", "Manga109/HR/a.png", "Manga109/LR_bicubic/x4/a.png", "Manga109"),
        ("Set5", "Set5/HR/a.bmp", "Set5/LR/X4/a_x4.png", "Set5"),
        ("Set5", "Set5/HR/box4.png", "Set5/LR_bicubic/X4/box4.png", "Set5"),
        ("Set5", "Set5/GTmod12/a.png", "Set5/LRbicx4/a.png", "Set5"),
        ("sets/Set5_HR", "sets/Set5_HR/a.png", "sets/Set5_LR_x4/a.png", "Set5"),
        ("D", "D/DIV2K_valid_HR/0801.png", "D/DIV2K_valid_LR_bicubic/X4/0801x4.png", "DIV2K_valid"),
        ("mine", "mine/HR/a.png", "mine/LR/a.png", "mine"),
        ("mine", "mine/gt/a.png", "mine/lq/a.jpg", "mine"),
        ("mine/lq", "mine/hq/a.png", "mine/lq/a_x4.png", "mine"),
        ("mine/LR/X4", "mine/HR/a.png", "mine/LR/X4/a.png", "mine"),
        ("mine", "mine/High/a.png", "mine/Low/a.png", "mine"),
        ("mine", "mine/high_res/a_HR.png", "mine/low_res/a_LR.png", "mine"),
        ("mine", "mine/target/a.png", "mine/input/a.png", "mine"),
        ("mine", "mine/val_gt/a.png", "mine/val_lq/a.png", "val"),
        ("mine", "mine/HR_val/a.png", "mine/LR_val/a.png", "mine"),
        ("mine", "mine/a_HR.png", "mine/a_LR.png", "mine"),
    ],
)
def test_the_usual_layouts(tmp_path, given, truth, supplied, name):
    files = [Path(file) for file in (truth, supplied) if file]
    junk = [file.with_name(junk) for file in files for junk in (".DS_Store", "Thumbs.db", f"._{file.name}")]
    touch(tmp_path, *files, *junk)
    dataset = find_dataset(tmp_path / given, 4)
    assert dataset.name == name
    [sample] = dataset.samples
    assert (sample.truth, sample.supplied) == (tmp_path / truth, supplied and tmp_path / supplied)


def test_the_current_folder_has_its_name(tmp_path, monkeypatch):
    touch(tmp_path, "Set5/HR/a.png", "Set5/LR_bicubic/X2/ax2.png")
    monkeypatch.chdir(tmp_path / "Set5/HR")
    dataset = find_dataset(Path(), 2)
    assert (dataset.name, dataset.samples[0].supplied.name) == ("Set5", "ax2.png")


def test_div2k_is_scored_on_its_validation_images_and_bicubic_inputs(tmp_path):
    touch(tmp_path, "DIV2K_train_HR/1.png", "DIV2K_valid_HR/2.png", "DIV2K_train_LR_bicubic/X2/1x2.png")
    touch(tmp_path, "DIV2K_valid_LR_unknown/X2/2x2.png", "DIV2K_valid_LR_bicubic/X2/2x2.png")
    dataset = find_dataset(tmp_path, 2)
    assert [sample.supplied for sample in dataset.samples] == [tmp_path / "DIV2K_valid_LR_bicubic/X2/2x2.png"]
    assert (dataset.inputs, "LR_unknown: not used" in dataset.notes[0]) == (None, True)
    assert find_dataset(tmp_path / "DIV2K_valid_LR_unknown", 2).inputs == "DIV2K_valid_LR_unknown"
    assert "its images are for x2" in find_dataset(tmp_path, 3).notes[0]
    assert [s.supplied.name for s in find_training_set(tmp_path, 2, supplied=True).samples] == ["1x2.png"]


def test_training_takes_pairs_at_any_depth_and_names_every_input_that_it_leaves(tmp_path):
    touch(tmp_path, "a.png", "low tide/b.png", "input/c.png", "old/lq/d.png")
    touch(tmp_path, "set/gt/one/e.png", "set/gt/two/e.png", "set/lq/one/e.png", "set/lq/two/e.png")

    def found(folder, supplied=True):
        dataset = find_training_set(tmp_path / folder, 2, supplied=supplied)
        names = [
            [p.relative_to(tmp_path).as_posix() for p in (s.truth, s.supplied) if p] for s in dataset.samples
        ]
        return names, " ".join(dataset.notes)

    pairs = [[f"set/gt/{name}/e.png", f"set/lq/{name}/e.png"] for name in ("one", "two")]
    names, notes = found("")
    assert (names, "lq: passed over" in notes) == (
        [["a.png"], ["input/c.png"], ["low tide/b.png"], *pairs],
        True,
    )
    assert found("set/lq") == (pairs, "")
    for names, notes in found("set/gt"), found("set", supplied=False):
        assert (names, "lq: " in notes) == ([pair[:1] for pair in pairs], True)
    with pytest.raises(InputError, match="no ground truth lies beside it"):
        found("old/lq")


def test_shrunk_images_mixed_into_the_folder_are_not_ground_truth(tmp_path):
    touch(tmp_path / "Urban100/image_SRF_4", *(f"img_001_SRF_4_{end}.png" for end in ("HR", "LR", "bicubic")))
    dataset = find_dataset(tmp_path / "Urban100", 4)
    assert (dataset.name, [s.truth.name for s in dataset.samples]) == ("Urban100", ["img_001_SRF_4_HR.png"])


@pytest.mark.parametrize(("name", "count", "standard"), [("b100", 100, "BSD100"), ("Set5", 4, None)])
def test_a_standard_set_is_known_by_name_and_count(tmp_path, name, count, standard):
    touch(tmp_path / name, *(f"{n}.png" for n in range(count)))
    assert find_dataset(tmp_path / name, 2).standard_name == standard


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["notes.txt", ".DS_Store"], "no images"),
        (["HR/a.png", "LR_bicubic/X2/ax2.png", "LR_bicubic/X2/bx2.png"], "bx2.png: has no partner"),
        (["HR/a.png", "HR/b.png", "LR_bicubic/X2/ax2.png"], "b.png: has no partner"),
        (["HR/a.png", "LR_bicubic/X2/ax2.png", "LR_bicubic/X2/a.png"], "already paired"),
        (["HR/a.png", "HR/a.bmp", "LR_bicubic/X2/ax2.png"], "cannot be told from a.bmp"),
        (["Set5_HR/a.png", "Set14_HR/a.png"], "name one of them"),
        (["HR/a.png", "LR_blur/a.png", "LR_jpeg/a.png"], "name one of them"),
        (["HR/a.png", "HR/a_1.png", "LR/a_1.png", "LR/a_2.png"], "a_2.png: has no partner"),
    ],
)
def test_a_broken_layout_names_the_cause(tmp_path, files, message):
    touch(tmp_path, *files)
    with pytest.raises(InputError, match=message):
        find_dataset(tmp_path, 2)
