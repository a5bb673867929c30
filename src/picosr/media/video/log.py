"""Reading FFmpeg's log, which is the only place where PyAV shows chroma siting or a file's early end."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

import av.logging

_lock = RLock()  # the log level is the whole process's
logging.getLogger("libav").addHandler(logging.NullHandler())


@contextmanager
def captured_log(level: int) -> Iterator[list[tuple[int, str, str]]]:
    """What FFmpeg logs on this thread during the block, as (level, component, message)."""
    with _lock:
        before, skipping = av.logging.get_level(), av.logging.get_skip_repeated()
        av.logging.set_level(level)
        av.logging.set_skip_repeated(False)
        try:
            with av.logging.Capture() as lines:
                yield lines
        finally:
            av.logging.set_level(before)
            av.logging.set_skip_repeated(skipping)
