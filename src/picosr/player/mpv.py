"""Finding an mpv that can run picosr's script, and the command that starts it."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from picosr.errors import PicosrError

SCRIPT = Path(__file__).with_name("mpv.vpy")
_CURE = "conda-forge's mpv and vapoursynth work together; install picosr into their Python"
# mpv gives VapourSynth no 4:2:0 video with an odd side, so such a side loses a pixel.
_EVEN_SIDES = "--vf-append=lavfi=[crop=trunc(iw/2)*2:trunc(ih/2)*2]"
_TRIAL_SECONDS = 60


def environment() -> dict[str, str]:
    """VapourSynth starts the first Python on the path, which must be the one that has picosr."""
    return {**os.environ, "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])}


def _quoted(text: str) -> str:
    """mpv takes any text as one value if its length in bytes comes first."""
    return f"%{len(os.fsencode(text))}%{text}"


def _filter(user_data: str) -> str:
    return f"--vf-append=vapoursynth=file={_quoted(str(SCRIPT))}:user-data={_quoted(user_data)}"


def _check(mpv: str) -> None:
    """mpv plays on without a filter that fails, so it first tries the script on one tiny frame."""
    quiet = ["--no-config", "--vo=null", "--ao=null", "--frames=1", "--msg-level=all=error"]
    trial = [mpv, *quiet, _filter("fit=16x16"), "av://lavfi:color=size=16x16"]
    try:
        done = subprocess.run(
            trial, env=environment(), stdin=subprocess.DEVNULL, capture_output=True, timeout=_TRIAL_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise PicosrError(f"{mpv}: does not answer; check that it plays a file by itself") from error
    said = (done.stdout + done.stderr).decode(errors="replace")
    if re.search("vapoursynth.* (doesn't exist|isn't supported)", said):
        raise PicosrError(f"{mpv}: was built without VapourSynth; {_CURE}")
    if complaints := re.findall(r"^\[vapoursynth\] +(.*\w)", said, re.MULTILINE):
        cause = next((line for line in complaints if "exception" in line), complaints[0])
        raise PicosrError(f"{mpv}: its VapourSynth cannot run picosr ({cause}); {_CURE}")
    if done.returncode:
        cause = said.strip().partition("\n")[0] or f"exit status {done.returncode}"
        raise PicosrError(f"{mpv}: fails with picosr's filter ({cause}); {_CURE}")


def command(file: Path, user_data: str, extra: Sequence[str]) -> list[str]:
    """The command that plays `file`, with mpv's `extra` options. It needs `environment`."""
    mpv = shutil.which("mpv") or shutil.which("mpv", path=Path(sys.executable).parent)
    if not mpv:
        raise PicosrError(f"playing needs mpv, which is not on the path; {_CURE}")
    _check(mpv)
    # The window must be open before the script runs, or mpv does not know the size of its screen.
    return [
        mpv,
        "--force-window=immediate",
        *extra,
        _EVEN_SIDES,
        _filter(user_data),
        "--",
        str(file.absolute()),
    ]
