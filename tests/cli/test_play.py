"""`picosr play` with a stand-in for mpv. tests/players has the real one."""

import os
import sys

import pytest

from picosr.player.mpv import SCRIPT

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the stand-in is a shell script")


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes an mpv that runs those shell commands, and leaves no other to be found."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    (tmp_path / "-a film.mkv").touch()

    def write(commands):
        (tmp_path / "mpv").write_text(f"#!/bin/sh\n{commands}\n")
        (tmp_path / "mpv").chmod(0o755)

    return write


def test_mpv_gets_the_packages_script_and_the_options(cli, install, monkeypatch, tmp_path):
    install("")
    monkeypatch.setattr(os, "execve", lambda path, words, environment: sys.exit(print(*words, sep="\n")))
    words = cli("play", "./-a film.mkv", "-m", "fast", "--", "--start=5").out.splitlines()
    assert words[-2:] == ["--", str(tmp_path / "-a film.mkv")]
    assert {"--fullscreen", "--start=5"} <= set(words)
    assert SCRIPT.is_file()
    assert str(SCRIPT) in words[-3]
    assert "model=fast" in words[-3]
    assert "--fullscreen" not in cli("play", "./-a film.mkv", "--fit", "640x360").out


@pytest.mark.parametrize(
    ("commands", "arguments", "cause"),
    [
        (None, ["./-a film.mkv"], "needs mpv"),
        (
            "echo \"Option vf-append: 'vapoursynth' isn't supported.\"",
            ["./-a film.mkv"],
            "without VapourSynth",
        ),
        ("echo '[vapoursynth] Python exception: No module named picosr'", ["./-a film.mkv"], "No module"),
        ("exit 3", ["./-a film.mkv"], "exit status 3"),
        ("", ["other.mkv"], "no such file"),
        ("", ["."], "is a folder"),
        ("", ["./-a film.mkv", "-m", "fats"], "unknown model"),
        ("", ["./-a film.mkv", "--fit", "640"], "--fit is WxH"),
        ("", ["./-a film.mkv", "--denoise", "2"], "from 0 to 1"),
    ],
)
def test_what_cannot_play_gets_one_line(cli, install, monkeypatch, commands, arguments, cause):
    monkeypatch.setattr(os, "execve", None)
    if commands is not None:
        install(commands)
    result = cli("play", *arguments)
    assert (result.status > 0, result.err.count("\n")) == (True, 1)
    assert cause in result.err
