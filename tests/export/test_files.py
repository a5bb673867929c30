import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from picosr.export import export_c
from picosr.export.engine import NATIVE
from picosr.export.names import comment, identifier
from picosr.models.file import save_model

AWKWARD = '*/ #error "out" /* ??/\n#error \\\n\u202e\udc80 $name model_start 猫'


@pytest.fixture
def file(random_models, tmp_path):
    save_model(random_models.net(2), tmp_path / "My net.safetensors")
    return tmp_path / "My net.safetensors"


def test_the_command_writes_three_files(cli, file, tmp_path):
    done = cli("export", "-m", file, "-o", tmp_path / "new/folder")
    written = sorted(path.name for path in (tmp_path / "new/folder").iterdir())
    assert written == ["my_net_x2.c", "my_net_x2.h", "my_net_x2_example.c"]
    assert (done.status, done.out) == (0, "")
    assert all(name in done.err for name in written)


@pytest.mark.parametrize("name", ["up.h", "up.c", "up_example.c"])
def test_nothing_is_written_over_a_file_unless_asked(cli, file, tmp_path, name):
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / name).write_text("mine")
    call = ("export", "-m", file, "-o", folder, "--name", "up")
    done = cli(*call)
    assert (done.status, done.err.count("\n")) == (1, 1)
    assert "--overwrite" in done.err
    assert {path.name: path.read_text() for path in folder.iterdir()} == {name: "mine"}
    assert cli(*call, "--overwrite").status == 0
    assert "up_start" in (folder / name).read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-m", "bicubic"], "not a table model"),
        (["-m", "demosaic-bilinear"], "not a table model"),
        (["-s", "3"], "is for scale 2"),
        *(
            (["--name", name], "cannot be a name")
            for name in ["", "2x", "../a", "a\n", "picosr_net", "a" * 49]
        ),
    ],
)
def test_a_wrong_call_gets_one_line(cli, file, tmp_path, options, cause):
    done = cli("export", "-m", file, "-o", tmp_path / "out", *options)
    assert (done.status, done.err.count("\n")) == (2, 1)
    assert cause in done.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["start", "open", "load"])
def test_a_name_cannot_clash_with_the_engines(host, random_models, tmp_path, name):
    export_c(random_models.net(2), tmp_path, name=name)
    assert host.build(tmp_path).exists()


def test_the_output_must_be_a_folder(cli, file):
    done = cli("export", "-m", file, "-o", file, "--overwrite")
    assert done.status == 1
    assert "not a folder" in done.err


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("fast", "fast_x2"),
        ("fast_x2", "fast_x2"),
        ("mulut-sdy", "mulut_sdy_x2"),
        ("mulut-sdy-x2", "mulut_sdy_x2_x2"),
        ("8 bit", "model_8_bit_x2"),
        ("猫", "model_x2"),
    ],
)
def test_names(random_models, name, wanted):
    assert identifier(replace(random_models.net(2), name=name), None) == wanted


@given(st.text(AWKWARD + "0123_"))
def test_any_text_stays_an_identifier_or_a_comment(random_models, text):
    assert re.fullmatch("[a-z][a-z0-9_]*", identifier(replace(random_models.net(2), name=text), None))
    assert re.fullmatch("[ -~]*", comment(text))
    assert not set(comment(text)) & set("*?\\")


def test_a_name_and_metadata_change_only_the_comments(host, random_models, tmp_path):
    def code(path):
        return re.sub(r"/\*.*?\*/", "", path.read_text("ascii"), flags=re.DOTALL)

    plain = random_models.net(2)
    awkward = replace(plain, name=AWKWARD, origin={AWKWARD: AWKWARD * 200, "recipe": "fast"})
    paths = export_c(awkward, tmp_path)
    host.build(tmp_path)
    assert " * recipe: fast\n" in paths[0].read_text()
    assert list(map(code, paths)) == list(map(code, export_c(plain, tmp_path / "plain", name=paths[0].stem)))


def test_the_source_holds_the_engines_own_text_and_only_the_stages_in_use(random_models, tmp_path):
    source = export_c(random_models.net(2), tmp_path)[1].read_text()
    for file in ("engine/driver.c", "stages/net/definition.c", "stages/net/vector.c", "simd/avx2.h"):
        assert (NATIVE / file).read_text().split('.h"\n')[-1] in source
    assert "picosr_lut" not in source
