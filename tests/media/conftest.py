import signal
import sys
from contextlib import contextmanager

import pytest


@pytest.fixture
def capped():
    """A block that fails if it takes 512 MB more address space, or 10 s of the processor."""
    if sys.platform != "linux":
        pytest.skip("the caps are Linux's")
    import resource

    def expire(*_):
        pytest.fail("the input took more than 10 s of the processor")

    @contextmanager
    def block():
        limits, handler = resource.getrlimit(resource.RLIMIT_AS), signal.signal(signal.SIGPROF, expire)
        with open("/proc/self/statm") as statm:  # noqa: PTH123
            used = int(statm.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (512 << 20), limits[1]))
        signal.setitimer(signal.ITIMER_PROF, 10)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.signal(signal.SIGPROF, handler)
            resource.setrlimit(resource.RLIMIT_AS, limits)

    return block
