"""The command as a process: how signals end it, and what stands in for a closed descriptor."""

import atexit
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Timer
from typing import NoReturn

from picosr.atomic import remove_temporaries

_GRACE_SECONDS = 1  # how long a job may take to stop by itself


def fill_closed_descriptors() -> None:
    """Otherwise a result could be opened as descriptor 1 or 2, and a library would print into it."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


def _end(status: int) -> NoReturn:
    """A usual exit would wait for every thread, and for a reader to take what is buffered."""
    remove_temporaries()
    os._exit(status)


def end_quickly() -> None:
    """End a run that has succeeded without taking its modules apart, which is slow. It returns if the output
    cannot be flushed, so that the usual exit reports that."""
    atexit._run_exitfuncs()
    with suppress(OSError, ValueError):
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        _end(0)


@contextmanager
def ending_on_signals() -> Iterator[None]:
    """Ctrl-C, a plain `kill` and a closed terminal end the process soon, and leave no temporary file.

    The first signal unwinds the job, and later ones are ignored, so that they cannot break that off. A job
    that is held up in an encoder, or by a reader that has paused, is not waited for.
    """
    received: list[int] = []

    def stop(number: int, frame: object) -> None:
        if not received:
            received.append(number)
            Timer(_GRACE_SECONDS, _end, [128 + number]).start()
            raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        # Windows has no SIGHUP, and under nohup it is ignored.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    try:
        yield
    finally:
        if received:
            _end(128 + received[0])
