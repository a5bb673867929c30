"""The command as a process: signals, named pipes and closed descriptors."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and pipes")
COMMAND = [sys.executable, "-m", "picosr"]
Y4M = b"YUV4MPEG2 W256 H256 F25:1 Ip A1:1 Cmono\n" + (b"FRAME\n" + bytes(256 * 256)) * 20
# This job holds a temporary file and a temporary folder, and is slow to let them go.
SLOW_TO_STOP = """
import sys, time
from pathlib import Path
from picosr.atomic import atomic_path, temporary_folder
from picosr.cli.process import ending_on_signals

with ending_on_signals(), temporary_folder(Path()) as folder, atomic_path(Path("b.png"), overwrite=False):
    try:
        (folder / "frame.png").touch()
        print("at work", flush=True)
        time.sleep(60)
    finally:
        print("stopping", flush=True)
        if sys.stdin.readline():
            print("stopped by itself", flush=True)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    Image.new("RGB", (5, 6), "teal").save("a.png")
    Path("a.y4m").write_bytes(Y4M)


def added():
    return sorted({path.name for path in Path().iterdir()} - {"a.png", "a.y4m"})


def launch(*command, **options):
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)


@pytest.mark.parametrize(
    ("first", "second"), [("SIGINT", "SIGINT"), ("SIGTERM", "SIGTERM"), ("SIGTERM", "SIGINT")]
)
def test_a_second_signal_does_not_break_off_the_cleaning_up(first, second):
    with launch(sys.executable, "-c", SLOW_TO_STOP) as process:
        process.stdout.readline()
        assert len(added()) == 2
        process.send_signal(signal.Signals[first])
        process.stdout.readline()
        process.send_signal(signal.Signals[second])
        time.sleep(0.05)
        assert process.communicate(b"go on\n")[0] == b"stopped by itself\n"
    assert (process.returncode, added()) == (128 + signal.Signals[first], [])


def test_a_job_that_cannot_stop_is_ended_and_leaves_nothing_and_nohup_holds():
    with launch("nohup", sys.executable, "-c", SLOW_TO_STOP) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGHUP)
        process.terminate()
        assert (process.wait(10), added()) == (128 + signal.SIGTERM, [])


@pytest.mark.parametrize("args", [["a.y4m", "-s", "4"], ["a.png", "--size", "2000x2000", "-f", "ppm"]])
def test_a_kill_does_not_wait_for_a_reader_that_has_paused(args):
    with launch(*COMMAND, "upscale", *args, "-m", "nearest", "-o", "-") as process:
        process.stdout.read(100)
        time.sleep(0.3)  # The pipe fills.
        process.terminate()
        assert (process.wait(10), added()) == (128 + signal.SIGTERM, [])


@pytest.mark.parametrize(("given", "pipe"), [("a.y4m", "p.y4m"), ("a.png", "p.bmp"), ("a.png", "p")])
def test_a_named_pipe_gets_the_result(cli, given, pipe):
    os.mkfifo(pipe)
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(Path(pipe).read_bytes)
        result = cli("upscale", given, "-m", "nearest", "-o", pipe)
    assert (result.status, f"-> {pipe} (" in result.err, Path(pipe).is_fifo()) == (0, True, True)
    if given == "a.y4m":
        assert reading.result().count(b"FRAME\n" + bytes(512 * 512)) == 20
    else:
        image = Image.open(BytesIO(reading.result()))
        assert (image.size, image.format) == ((10, 12), "PNG" if pipe == "p" else "BMP")


@pytest.mark.parametrize(
    "args", [["export", "-m", "tiny", "--packed", "-o", "a_x2.png"], ["upscale", "a.png"]]
)
@pytest.mark.parametrize("make", [os.mkfifo, lambda name: Path(name).symlink_to(os.devnull)])
def test_a_pipe_or_a_device_is_never_replaced(cli, args, make):
    make("a_x2.png")
    result = cli(*args, "--overwrite")
    assert (result.status, "is a pipe or a device" in result.err, Path("a_x2.png").is_file()) == (
        1,
        True,
        False,
    )


def shell(line):
    return subprocess.run(["sh", "-c", f'"$@" {line}', "sh", *COMMAND], capture_output=True, text=True)


@pytest.mark.parametrize("nowhere", ["2>&-", "<&- >&- 2>&-", "2</dev/null"])
def test_messages_with_nowhere_to_go_do_not_stop_the_work(nowhere):
    result = shell(f"upscale a.png -m nearest {nowhere}")
    assert (result.returncode, result.stdout, Image.open("a_x2.png").size) == (0, "", (10, 12))


@pytest.mark.parametrize(
    ("line", "end"),
    [("upscale a.png -o - >&-", "output"), ("upscale - -o b.png <&-", "input"), ("models >&-", "output")],
)
def test_a_closed_end_that_is_needed_is_one_line(line, end):
    result = shell(line)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert result.stderr.startswith(f"picosr: standard {end} is closed; ")
