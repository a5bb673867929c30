"""Folders, through `picosr upscale`."""

import io
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from picosr.cli.batch import run_batch
from picosr.cli.outputs import Batch, FileJob
from picosr.cli.sizes import fits_tag


@pytest.fixture
def upscale(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *args: cli("upscale", "-m", "nearest", *args)


def make(*names):
    """A picture for each name, told apart by its height."""
    for height, name in enumerate(names, 3):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (4, height), "teal").save(name)


def heights(folder="."):
    found = {}
    for path in filter(Path.is_file, Path(folder).rglob("*")):
        with Image.open(path) as image:
            found[path.relative_to(folder).as_posix()] = image.height
    return found


def closing(result):
    return result.status, result.err.splitlines()[-1]


def test_a_tree_is_mirrored_without_hidden_files_and_other_files(upscale):
    make("in/a.png", "in/sub/deep/b.JPG", "in/.c.png", "in/.git/d.png")
    Path("in/notes.txt").write_text("hello")
    assert closing(upscale("in", "-o", "flat")) == (0, "1 done; passed over 1 other file")
    assert closing(upscale("in", "-r", "-o", "out")) == (0, "2 done; passed over 1 other file")
    assert (heights("flat"), heights("out")) == ({"a_x2.png": 6}, {"a_x2.png": 6, "sub/deep/b_x2.JPG": 8})


def test_a_bad_file_is_named_and_the_rest_go_on(upscale):
    make("in/a.png", "in/z.png")
    Path("in/bad.png").write_bytes(Path("in/a.png").read_bytes()[:45])
    Path("in/scan.jp2").write_bytes(b"\0\0\0\x0cjP  ")
    result = upscale("in", "gone.jpg", "-o", "out")
    assert closing(result) == (1, "2 done, 3 failed")
    for cause in (
        "in/bad.png: damaged",
        "in/scan.jp2: not an image that picosr reads",
        "gone.jpg: no such",
    ):
        assert f"picosr: {cause}" in result.err
    assert heights("out") == {"a_x2.png": 6, "z_x2.png": 8}


def test_a_name_too_long_for_its_result_fails_alone(upscale):
    make("in/a.png", f"in/{'b' * 250}.png")
    assert closing(upscale("in", "-o", "out.v2")) == (1, "1 done, 1 failed")
    assert heights("out.v2") == {"a_x2.png": 6}


def test_a_folder_with_nothing_to_do_says_so(upscale):
    make("in/sub/a.png")
    assert closing(upscale("in")) == (
        1,
        "picosr: in: holds nothing to convert; -r looks in the folders below",
    )


@pytest.mark.parametrize(
    ("names", "args", "expected"),
    [
        (["a.png", "a.jpg"], [], {"a_x2.png": 6, "a_x2.jpg": 8}),
        (["a.png", "a.jpg"], ["-f", "webp"], {"a_png_x2.webp": 6, "a_jpg_x2.webp": 8}),
        (["one/a.png", "two/a.png"], [], {"one_a_x2.png": 6, "two_a_x2.png": 8}),
    ],
)
def test_two_inputs_never_land_on_one_output(upscale, names, args, expected):
    make(*names)
    assert upscale(*names, "-o", "out", *args).status == 0
    assert heights("out") == expected


def test_nor_do_they_when_the_longer_names_are_taken_too(upscale):
    names = ["x/s/a.png", "y/s/a.png", "y/s/a.jpg", "s_a.png", "b.png", "b.bmp", "b_png.png"]
    make(*names)
    assert closing(upscale(*names, "-o", "out", "-f", "png")) == (0, "7 done")
    first = heights("out")
    assert sorted(first.values()) == list(range(6, 20, 2))
    upscale(*reversed(names), "-o", "again", "-f", "png")
    assert heights("again") == first


def test_a_newcomer_is_not_taken_for_done_by_anothers_result(upscale):
    make("in/a.png")
    upscale("in", "-f", "webp")
    Image.new("RGB", (4, 50)).save("in/a.jpg")
    upscale("in", "-f", "webp")
    assert heights("in")["a_jpg_x2.webp"] == 100


def test_a_file_named_twice_is_done_once(upscale):
    make("in/a.png")
    assert closing(upscale("in", "in/a.png", "in/../in/a.png")) == (0, "1 done")


@pytest.mark.parametrize(("args", "folder"), [([], ""), (["-o", "."], ""), (["-o", "out"], "out/")])
def test_a_second_run_does_only_what_is_missing(upscale, args, folder):
    make("a.png", "sub/b.png")
    upscale(".", "-r", *args)
    before, written = heights(), Path(f"{folder}a_x2.png").stat().st_ino
    Path(f"{folder}sub/b_x2.png").unlink()
    line = "1 done, 1 skipped (the output exists; --overwrite replaces it); passed over 1 earlier result"
    assert closing(upscale(".", "-r", *args)) == (0, line)
    assert (heights(), Path(f"{folder}a_x2.png").stat().st_ino) == (before, written)
    assert closing(upscale(".", "-r", "--overwrite", *args)) == (0, "2 done; passed over 2 earlier results")
    assert heights() == before


def test_results_of_other_options_and_of_a_glob_are_not_enlarged(upscale):
    make("a.png", "a.jpg")
    for args in (["-s", "1.5"], ["--size", "9x9", "-f", "webp"], ["--size", "8x"], []):
        upscale(".", *args)
    assert len(before := heights()) == 10
    assert (upscale(*before).status, heights()) == (0, before)


def test_results_in_an_output_folder_of_an_earlier_run_are_not_enlarged(upscale):
    make("a.png")
    upscale(".", "-o", "out")
    upscale(".", "-r", "-o", "out", "-s", "3")
    assert heights() == {"a.png": 3, "out/a_x2.png": 6, "out/a_x3.png": 9}


def test_a_picture_that_only_has_a_results_name_is_an_input(upscale):
    make("icon_x2.png", "a.png", "a_x2.png")
    result = upscale(".", "--overwrite")
    assert closing(result) == (1, "2 done, 1 failed")
    assert "a.png: its output a_x2.png is an input" in result.err
    assert heights() == {"icon_x2.png": 3, "a.png": 4, "a_x2.png": 5, "icon_x2_x2.png": 6, "a_x2_x2.png": 10}


@pytest.mark.parametrize(
    "args",
    [
        ["a.png", "-o", "a.png"],
        ["link.png", "-o", "a.png"],
        ["a.png", "-o", "here/a.png"],
        ["a.png", "a_x2.png"],
    ],
)
def test_an_input_is_never_overwritten(upscale, args):
    make("a.png")
    Image.new("RGB", (8, 6), "red").save("a_x2.png")
    Path("link.png").symlink_to("a.png")
    Path("here").symlink_to(".")
    before = [Path(name).read_bytes() for name in ("a.png", "a_x2.png")]
    result = upscale(*args, "--overwrite")
    assert (result.status, "is an input" in result.err) == (1, True)
    assert [Path(name).read_bytes() for name in ("a.png", "a_x2.png")] == before


def test_files_run_side_by_side_and_share_the_threads(tmp_path):
    both, shares = threading.Barrier(2, timeout=30), {}

    def convert(work):
        if work.input.name != "clip":
            both.wait()
        shares[work.input.name] = work.threads
        return ""

    batch = Batch(single=False, jobs=[FileJob(Path(name), tmp_path / name) for name in ("clip", "a", "b")])
    assert run_batch(batch, convert, overwrite=False, threads=4, alone=lambda path: path.name == "clip") == 0
    assert shares == {"a": 2, "b": 2, "clip": 4}


def test_a_terminal_sees_progress(upscale, monkeypatch):
    make("[red]a.png", "b.png")
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    upscale(".")
    assert "100%" in terminal.getvalue()
    assert "[red]a.png -> [red]a_x2.png" in terminal.getvalue()


def test_a_video_is_an_earlier_result_only_if_its_size_fits_its_name(cli, tmp_path):
    clip = b"YUV4MPEG2 W4 H4 F25:1 Cmono\nFRAME\n" + bytes(16)
    for name in "a.y4m", "b.y4m", "b_x2.y4m":
        (tmp_path / name).write_bytes(clip)
    for _ in range(2):
        assert "b_x2.y4m is an input" in cli("upscale", tmp_path, "-m", "bicubic", "--overwrite").err
    assert (tmp_path / "b_x2.y4m").read_bytes() == clip
    assert [path.name for path in tmp_path.glob("a_*")] == ["a_x2.y4m"]


def noise(name, seed=0):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 256, (24, 24, 3), np.uint8)).save(name)


@pytest.mark.parametrize("out", [[], ["-o", "in/out"]], ids=["beside", "below"])
@pytest.mark.parametrize(
    "suffix", ["png", "jpg", "tif", "webp", "avif", "jxl", "gif", "bmp", "ppm", "y4m", "mp4", "mkv"]
)
def test_a_second_run_makes_an_empty_or_cut_result_again(upscale, suffix, out):
    for name in "abcd":
        noise(f"in/{name}.png")
        if suffix in ("y4m", "mp4", "mkv"):
            frames = (b"FRAME\n" + np.random.default_rng(n).bytes(384) for n in range(7))
            Path(f"in/{name}.png").unlink()
            Path(f"in/{name}.y4m").write_bytes(b"YUV4MPEG2 W16 H16 F25:1 C420jpeg\n" + b"".join(frames))
    assert upscale("in", "-r", "-f", suffix, *out).status == 0
    empty, half, most, whole = results = sorted(Path("in").rglob("*_x2.*"))
    sizes, untouched = [path.stat().st_size for path in results], whole.stat().st_ino
    for path, share in (empty, 0), (half, 0.5), (most, 0.8):
        path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    status, line = closing(upscale("in", "-r", "-f", suffix, *out))
    assert (status, line[:17]) == (0, "3 done, 1 skipped")
    assert ([path.stat().st_size for path in results], whole.stat().st_ino) == (sizes, untouched)


def test_a_file_of_another_kind_under_a_results_name_is_named_and_kept(upscale):
    make("in/a.png", "in/b.png", "out/b_x2.png")
    Path("out/a_x2.png").write_text("my notes")
    mine = Path("out/b_x2.png").read_bytes() + b"a trailer"
    Path("out/b_x2.png").write_bytes(mine)
    result = upscale("in", "-o", "out")
    assert (result.status, "a_x2.png: exists, and is no image or video" in result.err) == (1, True)
    assert (Path("out/a_x2.png").read_text(), Path("out/b_x2.png").read_bytes()) == ("my notes", mine)


def test_files_that_share_a_name_are_each_compared_with_their_own_result(upscale, monkeypatch):
    make(*(f"in/{number}/cover.png" for number in range(20)))
    upscale("in", "-r", "-o", "in/large")
    compared = []
    monkeypatch.setattr("picosr.cli.outputs.fits_tag", lambda *a: compared.append(a) or fits_tag(*a))
    assert "20 skipped" in upscale("in", "-r", "-o", "in/large").err
    assert len(compared) == 20


def test_an_error_tells_only_of_its_own_file(upscale):
    noise("in/a.jpg")
    noise("in/b.png")
    for path in Path("in").iterdir():
        path.write_bytes(path.read_bytes()[:-150] + b"\xff\xd5" * 20)
    first, second, _ = upscale("in", "--threads", "1").err.splitlines()
    assert ("JPEG" in first, "jp" in second.lower()) == (True, False)


def test_an_unforeseen_error_fails_its_own_file_alone(tmp_path, capsys):
    def convert(work):
        return {"b": "fine"}[work.input.name]

    batch = Batch(single=False, jobs=[FileJob(Path(name), tmp_path / name) for name in "ab"])
    assert run_batch(batch, convert, overwrite=False, threads=1) == 1
    lines = capsys.readouterr().err.splitlines()
    assert (lines[0], lines[-1]) == ("picosr: a: failed (KeyError('a'))", "1 done, 1 failed")


@pytest.mark.skipif(sys.platform == "win32", reason="there is no ulimit")
def test_few_file_descriptors_are_enough(upscale):
    for number in range(24):
        noise(f"in/{number}.{['jpg', 'png', 'tif'][number % 3]}")
    command = ["sh", "-c", 'ulimit -n 12; exec "$0" -m picosr upscale in --threads 8', sys.executable]
    assert subprocess.run(command, capture_output=True, text=True).stderr.endswith("\n24 done\n")


def test_commands_do_not_feed_each_other(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.new("L", (4, 4), 90).save("a.png")
    commands = ("restore", ".", "-m", "fast"), ("upscale", ".", "-m", "nearest"), ("demosaic", ".")
    for command in commands:
        assert cli(*command).status == 0
    assert heights() == {"a.png": 4, "a_restored.png": 4, "a_x2.png": 8, "a_rgb.png": 4}
    assert closing(cli(*commands[2]))[1].startswith("0 done")
    Path("a_rgb.png").unlink()  # A demosaiced picture is there to be enlarged.
    assert [closing(cli(*command))[1][:6] for command in commands[:2]] == ["0 done"] * 2
    assert cli("upscale", "a_restored.png", "-m", "nearest").status == 0
    assert heights()["a_restored_x2.png"] == 8
