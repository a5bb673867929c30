"""Reading FFmpeg's log, which is the only place where PyAV shows chroma siting, a crop or an early end."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import av.logging
from av.container import InputContainer

logging.getLogger("libav").addHandler(logging.NullHandler())

_QUIET = -8  # FFmpeg's AV_LOG_QUIET

# The log level is the whole process's, so it is the highest that any thread wants.
_lock = Lock()
_wanted: list[int] = []
_before: list[tuple[int | None, bool]] = []


@contextmanager
def captured_log(level: int) -> Iterator[list[tuple[int, str, str]]]:
    """What FFmpeg logs on this thread during the block, as (level, component, message)."""
    with _lock:
        if not _wanted:
            _before.append((av.logging.get_level(), av.logging.get_skip_repeated()))
        _wanted.append(level)
        _set(max(_wanted), False)
    try:
        with av.logging.Capture() as lines:
            yield lines
    finally:
        with _lock:
            _wanted.remove(level)
            _set(*((max(_wanted), False) if _wanted else _before.pop()))


def _set(level: int | None, skip_repeated: bool) -> None:
    """PyAV's own silence is a level of None. In PyAV 19.2, setting that aborts the process if another thread
    is logging. So the lines go to FFmpeg's handler, which is told to print none."""
    av.logging.set_level(_QUIET if level is None else level)
    av.logging.set_skip_repeated(skip_repeated)
    if level in (None, _QUIET):
        av.logging.set_libav_level(_QUIET)
        av.logging.restore_default_callback()


def stream_summaries(container: InputContainer) -> dict[int, str]:
    """What FFmpeg prints of each stream, including those that began after the file was opened."""
    with captured_log(av.logging.INFO):
        summary = container.dumps_format()
    parts = re.split(r"^ {2,4}Stream #0:(\d+)", summary, flags=re.MULTILINE)
    return dict(zip(map(int, parts[1::2]), parts[2::2], strict=True))
