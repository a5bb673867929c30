import csv
import re
import shlex

import pytest
from PIL import Image

from picosr.data.synthetic import synthetic_images


@pytest.fixture
def sets(tmp_path, monkeypatch):
    monkeypatch.delenv("PICOSR_DATA", raising=False)
    (tmp_path / "data/test/Set5").mkdir(parents=True)
    (tmp_path / "data/empty").mkdir()
    [image] = synthetic_images(1, 0)
    for index, name in enumerate(["baby", "bird", "butterfly", "head", "woman"]):
        Image.fromarray(image[48 * index :, :48][:48]).save(tmp_path / f"data/test/Set5/{name}.png")
    return tmp_path / "data"


def sections(folder):
    return {text.split("\n")[0]: text for text in (folder / "index.md").read_text("utf-8").split("\n## ")}


def test_the_page_has_both_papers_and_its_commands_fill_what_it_left_out(cli, sets, tmp_path, monkeypatch):
    out = tmp_path / "out"
    assert cli("reproduce", sets, "-o", out).status == 0
    page = sections(out)
    assert sum(bool(re.match(r"(MuLUT supplement|AdderSR), Table", title)) for title in page) == 8
    shown = re.findall(r'<img src="(.*?)"', (out / "index.html").read_text("utf-8"))
    assert sorted(shown) == sorted(path.name for path in out.glob("*.png"))
    assert len(shown) == 4
    with (out / "scores.csv").open() as file:
        [score] = (
            float(row["psnr"])
            for row in csv.DictReader(file)
            if (row["model"], row["scale"], row["image"]) == ("mulut-sdy-x2", "3", "butterfly.png")
        )
    assert re.search(
        rf"`mulut-sdy-x2` \| {score:.2f} dB / \S+ \| 28.06 dB", page["MuLUT supplement, Figure 3: x3"]
    )
    assert "`ppt3` of Set14" in page["Left out"]
    assert cli("reproduce", sets, "-o", out).status == 1

    monkeypatch.chdir(tmp_path)
    (tmp_path / "WEIGHTS").mkdir()
    for wanted in "--route plain", "train edsr -s 2":
        [command] = (c for c in re.findall(r"`picosr (train .*?)`", page["Left out"]) if wanted in c)
        command = command.replace("--data IMAGES --minutes M", "--steps 1 --width 8 --depth 1")
        assert cli(*shlex.split(command)).status == 0
    assert cli("reproduce", sets, "-o", out, "--weights", "WEIGHTS", "--overwrite").status == 0
    page = sections(out)
    [ablation] = (text for title, text in page.items() if title.startswith("AdderSR, Table 1"))
    assert "| `adder-vdsr, plain` | measured |" in ablation
    assert "--route plain" not in page["Left out"]
    assert "train edsr -s 2" in page["Left out"]  # so small a network is not the paper's
    assert "| `adder-vdsr, plain` | x2 | 1 |" in page["The weights"]


def test_without_sets_it_still_counts_and_a_wrong_folder_is_named(cli, sets, tmp_path):
    assert cli("reproduce", "-o", tmp_path / "out").status == 0
    assert (
        "| `adder-vdsr` | counted | 1105.6 G |"
        in sections(tmp_path / "out")["AdderSR, Table 4: energy at x2"]
    )
    for arguments, cause in ([sets / "empty"], "nor holds a whole"), (["--weights", sets], "no model files"):
        result = cli("reproduce", "-o", tmp_path / "other", *arguments)
        assert (result.status, cause in result.err, (tmp_path / "other").exists()) == (1, True, False)
