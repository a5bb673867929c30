"""The examples of the README and the manual, run as they are printed, and their links."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import picosr
from picosr.data.datasets import find_dataset
from picosr.measure.evaluate import evaluate
from picosr.measure.protocol import Upscaling
from picosr.media import read_pixels
from picosr.models.catalogue import trained_models

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "examples/README.md",
    *sorted(ROOT.glob("docs/*.md")),
]


def blocks(language, wanted):
    return [
        pytest.param(block, id=f"{page.stem}-{index}")
        for page in PAGES
        for index, block in enumerate(
            re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
        )
        if wanted(block)
    ]


def make_video(name):
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")
    sources = [
        "-f",
        "lavfi",
        "-i",
        "testsrc=size=64x36:duration=0.12",
        "-f",
        "lavfi",
        "-i",
        "sine=duration=0.12",
    ]
    subprocess.run(["ffmpeg", "-v", "error", *sources, "-pix_fmt", "yuv420p", name], check=True)


def make_tables(folder, names):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name in names:
        np.save(Path(folder, name), np.zeros((17**4, 1, 4, 4), np.int8))


@pytest.fixture
def prepare(tmp_path, monkeypatch, write_dng):
    """Makes the files that an example names, in the working directory."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples", ignore=shutil.ignore_patterns("*_x2.*"))
    photo = Image.open("examples/cat.png").crop((100, 50, 260, 210))

    def make_folder(name):
        Path(name).mkdir()
        photo.save(f"{name}/a.png")

    def make_pairs(name):
        for folder, picture in ("HR", photo), ("LR", photo.reduce(2)):
            Path(name, folder).mkdir(parents=True)
            picture.save(f"{name}/{folder}/a.png")

    makers = {
        r"pairs": make_pairs,
        r"their_outputs": make_folder,
        r"comics|shots": lambda name: shutil.copytree("examples", name),
        r"mine\.py:enlarge": lambda _: Path("mine.py").write_text("from picosr import upscale as enlarge"),
        r"photo\.(png|jpg)|small\.ppm": photo.save,
        r"mosaic\.png": photo.convert("L").save,
        r"photos|scans|Set5|Set14|Kodak|291|DIV2K_train_HR": make_folder,
        r"clip\.mp4|(dvd|in)\.vob": make_video,
        r"frame\.raw": np.full((1080, 1920), 300, "<u2").tofile,
        r"shot\.dng": lambda name: write_dng(name, np.full((32, 32), 900, np.uint16)),
        r"MuLUT/\S+": lambda name: make_tables(name, ["LUT_x4_4bit_int8_s1_s.npy"]),
        r"\w+\.npy": lambda name: make_tables(".", [name]),
    }

    def make(example):
        for word in set(re.split(r'[\s"]+', example)):
            for pattern, maker in makers.items():
                if re.fullmatch(pattern, word):
                    maker(word)

    return make


@pytest.mark.parametrize("example", blocks("sh", lambda block: "picosr " in block))
def test_shell_examples(cli, prepare, example):
    """Installing is left to `.ci/package`, and a training run is cut to one step."""
    prepare(example)
    lines = [line.split("  # ")[0].split(" && ")[-1] for line in example.replace("|\n", "|").splitlines()]
    for line in (line for line in lines if not line.startswith("pip ")):
        if line.startswith("picosr train"):
            line = re.sub(r" --(minutes|steps) \d+", "", line) + " --steps 1 --batch 1"
        if line.startswith("picosr ") and not set(line) & set("|<>"):
            result = cli(*shlex.split(line)[1:])
            assert result.status == 0, result.err
        else:
            script = f'set -o pipefail; picosr() {{ "$PYTHON" -m picosr "$@"; }}; {line}'
            subprocess.run(["bash", "-c", script], check=True, env=os.environ | {"PYTHON": sys.executable})


@pytest.mark.parametrize("example", blocks("python", lambda block: "dask" not in block))
def test_python_examples(prepare, example):
    prepare(example)
    Path("example.py").write_text(example, "utf-8")
    names = runpy.run_path("example.py")
    assert "large" not in names or names["large"].size == (902, 600)


@pytest.mark.parametrize("example", blocks("python", lambda block: "dask" in block))
def test_the_dask_example_on_a_local_cluster(tmp_path, example):
    images = {
        name: np.random.default_rng(len(name)).integers(0, 256, (9, 8, 3), np.uint8)
        for name in ("a.png", "sub/b.tif")
    }
    (tmp_path / "photos/sub").mkdir(parents=True)
    (tmp_path / "photos/bad.png").touch()
    for name, pixels in images.items():
        Image.fromarray(pixels).save(tmp_path / "photos" / name)
    (tmp_path / "example.py").write_text(example)
    printed = subprocess.check_output([sys.executable, "example.py"], cwd=tmp_path, text=True, timeout=300)
    assert "bad.png: the file is empty" in printed
    for name, pixels in images.items():
        np.testing.assert_array_equal(
            read_pixels(tmp_path / "large" / name), picosr.upscale(pixels, 2, "balanced")
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_the_results_page_holds_the_shipped_weights_scores(data, scale):
    section = (ROOT / "docs/results.md").read_text("utf-8").split(f"### x{scale}\n")[1].split("\n#")[0]
    for result in evaluate(find_dataset(data / "test/Set5", scale), Upscaling(scale), trained_models(scale)):
        assert f"| `{result.model.name}` | {result.mean.psnr:.2f} / " in section
