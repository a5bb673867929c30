"""Undoing what SVT-AV1 does when root opens it: it gives its threads, and the caller's, real-time priority.

Those would then starve every other program of the machine, and the caller's would stay so for good.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock, get_native_id

_opening = Lock()


def _threads() -> set[int]:
    return {int(task.name) for task in Path("/proc/self/task").glob("*")}


@contextmanager
def kept_priority() -> Iterator[None]:
    """Afterwards this thread, and any that was made real-time as it started, is scheduled as this one was."""
    if not hasattr(os, "sched_setscheduler"):
        yield
        return
    with _opening:
        policy, parameters, before = os.sched_getscheduler(0), os.sched_getparam(0), _threads()
        try:
            yield
        finally:
            # This thread comes last: until then, the others cannot take its core from it.
            for thread in (*(_threads() - before), get_native_id()):
                with suppress(OSError):  # it has ended
                    if os.sched_getscheduler(thread) == os.SCHED_FIFO:
                        os.sched_setscheduler(thread, policy, parameters)
