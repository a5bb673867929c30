import numpy as np
import pytest

import picosr
from picosr.models.lut.stage import offsets


def table(*shape):
    return np.random.default_rng(shape).integers(-128, 128, shape, np.int8)


def name(stage, letter, model="LUT_ft_x3_2bit_int8"):
    return f"{model}_s{stage}_{letter}.npy"


@pytest.fixture
def folder(tmp_path):
    """A MuLUT model of two stages, patterns S and Y, and scale 3."""
    folder = tmp_path / "tables"
    folder.mkdir()
    for letter in "sy":
        np.save(folder / name(1, letter), table(625, 1))
        np.save(folder / name(2, letter), table(625, 9))
    return folder


@pytest.fixture
def output(tmp_path):
    return tmp_path / "model.safetensors"


@pytest.fixture
def refusal(cli, output):
    def run(*sources):
        result = cli("import", *sources, "-o", output)
        assert (result.status, len(result.err.splitlines()), output.exists()) == (1, 1, False)
        return result.err

    return run


def test_stages_patterns_and_scale_are_inferred(cli, folder, output):
    (folder / f"._{name(1, 's')}").write_bytes(b"from a Mac")
    (folder / "train.log").write_text("not a table")
    assert cli("import", folder, "-o", output).status == 0
    model = picosr.load_model(output)
    assert (model.scale, [stage.interval for stage in model.stages]) == (3, [6, 6])
    np.testing.assert_array_equal(model.stages[0].patterns, offsets("sy"))
    np.testing.assert_array_equal(model.stages[1].tables[1], table(625, 9).reshape(625, 3, 3))


@pytest.mark.parametrize("scale", [2, 3, 4])
@pytest.mark.parametrize("order", "CF")
def test_an_sr_lut_file(cli, tmp_path, output, scale, order):
    entries = table(83521, 1, scale, scale)
    path = tmp_path / f"Model_S_x{scale}_4bit_int8.npy"
    np.save(path, np.asarray(entries, order=order))
    assert cli("import", path, "-o", output).status == 0
    (stage,) = picosr.load_model(output, scale).stages
    np.testing.assert_array_equal(stage.patterns, offsets("s"))
    np.testing.assert_array_equal(stage.tables[0], entries[:, 0])


def test_an_existing_output_is_kept_without_overwrite(cli, folder, output):
    output.write_text("mine")
    assert cli("import", folder, "-o", output).status == 1
    assert output.read_text() == "mine"
    assert cli("import", folder, "-o", output, "--overwrite").status == 0


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((625, 9), np.float32), "float32, not int8"),
        (table(4913, 1, 3, 3), "not a 4-D table"),
        (table(625, 8), "not a 4-D table"),
        (table(625, 25), "not a 4-D table"),
        (np.int8(3), "not a 4-D table"),
        (table(625, 4), "differs in size"),
        (table(6561, 9), "differs in size"),
    ],
)
def test_a_wrong_array(refusal, folder, array, cause):
    np.save(folder / name(2, "y"), array)
    message = refusal(folder)
    assert name(2, "y") in message
    assert cause in message


@pytest.mark.parametrize("kept", [0, 5, 40, 200])
def test_a_truncated_file(refusal, folder, kept):
    path = folder / name(1, "y")
    path.write_bytes(path.read_bytes()[:kept])
    assert f"{path}: damaged" in refusal(folder)


def test_a_pickle_is_never_loaded(refusal, tmp_path):
    class Marks:
        def __reduce__(self):
            return open, (str(tmp_path / "loaded"), "w")

    np.save(tmp_path / "objects.npy", np.array([Marks()]))
    assert "objects.npy" in refusal(tmp_path / "objects.npy")
    assert not (tmp_path / "loaded").exists()


def test_missing_files(refusal, folder, tmp_path):
    assert "No such file" in refusal(tmp_path / "absent.npy")
    assert "No such file" in refusal(tmp_path / name(2, "s"))
    assert "no .npy files" in refusal(tmp_path)
    assert "no table for s1_s" in refusal(folder / name(2, "s"))
    assert "later stage" in refusal(*folder.glob("*_s1_*"))
    (folder / name(2, "y")).unlink()
    assert "no table for s2_y" in refusal(folder)


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (name(1, "s", "LUT_x3_2bit_int8"), "another model"),
        (name(1, "e"), "unknown pattern 'e'"),
        ("Model_S_x4_4bit_int8.npy", "import it alone"),
    ],
)
def test_mixed_files_are_refused_until_one_model_is_named(cli, refusal, folder, output, extra, cause):
    files = list(folder.iterdir())
    np.save(folder / extra, table(625, 1))
    assert cause in refusal(folder)
    assert cli("import", *files, "-o", output).status == 0
